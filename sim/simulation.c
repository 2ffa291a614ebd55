#include "sim/simulation.h"

#include "proto/files/run.h"

/* Enough to stay within 1 % of a mesh that is fine everywhere. */
static const int margin_cells = 4, lead_cells = 2;

static bool check_reach(const struct job *job, const struct path *path, struct error *err)
{
    const struct waypoint *first_lit = NULL;
    for (const struct waypoint *point = path->points; point < path->points + path->count; point++) {
        if (point->power_w <= 0)
            continue;
        first_lit = first_lit ? first_lit : point;
        if (!field_reaches(job, first_lit->at, point->at, err) ||
            !field_reaches(job, first_lit->at, point[1].at, err))
            return false;
    }
    return true;
}

static struct resolution resolution_of(const struct job *job)
{
    return (struct resolution){job_element_mm(job), 0, margin_cells, lead_cells,
                               job->mesh.adaptive};
}

bool simulation_check(const struct job *job, const struct path *path, struct error *err)
{
    return field_can_solve(job, resolution_of(job), err) && check_reach(job, path, err);
}

struct simulation simulation_of(const struct job *job, const struct path *path,
                                struct thread_pool *thread_pool)
{
    return (struct simulation){.field = field_create(job, resolution_of(job), thread_pool),
                               .cursor = {path},
                               .drive = {NAN, 1, 1}};
}

void simulation_release(struct simulation *simulation)
{
    field_destroy(simulation->field);
}

bool simulation_has_finished(const struct simulation *simulation)
{
    return simulation->next_tick > 0 && path_is_at_end(&simulation->cursor);
}

bool simulation_next(struct simulation *simulation, struct row *row)
{
    if (simulation_has_finished(simulation))
        return false;
    const struct drive *drive = &simulation->drive;
    double t_s = tick_time_s(simulation->next_tick++);
    simulation->lead_s += (drive->pace - 1) * TICK_S;
    for (struct stroke stroke;
         path_next_stroke(&simulation->cursor, t_s + simulation->lead_s, &stroke);) {
        if (stroke.power_w > 0 && !isnan(drive->power_w))
            stroke.power_w = drive->power_w;
        stroke.power_w *= drive->delivered_share;
        stroke.duration_s /= drive->pace;
        field_advance(simulation->field, &stroke);
    }
    *row = row_unknown();
    row->sample = path_sample(&simulation->cursor);
    row->sample.input[T_S] = simulation->cursor.path->start_s + t_s;
    field_outputs(simulation->field, row->output);
    row_round(row);
    return true;
}
