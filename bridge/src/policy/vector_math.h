/* Functions of LANES floats at a time, for kernels.h. They use only operations that IEEE 754
 * rounds exactly, and no system library, so every platform gives the same bits. None looks at a
 * NaN's own bits, which platforms do not agree on. */
#include <stdint.h>

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef uint32_t bits __attribute__((vector_size(4 * LANES)));
typedef int32_t integers __attribute__((vector_size(4 * LANES)));

#define INLINE static inline __attribute__((always_inline)) TARGET
#define UNROLLED _Pragma("GCC unroll 16")

#define SIGN_BIT 0x80000000u
#define EXPONENT_BITS 0x7f800000u
#define INFINITE __builtin_inff()
/* Adding this rounds a small number to a whole one, which is left in the sum's low bits. */
#define ROUNDER 12582912.0f
/* In parts, of which all but the last give exact products with small whole numbers. */
#define LN2_HIGH 0.693359375f
#define LN2_LOW (-2.12194440e-4f)
#define PI_HIGH 3.140625f
#define PI_MIDDLE 9.67502593994140625e-4f
#define PI_LOW 1.50995799e-7f

INLINE floats load(const float *from) {
    floats x;
    __builtin_memcpy(&x, from, sizeof x);
    return x;
}

INLINE void store(float *to, floats x) {
    __builtin_memcpy(to, &x, sizeof x);
}

INLINE floats splat(float value) {
    return value - (floats){0};
}

INLINE floats choose(integers condition, floats yes, floats no) {
    return (floats)(((bits)condition & (bits)yes) | (~(bits)condition & (bits)no));
}

INLINE floats as_number(integers condition) {
    return (floats)((bits)condition & (bits)splat(1));
}

INLINE floats magnitude(floats x) {
    return (floats)((bits)x & ~SIGN_BIT);
}

INLINE floats with_sign_of(floats x, floats positive) {
    return (floats)((bits)positive | ((bits)x & SIGN_BIT));
}

INLINE floats minimum(floats a, floats b) {
    return choose((b < a) | (b != b), b, a);
}

INLINE floats maximum(floats a, floats b) {
    return choose((b > a) | (b != b), b, a);
}

INLINE floats square_root(floats x) {
#if __has_builtin(__builtin_elementwise_sqrt)
    return __builtin_elementwise_sqrt(x);
#else
    for (int lane = 0; lane < LANES; lane++) x[lane] = __builtin_sqrtf(x[lane]);
    return x;
#endif
}

/* A half goes to the even neighbour. */
INLINE floats nearest_whole(floats x) {
    const float all_whole = 8388608.0f;
    floats size = magnitude(x);
    return choose(size < all_whole, with_sign_of(x, (size + all_whole) - all_whole), x);
}

INLINE floats whole_below(floats x) {
    floats nearest = nearest_whole(x);
    return nearest - as_number(nearest > x);
}

/* Splits e^x into 2 * half_scale * (1 + the result), for x from -86 to 89. */
INLINE floats exp_parts(floats x, floats *half_scale) {
    floats shifted = x * 1.44269504f + ROUNDER;
    floats n = shifted - ROUNDER;
    floats r = (x - n * LN2_HIGH) - n * LN2_LOW;
    floats square = r * r;
    *half_scale = (floats)(((bits)shifted + 126u) << 23);
    floats high = (1.0f / 24 + r * (1.0f / 120)) + square * (1.0f / 720 + r * (1.0f / 5040));
    return r + square * ((0.5f + r * (1.0f / 6)) + square * high);
}

/* Exactly 0 below -86, so that a masked logit has no chance at all. */
INLINE floats exponential(floats x) {
    integers vanishes = x < -86.0f;
    floats half_scale, bounded = choose(x > 89.0f, splat(89), choose(vanishes, splat(0), x));
    floats rest = exp_parts(bounded, &half_scale);
    return choose(vanishes, splat(0), (1.0f + rest) * half_scale * 2.0f);
}

/* From e^2x - 1, which keeps its precision near 0. */
INLINE floats hyperbolic_tangent(floats x) {
    floats half_scale, size = magnitude(x);
    size = choose(size > 10.0f, splat(10), size);
    floats rest = exp_parts(size + size, &half_scale);
    floats half_growth = half_scale * rest + (half_scale - 0.5f);
    return with_sign_of(x, half_growth / (half_growth + 1.0f));
}

INLINE floats sigmoid(floats x) {
    return 1.0f / (1.0f + exponential(-x));
}

/* With x = 2^n * m and m near 1, log m is 2 artanh((m - 1) / (m + 1)). */
INLINE floats logarithm(floats x) {
    const uint32_t root_half = 0x3f3504f3u, one = 0x3f800000u;
    integers denormal = x < 1.17549435e-38f;
    bits moved = (bits)choose(denormal, x * 8388608.0f, x) + (one - root_half);
    floats n = __builtin_convertvector((integers)(moved >> 23), floats) -
               choose(denormal, splat(127 + 23), splat(127));
    floats m = (floats)((moved & 0x007fffffu) + root_half);
    floats s = (m - 1.0f) / (m + 1.0f), z = s * s;
    floats tail = z * (2.0f / 3 + z * (2.0f / 5 + z * (2.0f / 7 + z * (2.0f / 9))));
    floats result = n * LN2_HIGH + ((s + s) + (s * tail + n * LN2_LOW));
    result = choose(x == INFINITE, x, result);
    return choose(x > 0.0f, result, choose(x == 0.0f, splat(-INFINITE), splat(__builtin_nanf(""))));
}

/* Formula 7.1.26 of Abramowitz and Stegun, and near 0 the Taylor series. */
INLINE floats error_function(floats x) {
    floats size = magnitude(x), z = x * x;
    floats t = 1.0f / (1.0f + 0.3275911f * size);
    floats high = 1.421413741f + t * (-1.453152027f + t * 1.061405429f);
    floats outer = 1.0f - t * (0.254829592f + t * (-0.284496736f + t * high)) * exponential(-z);
    floats series = 1.0f + z * (-1.0f / 3 + z * (1.0f / 10 + z * (-1.0f / 42 + z * (1.0f / 216))));
    return with_sign_of(x, choose(size < 0.4f, size * 1.12837917f * series, outer));
}

/* sin(x + half_turns * pi), where `half_turns` is 0 or 1/2. */
INLINE floats sine(floats x, float half_turns) {
    floats shifted = (x * 0.318309886f + half_turns) + ROUNDER;
    floats n = (shifted - ROUNDER) - half_turns;
    floats r = ((x - n * PI_HIGH) - n * PI_MIDDLE) - n * PI_LOW, z = r * r;
    floats high = -1.0f / 5040 + z * (1.0f / 362880 + z * (-1.0f / 39916800));
    floats result = r + r * z * (-1.0f / 6 + z * (1.0f / 120 + z * high));
    return (floats)((bits)result ^ ((bits)shifted << 31));
}
