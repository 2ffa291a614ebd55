/* The heat field as a model of its own, for a job that no network covers. Its file is the job that
 * it was made for, under a first line that says so. */
#pragma once

#include "models/heat/field.h"

#define FIELD_MODEL_HEAD "# meltwin-field 1\n"

/* The caller frees it. */
char *field_model_text(const struct job *job);

/* Finer than the mesh that a network corrects, and coarser than the simulator's. */
struct resolution field_model_resolution(const struct job *job);

/* Refuses a job whose mesh could not keep up with its machine. */
bool field_model_can_serve(const struct job *job, struct error *err);

/* The speed at which the beam moves by its half-width while heat spreads as far. */
double field_model_heat_speed_mm_s(const struct job *job);

/* What such a machine is usually run at; unbounded for a setting that the field does not take. */
struct range field_model_range(const struct job *job, enum input setting);
