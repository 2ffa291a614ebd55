/* Support vector regression by libsvm. Its model points into the problem, so the support vectors
 * are copied out, and its own files are never used. */
#include <libsvm/svm.h>

#include "base/memory.h"
#include "models/beads/fitting/fitters.h"

static void say_nothing(const char *text)
{
}

__attribute__((constructor)) static void silence_libsvm(void)
{
    svm_set_print_string_function(say_nothing);
}

void fit_svr(const struct samples *samples, struct tuning tuning, struct regressor *regressor)
{
    size_t width = (size_t)samples->inputs + 1;
    struct svm_node *nodes = allocate((size_t)samples->count * width, sizeof *nodes);
    struct svm_node **rows = allocate((size_t)samples->count, sizeof(struct svm_node *));
    for (int row = 0; row < samples->count; row++) {
        rows[row] = nodes + (size_t)row * width;
        for (int i = 0; i < samples->inputs; i++)
            rows[row][i] = (struct svm_node){i + 1, samples->x[row * samples->inputs + i]};
        rows[row][samples->inputs].index = -1;
    }
    struct svm_parameter parameter = {.svm_type = EPSILON_SVR,
                                      .kernel_type = RBF,
                                      .gamma = tuning.gamma,
                                      .C = tuning.strength,
                                      .p = tuning.epsilon,
                                      .eps = 1e-3,
                                      .cache_size = 40,
                                      .shrinking = 1};
    struct svm_model *model =
        svm_train(&(struct svm_problem){samples->count, (double *)samples->y, rows}, &parameter);

    regressor_make_centres(regressor, model->l);
    regressor->terms.bias = (float)-model->rho[0];
    regressor->terms.gamma = (float)tuning.gamma;
    for (int vector = 0; vector < model->l; vector++) {
        regressor->centres[vector] = (float)model->sv_coef[0][vector];
        for (int i = 0; i < samples->inputs; i++)
            regressor->centres[(i + 1) * regressor->padded_centres + vector] =
                (float)model->SV[vector][i].value;
    }
    svm_free_and_destroy_model(&model);
    free(rows);
    free(nodes);
}
