#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "models/kernels/kernels.h"

float *allocate_floats(size_t count)
{
    size_t bytes = (count + VECTOR_FLOATS) * sizeof(float);
    return memset(allocate_aligned(bytes), 0, bytes);
}

/* The most that keeps each weight in 16 bits, and the row's sum with any inputs in 32. */
static double short_multiplier(const float *row, int columns)
{
    double largest = 1e-30;
    double total = 1e-30;
    for (int column = 0; column < columns; column++) {
        largest = fmax(largest, fabsf(row[column]));
        total += fabsf(row[column]);
    }
    return fmin(INT16_MAX / largest, ((double)INT32_MAX / SHORT_ONE - columns) / total);
}

struct packed_matrix packed_matrix_of(const float *weights, const float *bias, int rows,
                                      int columns, enum precision precision,
                                      const struct kernels *kernels)
{
    size_t padded_rows = round_up((size_t)rows, VECTOR_FLOATS);
    ptrdiff_t slots =
        precision == PRECISION_SHORTS ? (columns + 1) / 2 : columns; /* of four bytes, in a row */
    void *packed = allocate_floats(padded_rows * (size_t)slots);
    struct packed_matrix matrix = {(int)padded_rows,
                                   columns,
                                   precision == PRECISION_FLOATS ? packed : NULL,
                                   precision == PRECISION_SHORTS ? packed : NULL,
                                   allocate_floats(padded_rows),
                                   allocate_floats(padded_rows)};
    for (int row = 0; row < rows; row++, weights += columns) {
        ptrdiff_t first = row - row % kernels->panel_rows;
        ptrdiff_t height =
            matrix.rows - first < kernels->panel_rows ? matrix.rows - first : kernels->panel_rows;
        ptrdiff_t start = first * slots + row - first;
        double multiplier = short_multiplier(weights, columns);
        matrix.bias[row] = bias[row];
        matrix.scale[row] = (float)(1 / (multiplier * SHORT_ONE));
        for (ptrdiff_t column = 0; column < columns; column++)
            if (precision == PRECISION_SHORTS)
                ((int16_t *)packed)[2 * (start + column / 2 * height) + column % 2] =
                    (int16_t)lrint(weights[column] * multiplier);
            else
                ((float *)packed)[start + column * height] = weights[column];
    }
    return matrix;
}

void packed_matrix_release(struct packed_matrix *matrix)
{
    free(matrix->floats);
    free(matrix->shorts);
    free(matrix->bias);
    free(matrix->scale);
}
