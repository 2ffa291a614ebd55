#include "models/surrogate/model.h"
#include "models/training/pass.h"
#include "models/training/trainer.h"
#include "proto/files/disk.h"
#include "proto/files/safetensors.h"
#include "tests/support/check.h"

static void check_against_pytorch(struct model *model, const char *table_path, double tolerance)
{
    char *table = disk_read_text(table_path, 1 << 20, &err);
    float *network_state = allocate_floats(network_state_floats(model->network));
    int ticks = 0;
    for (char *rest = strchr(table, '\n'); rest[1]; ticks++) {
        float features[FEATURE_COUNT] = {0};
        double output[OUTPUT_COUNT];
        features[FEATURE_POWER_W] = strtof(rest + 1, &rest);
        features[FEATURE_SPEED_MM_S] = strtof(rest + 1, &rest);
        model_step(model, network_state, features, output, (double[OUTPUT_COUNT]){0});
        for (int i = 0; i < POOL_OUTPUTS; i++)
            assert_near(output[i], strtod(rest + 1, &rest), tolerance * model->output_scale[i]);
    }
    assert_int_equal(ticks, 231);
    free(network_state);
    free(table);
}

TEST(matches_pytorch_on_every_instruction_set)
{
    for (int set = 0; kernels_supported(set); set++)
        for (int kind = 0; kind < NETWORK_KINDS; kind++) {
            char *model_path = allocate_text(SOURCE("tests/data/pytorch_%s.safetensors"),
                                             network_kind_names[kind]);
            char *table_path =
                allocate_text(SOURCE("tests/data/pytorch_%s.csv"), network_kind_names[kind]);
            setenv("MELTWIN_KERNELS", kernels_supported(set)->name, 1);
            struct model *model = model_load(model_path, &err);
            assert_ok(model);
            assert_ptr_equal(model->kernels, kernels_supported(set));
            check_against_pytorch(model, table_path, 1e-3);
            model_prepare(model, PRECISION_FLOATS);
            check_against_pytorch(model, table_path, 2e-5);
            model_destroy(model);
            free(model_path);
            free(table_path);
        }
    unsetenv("MELTWIN_KERNELS");
}

static void fill(float *values, size_t count, struct random *random)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (float)random_between(random, -1, 1);
}

static struct weights *random_weights(int kind, int units)
{
    struct weights *weights = weights_create(
        (struct network_shape){kind, 3, units, 2, 2, kind == NETWORK_BILSTM ? 4 : 0});
    weights_randomise(weights, 1);
    return weights;
}

TEST(states_stepped_together_equal_states_stepped_alone)
{
    enum { STATES = 11 };
    for (int kind = 0; kind < NETWORK_KINDS; kind++) {
        struct weights *weights = random_weights(kind, 37);
        struct network *network = network_create(weights, PRECISION_SHORTS, kernels_best());
        size_t floats = network_state_floats(network);
        float *together = allocate_floats(STATES * floats);
        float *alone = allocate_floats(STATES * floats);
        struct random random = {1};
        for (int tick = 0; tick < 6; tick++) {
            float inputs[STATES][3];
            fill(inputs[0], sizeof inputs / sizeof(float), &random);
            network_step(network, together, inputs[0], STATES);
            for (size_t i = 0; i < STATES; i++) {
                network_step(network, alone + i * floats, inputs[i], 1);
                assert_memory_equal(network_outputs(network, alone + i * floats),
                                    network_outputs(network, together + i * floats),
                                    2 * sizeof(float));
            }
        }
        free(together);
        free(alone);
        network_destroy(network);
        weights_destroy(weights);
    }
}

/* Half the sum of the squared outputs, whose derivative is the outputs as they stand. */
static double loss_of(struct pass *pass, float *transposed)
{
    const struct weights *weights = pass->weights;
    for (int t = 0; t < weights->tensor_count; t++)
        transpose_rows(weights, &weights->tensors[t], 0, weights->tensors[t].rows, transposed);
    pass_forward(pass, &(struct random){7});
    double loss = 0;
    for (int i = 2 * pass->first_output * pass->sequences; i < 2 * pass->ticks * pass->sequences;
         i++)
        loss += square(pass->outputs[i]) / 2;
    return loss;
}

static void check_gradient(int kind, const struct kernels *kernels)
{
    struct weights *weights = random_weights(kind, 5);
    float *transposed = allocate_floats(weights->count);
    struct pass *pass = pass_create(weights, transposed, 4, 3, 0.25F);
    struct random random = {2};
    float carried[2 * 2 * 5];
    pass->kernels = kernels;
    fill(pass->inputs, sizeof(float[4][3][3]) / sizeof(float), &random);
    fill(carried, COUNT_OF(carried), &random);
    if (kind != NETWORK_BILSTM)
        pass_load_state(pass, 1, carried);
    loss_of(pass, transposed);
    pass_backward(pass);
    for (int t = 0; t < weights->tensor_count; t++)
        for (size_t i = weights->tensors[t].offset;
             i < weights->tensors[t].offset + tensor_size(&weights->tensors[t]); i++) {
            float kept = weights->values[i];
            weights->values[i] = kept + 0.01F;
            double above = loss_of(pass, transposed);
            weights->values[i] = kept - 0.01F;
            double numerical = (above - loss_of(pass, transposed)) / 0.02;
            weights->values[i] = kept;
            assert_near(pass->gradient[i], numerical, 1e-4 + 1e-3 * fabs(numerical));
        }
    pass_destroy(pass);
    free(transposed);
    weights_destroy(weights);
}

TEST(gradients_pass_a_numerical_check)
{
    for (int set = 0; kernels_supported(set); set++)
        for (int kind = 0; kind < NETWORK_KINDS; kind++)
            check_gradient(kind, kernels_supported(set));
}

/* The target is an input from two ticks before, so only a network with memory can learn it. */
static struct dataset delayed_copy(void)
{
    enum { TICKS = 4000 };
    struct dataset data = {3,
                           2,
                           TICKS,
                           allocate_floats(3 * (size_t)TICKS),
                           allocate_floats(2 * (size_t)TICKS),
                           allocate_floats(2 * (size_t)TICKS),
                           allocate(1, sizeof(struct episode)),
                           1};
    fill(data.inputs, 3 * (size_t)TICKS, &(struct random){3});
    for (size_t tick = 2; tick < TICKS; tick++) {
        data.targets[2 * tick] = data.inputs[3 * (tick - 2)];
        data.importance[2 * tick] = 1;
    }
    data.episodes->end = TICKS;
    return data;
}

static struct weights *trained(enum network_kind kind, enum descent_rule rule, int threads,
                               const struct dataset *data, double *loss)
{
    struct thread_pool *thread_pool = thread_pool_create(threads);
    struct training training = {
        LOSS_SQUARED, kind == NETWORK_BILSTM ? 6 : 80, 40, 1, 0.02, 0, true, 100, thread_pool,
        rule};
    struct weights *weights = random_weights(kind, 12);
    *loss = train(weights, &training, data, data).validation_loss;
    thread_pool_destroy(thread_pool);
    return weights;
}

TEST(training_learns_and_does_not_depend_on_the_threads)
{
    struct dataset data = delayed_copy();
    for (int rule = DESCENT_ADAM; rule <= DESCENT_SOAP; rule++)
        for (int kind = 0; kind < NETWORK_KINDS; kind++) {
            double loss = 0;
            struct weights *alone = trained(kind, rule, 1, &data, &loss);
            struct weights *shared = trained(kind, rule, 3, &data, &loss);
            assert_between(loss, 0, 0.01);
            assert_memory_equal(alone->values, shared->values, alone->count * sizeof(float));
            weights_destroy(alone);
            weights_destroy(shared);
        }
    dataset_release(&data);
}

/* Least squares on two inputs that are nearly the same, where only their difference matters. */
static double miss_after_descent(enum descent_rule rule)
{
    enum { STEPS = 2000, BATCH = 16 };
    struct weights *weights = weights_create((struct network_shape){NETWORK_GRU, 1, 2, 1, 1});
    struct descent *descent = descent_create(rule, weights, NULL);
    float *gradient = allocate_floats(weights->count);
    size_t head = weights_of_head(weights)->offset;
    const float *w = weights->values + head;
    struct random random = {5};
    for (int step = 0; step < STEPS; step++) {
        gradient[head] = gradient[head + 1] = 0;
        for (int i = 0; i < BATCH; i++) {
            float a = (float)random_between(&random, -1, 1);
            float b = a + (float)random_between(&random, -0.01, 0.01);
            float error = (w[0] - 0.2F) * a + (w[1] + 0.2F) * b;
            gradient[head] += error * a;
            gradient[head + 1] += error * b;
        }
        descent_step(descent, (const float *[]){gradient}, 1, 0.02 * (STEPS - step) / STEPS);
    }
    double miss = hypot(w[0] - 0.2, w[1] + 0.2);
    free(gradient);
    descent_destroy(descent);
    weights_destroy(weights);
    return miss;
}

TEST(soap_finds_a_small_difference_between_inputs_sooner_than_adam)
{
    assert_between(miss_after_descent(DESCENT_SOAP), 0, miss_after_descent(DESCENT_ADAM) / 10);
}

TEST(training_stops_early_when_it_only_overfits)
{
    struct dataset data = delayed_copy();
    struct dataset opposite = delayed_copy();
    for (size_t i = 0; i < 2 * opposite.ticks; i++)
        opposite.targets[i] *= -1;
    struct weights *weights = random_weights(NETWORK_GRU, 12);
    assert_between(train(weights, &(struct training){LOSS_SQUARED, 500, 32, 1, 0.02, .patience = 3},
                         &data, &opposite)
                       .epochs,
                   3, 20);
    weights_destroy(weights);
    dataset_release(&data);
    dataset_release(&opposite);
}

TEST(every_truncation_of_a_model_is_refused)
{
    size_t size = 0;
    char *bytes = disk_read(SOURCE("tests/data/pytorch_gru.safetensors"), 1 << 20, &size, &err);
    for (size_t length = 0; length < size; length++)
        assert_refused(model_parse(bytes, length, "cut", &err), "cut short");
    free(bytes);
}

TEST(a_model_whose_first_layer_has_no_rows_is_refused)
{
    size_t size = 0;
    char *bytes = disk_read(SOURCE("tests/data/pytorch_bilstm.safetensors"), 1 << 20, &size, &err);
    char *rows = strchr(strstr(strstr(bytes + 8, "\"rnn.weight_hh_l0\""), "shape"), '[') + 1;
    rows[0] = ' ';
    rows[1] = '0';
    assert_refused(model_parse(bytes, size, "empty", &err), "it lacks");
    free(bytes);
}

TEST(a_model_with_a_layer_that_cannot_be_served_is_refused)
{
    size_t size = 0;
    char *bytes = disk_read(SOURCE("tests/data/pytorch_gru.safetensors"), 1 << 20, &size, &err);
    struct safetensors file;
    const char *path = file_with("");
    assert_ok(safetensors_parse(bytes, size, &file, &err));
    safetensors_add(&file, "norm.weight", (struct tensor_shape){1, 0}, (float[]){2});
    assert_ok(safetensors_write(&file, path, &err));
    assert_refused(model_load(path, &err), "norm.weight");
    safetensors_release(&file);
    free(bytes);
}

RUN_TESTS(T(a_model_with_a_layer_that_cannot_be_served_is_refused),
          T(a_model_whose_first_layer_has_no_rows_is_refused),
          T(matches_pytorch_on_every_instruction_set),
          T(states_stepped_together_equal_states_stepped_alone),
          T(gradients_pass_a_numerical_check),
          T(training_learns_and_does_not_depend_on_the_threads),
          T(soap_finds_a_small_difference_between_inputs_sooner_than_adam),
          T(training_stops_early_when_it_only_overfits), T(every_truncation_of_a_model_is_refused))
