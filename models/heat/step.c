#include "models/heat/step.h"

#include "models/heat/laws.h"

/* With fewer groups each, threads spend longer meeting than they save. With more, a small level
 * leaves cores idle. */
enum { GROUPS_PER_THREAD = 700, MOST_THREADS = 16 };

/* Of the stable step. Nearer 1 saves steps, and leaves less room for the rounding of floats. */
static const double safe_share = 0.98;

double step_limit_s(const struct stepper *stepper, const struct level *level, float enthalpy)
{
    double rate = laws_diffusivity(&stepper->laws, enthalpy) * shape_stiffness(level->rank) /
                  square(level->finest_mm);
    return safe_share / rate;
}

double step_begin(const struct stepper *stepper, struct level *level, const struct level *parent,
                  double duration_s)
{
    for (struct ghost *g = level->ghosts; g < level->ghosts + level->ghost_count; g++)
        level->mesh.enthalpy[g->cell] = g->borrowed_enthalpy =
            parent->mesh.enthalpy[g->parent_cell];
    struct heat_survey survey =
        stepper->kernels->heat_prepare(&level->mesh, &stepper->laws, (float)duration_s);
    level->hottest_enthalpy = survey.hottest_enthalpy;
    return survey.lost_w * duration_s;
}

struct sweep {
    const struct stepper *stepper;
    const struct heat_mesh *mesh;
    float step_s;
    int parts;
    float hottest[MOST_THREADS];
};

static void sweep_part(void *context, int part)
{
    struct sweep *sweep = context;
    int groups = sweep->mesh->group_count;
    sweep->hottest[part] = sweep->stepper->kernels->heat_conduct(
        sweep->mesh, &sweep->stepper->laws, sweep->step_s, groups * part / sweep->parts,
        groups * (part + 1) / sweep->parts);
}

void step_finish(const struct stepper *stepper, struct level *level, struct level *parent,
                 double duration_s, bool heated)
{
    struct heat_mesh *mesh = &level->mesh;
    double limit_s = step_limit_s(stepper, level, heated ? INFINITY : level->hottest_enthalpy);
    long steps = (long)(duration_s / limit_s) + 1;
    int threads = int_min(thread_pool_size(stepper->thread_pool), MOST_THREADS);
    struct sweep sweep = {
        .stepper = stepper,
        .mesh = mesh,
        .step_s = (float)(duration_s / (double)steps),
        .parts = int_max(1, int_min(threads, mesh->group_count / GROUPS_PER_THREAD)),
    };
    for (long step = 0; step < steps; step++) {
        thread_pool_run(stepper->thread_pool, sweep.parts, sweep_part, &sweep);
        float *used = mesh->potential;
        mesh->potential = mesh->next_potential;
        mesh->next_potential = used;
    }

    level->hottest_enthalpy = 0;
    for (int part = 0; part < sweep.parts; part++)
        level->hottest_enthalpy = (float)greater(level->hottest_enthalpy, sweep.hottest[part]);
    for (const struct ghost *g = level->ghosts; g < level->ghosts + level->ghost_count; g++)
        parent->mesh.enthalpy[g->parent_cell] +=
            g->share * (mesh->enthalpy[g->cell] - g->borrowed_enthalpy);
}
