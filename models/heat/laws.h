/* A material's tables, turned into the curves that the conduction kernels evaluate. */
#pragma once

#include "models/kernels/kernels.h"
#include "proto/files/job.h"

struct heat_laws laws_of(const struct job *job);

/* J/mm3 above the surroundings, latent heat included. */
double enthalpy_at(const struct job *job, double temp_c);

float curve_at(const struct curve *curve, float x);

/* The highest diffusivity, in mm2/s, of material at up to this enthalpy. */
float laws_diffusivity(const struct heat_laws *laws, float enthalpy);

/* The integral of the conductivity from the surroundings' temperature, in W/mm. */
double potential_at(const struct job *job, double temp_c);
