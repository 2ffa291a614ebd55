/* Products of plain matrices, and sums over centres. */
#pragma once

#include "models/kernels/vector.h"

static double radial_sum(const float *rows, int count, int inputs, float gamma, const float *x)
{
    vector sum = {0};
    for (ptrdiff_t i = 0; i < count; i += LANES) {
        vector distance = {0};
        for (ptrdiff_t input = 0; input < inputs; input++) {
            vector difference = load(rows + (input + 1) * count + i) - x[input];
            distance += difference * difference;
        }
        sum += load(rows + i) * vector_exp(-gamma * distance);
    }
    return sum_of_lanes(sum);
}

/* As many sums as fit in the registers beside one row of b and one value of a. */
enum { TILE_ROWS = LANES == 16 ? 8 : 4, TILE_VECTORS = 3 };

/* `vectors` is a constant at each call. Rows past the last are worked as the last, and dropped. */
INLINE void product_tile(const struct product *p, int first_row, int first_column, int vectors)
{
    const float *a[TILE_ROWS];
    vector sums[TILE_ROWS][TILE_VECTORS];
    UNROLLED
    for (int r = 0; r < TILE_ROWS; r++) {
        ptrdiff_t row = first_row + r < p->rows ? first_row + r : p->rows - 1;
        a[r] = p->a + row * p->a_row_stride;
        UNROLLED
        for (ptrdiff_t v = 0; v < vectors; v++)
            sums[r][v] = p->start
                             ? load(p->start + row * p->start_row_stride + first_column + v * LANES)
                             : splat(0);
    }
    const float *b = p->b + first_column;
    ptrdiff_t along = 0;
    for (int k = 0; k < p->depth; k++, b += p->columns, along += p->a_depth_stride) {
        UNROLLED
        for (int r = 0; r < TILE_ROWS; r++) {
            UNROLLED
            for (ptrdiff_t v = 0; v < vectors; v++)
                sums[r][v] += a[r][along] * load(b + v * LANES);
        }
    }
    UNROLLED
    for (int r = 0; r < TILE_ROWS; r++) {
        float *result = p->result + (ptrdiff_t)(first_row + r) * p->columns;
        UNROLLED
        for (int v = 0; v < vectors; v++) {
            int column = first_column + v * LANES;
            if (first_row + r < p->rows)
                store_up_to(result + column, sums[r][v], p->columns - column);
        }
    }
}

/* A network's matrices fit in the cache as they are. A BLAS would spend longer repacking them. */
static void product(const struct product *shared)
{
    const struct product p = *shared;
    for (int column = 0; column < p.columns;) {
        int left = (p.columns - column + LANES - 1) / LANES;
        int vectors = left == 4 ? 2 : left < TILE_VECTORS ? left : TILE_VECTORS;
        for (int row = 0; row < p.rows; row += TILE_ROWS) {
            if (vectors == TILE_VECTORS)
                product_tile(&p, row, column, TILE_VECTORS);
            else if (vectors == 2)
                product_tile(&p, row, column, 2);
            else
                product_tile(&p, row, column, 1);
        }
        column += vectors * LANES;
    }
}
