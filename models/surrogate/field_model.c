#include "models/surrogate/field_model.h"

#include "base/memory.h"
#include "models/heat/laws.h"
#include "models/heat/shape.h"

/* Across the beam's half-width, and at least across a bead. The cost grows with about the fourth
 * power of these, and the error falls with their square. */
static const double elements_in_half_width = 2, elements_in_bead = 4;

/* The absorbed power, over what conduction draws from a pool, and Peclet's number. They make the
 * range of the built-in network for its own job. */
static const struct range usual_power = {3.25, 26}, usual_speed = {0.33, 2.5};

/* Of a cell, in a tick. This many take a core about as long as the tick lasts. */
static const double most_steps = 5e6;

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

bool field_model_can_serve(const struct job *job, struct error *err)
{
    struct resolution resolution = field_model_resolution(job);
    struct heat_laws laws = laws_of(job);
    double stable_s =
        square(resolution.element_mm) / laws_diffusivity(&laws, INFINITY) / shape_stiffness(0);
    double steps = field_fine_cells(job, resolution) * ceil(TICK_S / stable_s);
    return steps <= most_steps ||
           refuse(err,
                  "a beam of half-width %g mm and a bead of %g by %g mm need too fine a mesh for "
                  "the twin, by a factor of %.1f; check the spot and the bead",
                  job->beam.half_width_mm, job->deposit.width_mm, job->deposit.layer_mm,
                  steps / most_steps);
}

double field_model_heat_speed_mm_s(const struct job *job)
{
    double solidus_c = job->material.solidus_c;
    return potential_at(job, solidus_c) / enthalpy_at(job, solidus_c) / job->beam.half_width_mm;
}

/* The least power makes a pool the size of the beam, and the most one the size of the bead. */
struct range field_model_range(const struct job *job, enum input setting)
{
    double beam_mm = job->beam.half_width_mm;
    double bead_mm = job->deposit.layer_mm > 0 ? job->deposit.width_mm / 2 : 0;
    double w_mm = potential_at(job, job->material.solidus_c) / job->beam.absorptivity;
    double speed_mm_s = field_model_heat_speed_mm_s(job);
    if (setting == POWER_W)
        return (struct range){round(usual_power.low * w_mm * beam_mm),
                              round(usual_power.high * w_mm * greater(beam_mm, bead_mm))};
    if (setting == SPEED_MM_S)
        return (struct range){usual_speed.low * speed_mm_s, usual_speed.high * speed_mm_s};
    return (struct range){-INFINITY, INFINITY};
}
