/* A network, a bead model or the field alone, with all that is needed to serve it. */
#pragma once

#include "models/beads/wire_model.h"
#include "models/network/network.h"
#include "models/surrogate/observer.h"
#include "proto/files/run.h"

/* The share of true values that an interval should hold. */
#define INTERVAL_COVERAGE 0.9

enum { MODEL_IDENTITY_SIZE = 17 };

enum model_kind { MODEL_NETWORK, MODEL_BEADS, MODEL_FIELD, MODEL_KINDS };
extern const char *const model_kind_names[MODEL_KINDS];

struct model {
    enum model_kind kind;

    /* Set for one that was loaded: its file, and a hash of that. */
    void *file;
    size_t file_size;
    char identity[MODEL_IDENTITY_SIZE];

    struct wire_model wire; /* of a bead model, in place of all below but the job */

    struct job job; /* the material and beam that it was trained for */
    int input_count, output_count;
    int inputs[FEATURE_COUNT], outputs[OUTPUT_COUNT];

    /* The network sees (feature - mean) / scale. An output is mean + scale (head + linear inputs),
     * so the network has only to learn what a straight-line fit leaves. */
    float input_mean[FEATURE_COUNT], input_scale[FEATURE_COUNT];
    float output_mean[OUTPUT_COUNT], output_scale[OUTPUT_COUNT];
    float linear[OUTPUT_COUNT * FEATURE_COUNT];
    float input_low[FEATURE_COUNT], input_high[FEATURE_COUNT]; /* on lit ticks in training */

    /* A head with twice the outputs also gives the logarithm of each interval's half-width. */
    struct weights *weights;

    /* Set by model_prepare(). */
    struct network *network;
    struct packed_matrix packed_linear;
    const struct kernels *kernels;
};

/* With no path, the one that is built in. NULL on failure. */
struct model *model_load(const char *path, struct error *err);
struct model *model_parse(const void *bytes, size_t size, const char *source, struct error *err);

/* For when none has been named: the built-in network if it covers the job, or else the field. */
struct model *model_for_job(const struct job *job, struct error *err);

/* Either path may be NULL. What the job leaves out of its alloy and beam is the named model's. */
struct model *model_load_with_job(const char *model_path, const char *job_path, struct job *job,
                                  struct error *err);

bool model_save(const struct model *model, const char *path, struct error *err);
void model_destroy(struct model *model);

/* Lays the weights out for serving. Call it again whenever they change. */
void model_prepare(struct model *model, enum precision precision);

/* The columns of its predictions. */
struct run_layout model_layout(const struct model *model);

/* Whether it was fitted to measurements of a real machine. */
bool model_is_measured(const struct model *model);

/* Whether it holds outside model_setting_range(), which is then only a default. */
bool model_extrapolates(const struct model *model);

enum field_use model_field_use(const struct model *model);

/* Whether it is a network that was trained for the job's material and beam. */
bool model_network_covers(const struct model *model, const struct job *job);

/* Refuses a job of another material or beam, and says how to train for it. */
bool model_check_job(const struct model *model, const struct job *job, const char *job_path,
                     struct error *err);

bool model_predicts(const struct model *model, enum output output);

/* What it was trained on; unbounded if it does not take the setting. */
struct range model_setting_range(const struct model *model, enum input setting);

void model_scale_inputs(const struct model *model, const float features[FEATURE_COUNT],
                        float *inputs);

/* One tick. An output or half-width that the model does not give is NAN. */
void model_step(const struct model *model, float *state, const float features[FEATURE_COUNT],
                double output[OUTPUT_COUNT], double half_width[OUTPUT_COUNT]);
