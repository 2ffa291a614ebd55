/* A vector of floats as wide as the instruction set allows. All that differs by set is here. */
#pragma once

#include <stdint.h>

#include "models/kernels/kernels.h"

#if defined(__AVX512F__)
#include <immintrin.h>
#define KERNEL_SET kernels_avx512
#define KERNEL_SET_NAME "avx512"
#define LANES 16
#define vector_max _mm512_max_ps
#define vector_min _mm512_min_ps
#define vector_sqrt _mm512_sqrt_ps
#define add_pair_products(sum, a, b) \
    ((int_vector)_mm512_dpwssd_epi32((__m512i)(sum), (__m512i)(a), (__m512i)(b)))
#elif defined(__AVX2__)
#include <immintrin.h>
#define KERNEL_SET kernels_avx2
#define KERNEL_SET_NAME "avx2"
#define LANES 8
#define vector_max _mm256_max_ps
#define vector_min _mm256_min_ps
#define vector_sqrt _mm256_sqrt_ps
#define add_pair_products(sum, a, b) \
    ((sum) + (int_vector)_mm256_madd_epi16((__m256i)(a), (__m256i)(b)))
#else
#define KERNEL_SET kernels_portable
#define KERNEL_SET_NAME "portable"
#define LANES 4
#if defined(__aarch64__)
#include <arm_neon.h>
#define vector_max vmaxq_f32
#define vector_min vminq_f32
#define vector_sqrt vsqrtq_f32
#define add_pair_products(sum, a, b)                                                               \
    ((sum) +                                                                                       \
     (int_vector)vpaddq_s32(vmull_s16(vget_low_s16((int16x8_t)(a)), vget_low_s16((int16x8_t)(b))), \
                            vmull_high_s16((int16x8_t)(a), (int16x8_t)(b))))
#else
#include <emmintrin.h>
#define vector_max _mm_max_ps
#define vector_min _mm_min_ps
#define vector_sqrt _mm_sqrt_ps
#define add_pair_products(sum, a, b) \
    ((sum) + (int_vector)_mm_madd_epi16((__m128i)(a), (__m128i)(b)))
#endif
#endif

/* Adding it to a float leaves the nearest integer in the low bits. */
#define ROUNDER 0x1.8p23F

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 32")

typedef float vector __attribute__((vector_size(LANES * sizeof(float))));
typedef float loose_vector __attribute__((vector_size(sizeof(vector)), aligned(4), may_alias));
typedef int32_t int_vector __attribute__((vector_size(sizeof(vector)), may_alias));
typedef uint32_t bit_vector __attribute__((vector_size(sizeof(vector))));

INLINE vector splat(float value)
{
    return value - (vector){0};
}

INLINE vector load(const float *from)
{
    return *(const loose_vector *)from;
}

INLINE void store(float *to, vector value)
{
    *(loose_vector *)to = value;
}

INLINE void store_up_to(float *to, vector value, int count)
{
    if (count >= LANES) {
        store(to, value);
        return;
    }
#if defined(__AVX512F__)
    _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), value);
#else
    UNROLLED
    for (int lane = 0; lane < LANES - 1; lane++)
        if (lane < count)
            to[lane] = value[lane];
#endif
}

INLINE vector vector_clamp(vector value, vector limit)
{
    return vector_min(vector_max(value, -limit), limit);
}

INLINE float highest_lane(vector value)
{
    float highest = value[0];
    for (int lane = 1; lane < LANES; lane++)
        highest = value[lane] > highest ? value[lane] : highest;
    return highest;
}

INLINE double sum_of_lanes(vector value)
{
    double sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        sum += value[lane];
    return sum;
}

/* exp(x) = 2^n exp(r), with n = round(x / ln 2) and a Taylor series in r. Good to 2e-7. */
INLINE vector vector_exp(vector x)
{
    x = vector_clamp(x, splat(30));
    vector shifted = x * 1.44269504F + ROUNDER;
    vector r = x - (shifted - ROUNDER) * 0.693147181F;
    vector series = 1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720));
    series = 1.0F + r * (1.0F + r * (0.5F + r * (1.0F / 6 + r * series)));
    return (vector)((bit_vector)series + ((bit_vector)shifted << 23));
}

INLINE vector sigmoid(vector x)
{
    return 1.0F / (1.0F + vector_exp(-x));
}

INLINE vector vector_tanh(vector x)
{
    return 2.0F * sigmoid(2.0F * x) - 1.0F;
}
