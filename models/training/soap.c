#include "models/training/soap.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

#include "base/memory.h"

/* The axes change slowly, so they need neither every gradient nor a turn at every step. */
enum { STEPS_PER_LOOK = 2, STEPS_PER_TURN = 20 };

/* Of the covariances, at each turn. */
static const float kept_share = 0.9F;

static struct principal_axes axes_of(int size)
{
    size_t count = (size_t)size * (size_t)size;
    struct principal_axes axes = {size, allocate_floats(count), allocate_floats(count),
                                  allocate_floats(count)};
    for (size_t i = 0; i < count; i += (size_t)size + 1)
        axes.as_columns[i] = axes.as_rows[i] = 1;
    return axes;
}

static size_t count_of(const struct soap *soap)
{
    return (size_t)soap->left.size * (size_t)soap->right.size;
}

struct soap *soap_create(int rows, int columns)
{
    openblas_set_num_threads(1); /* its sums then come out the same on any number of cores */
    size_t count = (size_t)rows * (size_t)columns;
    struct soap soap = {
        .kernels = kernels_best(),
        .left = axes_of(rows),
        .right = axes_of(columns),
        .matrix = allocate_floats(count),
        .first_moments = allocate_floats(count),
        .second_moments = allocate_floats(count),
        .turned = allocate_floats(count),
        .scratch = allocate_floats(count),
    };
    return allocate_copy(&soap, sizeof soap);
}

void soap_destroy(struct soap *soap)
{
    if (!soap)
        return;
    float *arrays[] = {soap->left.covariance,  soap->left.as_columns,  soap->left.as_rows,
                       soap->right.covariance, soap->right.as_columns, soap->right.as_rows,
                       soap->matrix,           soap->first_moments,    soap->second_moments,
                       soap->turned,           soap->scratch};
    for (int i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    free(soap);
}

static void transpose(const float *from, int rows, int columns, float *to)
{
    cblas_somatcopy(CblasRowMajor, CblasTrans, rows, columns, 1, from, columns, to, rows);
}

/* to = left' from right, where `to` may be `from`. */
static void change_axes(struct soap *soap, const float *left, const float *from, const float *right,
                        float *to)
{
    int rows = soap->left.size;
    int columns = soap->right.size;
    soap->kernels->product(
        &(struct product){rows, columns, rows, left, 1, rows, from, NULL, 0, soap->scratch});
    soap->kernels->product(
        &(struct product){rows, columns, columns, soap->scratch, columns, 1, right, NULL, 0, to});
}

static void add_covariance(const struct soap *soap, struct principal_axes *axes,
                           const float *samples, int count)
{
    int size = axes->size;
    soap->kernels->product(&(struct product){size, size, count, samples, 1, size, samples,
                                             axes->covariance, size, axes->covariance});
}

static void look_at_gradient(struct soap *soap)
{
    transpose(soap->matrix, soap->left.size, soap->right.size, soap->scratch);
    add_covariance(soap, &soap->left, soap->scratch, soap->right.size);
    add_covariance(soap, &soap->right, soap->matrix, soap->left.size);
}

/* One round of orthogonal iteration. The axes keep their order, and so their second moments. */
static void follow_covariance(struct soap *soap, struct principal_axes *axes)
{
    int size = axes->size;
    soap->kernels->product(&(struct product){size, size, size, axes->as_columns, 1, size,
                                             axes->covariance, NULL, 0, axes->as_rows});
    float *reflectors = soap->scratch;
    LAPACKE_sgeqrf(LAPACK_COL_MAJOR, size, size, axes->as_rows, size, reflectors);
    LAPACKE_sorgqr(LAPACK_COL_MAJOR, size, size, size, axes->as_rows, size, reflectors);
    transpose(axes->as_rows, size, size, axes->as_columns);
    cblas_sscal(size * size, kept_share, axes->covariance, 1);
}

static void turn_axes(struct soap *soap)
{
    float *moments = soap->first_moments;
    change_axes(soap, soap->left.as_rows, moments, soap->right.as_rows, moments);
    follow_covariance(soap, &soap->left);
    follow_covariance(soap, &soap->right);
    change_axes(soap, soap->left.as_columns, moments, soap->right.as_columns, moments);
}

void soap_step(struct soap *soap, struct adam adam)
{
    if (++soap->steps % STEPS_PER_LOOK == 0)
        look_at_gradient(soap);
    if (soap->steps % STEPS_PER_TURN == 0)
        turn_axes(soap);
    change_axes(soap, soap->left.as_columns, soap->matrix, soap->right.as_columns, soap->turned);
    adam.gradients = (const float *[]){soap->turned};
    adam.gradient_count = 1;
    memset(soap->matrix, 0, count_of(soap) * sizeof(float));
    soap->kernels->adam(&adam, soap->matrix, soap->first_moments, soap->second_moments,
                        count_of(soap));
    change_axes(soap, soap->left.as_rows, soap->matrix, soap->right.as_rows, soap->matrix);
}
