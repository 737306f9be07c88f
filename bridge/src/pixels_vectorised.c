/* Division is slow, and a product with 1/255 is not always the same float. But b / 255 is the sum
 * b * HIGH + b * LOW rounded once, where HIGH has few enough bits for its product to be exact.
 * Tests hold this against all 256 bytes. */
#include "pixels.h"

#define HIGH (257.0f / 65536.0f)
#define LOW ((float)(1.0 / 255.0 - 257.0 / 65536.0))

#if defined(__x86_64__)
#include <immintrin.h>

#include "processor.h"

__attribute__((target("avx2"))) static void store_eight(float *out, const uint8_t *in,
                                                        __m256i picks) {
    __m256i bytes = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)(const void *)in));
    __m256 values = _mm256_cvtepi32_ps(_mm256_shuffle_epi8(bytes, picks));
    _mm256_storeu_ps(out, _mm256_add_ps(_mm256_mul_ps(values, _mm256_set1_ps(HIGH)),
                                        _mm256_mul_ps(values, _mm256_set1_ps(LOW))));
}

/* Eight pixels give three runs of eight values, each within 16 bytes. A pick's upper three bytes
 * have their top bit set, which makes them zero. */
__attribute__((target("avx2"))) static size_t with_avx2(const uint8_t *rgba, float *rgb,
                                                        size_t count) {
    __m256i zeros = _mm256_set1_epi32((int)0x80808000u);
    __m256i first = _mm256_or_si256(zeros, _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 8, 9));
    __m256i second = _mm256_or_si256(zeros, _mm256_setr_epi32(2, 4, 5, 6, 8, 9, 10, 12));
    __m256i third = _mm256_or_si256(zeros, _mm256_setr_epi32(5, 6, 8, 9, 10, 12, 13, 14));
    size_t done = 0;
    for (; done + 8 <= count; done += 8, rgba += 32, rgb += 24) {
        store_eight(rgb, rgba, first);
        store_eight(rgb + 8, rgba + 8, second);
        store_eight(rgb + 16, rgba + 16, third);
    }
    return done;
}

/* A pixel at a time. Its alpha lands where the next one's red goes, so the last is left over. */
static size_t with_sse2(const uint8_t *rgba, float *rgb, size_t count) {
    __m128i zero = _mm_setzero_si128();
    size_t done = 0;
    for (; done + 1 < count; done++, rgba += 4, rgb += 3) {
        __m128i words = _mm_unpacklo_epi8(_mm_loadu_si32(rgba), zero);
        __m128 values = _mm_cvtepi32_ps(_mm_unpacklo_epi16(words, zero));
        _mm_storeu_ps(rgb, _mm_add_ps(_mm_mul_ps(values, _mm_set1_ps(HIGH)),
                                      _mm_mul_ps(values, _mm_set1_ps(LOW))));
    }
    return done;
}

size_t tb_rgba_to_floats_vectorised(const uint8_t *rgba, float *rgb, size_t count) {
    size_t done = tb_widest_vectors() >= TB_AVX2 ? with_avx2(rgba, rgb, count) : 0;
    return done + with_sse2(rgba + 4 * done, rgb + 3 * done, count - done);
}

#elif defined(__aarch64__)
#include <arm_neon.h>

size_t tb_rgba_to_floats_vectorised(const uint8_t *rgba, float *rgb, size_t count) {
    /* A pick that is out of range gives a zero byte. */
    static const uint32_t sources[3][4] = {{0, 1, 2, 4}, {5, 6, 8, 9}, {10, 12, 13, 14}};
    uint8x16_t picks[3];
    for (int run = 0; run < 3; run++)
        picks[run] =
            vreinterpretq_u8_u32(vorrq_u32(vld1q_u32(sources[run]), vdupq_n_u32(0xffffff00u)));
    size_t done = 0;
    for (; done + 4 <= count; done += 4, rgba += 16) {
        uint8x16_t bytes = vld1q_u8(rgba);
        for (int run = 0; run < 3; run++, rgb += 4) {
            float32x4_t values = vcvtq_f32_u32(vreinterpretq_u32_u8(vqtbl1q_u8(bytes, picks[run])));
            vst1q_f32(rgb, vaddq_f32(vmulq_n_f32(values, HIGH), vmulq_n_f32(values, LOW)));
        }
    }
    return done;
}

#else
size_t tb_rgba_to_floats_vectorised(const uint8_t *rgba, float *rgb, size_t count) {
    (void)rgba, (void)rgb, (void)count;
    return 0;
}
#endif
