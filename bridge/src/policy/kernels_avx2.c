/* Eight floats at a time. Without FMA, which rounds differently and which wasm lacks. */
#include "program.h"

#if defined(__x86_64__)
#define LANES 8
#define TARGET __attribute__((target("avx2,bmi")))
#define KERNELS tb_avx2_kernels
#include "kernels.h"
#endif
