/* The vector kernels: written once, compiled once per instruction set, and picked at start-up. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Floats in the widest vector. Every kernel may read, but never writes, this far past its data. */
enum { VECTOR_FLOATS = 16 };

/* Zeroed and aligned, with room for those reads. Release it with free(). */
float *allocate_floats(size_t count);

/* Heat conduction */

enum { CURVE_KNOTS = 10 };

/* Piecewise linear, with no table to look up: y = base + slope x + sum of bend max(x, knot). */
struct curve {
    float base, slope, knot[CURVE_KNOTS], bend[CURVE_KNOTS];
};

/* Curves are functions of enthalpy, in J/mm3 above the surroundings. */
struct heat_laws {
    struct curve potential; /* Kirchhoff's: the integral of conductivity over temperature, W/mm */
    struct curve temp_c;
    float ambient_k, convection_w_mm2k, radiation_w_mm2k4;
};

/* A box of cells, flattened. Empty cells have no volume and no conductance. */
struct heat_mesh {
    float *enthalpy, *potential, *next_potential, *power_w;
    float *volume_mm3, *inverse_volume, *surface_mm2;
    float *conductance_mm[3]; /* to the next cell along each axis */
    ptrdiff_t stride[3];
    int *groups; /* where each vector's worth of cells that holds any material starts */
    int group_count;
};

struct heat_survey {
    float hottest_enthalpy;
    double lost_w;
};

/* A distance that changes evenly over a grid. */
struct ramp {
    float first, per_row, per_column;
};

/* exp(-3 r^2) over a grid, and 0 from `cut_off` on. Across is in semi-axes; along is to be divided
 * by `front` where it is positive, and by `rear` elsewhere. With a rim, it is 1 between the hole's
 * radius and the rim's instead, with edges that are ramps in r^2. */
struct bell {
    int rows, columns; /* columns is a multiple of VECTOR_FLOATS */
    struct ramp along, across;
    float front, rear, cut_off;
    float hole_squared, rim_squared, per_edge_squared;
};

/* Networks */

/* Weights in the order that they are read: panels of four vectors of rows, each panel column by
 * column. As shorts, which halves the bytes that a tick must read, columns go in pairs. */
struct packed_matrix {
    int rows, columns; /* rows is a multiple of VECTOR_FLOATS */
    float *floats;
    int16_t *shorts;
    float *bias, *scale; /* a row of shorts is scaled so that its sum cannot overflow */
};

/* Shorts hold values from -1 to 1, as a layer's outputs are, in units of one over this. */
enum { SHORT_ONE = 8191 };

enum precision { PRECISION_FLOATS, PRECISION_SHORTS };

struct kernels;

/* From a matrix that is stored row by row. */
struct packed_matrix packed_matrix_of(const float *weights, const float *bias, int rows,
                                      int columns, enum precision precision,
                                      const struct kernels *kernels);
void packed_matrix_release(struct packed_matrix *matrix);

/* Several inputs, and a result for each. Strides are in floats, for shorts too. */
struct vectors {
    int count;
    const void *inputs;
    ptrdiff_t input_stride;
    float *results;
    ptrdiff_t result_stride;
};

/* result = start + a b. The result and b are stored row by row; a may be stored either way. */
struct product {
    int rows, columns, depth;
    const float *a;
    ptrdiff_t a_row_stride, a_depth_stride;
    const float *b;
    const float *start; /* NULL for zero; it may be the result, or one row that repeats */
    ptrdiff_t start_row_stride;
    float *result;
};

struct adam {
    const float *const *gradients; /* to be added up */
    int gradient_count;
    float first_decay, second_decay;
    float rate, second_correction; /* with the corrections for the moments' start at zero */
};

/* One step of one recurrent layer, with PyTorch's gate order. The next state may be the old one. */
struct cell_step {
    int units;
    const float *from_input, *from_hidden; /* each gate's weighted sums, with their biases */
    const float *hidden, *memory;
    float *next_hidden, *next_memory;
    float *saved; /* CELL_SAVED values a unit for the backward pass, or NULL */
};

enum { CELL_SAVED = 5 };

/* The loss's derivatives at one step. `hidden` and `memory` come in for the step's results and go
 * out for its old state, less what passes through the hidden weights. */
struct cell_gradient {
    int units;
    const float *saved, *old_hidden, *old_memory;
    const float *from_above;
    float *hidden, *memory;
    float *from_input, *from_hidden;
};

struct kernels {
    const char *name;
    int panel_rows;

    /* Sets each cell's potential, and its power to what its surface loses. */
    struct heat_survey (*heat_prepare)(const struct heat_mesh *mesh, const struct heat_laws *laws,
                                       float duration_s);
    /* One explicit step over some of the groups. Returns the highest enthalpy among them. */
    float (*heat_conduct)(const struct heat_mesh *mesh, const struct heat_laws *laws, float step_s,
                          int first_group, int end_group);
    /* Returns the sum of the values. */
    double (*bell_values)(const struct bell *bell, float *values);

    /* result = bias + matrix input */
    void (*multiply_floats)(const struct packed_matrix *matrix, const struct vectors *vectors);
    void (*multiply_shorts)(const struct packed_matrix *matrix, const struct vectors *vectors);
    /* It writes whole vectors. */
    void (*shorten)(const float *values, int count, void *shorts);
    void (*gru_forward)(const struct cell_step *step);
    void (*gru_backward)(const struct cell_gradient *gradient);
    void (*lstm_forward)(const struct cell_step *step);
    void (*lstm_backward)(const struct cell_gradient *gradient);

    /* The sum of c exp(-gamma |x - centre|^2). Rows are `count` long: the c, then each input. */
    double (*radial_sum)(const float *rows, int count, int inputs, float gamma, const float *x);

    void (*product)(const struct product *product);
    void (*adam)(const struct adam *settings, float *weights, float *first_moments,
                 float *second_moments, size_t count);
    /* Zero with probability `dropout`, and otherwise what keeps the mean at one. */
    void (*dropout_mask)(float *mask, size_t count, float dropout, uint32_t seed);
    void (*scale_each)(float *values, const float *factors, size_t count);
};

/* The fastest set that this processor runs, or the one that MELTWIN_KERNELS names, if it can. */
const struct kernels *kernels_best(void);

/* Those that this processor runs, fastest first; NULL past the last. */
const struct kernels *kernels_supported(int index);
