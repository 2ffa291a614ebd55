/* Matrix products. */
#pragma once

#include "models/kernels/vector.h"

/* `height` is a constant at each call, so that the sums stay in registers. */
INLINE void multiply_panel(const struct packed_matrix *matrix, int first_row, int height,
                           const float *input, float *result)
{
    const float *weights = matrix->weights + (ptrdiff_t)first_row * matrix->columns;
    vector sums[PANEL_FLOATS / LANES];
    UNROLLED
    for (int i = 0; i < height; i += LANES)
        sums[i / LANES] = load(matrix->bias + first_row + i);
    for (int column = 0; column < matrix->columns; column++, weights += height) {
        UNROLLED
        for (int i = 0; i < height; i += LANES)
            sums[i / LANES] += load(weights + i) * input[column];
    }
    UNROLLED
    for (int i = 0; i < height; i += LANES)
        store(result + first_row + i, sums[i / LANES]);
}

static void multiply(const struct packed_matrix *matrix, const float *input, float *result)
{
    int row = 0;
    for (; row + PANEL_FLOATS <= matrix->rows; row += PANEL_FLOATS)
        multiply_panel(matrix, row, PANEL_FLOATS, input, result);
    if (matrix->rows - row == 3 * VECTOR_FLOATS)
        multiply_panel(matrix, row, 3 * VECTOR_FLOATS, input, result);
    if (matrix->rows - row == 2 * VECTOR_FLOATS)
        multiply_panel(matrix, row, 2 * VECTOR_FLOATS, input, result);
    if (matrix->rows - row == VECTOR_FLOATS)
        multiply_panel(matrix, row, VECTOR_FLOATS, input, result);
}
