/* Alarms on the prediction itself. They are blanked until the pool has settled. */
#pragma once

#include "proto/files/job.h"
#include "twin/alerts/alarms.h"
#include "twin/machine_settings.h"

/* The one that was set, or else one around the target. NAN if there is neither. */
struct range band_of(const struct machine_settings *settings, int output);

/* Past these lie lack of fusion, overheating and vaporisation. NAN for an output that has none. */
struct range standing_limits(const struct machine_settings *settings, const struct job *job,
                             int output);

void limits_judge(struct alarms *alarms, const struct prediction *prediction,
                  const struct machine_settings *settings, const struct job *job);
