#include "twin/sensors/bias.h"

#include "base/vec3.h"

/* Variance a second. The estimate follows a real drift within about a quarter of a minute. */
static const double drift_rate = 1.6e-6;

/* Variance a second, for each unit of the change squared. More settles a large correction sooner,
 * and is blind to a step for longer. */
static const double loosening_rate = 0.2;

struct bias bias_begin(double first_prediction, bool is_declared)
{
    struct bias bias = {.first_prediction = first_prediction};
    bias.covariance[BIAS_POWER][BIAS_POWER] = square(is_declared ? 0.3 : 0.1);
    if (!is_declared) {
        bias.covariance[BIAS_OFFSET][BIAS_OFFSET] = square(first_prediction);
        bias.covariance[BIAS_GAIN][BIAS_GAIN] = square(0.1);
    }
    return bias;
}

/* Also gives the covariance of each term with the disagreement. */
static struct estimate project(const struct bias *bias, const double weight[BIAS_TERMS],
                               double covariance[BIAS_TERMS])
{
    struct estimate sum = {0, 0};
    for (int i = 0; i < BIAS_TERMS; i++) {
        covariance[i] = 0;
        for (int j = 0; j < BIAS_TERMS; j++)
            covariance[i] += bias->covariance[i][j] * weight[j];
        sum.value += weight[i] * bias->term[i];
        sum.variance += weight[i] * covariance[i];
    }
    sum.variance = greater(sum.variance, 0);
    return sum;
}

static struct estimate project_at(const struct bias *bias, struct operating_point at,
                                  double covariance[BIAS_TERMS])
{
    const double weight[] = {1, at.prediction - bias->first_prediction, at.sensitivity,
                             at.sensitivity};
    return project(bias, weight, covariance);
}

struct estimate bias_expected(const struct bias *bias, struct operating_point at)
{
    double unused[BIAS_TERMS];
    return project_at(bias, at, unused);
}

void bias_learn(struct bias *bias, struct operating_point at, struct estimate disagreement)
{
    double covariance[BIAS_TERMS];
    struct estimate expected = project_at(bias, at, covariance);
    double variance = expected.variance + disagreement.variance;
    for (int i = 0; i < BIAS_TERMS; i++) {
        bias->term[i] += covariance[i] / variance * (disagreement.value - expected.value);
        for (int j = 0; j < BIAS_TERMS; j++)
            bias->covariance[i][j] -= covariance[i] * covariance[j] / variance;
    }
}

void bias_let_drift(struct bias *bias, double elapsed_s)
{
    bias->covariance[BIAS_DRIFT][BIAS_DRIFT] += drift_rate * elapsed_s;
}

void bias_loosen_power(struct bias *bias, double log_change, double elapsed_s)
{
    bias->covariance[BIAS_POWER][BIAS_POWER] += loosening_rate * square(log_change) * elapsed_s;
}

struct estimate bias_log_power(const struct bias *bias)
{
    double unused[BIAS_TERMS];
    return project(bias, (const double[]){0, 0, 1, 1}, unused);
}
