#include "daemon/control/planner.h"

#include "daemon/control/governor.h"

struct planner {
    const struct planning *planning;
    struct machine_settings settings;
    struct twin *twin;
    struct situation situation;
    struct governor governor;
    struct path_cursor cursor;
};

static bool choose_power(struct planner *planner, const struct sample *now, struct error *err)
{
    struct aim aim;
    struct governor *governor = &planner->governor;
    if (!governor_aim(governor, &planner->settings, planner->planning->model, 1, now, &aim, err))
        return false;
    planner->situation.now = *now;
    planner->situation.horizon_ticks = aim_horizon_ticks(&aim);
    course_along_path(&planner->situation.course, planner->cursor);
    optimise(&planner->situation, &aim, &governor->latest);
    governor->latest.setting[0] =
        clamp(round(governor->latest.setting[0]), aim.reachable[0].low, aim.reachable[0].high);
    governor->latest.t_s = now->input[T_S];
    governor->has_setpoint = true;
    return true;
}

/* Copies the path up to a time, ending a move only at the path's own corners and at that time. */
static void copy_until(struct path_cursor *copied, double until_s, double power_w,
                       struct path *planned)
{
    for (struct stroke stroke; path_next_stroke(copied, until_s, &stroke);) {
        if (vec3_distance(path_end(planned).at, stroke.from) > 1e-6 || planned->count == 0)
            path_move(planned, stroke.from, 0, 0);
        path_move(planned, stroke.to, stroke.duration_s, stroke.power_w > 0 ? power_w : 0);
    }
}

static bool plan_ticks(struct planner *planner, struct path *planned, double *missed_s,
                       struct error *err)
{
    const struct planning *planning = planner->planning;
    const struct setpoint *chosen = &planner->governor.latest;
    struct path_cursor copied = {planning->path};
    long ticks = path_tick_count(planning->path);
    double power_w = path_summarise(planning->path).highest_power_w;
    for (long tick = 0; tick < ticks; tick++) {
        path_skip_to(&planner->cursor, tick_time_s(tick));
        struct sample sample = path_sample(&planner->cursor);
        bool is_lit = sample.input[POWER_W] > 0;
        sample.input[POWER_W] = is_lit ? power_w : 0;
        if (is_lit && (!planner->governor.has_setpoint ||
                       sample.input[T_S] - chosen->t_s > SEARCH_PERIOD_S - 1e-4)) {
            bool is_first = !planner->governor.has_setpoint;
            if (!choose_power(planner, &sample, err))
                return false;
            if (!is_first && chosen->setting[0] != power_w)
                copy_until(&copied, planner->cursor.t_s, power_w, planned);
            power_w = sample.input[POWER_W] = chosen->setting[0];
        }
        struct prediction unused;
        if (twin_step(planner->twin, &sample, &unused, err) == TWIN_REFUSED)
            return false;
        *missed_s += is_lit && !chosen->is_feasible ? TICK_S : 0;
        planning->progress(planning->context, (double)tick, (double)ticks);
    }
    copy_until(&copied, path_end(planning->path).t_s, power_w, planned);
    return true;
}

bool plan_power(const struct planning *planning, struct path *planned, double *missed_s,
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
    planner.situation =
        (struct situation){planner.twin, twin_create(planning->model, planning->job)};
    bool ok = governor_check(planning->settings, planning->model, err) &&
              plan_ticks(&planner, planned, missed_s, err);
    twin_destroy(planner.twin);
    twin_destroy(planner.situation.scratch);
    return ok;
}
