/* The twin of one build: samples in, predictions out. It has no socket, clock or thread, and the
 * daemon, `meltwin predict` and the optimiser's rollouts all step it the same way. */
#pragma once

#include "models/surrogate/model.h"
#include "twin/missed.h"

struct twin;

enum twin_result {
    TWIN_REFUSED,   /* nothing has changed, and the error says why */
    TWIN_WAITING,   /* the sample completed no tick */
    TWIN_PREDICTED, /* the prediction is for the latest tick */
};

/* The model must fit the job, and outlive the twin. The part starts cold. */
struct twin *twin_create(const struct model *model, const struct job *job);
void twin_destroy(struct twin *twin);

/* Both must have the same model and job. */
void twin_copy(struct twin *to, const struct twin *from);

/* NULL for NULL. */
struct twin *twin_duplicate(const struct twin *twin);

/* It restores into a twin that is new, with the same model and job. */
void twin_archive(struct twin *twin, struct archive *archive);

/* The share of the reported power that the twin acts on, from the next sample: 1 until calibrated.
 */
void twin_scale_power(struct twin *twin, double scale);

enum twin_result twin_step(struct twin *twin, const struct sample *sample,
                           struct prediction *prediction, struct error *err);

/* While that matters, its predictions are doubtful. NULL for a twin that keeps no history. */
struct missed *twin_missed(struct twin *twin);

/* Whether its latest prediction crossed a gap, which a doubt hides in the quality. */
bool twin_has_guessed(const struct twin *twin);

/* Where it takes the beam to have been at its latest sample, with the noise taken out. */
struct vec3 twin_place(const struct twin *twin);

/* Lets the part cool, and returns how long it stayed hot enough to change a pool. */
double twin_cool_s(struct twin *twin);
