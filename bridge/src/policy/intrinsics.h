/* The few operations for which each processor needs its own instruction, for kernels.h. The last
 * branch of each is plain C, and says what all of them compute. */
#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__wasm_simd128__)
#include <wasm_simd128.h>
#endif

typedef int16_t halves __attribute__((vector_size(2 * LANES)));

/* Reads the first `count` lanes, or all, and nothing after them. The other lanes are 0. */
INLINE floats load_some(const float *from, uint32_t count) {
    if (count >= LANES) return load(from);
#if LANES == 16
    return (floats)_mm512_maskz_loadu_ps((__mmask16)((1u << count) - 1), from);
#else
    floats x = {0};
    UNROLLED for (uint32_t lane = 0; lane < LANES - 1; lane++) {
        if (lane < count) x[lane] = from[lane];
    }
    return x;
#endif
}

/* Writes the first `count` lanes, or all. It may rewrite the floats after them with their bits. */
INLINE void store_some(float *to, floats x, uint32_t count) {
    if (count >= LANES) {
        store(to, x);
        return;
    }
#if LANES == 16
    _mm512_mask_storeu_ps(to, (__mmask16)((1u << count) - 1), (__m512)x);
#else
    static const int32_t ramp[] = {-1, -1, -1, -1, -1, -1, -1, -1, 0, 0, 0, 0, 0, 0, 0, 0};
    integers wanted;
    __builtin_memcpy(&wanted, ramp + 8 - count, sizeof wanted);
    store(to, choose(wanted, x, load(to)));
#endif
}

INLINE integers larger(integers a, integers b) {
#if __has_builtin(__builtin_elementwise_max)
    return __builtin_elementwise_max(a, b);
#else
    return (integers)choose(a > b, (floats)a, (floats)b);
#endif
}

INLINE int32_t largest_lane(integers x) {
#if __has_builtin(__builtin_reduce_max)
    return __builtin_reduce_max(x);
#else
    int32_t largest = x[0];
    for (int lane = 1; lane < LANES; lane++) largest = x[lane] > largest ? x[lane] : largest;
    return largest;
#endif
}

/* A bit for each lane that is not 0. */
INLINE uint32_t nonzero_lanes(floats x) {
#if LANES == 16
    return _mm512_cmpneq_ps_mask((__m512)x, _mm512_setzero_ps());
#elif LANES == 8
    return (uint32_t)_mm256_movemask_ps((__m256)(x != 0.0f));
#elif defined(__x86_64__)
    return (uint32_t)_mm_movemask_ps((__m128)(x != 0.0f));
#elif defined(__wasm_simd128__)
    return wasm_i32x4_bitmask((v128_t)(x != 0.0f));
#else
    bits lanes = (bits)(x != 0.0f) & (bits){1, 2, 4, 8};
    return lanes[0] + lanes[1] + lanes[2] + lanes[3];
#endif
}

/* Adds to each lane the products of its two weights with the pair of 16-bit numbers in `pair`. */
INLINE bits add_pair_products(bits sums, const int8_t *weights, int32_t pair) {
    halves packed;
    __builtin_memcpy(&packed, weights, sizeof packed);
#if LANES == 16
    __m512i wide = _mm512_cvtepi8_epi16((__m256i)packed), pairs = _mm512_set1_epi32(pair);
    /* Compilers split the intrinsic into two instructions, which halves its speed. */
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(wide), "v"(pairs));
    return sums;
#elif LANES == 8
    __m256i wide = _mm256_cvtepi8_epi16((__m128i)packed);
    return sums + (bits)_mm256_madd_epi16(wide, _mm256_set1_epi32(pair));
#elif defined(__x86_64__)
    __m128i bytes = _mm_cvtsi64_si128((long long)packed);
    __m128i wide = _mm_srai_epi16(_mm_unpacklo_epi8(bytes, bytes), 8);
    return sums + (bits)_mm_madd_epi16(wide, _mm_set1_epi32(pair));
#elif defined(__wasm_simd128__)
    return sums + (bits)wasm_i32x4_dot_i16x8(wasm_i16x8_load8x8(weights), wasm_i32x4_splat(pair));
#else
    typedef uint16_t unsigned_halves __attribute__((vector_size(2 * LANES)));
    integers first = __builtin_convertvector((halves)((unsigned_halves)packed << 8) >> 8, integers);
    integers second = __builtin_convertvector(packed >> 8, integers);
    return sums + (bits)(first * (int16_t)pair) + (bits)(second * (int16_t)(pair >> 16));
#endif
}
