/* Moves a network's weights against their gradients. */
#pragma once

#include "base/thread_pool.h"
#include "models/network/weights.h"

enum descent_rule { DESCENT_ADAM, DESCENT_SOAP };
enum { MOST_GRADIENTS = 32 };

struct descent;

struct descent *descent_create(enum descent_rule rule, struct weights *weights,
                               struct thread_pool *thread_pool);
void descent_destroy(struct descent *descent);

/* It follows the weights, at the same offsets, with each matrix transposed. */
const float *descent_transposed(const struct descent *descent);

/* The gradients are added up. */
void descent_step(struct descent *descent, const float *const *gradients, int count, double rate);
