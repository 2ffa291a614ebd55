/* A bead model on a machine's telemetry: its columns matched to our quantities and units. */
#pragma once

#include "models/beads/bead_model.h"
#include "proto/files/mapping.h"

struct wire_model {
    struct bead_model *beads;
    struct binding settings;
    int outputs[OUTPUT_COUNT]; /* the model's own for each of ours, or -1 */
    struct unit output_units[OUTPUT_COUNT];
};

/* It takes the bead model, even if it fails. */
bool wire_model_init(struct wire_model *wire, struct bead_model *beads, struct error *err);

/* Unbounded for an input that the model does not take. */
struct range wire_model_range(const struct wire_model *wire, enum input input);

/* Refuses a lit sample that lacks a setting. */
bool wire_model_check(const struct wire_model *wire, const struct sample *sample,
                      struct error *err);

/* From its row's sample. A dark laser lays no bead. */
void wire_model_predict(const struct wire_model *wire, struct prediction *prediction);
