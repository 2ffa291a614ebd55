#include "models/training/descent.h"

#include <string.h>

#include "base/memory.h"
#include "base/vec3.h"
#include "models/training/pass.h"
#include "models/training/soap.h"

enum { ROWS_FOR_ADAM = 4 * VECTOR_FLOATS };

/* Of the two moments at each step, and of the weights for each unit of the rate. */
static const struct decays {
    double first, second, weights;
} decays_of_rule[] = {[DESCENT_ADAM] = {0.9, 0.999, 0}, [DESCENT_SOAP] = {0.95, 0.99, 0.05}};

/* Some rows of a matrix, with their biases. */
struct block {
    const struct tensor_place *matrix;
    int first, end;
    struct soap *soap;
};

struct descent {
    struct weights *weights;
    struct thread_pool *thread_pool;
    const struct kernels *kernels;
    struct decays decays;
    float *transposed;
    float *first_moments, *second_moments; /* Adam's; each block of SOAP has its own */
    struct block *blocks;
    int block_count;
    long steps;
    struct adam adam;
    float kept_share; /* of the weights, in this step */
};

struct descent *descent_create(enum descent_rule rule, struct weights *weights,
                               struct thread_pool *thread_pool)
{
    struct descent *descent = allocate(1, sizeof *descent);
    *descent = (struct descent){weights, thread_pool, kernels_best(), decays_of_rule[rule],
                                allocate_floats(weights->count)};
    if (rule == DESCENT_ADAM) {
        descent->first_moments = allocate_floats(weights->count);
        descent->second_moments = allocate_floats(weights->count);
    }
    /* SOAP takes one gate at a time. A matrix is always followed by its bias. */
    int rows = rule == DESCENT_SOAP ? weights->shape.units : ROWS_FOR_ADAM;
    size_t capacity = 0;
    for (int i = 0; i < weights->tensor_count; i += 2) {
        const struct tensor_place *matrix = &weights->tensors[i];
        for (int first = 0; first < matrix->rows; first += rows) {
            int end = (int)lesser(first + rows, matrix->rows);
            descent->blocks = make_room(descent->blocks, &capacity,
                                        (size_t)descent->block_count + 1, sizeof(struct block));
            descent->blocks[descent->block_count++] = (struct block){
                matrix, first, end,
                rule == DESCENT_SOAP ? soap_create(end - first, matrix->columns + 1) : NULL};
        }
        transpose_rows(weights, matrix, 0, matrix->rows, descent->transposed);
    }
    return descent;
}

void descent_destroy(struct descent *descent)
{
    for (int i = 0; i < descent->block_count; i++)
        soap_destroy(descent->blocks[i].soap);
    free(descent->blocks);
    free(descent->transposed);
    free(descent->first_moments);
    free(descent->second_moments);
    free(descent);
}

const float *descent_transposed(const struct descent *descent)
{
    return descent->transposed;
}

struct stretch {
    size_t first, count;
};

/* Where a row of a matrix, or an element of a bias, lies among the weights. */
static struct stretch row_of(const struct tensor_place *tensor, int row)
{
    size_t count = tensor->columns ? (size_t)tensor->columns : 1;
    return (struct stretch){tensor->offset + (size_t)row * count, count};
}

static void step_by_adam(const struct descent *descent, const struct block *block)
{
    const float *gradients[MOST_GRADIENTS];
    struct adam adam = descent->adam;
    adam.gradients = gradients;
    for (const struct tensor_place *tensor = block->matrix; tensor < block->matrix + 2; tensor++) {
        size_t first = row_of(tensor, block->first).first;
        for (int i = 0; i < adam.gradient_count; i++)
            gradients[i] = descent->adam.gradients[i] + first;
        descent->kernels->adam(&adam, descent->weights->values + first,
                               descent->first_moments + first, descent->second_moments + first,
                               row_of(tensor, block->end).first - first);
    }
}

/* A bias is the weight of an input that is always 1, so it joins its matrix as one more column. */
static void step_by_soap(const struct descent *descent, const struct block *block)
{
    const struct adam *adam = &descent->adam;
    float *value = block->soap->matrix;
    for (int row = block->first; row < block->end; row++)
        for (int part = 0; part < 2; part++) {
            struct stretch from = row_of(block->matrix + part, row);
            memset(value, 0, from.count * sizeof *value);
            for (int g = 0; g < adam->gradient_count; g++)
                for (size_t i = 0; i < from.count; i++)
                    value[i] += adam->gradients[g][from.first + i];
            value += from.count;
        }
    soap_step(block->soap, *adam);

    value = block->soap->matrix;
    for (int row = block->first; row < block->end; row++)
        for (int part = 0; part < 2; part++) {
            struct stretch to = row_of(block->matrix + part, row);
            float *weights = descent->weights->values + to.first;
            for (size_t i = 0; i < to.count; i++)
                weights[i] = descent->kept_share * weights[i] + value[i];
            value += to.count;
        }
}

/* Each thread keeps the same blocks from step to step, so their moments stay in its cache. */
static void step_share(void *context, int share)
{
    const struct descent *descent = context;
    for (int i = share; i < descent->block_count; i += thread_pool_size(descent->thread_pool)) {
        const struct block *block = &descent->blocks[i];
        (block->soap ? step_by_soap : step_by_adam)(descent, block);
        transpose_rows(descent->weights, block->matrix, block->first, block->end,
                       descent->transposed);
    }
}

void descent_step(struct descent *descent, const float *const *gradients, int count, double rate)
{
    double steps = (double)++descent->steps;
    struct decays decays = descent->decays;
    descent->kept_share = (float)(1 - decays.weights * rate);
    descent->adam = (struct adam){
        .gradients = gradients,
        .gradient_count = count,
        .first_decay = (float)decays.first,
        .second_decay = (float)decays.second,
        .rate = (float)(rate / (1 - pow(decays.first, steps))),
        .second_correction = (float)(1 / (1 - pow(decays.second, steps))),
    };
    thread_pool_run(descent->thread_pool, thread_pool_size(descent->thread_pool), step_share,
                    descent);
}
