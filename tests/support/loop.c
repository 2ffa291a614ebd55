#include "tests/support/loop.h"

#include <stdlib.h>
#include <string.h>

static const double layer_mm = 0.5, speed_mm_s = 5, pause_s = 0.3;

struct running {
    struct plant plant;
    struct machine *machine;
    struct loop_result result;
};

static void publish(void *context, const struct event *event)
{
    struct running *running = context;
    struct loop_result *result = &running->result;
    if (event->topic == TOPIC_SETPOINT)
        plant_obey(&running->plant, event->setpoint);
    if (event->topic == TOPIC_ALERT && event->alert->state == ALERT_RAISED &&
        result->raised_count < MOST_RAISED)
        result->raised[result->raised_count++] = *event->alert;
}

static void search_at_once(void *context, struct search *search)
{
    search_run(search);
    machine_finish_search(((struct running *)context)->machine, search, search->result.t_s);
}

struct loop loop_default(const struct model *model, const struct path *path)
{
    return (struct loop){model,
                         job_default(),
                         path,
                         plant_settings_default(),
                         machine_settings_default(),
                         .scored_depth_mm = 1.2};
}

void declare_pyrometer(struct loop *loop)
{
    const struct plant_settings *plant = &loop->plant;
    loop->settings.sensor[PEAK_TEMP_C] = (struct sensor_declaration){
        plant->gain, plant->offset_c, plant->delay_s, {800, lesser(plant->saturation_c, 4000)}};
}

/* It acts every tick once the pool has formed, and does not wind up. */
static void step_pi(const struct pi_loop *pi, const struct row *row, int lit_ticks,
                    double *integral_w, struct plant *plant)
{
    double error_k =
        lit_ticks > SETTLING_TICKS / 2 ? pi->set_c - row->sample.reading[PEAK_TEMP_C] : 0;
    *integral_w = clamp(*integral_w + pi->integral_w_ks * error_k * TICK_S, 150, 1200);
    double power_w = clamp(*integral_w + pi->proportional_w_k * error_k, 150, 1200);
    plant_obey(plant, &(struct setpoint){row->sample.input[T_S], 1, .setting = {power_w, NAN, NAN},
                                         .is_armed = true});
}

struct loop_result loop_run(const struct loop *loop)
{
    struct running running = {plant_of(&loop->plant, &loop->job, loop->path)};
    struct setup setup = {loop->model, loop->job,
                          loop->looks_ahead ? path_copy(loop->path) : (struct path){0}};
    struct error err;
    running.machine = machine_create("m1", setup, &loop->settings,
                                     (struct outlet){publish, search_at_once, &running});
    if (loop->is_armed && !machine_arm(running.machine, &err))
        abort();

    double integral_w = path_summarise(loop->path).highest_power_w;
    double squares = 0;
    double settled = 0;
    int lit_ticks = 0;
    uint64_t seq = 0;
    for (struct row row; plant_next(&running.plant, &row);) {
        double t_s = row.sample.input[T_S];
        struct telemetry telemetry = {row.sample, .seq = seq++};
        if (!loop->has_no_twin && plant_is_linked(&running.plant) &&
            (!loop->send || loop->send(loop->context, &telemetry)) &&
            !machine_take(running.machine, &telemetry, t_s, NULL, &err))
            abort();
        machine_watch_clock(running.machine, t_s);
        lit_ticks = row.sample.input[POWER_W] > 0 ? lit_ticks + 1 : 0;
        if (loop->pi)
            step_pi(loop->pi, &row, lit_ticks, &integral_w, &running.plant);
        squares +=
            lit_ticks > SETTLING_TICKS ? square(row.output[DEPTH_MM] - loop->scored_depth_mm) : 0;
        settled += lit_ticks > SETTLING_TICKS;
        if (loop->on_row)
            loop->on_row(loop->context, &row, running.machine);
    }
    running.result.rms_depth_error_mm = sqrt(squares / settled);
    machine_destroy(running.machine);
    plant_release(&running.plant);
    return running.result;
}

double first_raised_s(const struct loop_result *result, const char *name)
{
    for (int i = 0; i < result->raised_count; i++)
        if (strstr(result->raised[i].name, name))
            return result->raised[i].t_s;
    return NAN;
}

static struct path stacked(const struct vec3 *corners, int count, bool alternates, int layers,
                           double power_w)
{
    struct path path = {0};
    for (int layer = 0; layer < layers; layer++)
        for (int i = 0; i < count; i++) {
            struct vec3 to = corners[alternates && layer % 2 ? count - 1 - i : i];
            to.z = layer_mm * (layer + 1);
            if (i == 0)
                path_move(&path, to, layer ? pause_s : 0, 0);
            else
                path_move(&path, to, vec3_distance(path_end(&path).at, to) / speed_mm_s, power_w);
        }
    return path;
}

struct path wall_path(int layers, double power_w)
{
    return stacked((struct vec3[]){{0, 0, 0}, {20, 0, 0}}, 2, true, layers, power_w);
}

struct path box_path(int layers, double power_w)
{
    return stacked((struct vec3[]){{0, 0, 0}, {14, 0, 0}, {14, 8, 0}, {0, 8, 0}, {0, 0, 0}}, 5,
                   false, layers, power_w);
}

struct machine_status status_of(const struct machine *machine)
{
    struct machine_status status;
    machine_status(machine, 0, &status);
    return status;
}
