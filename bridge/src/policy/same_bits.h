/* Random numbers and a floating-point mode that give the same bits on every platform. */
#ifndef TB_SAME_BITS_H
#define TB_SAME_BITS_H

#include <stdint.h>

/* SplitMix64. */
static inline uint64_t tb_next_random(uint64_t *state) {
    uint64_t z = *state += 0x9e3779b97f4a7c15u;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
    z = (z ^ z >> 27) * 0x94d049bb133111ebu;
    return z ^ z >> 31;
}

/* The state with which one of a seed's streams begins. */
static inline uint64_t tb_first_random(uint64_t seed, uint64_t stream) {
    uint64_t mixed = tb_next_random(&seed) ^ stream;
    return tb_next_random(&mixed);
}

/* Above 0 and below 1. */
static inline float tb_uniform(uint64_t *state) {
    return ((float)(int32_t)(tb_next_random(state) >> 41) + 0.5f) * 0x1p-23f;
}

/* An engine may have set its thread to flush denormals, which would change results, or to trap. */
#if defined(__x86_64__)
#define TB_STANDARD_MODE 0x1f80u

static inline uint64_t tb_swap_float_mode(uint64_t mode) {
    const uint32_t sticky_flags = 0x3f;
    uint32_t before, wanted = (uint32_t)mode;
    __asm__ volatile("stmxcsr %0" : "=m"(before) : : "memory");
    if ((before ^ wanted) & ~sticky_flags)
        __asm__ volatile("ldmxcsr %0" : : "m"(wanted) : "memory");
    return before;
}
#elif defined(__aarch64__)
#define TB_STANDARD_MODE 0u

static inline uint64_t tb_swap_float_mode(uint64_t mode) {
    uint64_t before;
    __asm__ volatile("mrs %0, fpcr" : "=r"(before) : : "memory");
    if (before != mode) __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
    return before;
}
#else
#define TB_STANDARD_MODE 0u

static inline uint64_t tb_swap_float_mode(uint64_t mode) {
    return mode;
}
#endif

#endif
