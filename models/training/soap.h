/* SOAP (Vyas and others, 2024): Adam for one matrix, along the principal axes of its gradients.
 *
 * Neighbouring probes of a heat field say nearly the same, and what matters is how they differ.
 * Plain Adam takes many times as long to find that. */
#pragma once

#include "models/kernels/kernels.h"

/* Square matrices, for the rows' side or the columns'. */
struct principal_axes {
    int size;
    float *covariance, *as_columns, *as_rows;
};

struct soap {
    const struct kernels *kernels;
    struct principal_axes left, right;
    long steps;
    float *matrix; /* the caller puts the gradient in it; soap_step() leaves the weights' change */
    float *first_moments, *second_moments, *turned, *scratch;
};

struct soap *soap_create(int rows, int columns);
void soap_destroy(struct soap *soap);

/* The gradients of `adam` are not used. */
void soap_step(struct soap *soap, struct adam adam);
