/* Seeded random numbers (SplitMix64), the same on every host. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

struct random {
    uint64_t state;
};

static inline uint64_t random_bits(struct random *random)
{
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* One of a seed's many unrelated streams. */
static inline struct random random_stream(uint64_t seed, uint64_t stream)
{
    struct random mixer = {seed};
    mixer.state = random_bits(&mixer) + stream;
    return (struct random){random_bits(&mixer)};
}

/* In [0, 1). */
static inline double random_unit(struct random *random)
{
    return (double)(random_bits(random) >> 11) * 0x1p-53;
}

static inline double random_between(struct random *random, double low, double high)
{
    return low + (high - low) * random_unit(random);
}

/* Every ratio is equally likely. */
static inline double random_log_between(struct random *random, double low, double high)
{
    return low * pow(high / low, random_unit(random));
}

/* With a mean of 0 and a standard deviation of 1. */
static inline double random_normal(struct random *random)
{
    double radius = sqrt(-2 * log(1 - random_unit(random)));
    return radius * cos(2 * M_PI * random_unit(random));
}

/* In [0, count). */
static inline int random_below(struct random *random, int count)
{
    return (int)(random_unit(random) * count);
}

static inline bool random_chance(struct random *random, double probability)
{
    return random_unit(random) < probability;
}

/* Fills order with a permutation of 0 to count - 1. */
static inline void random_order(struct random *random, int *order, int count)
{
    for (int i = 0; i < count; i++) {
        int other = random_below(random, i + 1);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
}
