#include <string.h>

#include "models/kernels/kernels.h"
#include "proto/base/memory.h"

float *allocate_floats(size_t count)
{
    size_t bytes = (count + VECTOR_FLOATS) * sizeof(float);
    return memset(allocate_aligned(bytes), 0, bytes);
}

struct packed_matrix packed_matrix_of(const float *weights, const float *bias, int rows,
                                      int columns)
{
    size_t padded_rows = round_up((size_t)rows, VECTOR_FLOATS);
    struct packed_matrix matrix = {(int)padded_rows, columns,
                                   allocate_floats(padded_rows * (size_t)columns),
                                   allocate_floats(padded_rows)};
    for (int row = 0; row < rows; row++) {
        int first = row / PANEL_FLOATS * PANEL_FLOATS;
        ptrdiff_t height = matrix.rows - first < PANEL_FLOATS ? matrix.rows - first : PANEL_FLOATS;
        float *packed = matrix.weights + (ptrdiff_t)first * columns + row - first;
        for (int column = 0; column < columns; column++)
            packed[column * height] = *weights++;
        matrix.bias[row] = bias[row];
    }
    return matrix;
}

void packed_matrix_release(struct packed_matrix *matrix)
{
    free(matrix->weights);
    free(matrix->bias);
}
