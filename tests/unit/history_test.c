/* A twin that has missed some of its part's history is right, or says that it is doubtful. */
#include "tests/support/check.h"
#include "tests/support/loop.h"

enum { LAYER_TICKS = 430, MID_BUILD = 6 * LAYER_TICKS + 100, IN_A_PAUSE = 7 * LAYER_TICKS - 20 };

/* Of the depth. It is well inside the band of 15 % that a target implies. */
static const double right_share = 0.1;

static struct model *model;
static struct path wall;
static struct rows truth;

static int build_the_wall(void **state)
{
    struct job job = job_default();
    struct plant_settings settings = plant_settings_default();
    model = model_load(NULL, &err);
    wall = wall_path(14, 450);
    truth.at = allocate((size_t)path_tick_count(&wall) + 1, sizeof *truth.at);
    struct plant plant = plant_of(&settings, &job, &wall);
    while (plant_next(&plant, &truth.at[truth.count]))
        truth.count++;
    plant_release(&plant);
    return 0;
}

static int clear_away(void **state)
{
    free(truth.at);
    path_release(&wall);
    model_destroy(model);
    return 0;
}

struct sending {
    struct machine *machine;
    const char *build;
    bool has_seq;
    uint64_t seq;
    double clock_s; /* added to the plant's */
    int doubtful, wrong;
    double worst_share; /* of the predictions that were called good */
};

static void ignore_event(void *context, const struct event *event)
{
}

static struct sending sending_to(const char *job_text, bool has_path, bool has_sensor)
{
    struct machine_settings settings = machine_settings_default();
    if (has_sensor)
        settings.sensor[PEAK_TEMP_C] = (struct sensor_declaration){1, 0, 0.03, {800, 4000}};
    struct setup setup = {model, job_from(job_text),
                          has_path ? path_copy(&wall) : (struct path){0}};
    return (struct sending){machine_create("m1", setup, &settings, (struct outlet){ignore_event}),
                            "a"};
}

static enum quality send_sample(struct sending *how, struct sample sample, bool is_last)
{
    struct telemetry telemetry = {sample, how->has_seq, true, is_last, .seq = how->seq++};
    telemetry.sample.input[T_S] += how->clock_s;
    snprintf(telemetry.build, sizeof telemetry.build, "%s", how->build);
    assert_ok(machine_take(how->machine, &telemetry, telemetry.sample.input[T_S], NULL, &err));
    return status_of(how->machine).prediction.quality;
}

static enum quality send_ticks(struct sending *how, size_t first, size_t end)
{
    for (size_t tick = first; tick < end; tick++) {
        enum quality quality = send_sample(how, truth.at[tick].sample, tick + 1 == truth.count);
        struct prediction prediction = status_of(how->machine).prediction;
        double share = fabs(prediction.row.output[DEPTH_MM] / truth.at[tick].output[DEPTH_MM] - 1);
        how->doubtful += quality == QUALITY_DOUBTFUL;
        how->wrong += prediction.is_settled && share > right_share;
        if (prediction.is_settled && quality == QUALITY_GOOD)
            how->worst_share = greater(how->worst_share, share);
    }
    return status_of(how->machine).prediction.quality;
}

static void check(struct sending *how, const char *name, bool is_doubted)
{
    print_message("%-40s %4d ticks wrong, %4d doubtful; the worst good one is %.1f %% off\n", name,
                  how->wrong, how->doubtful, 100 * how->worst_share);
    assert_between(how->worst_share, 0, right_share);
    assert_int_equal(how->doubtful > 0, is_doubted);
    machine_destroy(how->machine);
}

TEST(a_whole_build_is_good_and_so_is_the_next_part)
{
    for (int kind = 0; kind < 3; kind++) {
        struct sending how = sending_to("[substrate]\nz_mm = -6.35 0", true, true);
        how.has_seq = true;
        send_ticks(&how, 0, truth.count);
        how.build = kind == 2 ? "a" : "b";
        how.clock_s = kind ? 70 : 0;
        how.seq = kind ? how.seq : 0;
        send_ticks(&how, 0, 3 * LAYER_TICKS);
        check(&how,
              (const char *[]){"a new name and clock", "a new name",
                               "a second part, with no new name"}[kind],
              false);
    }
}

TEST(a_start_in_the_middle_is_doubtful_by_any_sign)
{
    static const char *const signs[] = {"seq", "the path", "the plate", "a sensor"};
    for (int sign = 0; sign < 2 * COUNT_OF(signs) - 1; sign++) {
        int kind = sign % COUNT_OF(signs);
        size_t first = sign < COUNT_OF(signs) ? MID_BUILD : IN_A_PAUSE;
        struct sending how =
            sending_to(kind == 2 ? "[substrate]\nz_mm = -6.35 0" : "", kind == 1, kind == 3);
        how.has_seq = kind == 0;
        how.seq = first;
        send_ticks(&how, first, truth.count);
        check(&how, signs[kind], true);
    }
}

TEST(a_new_name_on_a_hot_part_is_doubtful)
{
    static const size_t ticks[] = {200, LAYER_TICKS - 20, MID_BUILD, IN_A_PAUSE};
    for (int i = 0; i < 2 * COUNT_OF(ticks); i++) {
        size_t tick = ticks[i / 2];
        struct sending how = sending_to("", false, false);
        send_ticks(&how, 0, tick);
        how.build = "b";
        how.clock_s = i % 2 ? -tick_time_s((long)tick) : 0;
        send_ticks(&how, tick, truth.count);
        check(&how, i % 2 ? "a new name and clock, mid-build" : "a new name, mid-build", true);
    }
}

TEST(an_outage_is_doubtful_and_a_short_gap_is_not)
{
    static const struct {
        size_t from, ticks;
        bool has_seq;
    } outages[] = {{MID_BUILD, 100},  {MID_BUILD, 300},        {MID_BUILD, 500},
                   {MID_BUILD, 1500}, {IN_A_PAUSE, 300, true}, {IN_A_PAUSE, 2 * LAYER_TICKS}};
    for (int i = 0; i < COUNT_OF(outages); i++) {
        struct sending how = sending_to("", false, false);
        how.has_seq = outages[i].has_seq;
        send_ticks(&how, 0, outages[i].from);
        size_t back = how.seq = outages[i].from + outages[i].ticks;
        assert_true(send_ticks(&how, back, back + 1) != QUALITY_GOOD || !how.has_seq);
        send_ticks(&how, back + 1, truth.count);
        check(&how, "an outage", i > 0);
    }
}

TEST(a_sender_that_starts_its_clock_again_after_an_outage_is_doubtful)
{
    static const size_t lost_ticks[] = {0, 200, 4 * LAYER_TICKS};
    for (int i = 0; i < COUNT_OF(lost_ticks); i++) {
        struct sending how = sending_to("", false, false);
        size_t back = MID_BUILD + lost_ticks[i];
        send_ticks(&how, 0, MID_BUILD);
        how.clock_s = -tick_time_s((long)back);
        send_ticks(&how, back, truth.count);
        check(&how, "a clock that starts again", i > 0);
    }
}

TEST(a_build_that_another_sender_cut_off_is_doubtful)
{
    struct sending how = sending_to("", false, false);
    send_ticks(&how, 0, 200);
    how.build = "idle";
    send_sample(&how, sample_at(900, (struct vec3){200, 100, 50}, 0, 0), false);
    how.build = "a";
    assert_int_equal(send_ticks(&how, 230, 300), QUALITY_DOUBTFUL);
    check(&how, "cut off by another sender", true);
}

/* On the first layer, where only heat can have been missed. */
static struct sending after_an_outage(bool has_sensor)
{
    struct sending how = sending_to("", false, has_sensor);
    send_ticks(&how, 0, 50);
    assert_int_equal(send_ticks(&how, 350, 360), QUALITY_DOUBTFUL);
    return how;
}

TEST(the_doubt_clears_with_time_a_sensor_or_an_operator)
{
    struct sending how = after_an_outage(false);
    assert_int_equal(send_ticks(&how, 360, 3000), QUALITY_DOUBTFUL);
    assert_int_equal(send_ticks(&how, 3000, 3500), QUALITY_GOOD);
    check(&how, "cleared by time", true);

    how = after_an_outage(true);
    assert_int_equal(send_ticks(&how, 360, 1000), QUALITY_GOOD);
    send_ticks(&how, 1000, 3000);
    check(&how, "cleared by a sensor", true);

    how = after_an_outage(true);
    struct machine_settings settings = *machine_settings(how.machine);
    settings.target[DEPTH_MM] = 1.2;
    assert_ok(machine_change_settings(how.machine, &settings, &err));
    assert_refused(machine_arm(how.machine, &err), "doubtful, because telemetry was lost");
    settings.target[DEPTH_MM] = NAN;
    assert_ok(machine_change_settings(how.machine, &settings, &err));
    machine_confirm(how.machine);
    assert_int_equal(send_ticks(&how, 360, 370), QUALITY_GOOD);
    machine_destroy(how.machine);
}

TEST(a_part_beside_a_hot_one_is_doubtful_until_that_has_cooled)
{
    for (int pause_s = 1; pause_s <= 1000; pause_s *= 1000) {
        struct sending how = sending_to("", false, false);
        send_ticks(&how, 0, truth.count);
        how.clock_s = 60 + pause_s;
        assert_int_equal(send_sample(&how, sample_at(0, (struct vec3){5, 6, 0.5}, 450, 5), false),
                         pause_s == 1 ? QUALITY_DOUBTFUL : QUALITY_GOOD);
        machine_destroy(how.machine);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        T(a_whole_build_is_good_and_so_is_the_next_part),
        T(a_start_in_the_middle_is_doubtful_by_any_sign),
        T(a_new_name_on_a_hot_part_is_doubtful),
        T(an_outage_is_doubtful_and_a_short_gap_is_not),
        T(a_sender_that_starts_its_clock_again_after_an_outage_is_doubtful),
        T(a_build_that_another_sender_cut_off_is_doubtful),
        T(the_doubt_clears_with_time_a_sensor_or_an_operator),
        T(a_part_beside_a_hot_one_is_doubtful_until_that_has_cooled)};
    return cmocka_run_group_tests(tests, build_the_wall, clear_away);
}
