#include "models/beads/fitting/selection.h"

#include <cblas.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"

enum { FOLDS_PER_SETTING = 4, MOST_FOLDS = 16, OUTER_FOLDS = 5 };

static const struct range no_interval = {NAN, NAN};

static struct subset subset_like(const struct subset *whole)
{
    return (struct subset){allocate((size_t)whole->count, sizeof(struct trial *)), 0,
                           whole->setting_count, whole->output};
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Which fold each trial is in: its level's place in order, going round. A setting with only two
 * levels has nothing between them, so then it is the trial's own place. */
static void assign_folds(const struct subset *whole, int setting, int folds, int *fold_of)
{
    double *levels = allocate((size_t)whole->count, sizeof *levels);
    int count = 0;
    for (int row = 0; row < whole->count; row++)
        levels[row] = whole->trials[row]->settings[setting];
    qsort(levels, (size_t)whole->count, sizeof *levels, ascending);
    for (int row = 0; row < whole->count; row++)
        if (row == 0 || levels[row] != levels[count - 1])
            levels[count++] = levels[row];
    for (int row = 0; row < whole->count; row++) {
        const double *level = bsearch(&whole->trials[row]->settings[setting], levels, (size_t)count,
                                      sizeof *levels, ascending);
        fold_of[row] = (count > 2 ? (int)(level - levels) : row) % folds;
    }
    free(levels);
}

static void split(const struct subset *whole, const int *fold_of, int fold, struct subset *kept,
                  struct subset *left_out)
{
    kept->count = left_out->count = 0;
    for (int row = 0; row < whole->count; row++) {
        struct subset *part = fold_of[row] == fold ? left_out : kept;
        part->trials[part->count++] = whole->trials[row];
    }
}

struct contest {
    const struct subset *whole;
    struct candidate candidates[MOST_CANDIDATES];
    struct score scores[MOST_CANDIDATES];
    int count;
};

static void cross_validate(void *context, int index)
{
    struct contest *contest = context;
    const struct subset *whole = contest->whole;
    struct subset kept = subset_like(whole);
    struct subset left_out = subset_like(whole);
    int *fold_of = allocate((size_t)whole->count, sizeof *fold_of);
    int folds = (int)fmin(whole->setting_count * FOLDS_PER_SETTING, MOST_FOLDS);
    for (int fold = 0; fold < folds; fold++) {
        assign_folds(whole, fold % whole->setting_count, FOLDS_PER_SETTING, fold_of);
        split(whole, fold_of,
              (fold / whole->setting_count + fold % whole->setting_count) % FOLDS_PER_SETTING,
              &kept, &left_out);
        if (left_out.count == 0 || kept.count < 2)
            continue;
        struct regressor regressor = candidate_fit(&contest->candidates[index], &kept);
        for (int row = 0; row < left_out.count; row++)
            score_add(&contest->scores[index], left_out.trials[row]->outputs[whole->output],
                      regressor_predict(&regressor, kernels_best(), left_out.trials[row]->settings),
                      no_interval);
        regressor_release(&regressor);
    }
    free(fold_of);
    free(kept.trials);
    free(left_out.trials);
}

/* Of one kind, or of any if that is below zero. Below zero if there is none. */
static int best_of(const struct contest *contest, int kind)
{
    int best = -1;
    for (int i = 0; i < contest->count; i++)
        if ((kind < 0 || (int)contest->candidates[i].kind == kind) &&
            (best < 0 || contest->scores[i].error_size < contest->scores[best].error_size))
            best = i;
    return best;
}

static const struct candidate *hold_contest(struct contest *contest, const struct subset *subset,
                                            struct thread_pool *thread_pool)
{
    contest->whole = subset;
    memset(contest->scores, 0, sizeof contest->scores);
    thread_pool_run(thread_pool, contest->count, cross_validate, contest);
    return &contest->candidates[best_of(contest, -1)];
}

/* The errors are in the units of f for a regressor with or without logarithms, as `as_ratios` says.
 */
static double judge_unseen(struct contest *contest, const struct subset *whole, bool as_ratios,
                           const struct selecting *how, struct figures *figures)
{
    struct subset kept = subset_like(whole);
    struct subset left_out = subset_like(whole);
    int *fold_of = allocate((size_t)whole->count, sizeof *fold_of);
    double *errors = allocate((size_t)whole->count, sizeof *errors);
    struct score score = {0};
    int scored = 0;
    struct random random = random_stream(1, 0);
    random_order(&random, fold_of, whole->count);
    for (int row = 0; row < whole->count; row++)
        fold_of[row] %= OUTER_FOLDS;
    for (int fold = 0; fold < OUTER_FOLDS; fold++) {
        how->progress(how->context, fold + 1, OUTER_FOLDS + 1);
        split(whole, fold_of, fold, &kept, &left_out);
        struct regressor regressor =
            candidate_fit(hold_contest(contest, &kept, how->thread_pool), &kept);
        for (int row = 0; row < left_out.count; row++) {
            double truth = left_out.trials[row]->outputs[whole->output];
            double predicted =
                regressor_predict(&regressor, kernels_best(), left_out.trials[row]->settings);
            score_add(&score, truth, predicted, no_interval);
            errors[scored++] =
                fabs(as_ratios ? log(greater(predicted / truth, 0.01)) : predicted - truth);
        }
        regressor_release(&regressor);
    }
    *figures = score_figures(&score);
    qsort(errors, (size_t)scored, sizeof *errors, ascending);
    double half_width = errors[(int)lesser(ceil(0.9 * (scored + 1)), scored) - 1];
    free(errors);
    free(fold_of);
    free(kept.trials);
    free(left_out.trials);
    return half_width;
}

static void list_candidates(struct contest *contest, const struct subset *whole,
                            const struct selecting *how)
{
    struct candidate all[MOST_CANDIDATES];
    for (int i = 0, count = how->only ? 0 : candidates_for(whole, all); i < count; i++)
        if (how->only_kind < 0 || (int)all[i].kind == how->only_kind)
            contest->candidates[contest->count++] = all[i];
    if (how->only)
        contest->candidates[contest->count++] = *how->only;
}

struct selection select_regressor(const struct bead_table *table, int setting_count, int output,
                                  const struct selecting *how)
{
    struct subset whole =
        subset_like(&(struct subset){NULL, (int)table->count, setting_count, output});
    for (size_t row = 0; row < table->count; row++)
        if (!isnan(table->trials[row].outputs[output]))
            whole.trials[whole.count++] = &table->trials[row];
    openblas_set_num_threads(1); /* the candidates are what is shared out */

    struct contest contest = {0};
    list_candidates(&contest, &whole, how);
    struct candidate chosen = *hold_contest(&contest, &whole, how->thread_pool);
    struct selection selection = {.chosen = chosen.kind,
                                  .regressor = candidate_fit(&chosen, &whole)};
    for (int kind = 0; kind < REGRESSOR_KINDS; kind++) {
        int best = best_of(&contest, kind);
        if (best >= 0)
            selection.kinds[kind] = (__typeof__(*selection.kinds)){
                true, contest.candidates[best], score_figures(&contest.scores[best])};
    }
    selection.regressor.terms.half_width = (float)judge_unseen(
        &contest, &whole, chosen.inputs == SCALED_LOGARITHMS, how, &selection.unseen);
    free(whole.trials);
    return selection;
}
