/* Sixteen floats at a time. Without FMA, which rounds differently and which wasm lacks. */
#include "program.h"

#if defined(__x86_64__)
#define LANES 16
#define TARGET __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx512vnni,bmi")))
#define KERNELS tb_avx512_kernels
#include "kernels.h"
#endif
