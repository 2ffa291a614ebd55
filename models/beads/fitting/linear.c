/* Ridge and lasso, by coordinate descent on the scaled inputs, which have a mean of zero. */
#include "models/beads/fitting/fitters.h"

static void descend(const struct samples *samples, double squared_penalty, double absolute_penalty,
                    float *weights)
{
    int inputs = samples->inputs;
    double gram[MOST_BEAD_SETTINGS][MOST_BEAD_SETTINGS] = {0};
    double pull[MOST_BEAD_SETTINGS] = {0};
    double w[MOST_BEAD_SETTINGS] = {0};
    for (int row = 0; row < samples->count; row++) {
        const float *x = samples->x + (ptrdiff_t)row * inputs;
        for (int i = 0; i < inputs; i++) {
            pull[i] += x[i] * samples->y[row] / samples->count;
            for (int j = 0; j < inputs; j++)
                gram[i][j] += (double)x[i] * x[j] / samples->count;
        }
    }
    double largest_change = 1;
    for (int sweep = 0; sweep < 10000 && largest_change > 1e-9; sweep++) {
        largest_change = 0;
        for (int i = 0; i < inputs; i++) {
            double rest = pull[i];
            for (int j = 0; j < inputs; j++)
                rest -= j == i ? 0 : gram[i][j] * w[j];
            double next = copysign(greater(fabs(rest) - absolute_penalty, 0), rest) /
                          (gram[i][i] + squared_penalty + 1e-12);
            largest_change = greater(largest_change, fabs(next - w[i]));
            weights[i] = (float)(w[i] = next);
        }
    }
}

void fit_ridge(const struct samples *samples, struct tuning tuning, struct regressor *regressor)
{
    descend(samples, tuning.strength / samples->count, 0, regressor->weights);
}

void fit_lasso(const struct samples *samples, struct tuning tuning, struct regressor *regressor)
{
    descend(samples, 0, tuning.strength, regressor->weights);
}
