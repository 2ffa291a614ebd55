/* An armed machine that is not its job, or whose sensor or telemetry is poor. */
#include "tests/support/check.h"
#include "tests/support/loop.h"

enum { MOST_TICKS = 2000 };

struct trial {
    struct path path;
    struct loop loop;
    struct loop_result result;
    struct random random;
    double position_noise_mm;
    bool hides_program;
    int ticks;
    double power_w[MOST_TICKS], doubtful_from_s, least_depth_mm;
    bool ends_armed, is_good_again;
};

static bool send(void *context, struct telemetry *telemetry)
{
    struct trial *trial = context;
    for (int axis = X_MM; trial->position_noise_mm > 0 && axis <= Z_MM; axis++) {
        telemetry->sample.input[axis] += trial->position_noise_mm * random_normal(&trial->random);
        telemetry->sample.input[SPEED_MM_S] = NAN;
    }
    if (trial->hides_program)
        telemetry->sample.reading[PROGRAMMED_POWER_W] = NAN;
    return true;
}

static void watch(void *context, const struct row *row, const struct machine *machine)
{
    struct trial *trial = context;
    struct prediction prediction = status_of(machine).prediction;
    bool is_doubtful = prediction.quality == QUALITY_DOUBTFUL;
    if (prediction.is_settled)
        trial->least_depth_mm = lesser(trial->least_depth_mm, row->output[DEPTH_MM]);
    trial->power_w[trial->ticks++] = row->sample.input[POWER_W];
    trial->is_good_again |= !is_doubtful && !isnan(trial->doubtful_from_s);
    if (is_doubtful && isnan(trial->doubtful_from_s))
        trial->doubtful_from_s = row->sample.input[T_S];
    trial->ends_armed = machine_is_armed(machine);
}

static struct loop *armed_wall(struct trial *trial, int layers, double programmed_w)
{
    static struct model *model;
    model = model ? model : model_load(NULL, &err);
    *trial = (struct trial){wall_path(layers, programmed_w), .doubtful_from_s = NAN,
                            .least_depth_mm = INFINITY};
    struct loop *loop = &trial->loop;
    *loop = loop_default(model, &trial->path);
    loop->settings.target[DEPTH_MM] = 1.2;
    loop->is_armed = true;
    loop->send = send;
    loop->on_row = watch;
    loop->context = trial;
    declare_pyrometer(loop);
    return loop;
}

static void run(struct trial *trial)
{
    trial->result = loop_run(&trial->loop);
    path_release(&trial->path);
}

static bool was_raised(const struct trial *trial, const char *name)
{
    return !isnan(first_raised_s(&trial->result, name));
}

TEST(the_depth_is_held_at_any_real_absorptivity)
{
    static const double scales[] = {0.65, 1.4};
    for (int i = 0; i < COUNT_OF(scales); i++) {
        struct trial trial;
        struct loop *loop = armed_wall(&trial, 4, 600);
        loop->plant.absorptivity_scale = scales[i];
        loop->settings.may_exceed_program = true;
        run(&trial);
        assert_between(trial.result.rms_depth_error_mm, 0, 0.1);
        assert_true(trial.ends_armed && was_raised(&trial, "calibration_large"));
    }
}

TEST(what_calibration_cannot_explain_is_doubtful_and_disarms)
{
    /* The last two read below their valid range. */
    static const double cases[][2] = {{0.3, 800}, {0.15, 800}, {0.3, 1500}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        struct trial trial;
        struct loop *loop = armed_wall(&trial, 2, 600);
        loop->plant.absorptivity_scale = cases[i][0];
        loop->settings.sensor[PEAK_TEMP_C].valid.low = cases[i][1];
        loop->settings.may_exceed_program = true;
        run(&trial);
        assert_between(trial.doubtful_from_s, 0, 2);
        assert_between(first_raised_s(&trial.result, "disarmed"), 0, 2);
        assert_false(trial.ends_armed || trial.is_good_again);
        for (int tick = 0; tick < trial.ticks; tick++)
            assert_between(trial.power_w[tick], 0, 600);
    }
}

/* The job alone asks for more than 300 W, and for less than 550. A sound sensor on a plant that is
 * the job shows how much, to within its own noise. */
TEST(a_bad_pyrometer_is_alerted_and_keeps_to_the_cap)
{
    for (int programmed_w = 300; programmed_w <= 550; programmed_w += 250) {
        struct trial sound;
        armed_wall(&sound, 2, programmed_w)->plant.noise_c = 0;
        run(&sound);
        for (int fault = 0; fault < 3; fault++) {
            struct trial trial;
            struct loop *loop = armed_wall(&trial, 2, programmed_w);
            loop->plant.offset_c = fault < 2 ? -200 : 0;
            loop->plant.saturation_c = fault < 2 ? INFINITY : 1750;
            trial.hides_program = fault == 1;
            run(&trial);
            assert_true(was_raised(&trial, fault < 2 ? "calibration_large" : "peak_temp_c_sensor"));
            for (int tick = 0; tick < trial.ticks; tick++)
                assert_between(trial.power_w[tick], 0,
                               greater(programmed_w, 1.02 * sound.power_w[tick]));
        }
    }
}

TEST(a_pyrometer_that_reads_high_does_not_put_the_pool_out)
{
    struct trial trial;
    armed_wall(&trial, 4, 600)->plant.offset_c = 200;
    run(&trial);
    assert_true(was_raised(&trial, "calibration_large") &&
                was_raised(&trial, "target_unreachable"));
    print_message("the shallowest pool is %.2f mm\n", trial.least_depth_mm);
    assert_between(trial.least_depth_mm, 0.5, 1.2); /* through a layer */
}

TEST(noisy_positions_with_no_speed_still_steer_to_the_target)
{
    struct trial trial;
    armed_wall(&trial, 4, 600);
    trial.position_noise_mm = 0.05;
    run(&trial);
    assert_between(trial.result.rms_depth_error_mm, 0, 0.05);
    assert_int_equal(trial.result.raised_count, 0);
}

RUN_TESTS(T(the_depth_is_held_at_any_real_absorptivity),
          T(what_calibration_cannot_explain_is_doubtful_and_disarms),
          T(a_bad_pyrometer_is_alerted_and_keeps_to_the_cap),
          T(a_pyrometer_that_reads_high_does_not_put_the_pool_out),
          T(noisy_positions_with_no_speed_still_steer_to_the_target))
