/* A packed matrix times vectors: what a tick spends its time on. */
#pragma once

#include <string.h>

#include "models/kernels/vector.h"

/* As many inputs as leave their sums in the registers. */
enum { PANEL_VECTORS = 4, INPUTS_AT_ONCE = LANES == 16 ? 4 : 2 };

/* Calls a function on each panel with its height, in vectors, as a constant. */
#define FOR_EACH_PANEL(matrix, panel, ...)                                  \
    for (int row = 0; row < (matrix)->rows; row += PANEL_VECTORS * LANES) { \
        int left = ((matrix)->rows - row) / LANES;                          \
        if (left >= PANEL_VECTORS)                                          \
            panel(matrix, row, PANEL_VECTORS, __VA_ARGS__);                 \
        else if (left == 3)                                                 \
            panel(matrix, row, 3, __VA_ARGS__);                             \
        else if (left == 2)                                                 \
            panel(matrix, row, 2, __VA_ARGS__);                             \
        else                                                                \
            panel(matrix, row, 1, __VA_ARGS__);                             \
    }

INLINE void float_panel(const struct packed_matrix *matrix, ptrdiff_t row, ptrdiff_t height,
                        const float *input, float *result)
{
    const float *weights = matrix->floats + row * matrix->columns;
    vector sums[PANEL_VECTORS];
    UNROLLED
    for (ptrdiff_t v = 0; v < height; v++)
        sums[v] = load(matrix->bias + row + v * LANES);
    for (int column = 0; column < matrix->columns; column++, weights += height * LANES) {
        UNROLLED
        for (ptrdiff_t v = 0; v < height; v++)
            sums[v] += load(weights + v * LANES) * input[column];
    }
    UNROLLED
    for (ptrdiff_t v = 0; v < height; v++)
        store(result + row + v * LANES, sums[v]);
}

static void multiply_floats(const struct packed_matrix *matrix, const struct vectors *vectors)
{
    for (ptrdiff_t i = 0; i < vectors->count; i++)
        FOR_EACH_PANEL(matrix, float_panel,
                       (const float *)vectors->inputs + i * vectors->input_stride,
                       vectors->results + i * vectors->result_stride)
}

INLINE void short_tile(const struct packed_matrix *matrix, ptrdiff_t row, ptrdiff_t height,
                       const struct vectors *vectors, ptrdiff_t first, ptrdiff_t count)
{
    ptrdiff_t pairs = (matrix->columns + 1) / 2;
    const float *inputs = (const float *)vectors->inputs + first * vectors->input_stride;
    const int_vector *weights =
        (const int_vector *)(const void *)(matrix->shorts + 2 * row * pairs);
    int_vector sums[INPUTS_AT_ONCE][PANEL_VECTORS] = {0};
#pragma GCC unroll 2
    for (ptrdiff_t pair = 0; pair < pairs; pair++, weights += height) {
        UNROLLED
        for (ptrdiff_t i = 0; i < count; i++) {
            int32_t both = 0;
            memcpy(&both, inputs + i * vectors->input_stride + pair, sizeof both);
            UNROLLED
            for (ptrdiff_t v = 0; v < height; v++)
                sums[i][v] = add_pair_products(sums[i][v], weights[v], both + (int_vector){0});
        }
    }
    UNROLLED
    for (ptrdiff_t i = 0; i < count; i++) {
        UNROLLED
        for (ptrdiff_t v = 0; v < height; v++) {
            ptrdiff_t at = row + v * LANES;
            store(vectors->results + (first + i) * vectors->result_stride + at,
                  load(matrix->bias + at) +
                      load(matrix->scale + at) * __builtin_convertvector(sums[i][v], vector));
        }
    }
}

/* The panel stays in the nearest cache while all of the inputs pass over it. */
INLINE void short_panel(const struct packed_matrix *matrix, ptrdiff_t row, ptrdiff_t height,
                        const struct vectors *vectors)
{
    ptrdiff_t first = 0;
    for (; first + INPUTS_AT_ONCE <= vectors->count; first += INPUTS_AT_ONCE)
        short_tile(matrix, row, height, vectors, first, INPUTS_AT_ONCE);
    for (; first < vectors->count; first++)
        short_tile(matrix, row, height, vectors, first, 1);
}

static void multiply_shorts(const struct packed_matrix *shared_matrix,
                            const struct vectors *shared_vectors)
{
    const struct packed_matrix matrix = *shared_matrix;
    const struct vectors vectors = *shared_vectors;
    FOR_EACH_PANEL(&matrix, short_panel, &vectors)
}

static void shorten(const float *values, int count, void *shorts)
{
    typedef int16_t half_vector __attribute__((vector_size(LANES * sizeof(int16_t))));
    for (ptrdiff_t i = 0; i < count; i += LANES) {
        vector scaled = vector_clamp(load(values + i), splat(1)) * (float)SHORT_ONE + ROUNDER;
        half_vector whole = __builtin_convertvector((int_vector)scaled, half_vector);
        memcpy((int16_t *)shorts + i, &whole, sizeof whole);
    }
}
