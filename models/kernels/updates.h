/* The parts of training that act on each value by itself. */
#pragma once

#include "models/kernels/vector.h"

/* `count` may end in the padding after a tensor, which has no gradient and stays zero. */
static void adam(const struct adam *settings, float *weights, float *first_moments,
                 float *second_moments, size_t count)
{
    const struct adam s = *settings;
    for (size_t i = 0; i < count; i += LANES) {
        vector gradient = load(s.gradients[0] + i);
        for (int shard = 1; shard < s.gradient_count; shard++)
            gradient += load(s.gradients[shard] + i);
        /* The tiny terms keep a moment with no gradient from fading into slow subnormals. */
        vector first =
            s.first_decay * load(first_moments + i) + (1 - s.first_decay) * gradient + 1e-30F;
        vector second = s.second_decay * load(second_moments + i) +
                        (1 - s.second_decay) * gradient * gradient + 1e-30F;
        store(first_moments + i, first);
        store(second_moments + i, second);
        store(weights + i,
              load(weights + i) -
                  s.rate * first / (vector_sqrt(second * s.second_correction) + 1e-8F));
    }
}

/* Each value comes from a hash of its own index, so the mask is the same at any vector width. */
static void dropout_mask(float *mask, size_t count, float dropout, uint32_t seed)
{
    bit_vector index = {0};
    for (int lane = 0; lane < LANES; lane++)
        index[lane] = (uint32_t)lane;
    uint32_t threshold = (uint32_t)(dropout * 0x1p32);
    for (size_t i = 0; i < count; i += LANES, index += LANES) {
        bit_vector bits = index * 0x9e3779b9U + seed;
        bits = (bits ^ bits >> 16) * 0x85ebca6bU;
        bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
        bit_vector kept = (bit_vector)(bits >= threshold) & (bit_vector)splat(1 / (1 - dropout));
        store_up_to(mask + i, (vector)kept, count - i < LANES ? (int)(count - i) : LANES);
    }
}

static void scale_each(float *values, const float *factors, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        store_up_to(values + i, load(values + i) * load(factors + i),
                    count - i < LANES ? (int)(count - i) : LANES);
}
