#include "twin/control/search.h"

#include "base/memory.h"
#include "twin/sensors/calibration.h"

struct search *search_create(const struct model *model, const struct job *job,
                             const struct path *path)
{
    struct search *search = allocate(1, sizeof *search);
    search->twin = twin_create(model, job);
    search->scratch = twin_create(model, job);
    search->path = path_copy(path);
    search->cursor.path = &search->path;
    return search;
}

void search_destroy(struct search *search)
{
    if (!search)
        return;
    twin_destroy(search->twin);
    twin_destroy(search->scratch);
    twin_destroy(search->uncorrected);
    path_release(&search->path);
    free(search);
}

/* A limit that has moved is reached at the slew rate. */
static void limit_power(struct aim *aim, struct range limits_w)
{
    double lowest_w = lesser(limits_w.low, aim->reachable[0].high);
    double highest_w = greater(limits_w.high, aim->reachable[0].low);
    aim->allowed[0] = (struct range){greater(aim->allowed[0].low, lowest_w),
                                     lesser(aim->allowed[0].high, highest_w)};
    aim->reachable[0] = (struct range){greater(aim->reachable[0].low, lowest_w),
                                       lesser(aim->reachable[0].high, highest_w)};
}

void search_run(struct search *search)
{
    struct situation situation = {.twin = search->twin,
                                  .scratch = search->scratch,
                                  .now = search->now,
                                  .horizon_ticks = aim_horizon_ticks(&search->aim)};
    struct vec3 at = sample_position(&search->now);
    double program_w = search->unsteered_w;
    if (course_locate(&search->cursor, at, search->heading)) {
        course_along_path(&situation.course, search->cursor);
        program_w = path_sample(&search->cursor).input[POWER_W];
    } else {
        course_holding_heading(&situation.course, at, search->heading,
                               search->now.input[SPEED_MM_S]);
    }
    program_w = isnan(search->reported_program_w) ? program_w : search->reported_program_w;
    optimise(&situation, &search->aim, &search->result);
    if (!search->is_capped || (search->result.setting[0] <= program_w && !search->has_floor))
        return;

    struct setpoint uncorrected;
    situation.twin = search->uncorrected;
    optimise(&situation, &search->uncorrected_aim, &uncorrected);
    struct range limits_w = {
        search->has_floor ? lesser(program_w, uncorrected.setting[0] / LARGE_CORRECTION) : 0,
        greater(program_w, uncorrected.setting[0])};
    if (range_holds(limits_w, search->result.setting[0]))
        return;
    limit_power(&search->aim, limits_w);
    situation.twin = search->twin;
    optimise(&situation, &search->aim, &search->result);
}
