#include "twin/control/planner.h"

#include "twin/control/governor.h"

struct planner {
    const struct planning *planning;
    struct machine_settings settings;
    struct twin *twin;
    struct situation situation;
    struct governor governor;
    struct path_cursor cursor;
    enum quality quality; /* of the last lit tick */
};

static bool choose_power(struct planner *planner, const struct sample *now, double programmed_w,
                         struct error *err)
{
    struct aim aim;
    struct governor *governor = &planner->governor;
    if (!governor_aim(governor, &planner->settings, planner->planning->model, 1, now, &aim, err))
        return false;
    if (planner->quality != QUALITY_GOOD)
        governor_restrain(&aim, greater(programmed_w, aim.reachable[0].low));
    planner->situation.now = *now;
    planner->situation.horizon_ticks = aim_horizon_ticks(&aim);
    course_along_path(&planner->situation.course, planner->cursor);
    optimise(&planner->situation, &aim, &governor->latest);
    /* Whole steps, wherever the limits leave room for one. */
    double step_w = planner->planning->power_step_w > 0 ? planner->planning->power_step_w : 1;
    struct range whole = {ceil(aim.reachable[0].low / step_w),
                          floor(aim.reachable[0].high / step_w)};
    double *power_w = &governor->latest.setting[0];
    if (whole.low <= whole.high)
        *power_w = step_w * clamp(round(*power_w / step_w), whole.low, whole.high);
    governor->latest.t_s = now->input[T_S];
    governor->has_setpoint = true;
    return true;
}

/* Copies the path up to a time, ending a move only at the path's own corners and at that time. */
static void copy_until(const struct planning *planning, struct path_cursor *copied, double until_s,
                       double power_w, struct path *planned)
{
    for (struct stroke stroke; path_next_stroke(copied, until_s, &stroke);) {
        if (vec3_distance(path_end(planned).at, stroke.from) > 1e-6 || planned->count == 0)
            path_move(planned, stroke.from, 0, 0);
        path_move(planned, stroke.to, stroke.duration_s,
                  stroke.power_w > highest_pilot_w(planning->model, planning->settings)
                      ? power_w
                      : stroke.power_w);
    }
}

static double first_steered_power_w(const struct planning *planning)
{
    const struct path *path = planning->path;
    for (size_t i = 0; i < path->count; i++)
        if (path->points[i].power_w > highest_pilot_w(planning->model, planning->settings))
            return path->points[i].power_w;
    return 0;
}

static bool plan_ticks(struct planner *planner, struct path *planned, struct shortfall *shortfall,
                       struct error *err)
{
    const struct planning *planning = planner->planning;
    const struct setpoint *chosen = &planner->governor.latest;
    struct path_cursor copied = {planning->path};
    long ticks = path_tick_count(planning->path);
    double power_w = first_steered_power_w(planning);
    for (long tick = 0; tick < ticks; tick++) {
        path_skip_to(&planner->cursor, tick_time_s(tick));
        struct sample sample = path_sample(&planner->cursor);
        double programmed_w = sample.input[POWER_W];
        bool is_steered = programmed_w > highest_pilot_w(planning->model, planning->settings);
        sample.input[POWER_W] = is_steered ? power_w : programmed_w;
        if (is_steered && (!planner->governor.has_setpoint ||
                           sample.input[T_S] - chosen->t_s > SEARCH_PERIOD_S - 1e-4)) {
            bool is_first = !planner->governor.has_setpoint;
            if (!choose_power(planner, &sample, programmed_w, err))
                return false;
            if (!is_first && chosen->setting[0] != power_w)
                copy_until(planning, &copied, planner->cursor.t_s, power_w, planned);
            power_w = sample.input[POWER_W] = chosen->setting[0];
        }
        struct prediction prediction = {0};
        if (twin_step(planner->twin, &sample, &prediction, err) == TWIN_REFUSED)
            return false;
        if (is_steered) {
            planner->quality = prediction.quality;
            shortfall->missed_s += chosen->is_feasible ? 0 : TICK_S;
            shortfall->out_of_range_s += prediction.quality == QUALITY_GOOD ? 0 : TICK_S;
        }
        planning->progress(planning->context, (double)tick, (double)ticks);
    }
    copy_until(planning, &copied, path_end(planning->path).t_s, power_w, planned);
    return true;
}

/* A few short tracks look like pulses too, and do no harm. */
static bool check_steady(const struct path *path, struct error *err)
{
    double pulsed_s = 0;
    struct path_cursor cursor = {path};
    for (long tick = 0; tick < path_tick_count(path); tick++) {
        path_skip_to(&cursor, tick_time_s(tick));
        pulsed_s += path_duty(&cursor) < 1 ? TICK_S : 0;
    }
    return pulsed_s <= path_summarise(path).on_time_s / 10 ||
           refuse(err, "the toolpath pulses the laser; plan it with the mean power instead");
}

bool plan_power(const struct planning *planning, struct path *planned, struct shortfall *shortfall,
                struct error *err)
{
    struct planner planner = {
        .planning = planning,
        .settings = *planning->settings,
        .twin = twin_create(planning->model, planning->job),
        .governor = {.is_armed = true},
        .cursor = {planning->path},
    };
    planner.settings.feed_follows_speed = false;
    struct range *bounds_w = &planner.settings.bounds[0];
    bounds_w->high = fmin(bounds_w->high, planning->job->toolpath.full_power_w);
    planner.situation =
        (struct situation){planner.twin, twin_create(planning->model, planning->job)};
    bool ok = governor_check(&planner.settings, planning->model, err) &&
              check_steady(planning->path, err) && plan_ticks(&planner, planned, shortfall, err);
    twin_destroy(planner.twin);
    twin_destroy(planner.situation.scratch);
    return ok;
}
