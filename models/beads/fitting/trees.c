/* Trees grown by XGBoost, then read out of it into our own form. */
#include <string.h>
#include <xgboost/c_api.h>

#include "base/memory.h"
#include "base/text.h"
#include "models/beads/fitting/fitters.h"

/* It only fails when it is called wrongly, or memory runs out. */
static void must(int status)
{
    if (status != 0) {
        fprintf(stderr, "meltwin: XGBoost: %s\n", XGBGetLastError());
        abort();
    }
}

/* Its dump has a line for each node, depth first, with the branch for "less" first:
 *     0:[f2<0.5] yes=1,no=2,missing=1
 *         1:leaf=0.25
 * A node that follows a leaf is the other branch of the nearest node that still lacks one. */
static void add_tree(struct forest *forest, size_t *capacity, const char *dump)
{
    int first = forest->count;
    for (const char *line = strchr(dump, ':'); line; line = strchr(line + 1, ':')) {
        char *end = NULL;
        struct tree_node node = {-1, 0, 0};
        if (line[1] == '[')
            node.feature = (float)strtol(line + strlen(":[f"), &end, 10);
        node.value = strtof(end ? end + 1 : line + strlen(":leaf="), NULL);
        if (forest->count > first && forest->nodes[forest->count - 1].feature < 0) {
            struct tree_node *parent = &forest->nodes[forest->count - 1];
            while (parent->feature < 0 || parent->other > 0)
                parent--;
            parent->other = (float)forest->count;
        }
        forest->nodes = make_room(forest->nodes, capacity, (size_t)forest->count + 1, sizeof node);
        forest->nodes[forest->count++] = node;
    }
    for (int i = first; i < forest->count; i++)
        if (forest->nodes[i].feature < 0)
            forest->nodes[i].other = (float)forest->count;
}

struct forest grow_trees(const struct samples *samples, const char *const *parameters, int rounds)
{
    float *labels = allocate((size_t)samples->count, sizeof *labels);
    for (int i = 0; i < samples->count; i++)
        labels[i] = (float)samples->y[i];
    DMatrixHandle data = NULL;
    BoosterHandle booster = NULL;
    must(XGDMatrixCreateFromMat_omp(samples->x, (bst_ulong)samples->count,
                                    (bst_ulong)samples->inputs, NAN, &data, 1));
    must(XGDMatrixSetFloatInfo(data, "label", labels, (bst_ulong)samples->count));
    must(XGBoosterCreate(&data, 1, &booster));
    must(XGBoosterSetParam(booster, "base_score", "0"));
    must(XGBoosterSetParam(booster, "verbosity", "0"));
    must(XGBoosterSetParam(booster, "seed_per_iteration", "1"));
    for (; *parameters; parameters += 2)
        must(XGBoosterSetParam(booster, parameters[0], parameters[1]));
    for (int round = 0; round < rounds; round++)
        must(XGBoosterUpdateOneIter(booster, round, data));

    bst_ulong count = 0;
    const char **dumps = NULL;
    struct forest forest = {0};
    size_t capacity = 0;
    must(XGBoosterDumpModelEx(booster, "", 0, "text", &count, &dumps));
    for (bst_ulong i = 0; i < count; i++)
        add_tree(&forest, &capacity, dumps[i]);
    must(XGBoosterFree(booster));
    must(XGDMatrixFree(data));
    free(labels);
    return forest;
}

void fit_random_forest(const struct samples *samples, struct tuning tuning,
                       struct regressor *regressor)
{
    char depth[NUMBER_TEXT_SIZE];
    text_from_number(depth, tuning.strength, 0);
    const char *const parameters[] = {
        "num_parallel_tree", "60",  "eta",     "1", "subsample", "0.63", "lambda", "0",
        "max_depth",         depth, "nthread", "1", NULL};
    regressor->forest = grow_trees(samples, parameters, 1);
}

void fit_boosted_trees(const struct samples *samples, struct tuning tuning,
                       struct regressor *regressor)
{
    char depth[NUMBER_TEXT_SIZE];
    text_from_number(depth, tuning.strength, 0);
    const char *const parameters[] = {"eta", "0.2", "max_depth", depth, "nthread", "1", NULL};
    regressor->forest = grow_trees(samples, parameters, 80);
}
