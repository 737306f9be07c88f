#include "processor.h"

#if defined(__x86_64__)
#include <cpuid.h>
#include <stdatomic.h>

#define SAVES_256_BITS 0x06u
#define SAVES_512_BITS 0xe6u
#define AVX512_PARTS (bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL)

/* Not __builtin_cpu_supports, which needs a runtime library that the Windows build lacks. */
static tb_vectors detect(void) {
    unsigned a, b, c, d, saved;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE) || !(c & bit_FMA)) return TB_BASELINE;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d) || !(b & bit_AVX2) || !(b & bit_BMI) ||
        (saved & SAVES_256_BITS) != SAVES_256_BITS)
        return TB_BASELINE;
    int has_avx512 = (b & AVX512_PARTS) == AVX512_PARTS && (c & bit_AVX512VNNI);
    return has_avx512 && (saved & SAVES_512_BITS) == SAVES_512_BITS ? TB_AVX512 : TB_AVX2;
}

tb_vectors tb_widest_vectors(void) {
    static _Atomic int known; /* 0 until it has been detected */
    int vectors = atomic_load_explicit(&known, memory_order_relaxed);
    if (!vectors) atomic_store_explicit(&known, vectors = (int)detect(), memory_order_relaxed);
    return (tb_vectors)vectors;
}
#else
tb_vectors tb_widest_vectors(void) {
    return TB_BASELINE;
}
#endif
