/* A Gaussian process whose covariance is a constant, a straight line, a radial part and noise. The
 * line carries the trend past and between the levels. The rest is tuned by marginal likelihood. */
#include <lapacke.h>
#include <string.h>

#include "base/memory.h"
#include "models/beads/fitting/fitters.h"

static const double gammas[] = {0.02, 0.08, 0.3};
static const double radial_shares[] = {0.02, 0.5}; /* of the line's variance */
static const double noise_shares[] = {0.0005, 0.003, 0.015, 0.08};

struct covariance {
    double gamma, radial, noise;
};

static void fill_covariance(const struct samples *samples, struct covariance c, double *matrix)
{
    ptrdiff_t n = samples->count;
    for (ptrdiff_t i = 0; i < n; i++)
        for (ptrdiff_t j = 0; j <= i; j++) {
            const float *a = samples->x + i * samples->inputs;
            const float *b = samples->x + j * samples->inputs;
            double dot = 0;
            double distance = 0;
            for (int k = 0; k < samples->inputs; k++) {
                dot += (double)a[k] * b[k];
                distance += square(a[k] - b[k]);
            }
            matrix[i * n + j] = 1 + dot + c.radial * exp(-c.gamma * distance);
        }
}

/* Solves for the weights. Returns minus twice the log likelihood, at the best overall scale. */
static double solve(const struct samples *samples, double noise, double *matrix, double *alpha)
{
    int n = samples->count;
    for (ptrdiff_t i = 0; i < n; i++)
        matrix[i * (n + 1)] += noise;
    memcpy(alpha, samples->y, (size_t)n * sizeof *alpha);
    if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'U', n, 1, matrix, n, alpha, n) != 0)
        return INFINITY;
    double fit = 1e-12;
    double log_determinant = 0;
    for (ptrdiff_t i = 0; i < n; i++) {
        fit += alpha[i] * samples->y[i];
        log_determinant += 2 * log(matrix[i * (n + 1)]);
    }
    return n * log(fit) + log_determinant;
}

static void adopt(const struct samples *samples, struct covariance c, const double *alpha,
                  struct regressor *regressor)
{
    double bias = 0;
    double weights[MOST_BEAD_SETTINGS] = {0};
    for (int row = 0; row < samples->count; row++) {
        bias += alpha[row];
        regressor->centres[row] = (float)(c.radial * alpha[row]);
        for (int i = 0; i < samples->inputs; i++) {
            float x = samples->x[row * samples->inputs + i];
            regressor->weights[i] = (float)(weights[i] += alpha[row] * x);
            regressor->centres[(i + 1) * regressor->padded_centres + row] = x;
        }
    }
    regressor->terms.bias = (float)bias;
    regressor->terms.gamma = (float)c.gamma;
}

void fit_gaussian_process(const struct samples *samples, struct tuning tuning,
                          struct regressor *regressor)
{
    size_t n = (size_t)samples->count;
    double *clean = allocate(2 * n * n + n, sizeof *clean);
    double *matrix = clean + n * n;
    double *alpha = matrix + n * n;
    double best = INFINITY;
    regressor_make_centres(regressor, samples->count);
    for (int shape = 0; shape < COUNT_OF(gammas) * COUNT_OF(radial_shares); shape++) {
        struct covariance c = {gammas[shape % COUNT_OF(gammas)],
                               radial_shares[shape / COUNT_OF(gammas)], 0};
        fill_covariance(samples, c, clean);
        for (int i = 0; i < COUNT_OF(noise_shares); i++) {
            c.noise = noise_shares[i];
            double badness =
                solve(samples, c.noise, memcpy(matrix, clean, n * n * sizeof *matrix), alpha);
            if (badness < best)
                adopt(samples, c, alpha, regressor);
            best = lesser(best, badness);
        }
    }
    free(clean);
}
