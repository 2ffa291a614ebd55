#include "models/beads/regressor.h"

#include <stdio.h>

#include "base/memory.h"

enum { TERMS = 4, NODE_FLOATS = 3, NAME_SIZE = 48 };

float forest_sum(const struct forest *forest, const float *x)
{
    double sum = 0;
    for (int at = 0; at < forest->count;) {
        const struct tree_node *node = &forest->nodes[at];
        sum += node->feature < 0 ? node->value : 0;
        at = node->feature >= 0 && x[(int)node->feature] < node->value ? at + 1 : (int)node->other;
    }
    return (float)sum;
}

void regressor_release(struct regressor *regressor)
{
    free(regressor->centres);
    free(regressor->forest.nodes);
    *regressor = (struct regressor){0};
}

void regressor_make_centres(struct regressor *regressor, int count)
{
    regressor->padded_centres = (int)round_up((size_t)count, VECTOR_FLOATS);
    regressor->centres =
        allocate_floats((size_t)regressor->padded_centres * (size_t)(regressor->inputs + 1));
}

void regressor_scale(const struct regressor *regressor, const double *settings, float *x)
{
    for (int i = 0; i < regressor->inputs; i++) {
        double value = settings[i];
        if (regressor->terms.uses_logarithms != 0)
            value = value > 0 ? log(value) : NAN;
        x[i] = (float)(isnan(value)
                           ? NAN
                           : clamp((value - regressor->mean[i]) / regressor->scale[i], -1e9, 1e9));
    }
}

double regressor_predict(const struct regressor *regressor, const struct kernels *kernels,
                         const double *settings)
{
    float x[MOST_BEAD_SETTINGS];
    regressor_scale(regressor, settings, x);
    double f = regressor->terms.bias + forest_sum(&regressor->forest, x);
    for (int i = 0; i < regressor->inputs; i++)
        f += (double)regressor->weights[i] * x[i];
    f += kernels->radial_sum(regressor->centres, regressor->padded_centres, regressor->inputs,
                             regressor->terms.gamma, x);
    return regressor->terms.uses_logarithms != 0 ? exp(f) : f;
}

struct range regressor_interval(const struct regressor *regressor, double prediction)
{
    double half_width = regressor->terms.half_width;
    if (regressor->terms.uses_logarithms != 0)
        return (struct range){prediction * exp(-half_width), prediction * exp(half_width)};
    return (struct range){prediction - half_width, prediction + half_width};
}

struct part {
    char name[NAME_SIZE];
    struct tensor_shape shape;
    float *values;
};

enum { CENTRES = 4, TREES, PARTS };

static void list_parts(struct regressor *r, const char *prefix, struct part parts[PARTS])
{
    const struct part list[PARTS] = {
        {"terms", {TERMS}, (float *)&r->terms},
        {"mean", {r->inputs}, r->mean},
        {"scale", {r->inputs}, r->scale},
        {"weights", {r->inputs}, r->weights},
        {"centres", {r->padded_centres ? r->inputs + 1 : 0, r->padded_centres}, r->centres},
        {"trees", {r->forest.count, NODE_FLOATS}, (float *)r->forest.nodes},
    };
    for (int i = 0; i < PARTS; i++) {
        parts[i] = list[i];
        snprintf(parts[i].name, NAME_SIZE, "%.24s.%.16s", prefix, list[i].name);
    }
}

void regressor_to_file(const struct regressor *regressor, const char *prefix,
                       struct safetensors *file)
{
    struct regressor view = *regressor;
    struct part parts[PARTS];
    list_parts(&view, prefix, parts);
    for (const struct part *part = parts; part < parts + PARTS; part++)
        if (part->shape.rows > 0)
            safetensors_add(file, part->name, part->shape, part->values);
}

/* Every step goes forward, so any walk ends. */
static bool forest_is_sound(const struct forest *forest, int inputs)
{
    for (int i = 0; i < forest->count; i++) {
        const struct tree_node *node = &forest->nodes[i];
        if (node->feature >= (float)inputs || node->other < (double)i + 1 ||
            node->other > (double)forest->count)
            return false;
    }
    return true;
}

bool regressor_from_file(struct regressor *regressor, int inputs, const char *prefix,
                         const struct safetensors *file, struct error *err)
{
    struct part parts[PARTS];
    *regressor = (struct regressor){.inputs = inputs};
    list_parts(regressor, prefix, parts);
    size_t most = file->size / sizeof(float);
    regressor_make_centres(
        regressor, (int)lesser(safetensors_shape(file, parts[CENTRES].name).columns, (double)most));
    regressor->forest.count =
        (int)lesser(safetensors_shape(file, parts[TREES].name).rows, (double)most);
    regressor->forest.nodes = allocate((size_t)regressor->forest.count, sizeof(struct tree_node));
    list_parts(regressor, prefix, parts);
    for (const struct part *part = parts; part < parts + PARTS; part++)
        if ((part->shape.rows > 0 || safetensors_shape(file, part->name).rows > 0) &&
            !safetensors_get(file, part->name, part->shape, part->values, err))
            return false;
    return forest_is_sound(&regressor->forest, inputs) ||
           refuse(err, "the trees of %s are damaged", prefix);
}
