#include "sim/campaign/pen.h"

/* A machine that would pause for less than this between layers leaves its laser on instead. */
static const double shortest_pause_s = 0.15;

/* A long build moves on to other settings, or its later layers would only repeat each other. */
static const double first_schedules_s = 180, later_schedules_s = 45;

static struct schedule random_schedule(struct random *random, struct range allowed, double steady)
{
    /* A little past each end, so that the ends themselves are well covered. */
    double centre = random_chance(random, 0.5)
                        ? random_log_between(random, 0.9 * allowed.low, 1.1 * allowed.high)
                        : random_between(random, 0.9 * allowed.low, 1.05 * allowed.high);
    struct schedule schedule = {.allowed = allowed, .centre = centre, .mean_hold_s = 1e9};
    if (random_chance(random, steady))
        return schedule;
    schedule.wanders = random_chance(random, 0.3);
    schedule.spread = random_log_between(random, 0.2, 1.5);
    schedule.mean_hold_s = schedule.wanders ? random_log_between(random, 0.03, 0.2)
                                            : random_log_between(random, 0.4, 4);
    return schedule;
}

static void draw_schedules(struct pen *pen, struct range power_w, struct range speed_mm_s)
{
    pen->power = random_schedule(&pen->random, power_w, 0.15);
    pen->speed = random_schedule(&pen->random, speed_mm_s, 0.35);
}

struct pen pen_create(struct random random, struct range power_w, struct range speed_mm_s)
{
    struct pen pen = {.random = random, .at = {0, 0, 1}, .schedules_end_s = first_schedules_s};
    draw_schedules(&pen, power_w, speed_mm_s);
    pen.travel_mm_s = random_log_between(&pen.random, 15, 150);
    return pen;
}

void pen_pulse(struct pen *pen)
{
    pen->pulse_ticks = (int)random_log_between(&pen->random, 2, 21);
    pen->lit_pulse_ticks = (int)(pen->pulse_ticks * random_between(&pen->random, 0.5, 0.9));
}

static void follow(struct schedule *schedule, struct random *random, double t_s)
{
    if (t_s < schedule->next_change_s - 1e-7)
        return;
    double step = schedule->spread * random_between(random, -1, 1);
    if (schedule->wanders && schedule->value > 0)
        step = 0.95 * log(schedule->value / schedule->centre) + 0.15 * step;
    schedule->value =
        clamp(schedule->centre * exp(step), schedule->allowed.low, schedule->allowed.high);
    double hold_s = schedule->mean_hold_s * random_between(random, 0.2, 1.8);
    schedule->next_change_s = ceil((t_s + hold_s) * TICKS_PER_S) / TICKS_PER_S;
}

static double now_s(const struct pen *pen)
{
    return path_end(&pen->path).t_s;
}

bool pen_has_time(const struct pen *pen)
{
    return now_s(pen) < pen->budget_s;
}

static struct vec3 on_machine(const struct pen *pen, struct vec3 at)
{
    double c = cos(pen->angle) * pen->bead_mm;
    double s = sin(pen->angle) * pen->bead_mm;
    return (struct vec3){c * at.x - s * at.y, s * at.x + c * at.y, at.z * pen->layer_mm};
}

static void follow_schedules(struct pen *pen)
{
    if (pen->path.count == 0)
        path_move(&pen->path, on_machine(pen, pen->at), 0, 0);
    if (now_s(pen) > pen->schedules_end_s) {
        draw_schedules(pen, pen->power.allowed, pen->speed.allowed);
        pen->schedules_end_s = now_s(pen) + later_schedules_s;
    }
    follow(&pen->power, &pen->random, now_s(pen));
    follow(&pen->speed, &pen->random, now_s(pen));
}

void pen_climb(struct pen *pen, double x, double y, double layers)
{
    struct vec3 target = {x, y, pen->at.z + layers};
    struct vec3 to = on_machine(pen, target);
    for (double share = 0; share < 1 && pen_has_time(pen);) {
        follow_schedules(pen);
        struct vec3 from = path_end(&pen->path).at;
        double needed_s = vec3_distance(from, to) / pen->speed.value;
        double change_s = lesser(pen->power.next_change_s, pen->speed.next_change_s);
        double power_w = pen->power.value;
        if (pen->pulse_ticks) {
            long tick = (long)(now_s(pen) * TICKS_PER_S + 1e-4);
            change_s = tick_time_s(tick + 1);
            power_w *= tick % pen->pulse_ticks < pen->lit_pulse_ticks;
        }
        double steady_s = change_s - now_s(pen);
        share = needed_s > steady_s ? steady_s / needed_s : 1;
        path_move(&pen->path, vec3_between(from, to, share), share * needed_s, power_w);
    }
    pen->at = target;
}

void pen_line(struct pen *pen, double x, double y)
{
    pen_climb(pen, x, y, 0);
}

void pen_jump(struct pen *pen, double x, double y)
{
    pen->at = (struct vec3){x, y, pen->at.z};
    struct vec3 to = on_machine(pen, pen->at);
    if (pen->path.count > 0 && pen_has_time(pen))
        path_move(&pen->path, to, vec3_distance(path_end(&pen->path).at, to) / pen->travel_mm_s, 0);
}

void pen_wait(struct pen *pen, double duration_s, bool lit)
{
    if (!pen_has_time(pen))
        return;
    follow_schedules(pen);
    path_move(&pen->path, path_end(&pen->path).at, duration_s, lit ? pen->power.value : 0);
    pen->budget_s += lit ? 0 : 0.8 * duration_s; /* a pause is cheap to simulate */
}

void pen_next_layer(struct pen *pen, double pause_s, double power_ratio)
{
    if (pause_s > 0 && pause_s < shortest_pause_s) {
        pen_climb(pen, pen->at.x, pen->at.y, 1);
    } else {
        pen_wait(pen, pause_s, false);
        pen->at.z++;
        pen_jump(pen, pen->at.x, pen->at.y);
    }
    pen->power.centre = greater(pen->power.centre * power_ratio, pen->power.allowed.low);
    if (power_ratio != 1)
        pen->power.next_change_s = 0;
}
