#include "daemon/recording/layout.h"
#include "tests/support/check.h"
#include "tests/support/loop.h"
#include "twin/machine/checkpoint.h"

static double any_value(struct random *random, double before)
{
    const double kinds[] = {before,
                            before + 0.01,
                            NAN,
                            random_between(random, -1e6, 1e6),
                            round(random_between(random, 0, 1e5)) / 100,
                            1e300,
                            -0.0,
                            -1e-300,
                            INFINITY};
    return kinds[random_below(random, COUNT_OF(kinds))];
}

TEST(a_block_gives_back_every_bit)
{
    static const int decimals[] = {0, 2, 6};
    struct random random = {1};
    for (int trial = 0; trial < 400; trial++) {
        struct sheet sheet = {COUNT_OF(decimals), decimals};
        struct sheet read = sheet;
        size_t count = (size_t)trial * COUNT_OF(decimals);
        double *values = sheet_add_rows(&sheet, (size_t)trial);
        for (size_t i = 0; i < count; i++) {
            double before = i < COUNT_OF(decimals) ? 0 : values[i - COUNT_OF(decimals)];
            values[i] =
                random_chance(&random, trial % 3 ? 1 : 0.05) ? any_value(&random, before) : before;
        }
        size_t size = 0;
        void *bytes = block_pack(&sheet, trial % 2 ? PACK_TIGHTLY : PACK_QUICKLY, &size);
        assert_false(block_unpack(bytes, size - 1, &read));
        assert_true(block_unpack(bytes, size, &read));
        assert_int_equal(read.rows, trial);
        assert_memory_equal(read.values, values, count * sizeof(double));
        free(bytes);
        free(read.values);
        free(sheet.values);
    }
}

TEST(an_entry_comes_back_from_its_row)
{
    struct entry entry = {
        .telemetry = {sample_at(1, (struct vec3){2, 3, 4}, 5, 6), true, .seq = UINT64_MAX - 1},
        .withdraws_previous = true,
        .has_prediction = true,
        .prediction = {.interval[WIDTH_MM].high = 7, .quality = QUALITY_GAP}};
    struct sheet sheet = layout_sheet(layout_of(ENTRY_SAMPLE));
    struct entry read;
    layout_add_entry(ENTRY_SAMPLE, &entry, &sheet);
    layout_read_entry(layout_of(ENTRY_SAMPLE), sheet.values, &read);
    assert_memory_equal(&read.telemetry.sample, &entry.telemetry.sample, sizeof(struct sample));
    assert_int_equal(read.telemetry.seq, UINT64_MAX - 1);
    assert_true(read.withdraws_previous && read.has_prediction && !read.telemetry.is_last);
    assert_int_equal(read.prediction.quality, QUALITY_GAP);
    assert_near(read.prediction.interval[WIDTH_MM].high, 7, 0);
    free(sheet.values);
}

TEST(columns_are_found_by_name)
{
    struct layout *layout = layout_parse(
        ENTRY_SAMPLE,
        "predicted.porosity 3\npredicted.depth_mm 2\nquality 0 splendid good\nt_s 3\n");
    struct entry read;
    layout_read_entry(layout, (double[]){0.95, 1.2, 1, 8}, &read);
    assert_near(read.prediction.row.output[DEPTH_MM], 1.2, 0);
    assert_near(read.telemetry.sample.input[T_S], 8, 0);
    assert_true(isnan(read.prediction.row.output[WIDTH_MM]) && !read.telemetry.has_seq);
    assert_int_equal(read.prediction.quality, QUALITY_GOOD);
    layout_read_entry(layout, (double[]){0.95, 1.2, 0, 8}, &read);
    assert_int_equal(read.prediction.quality, QUALITY_DOUBTFUL);
    layout_destroy(layout);
    assert_null(layout_parse(ENTRY_SAMPLE, "t_s\n"));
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

RUN_TESTS(T(a_block_gives_back_every_bit), T(an_entry_comes_back_from_its_row),
          T(columns_are_found_by_name), T(a_checkpoint_continues_exactly_from_any_moment))
