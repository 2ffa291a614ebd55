#include "daemon/recording/tape.h"
#include "tests/support/check.h"
#include "tests/support/loop.h"
#include "twin/machine/checkpoint.h"

static double any_value(struct random *random, double before)
{
    const double kinds[] = {before, NAN, random_between(random, -1e6, 1e6),
                            round(random_between(random, 0, 1e5)) / 100, 1e300};
    return kinds[random_below(random, COUNT_OF(kinds))];
}

static void randomise(struct tape_entry *entry, struct random *random)
{
    entry->is_setpoint = random_chance(random, 0.2);
    entry->has_prediction = random_chance(random, 0.7);
    entry->telemetry.has_seq = true;
    entry->telemetry.seq =
        random_chance(random, 0.9) ? entry->telemetry.seq + 1 : random_bits(random);
    entry->prediction.quality = random_below(random, QUALITY_COUNT);
    double *values[] = {&entry->telemetry.sample.input[X_MM],
                        &entry->telemetry.sample.reading[DEPTH_MM],
                        &entry->prediction.interval[WIDTH_MM].high, &entry->setpoint.setting[0]};
    for (int i = 0; i < COUNT_OF(values); i++)
        *values[i] = any_value(random, *values[i]);
}

static void assert_same(double a, double b)
{
    assert_true(a == b || (isnan(a) && isnan(b)));
}

TEST(a_tape_gives_back_every_bit)
{
    struct tape tape = {0};
    struct tape_entry entry = {0};
    struct random random = {1};
    for (int i = 0; i < 3000; i++) {
        randomise(&entry, &random);
        tape_write(&tape, &entry);
    }
    struct tape reading = {tape.bytes, tape.size};
    entry = (struct tape_entry){0};
    random = (struct random){1};
    for (struct tape_entry read; tape_read(&reading, &read);) {
        randomise(&entry, &random);
        assert_int_equal(read.is_setpoint, entry.is_setpoint);
        if (entry.is_setpoint) {
            assert_same(read.setpoint.setting[0], entry.setpoint.setting[0]);
            continue;
        }
        assert_int_equal(read.telemetry.seq, entry.telemetry.seq);
        assert_same(read.telemetry.sample.input[X_MM], entry.telemetry.sample.input[X_MM]);
        assert_same(read.telemetry.sample.reading[DEPTH_MM],
                    entry.telemetry.sample.reading[DEPTH_MM]);
        if (entry.has_prediction) {
            assert_int_equal(read.prediction.quality, entry.prediction.quality);
            assert_same(read.prediction.interval[WIDTH_MM].high,
                        entry.prediction.interval[WIDTH_MM].high);
        }
    }
    assert_int_equal(reading.read, tape.size);
    free(tape.bytes);
}

static void ignore_event(void *context, const struct event *event)
{
}

static struct machine *restored_from(struct machine *original, size_t missing_bytes)
{
    struct archive saved = checkpoint_save(original);
    struct setup setup = {machine_setup(original)->model, machine_setup(original)->job};
    struct machine *machine =
        machine_create("m1", setup, machine_settings(original), (struct outlet){ignore_event});
    bool ok =
        checkpoint_restore(machine, "", &setup, saved.bytes, saved.size - missing_bytes, &err);
    check_outcome(ok, &err, missing_bytes ? "damaged" : NULL, __FILE__, __LINE__);
    free(saved.bytes);
    return machine;
}

/* Samples fall between the ticks, a sensor calibrates, and a pause drops the finest levels. */
TEST(a_checkpoint_continues_exactly_from_any_moment)
{
    struct model *model = model_load(NULL, &err);
    struct machine_settings settings = machine_settings_default();
    settings.sensor[PEAK_TEMP_C] = (struct sensor_declaration){1, 0, 0.03, {500, 4000}};
    struct machine *steady = machine_create("m1", (struct setup){model, model->job}, &settings,
                                            (struct outlet){ignore_event});
    struct machine *restarted = NULL;
    struct path path = box_path(2, 600);
    struct path_cursor cursor = {&path};
    struct random random = {4};
    path_move(&path, (struct vec3){14, 0, 1.5}, 25, 0);
    path_move(&path, (struct vec3){14, 8, 1.5}, 2, 500);
    for (int i = 0; !path_is_at_end(&cursor); i++) {
        path_skip_to(&cursor, 0.007 * i);
        struct telemetry telemetry = {path_sample(&cursor)};
        telemetry.sample.reading[PEAK_TEMP_C] =
            status_of(steady).prediction.row.output[PEAK_TEMP_C] + random_between(&random, -20, 30);
        assert_ok(machine_take(steady, &telemetry, cursor.t_s, NULL, &err));
        if (restarted) {
            assert_ok(machine_take(restarted, &telemetry, cursor.t_s, NULL, &err));
            assert_memory_equal(status_of(restarted).prediction.row.output,
                                status_of(steady).prediction.row.output,
                                sizeof(double[POOL_OUTPUTS]));
        }
        if (i % 211 == 0) {
            struct machine *next = restored_from(restarted ? restarted : steady, 0);
            if (restarted)
                machine_destroy(restarted);
            restarted = next;
        }
    }
    assert_true(status_of(steady).power_scale > 1.001);
    machine_destroy(restored_from(steady, 1000));
    machine_destroy(restarted);
    machine_destroy(steady);
    path_release(&path);
    model_destroy(model);
}

RUN_TESTS(T(a_tape_gives_back_every_bit), T(a_checkpoint_continues_exactly_from_any_moment))
