/* The loop around the fine solver, and the rules that no setpoint may break. */
#include "tests/support/check.h"
#include "tests/support/loop.h"
#include "twin/control/planner.h"

struct watched {
    double highest_w, highest_late_w, scale_at_5_s;
};

static void watch(void *context, const struct row *row, const struct machine *machine)
{
    struct watched *watched = context;
    const double *input = row->sample.input;
    watched->highest_w = greater(watched->highest_w, input[T_S] > 0.2 ? input[POWER_W] : 0);
    watched->highest_late_w =
        greater(watched->highest_late_w, input[T_S] > 10 ? input[POWER_W] : 0);
    watched->scale_at_5_s =
        input[T_S] < 5.3 ? status_of(machine).power_scale : watched->scale_at_5_s;
}

struct bench {
    struct model *model;
    struct path path;
    struct loop loop;
    struct watched watched;
};

static struct loop *armed_wall(struct bench *bench, int layers)
{
    *bench = (struct bench){model_load(NULL, &err), wall_path(layers, 600)};
    bench->loop = loop_default(bench->model, &bench->path);
    bench->loop.settings.target[DEPTH_MM] = 1.2;
    bench->loop.is_armed = true;
    declare_pyrometer(&bench->loop);
    bench->loop.on_row = watch;
    bench->loop.context = &bench->watched;
    return &bench->loop;
}

static struct loop_result finish(struct bench *bench)
{
    struct loop_result result = loop_run(&bench->loop);
    path_release(&bench->path);
    model_destroy(bench->model);
    return result;
}

TEST(holds_the_depth_and_learns_the_absorptivity)
{
    for (int sign = -1; sign <= 1; sign += 2) {
        struct bench bench;
        struct loop *loop = armed_wall(&bench, 5);
        loop->plant.absorptivity_scale = 1 + 0.1 * sign;
        loop->looks_ahead = sign > 0;
        struct loop_result result = finish(&bench);
        assert_between(result.rms_depth_error_mm, 0, 0.05);
        assert_near(bench.watched.scale_at_5_s, 1 + 0.1 * sign, 0.02);
        assert_int_equal(result.raised_count, 0);
    }
}

TEST(faults_are_alerted_in_time)
{
    static const struct {
        enum fault fault;
        const char *alert;
        double within_s;
    } cases[] = {{FAULT_LOSS, "peak_temp_c_step", 0.5},
                 {FAULT_FROZEN, "peak_temp_c_sensor", 2},
                 {FAULT_LINK, "telemetry_stale", 2}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        struct bench bench;
        struct loop *loop = armed_wall(&bench, 3);
        loop->plant.faults[cases[i].fault].from_s = 9.5;
        loop->plant.faults[cases[i].fault].amount = 0.15;
        struct loop_result result = finish(&bench);
        assert_between(first_raised_s(&result, cases[i].alert) - 9.5, -0.02, cases[i].within_s);
        assert_non_null(strstr(result.raised->text, "z 1.50 mm"));
        assert_int_equal(isnan(first_raised_s(&result, "disarmed")),
                         cases[i].fault == FAULT_FROZEN);
        assert_between(bench.watched.highest_late_w, 150, 420);
    }
}

TEST(fouling_is_alerted_before_the_loss_is_large)
{
    for (int is_declared = 0; is_declared < 2; is_declared++) {
        struct bench bench;
        struct loop *loop = armed_wall(&bench, 1);
        path_release(&bench.path);
        bench.path = path_from("G0 Z0.5\nM3 S600\nG1 X350 F300");
        loop->is_armed = false;
        loop->settings = machine_settings_default();
        loop->job.mesh.element_mm = 0.5;
        loop->plant.faults[FAULT_FOULING].from_s = 0;
        loop->plant.faults[FAULT_FOULING].amount = 0.13;
        if (is_declared)
            declare_pyrometer(loop);
        struct loop_result result = finish(&bench);
        assert_between(fmin(first_raised_s(&result, "drift"), first_raised_s(&result, "step")), 10,
                       69);
    }
}

TEST(an_unreachable_target_is_alerted)
{
    struct bench bench;
    armed_wall(&bench, 1)->settings.bounds[0] = (struct range){200, 350};
    struct loop_result result = finish(&bench);
    assert_between(first_raised_s(&result, "target_unreachable"), 0.5, 2);
    assert_near(bench.watched.highest_w, 350, 1);
}

static void ignore_progress(void *context, double done, double total)
{
}

TEST(a_planned_path_holds_the_depth_open_loop)
{
    struct bench bench;
    struct loop *loop = armed_wall(&bench, 5);
    struct path planned = {0};
    struct shortfall shortfall = {0};
    assert_ok(plan_power(
        &(struct planning){bench.model, &loop->job, &loop->settings, &bench.path, ignore_progress},
        &planned, &shortfall, &err));
    assert_near(shortfall.out_of_range_s, 0, 0);
    assert_near(path_summarise(&planned).on_length_mm, 100, 1e-6);
    assert_near(path_end(&planned).t_s, path_end(&bench.path).t_s, 1e-6);
    loop->path = &planned;
    loop->has_no_twin = true;
    assert_between(finish(&bench).rms_depth_error_mm, 0, 0.05);
    path_release(&planned);
}

struct referee {
    struct machine *machine;
    struct search *waiting;
    struct setpoint last;
    bool was_told_to_arm, has_last;
    int setpoints, armed_setpoints;
};

static void judge_event(void *context, const struct event *event)
{
    struct referee *referee = context;
    if (event->topic != TOPIC_SETPOINT)
        return;
    const struct setpoint *setpoint = event->setpoint;
    const struct machine_settings *settings = machine_settings(referee->machine);
    assert_between(setpoint->setting[0], fmax(settings->bounds[0].low, 150),
                   fmin(settings->bounds[0].high, 1200));
    assert_between(setpoint->setting[1], settings->feed_follows_speed ? 2 : 0,
                   settings->feed_follows_speed ? 15.01 : 1e9);
    assert_true(status_of(referee->machine).prediction.row.sample.input[POWER_W] > 0);
    assert_true(!setpoint->is_armed || referee->was_told_to_arm);
    assert_between(setpoint->valid_for_s, 0.1, 1);
    if (referee->has_last && referee->last.is_armed == setpoint->is_armed)
        assert_near(setpoint->setting[0], referee->last.setting[0],
                    settings->slew_per_s[0] * (setpoint->t_s - referee->last.t_s) + 1e-6);
    referee->last = *setpoint;
    referee->has_last = true;
    referee->setpoints++;
    referee->armed_setpoints += setpoint->is_armed;
}

static void hold_search(void *context, struct search *search)
{
    struct referee *referee = context;
    search_destroy(referee->waiting);
    referee->waiting = search;
}

static void give_random_command(struct referee *referee, struct random *random)
{
    struct machine *machine = referee->machine;
    struct machine_settings settings = *machine_settings(machine);
    int command = random_below(random, 6);
    if (command < 2) {
        machine_confirm(machine);
        referee->was_told_to_arm |= machine_arm(machine, &err);
        referee->has_last = false;
    } else if (command == 2) {
        machine_disarm(machine, NULL);
        referee->was_told_to_arm = referee->has_last = false;
    } else if (command == 3) {
        settings.bounds[0].low = random_between(random, 50, 700);
        settings.bounds[0].high = settings.bounds[0].low + random_between(random, 1, 900);
        settings.slew_per_s[0] = random_log_between(random, 10, 5000);
        settings.feed_follows_speed = random_chance(random, 0.2);
        referee->has_last = false; /* new bounds win over the slew rate */
    } else {
        int output = random_below(random, POOL_OUTPUTS);
        settings.target[output] =
            random_chance(random, 0.2) ? NAN : random_log_between(random, 0.01, 9000);
    }
    machine_change_settings(machine, &settings, &err);
}

TEST(no_setpoint_breaks_a_rule_whatever_happens)
{
    struct model *model = model_load(NULL, &err);
    struct referee referee = {0};
    struct machine_settings settings = machine_settings_default();
    settings.sensor[DEPTH_MM] = (struct sensor_declaration){1, 0, 0, {0, 10}};
    struct random random = {2027};
    struct telemetry telemetry = {sample_at(0, (struct vec3){0, 0, 0.5}, 600, 5)};
    double *input = telemetry.sample.input;
    referee.machine = machine_create("m1", (struct setup){model, model->job}, &settings,
                                     (struct outlet){judge_event, hold_search, &referee});
    for (int step = 0; step < 6000; step++) {
        input[T_S] += random_chance(&random, 0.003) ? random_between(&random, -0.5, 3) : TICK_S;
        input[X_MM] += 0.05 * cos(step * 0.01);
        input[Y_MM] += 0.05 * sin(step * 0.003);
        if (random_chance(&random, 0.03))
            input[POWER_W] =
                random_chance(&random, 0.25) ? 0 : random_log_between(&random, 100, 1500);
        input[SPEED_MM_S] = random_chance(&random, 0.1) ? NAN : 5;
        telemetry.sample.reading[PEAK_TEMP_C] = random_between(&random, -100, 5000);
        assert_ok(machine_take(referee.machine, &telemetry, input[T_S], NULL, &err));
        if (random_chance(&random, 0.02))
            give_random_command(&referee, &random);
        if (referee.waiting && random_chance(&random, 0.15)) {
            search_run(referee.waiting);
            machine_finish_search(referee.machine, referee.waiting, input[T_S]);
            referee.waiting = NULL;
        }
    }
    assert_true(referee.armed_setpoints > 30 && referee.setpoints > referee.armed_setpoints + 30);
    search_destroy(referee.waiting);
    machine_destroy(referee.machine);
    model_destroy(model);
}

TEST(an_alarm_waits_is_acknowledged_and_is_shelved)
{
    const struct delays delays = {0.3, 1};
    struct alarm alarm = {0};
    assert_int_equal(alarm_judge(&alarm, VERDICT_FAULTY, 0.2, delays), NO_CHANGE);
    assert_int_equal(alarm_judge(&alarm, VERDICT_FINE, 0.1, delays), NO_CHANGE);
    assert_int_equal(alarm_judge(&alarm, VERDICT_FAULTY, 0.2, delays), NO_CHANGE);
    assert_int_equal(alarm_judge(&alarm, VERDICT_FAULTY, 0.1, delays), ALERT_RAISED);
    assert_int_equal(alarm_judge(&alarm, VERDICT_UNDECIDED, 60, delays), NO_CHANGE);
    assert_int_equal(alarm_acknowledge(&alarm), ALERT_ACKNOWLEDGED);
    assert_int_equal(alarm_acknowledge(&alarm), NO_CHANGE);
    assert_int_equal(alarm_judge(&alarm, VERDICT_FINE, 1, delays), ALERT_CLEARED);
    assert_int_equal(alarm_shelve(&alarm, 100), ALERT_SHELVED);
    assert_int_equal(alarm_judge(&alarm, VERDICT_FAULTY, 5, delays), NO_CHANGE);
    assert_int_equal(alarm_check_shelf(&alarm, 99), NO_CHANGE);
    assert_int_equal(alarm_check_shelf(&alarm, 100), ALERT_RAISED);
}

TEST(a_pulsed_plant_takes_a_setpoint_as_its_mean_power)
{
    struct job job = job_default();
    struct path path = {0};
    for (int step = 0; step <= 100; step++)
        path_move(&path, (struct vec3){0.025 * step, 0, 0.5}, step ? 0.005 : 0, 1000 * (step % 2));
    struct plant_settings settings = plant_settings_default();
    struct plant plant = plant_of(&settings, &job, &path);
    plant_obey(&plant, &(struct setpoint){.is_armed = true, .valid_for_s = 9, .setting = {300}});
    struct row row;
    for (int tick = 0; tick <= 40; tick++)
        assert_true(plant_next(&plant, &row));
    assert_near(row.sample.input[POWER_W], 300, 0);
    assert_near(field_energy(plant.simulation.field).offered_j, 0.4 * 300 * 0.6, 1e-3);
    plant_release(&plant);
    path_release(&path);
}

RUN_TESTS(T(a_pulsed_plant_takes_a_setpoint_as_its_mean_power),
          T(holds_the_depth_and_learns_the_absorptivity), T(faults_are_alerted_in_time),
          T(fouling_is_alerted_before_the_loss_is_large), T(an_unreachable_target_is_alerted),
          T(a_planned_path_holds_the_depth_open_loop),
          T(no_setpoint_breaks_a_rule_whatever_happens),
          T(an_alarm_waits_is_acknowledged_and_is_shelved))
