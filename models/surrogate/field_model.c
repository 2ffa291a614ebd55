#include "models/surrogate/field_model.h"

#include "base/memory.h"
#include "models/heat/laws.h"

/* Across the beam's half-width, and at least across a bead. The cost grows with about the fourth
 * power of these, and the error falls with their square. */
static const double elements_in_half_width = 2, elements_in_bead = 4;

/* The absorbed power, over what conduction draws from a pool as wide as the beam or the bead, and
 * Peclet's number. They make the range of the built-in network for its own job. */
static const struct range usual_power = {3.25, 26}, usual_speed = {0.33, 2.5};

char *field_model_text(const struct job *job)
{
    struct job own = job_of_process(job);
    own.deposit = job->deposit;
    char *body = job_text(&own);
    char *text = allocate_text(FIELD_MODEL_HEAD "%s", body);
    free(body);
    return text;
}

/* A bead is a whole number of columns wide, so that rounding changes its place but not its width.
 */
struct resolution field_model_resolution(const struct job *job)
{
    double element_mm = job->beam.half_width_mm / elements_in_half_width;
    if (job->deposit.layer_mm > 0) {
        double columns =
            COLUMNS_PER_CELL * greater(job->deposit.width_mm / element_mm, elements_in_bead);
        element_mm = COLUMNS_PER_CELL * job->deposit.width_mm / round(columns);
    }
    return (struct resolution){element_mm, 0, .margin_cells = 3, .lead_cells = 3, .adaptive = true};
}

struct range field_model_range(const struct job *job, enum input setting)
{
    double radius_mm =
        greater(job->beam.half_width_mm, job->deposit.layer_mm > 0 ? job->deposit.width_mm / 2 : 0);
    double potential_w_mm = potential_at(job, job->material.solidus_c);
    double power_w = potential_w_mm * radius_mm / job->beam.absorptivity;
    double speed_mm_s = potential_w_mm / enthalpy_at(job, job->material.solidus_c) / radius_mm;
    if (setting == POWER_W)
        return (struct range){round(usual_power.low * power_w), round(usual_power.high * power_w)};
    if (setting == SPEED_MM_S)
        return (struct range){usual_speed.low * speed_mm_s, usual_speed.high * speed_mm_s};
    return (struct range){-INFINITY, INFINITY};
}
