#include "base/random.h"
#include "sim/campaign/build.h"
#include "tests/support/check.h"
#include "tests/support/loop.h"
#include "twin/twin.h"

/* The linker sends the project's own calls through these. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
static long allocations;
#define COUNTED(name, parameters, arguments) \
    void *__real_##name parameters;          \
    void *__wrap_##name parameters;          \
    void *__wrap_##name parameters           \
    {                                        \
        allocations++;                       \
        return __real_##name arguments;      \
    }
COUNTED(malloc, (size_t size), (size))
COUNTED(calloc, (size_t count, size_t size), (count, size))
COUNTED(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
COUNTED(reallocarray, (void *array, size_t count, size_t size), (array, count, size))
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

struct sending {
    double period_s, first_t_s;
    struct vec3 shift;
    double noise_mm;
    bool has_no_speed, has_zero_speed, is_in_floats;
};

/* One row for each tick. Those that were not answered have no power, so that they are not compared.
 */
static struct rows predicted(const struct job *job, const struct path *path, struct sending how)
{
    struct model *model = model_load(NULL, &err);
    if (how.is_in_floats)
        model_prepare(model, PRECISION_FLOATS);
    struct twin *twin = twin_create(model, job);
    struct rows rows = {allocate((size_t)path_tick_count(path) + 1, sizeof(struct row)),
                        (size_t)path_tick_count(path)};
    struct path_cursor cursor = {path};
    struct random random = {1};
    long before = allocations;
    for (int i = 0; i * how.period_s <= path_end(path).t_s; i++) {
        struct prediction prediction;
        path_skip_to(&cursor, i * how.period_s);
        struct sample sample = path_sample(&cursor);
        struct vec3 shift = {how.shift.x + random_between(&random, -how.noise_mm, how.noise_mm),
                             how.shift.y + random_between(&random, -how.noise_mm, how.noise_mm),
                             how.shift.z};
        double speed_mm_s = how.has_zero_speed ? 0 : sample.input[SPEED_MM_S];
        sample = sample_at(how.first_t_s + cursor.t_s, vec3_add(sample_position(&sample), shift),
                           sample.input[POWER_W], how.has_no_speed ? NAN : speed_mm_s);
        enum twin_result result = twin_step(twin, &sample, &prediction, &err);
        assert_ok(result != TWIN_REFUSED);
        assert_int_equal(result == TWIN_PREDICTED, how.period_s >= TICK_S || i % 10 == 0);
        if (result == TWIN_PREDICTED)
            rows.at[lround(cursor.t_s * TICKS_PER_S)] = prediction.row;
    }
    assert_int_equal(allocations, before);
    twin_destroy(twin);
    model_destroy(model);
    return rows;
}

static void check_shares(struct difference d, double temp_share, double size_share)
{
    for (int i = 0; i < POOL_OUTPUTS; i++)
        assert_between(d.error[i] / d.truth[i], 0, i == PEAK_TEMP_C ? temp_share : size_share);
}

TEST(knows_the_papers_test_runs)
{
    static const int runs[] = {14, 27};
    for (int i = 0; i < COUNT_OF(runs); i++) {
        struct build build = build_of(&(struct plan){DESIGN_PAPER, job_default()}, runs[i] - 1);
        struct rows truth = simulated(&build.job, &build.path);
        struct rows twin = predicted(&build.job, &build.path, (struct sending){TICK_S});
        check_shares(difference_of(truth, twin, SETTLING_TICKS), 0.02, 0.05);
        free(truth.at);
        free(twin.at);
        path_release(&build.path);
    }
}

/* The coarse mesh gives these tracks 1 or 1.5 mm of fresh bead by turns, in place of 1.25. */
TEST(each_track_of_a_pad_is_known_alike)
{
    struct job job = job_default();
    struct path path = {0};
    for (int track = 0; track < 6; track++) {
        path_move(&path, (struct vec3){0, 1.25 * track, 0.5}, track ? 0.5 : 0, 0);
        path_move(&path, (struct vec3){20, 1.25 * track, 0.5}, 2.5, 600);
    }
    struct rows truth = simulated(&job, &path);
    struct rows twin = predicted(&job, &path, (struct sending){TICK_S});
    for (size_t first = 0; first < truth.count; first += 3 * TICKS_PER_S)
        check_shares(difference_of((struct rows){truth.at + first, 250},
                                   (struct rows){twin.at + first, 250}, SETTLING_TICKS),
                     0.004, 0.03);
    free(truth.at);
    free(twin.at);
    path_release(&path);
}

static void check_against_solver(const char *job_text, struct path path, int settling_ticks,
                                 double temp_share, double size_share)
{
    struct job job = job_from(job_text);
    struct rows truth = simulated(&job, &path);
    struct rows twin = predicted(&job, &path, (struct sending){TICK_S});
    check_shares(difference_of(truth, twin, settling_ticks), temp_share, size_share);
    free(truth.at);
    free(twin.at);
    path_release(&path);
}

/* The coarse mesh makes the first three blades alike. */
TEST(knows_repairs_on_a_blade_or_an_edge)
{
    static const char *const jobs[] = {
        "[substrate]\nz_mm = -20 0\ny_mm = -0.87 0.87", "[substrate]\nz_mm = -20 0\ny_mm = -1 1",
        "[substrate]\nz_mm = -20 0\ny_mm = -1.12 1.12", "[substrate]\ny_mm = 0 20"};
    for (int i = 0; i < COUNT_OF(jobs); i++)
        check_against_solver(jobs[i], path_from("G0 Z0.5\nM3 S350\nG1 X15 F360\nG0 Z1\nG1 X0"),
                             SETTLING_TICKS, 0.02, 0.11);
}

/* The first is over between two ticks. */
TEST(knows_a_pulsed_laser)
{
    static const double half_periods_s[] = {0.005, 0.01, 0.04};
    for (int i = 0; i < COUNT_OF(half_periods_s); i++) {
        double step_s = half_periods_s[i];
        struct path path = {0};
        for (int step = 0; step * step_s < 3; step++)
            path_move(&path, (struct vec3){5 * step_s * step, 0, 0.5}, step ? step_s : 0,
                      1000 * (step % 2));
        check_against_solver("", path, 0, 0.08, 0.08);
    }
}

static void check_alike(struct sending how, double temp_share, double size_share)
{
    struct job job = job_default();
    struct path path = box_path(3, 600);
    struct rows usual = predicted(&job, &path, (struct sending){TICK_S});
    struct rows other = predicted(&job, &path, how);
    for (size_t row = 0; how.period_s > TICK_S && row < other.count; row++)
        if (row % 10 != 0)
            other.at[row] = usual.at[row];
    struct difference d = difference_of(usual, other, SETTLING_TICKS);
    for (int i = 0; how.period_s > TICK_S && i < POOL_OUTPUTS; i++)
        d.error[i] *= 10; /* only every tenth row can differ */
    check_shares(d, temp_share, size_share);
    free(usual.at);
    free(other.at);
    path_release(&path);
}

TEST(the_origins_of_place_and_time_change_nothing)
{
    check_alike((struct sending){TICK_S, 1798761600.123, {512.345, -87.6, 33.3}}, 0, 0);
}

TEST(the_rate_of_telemetry_and_its_speed_hardly_matter)
{
    check_alike((struct sending){0.1}, 0.002, 0.005);
    check_alike((struct sending){0.001}, 0.002, 0.005);
    check_alike((struct sending){TICK_S, .has_no_speed = true}, 0.002, 0.005);
    check_alike((struct sending){TICK_S, .has_zero_speed = true}, 0.002, 0.005);
}

/* An encoder that counts in hundredths of a millimetre is off by half of that. */
TEST(rounded_positions_hardly_matter)
{
    check_alike((struct sending){TICK_S, .noise_mm = 0.005}, 0.003, 0.015);
    check_alike((struct sending){TICK_S, .noise_mm = 0.005, .has_no_speed = true}, 0.003, 0.015);
}

TEST(shorts_stay_with_floats_over_a_long_build)
{
    struct job job = job_default();
    struct path path = box_path(30, 500);
    struct rows shorts = predicted(&job, &path, (struct sending){TICK_S});
    struct rows floats = predicted(&job, &path, (struct sending){TICK_S, .is_in_floats = true});
    for (size_t row = 0; row < shorts.count - 1; row++) {
        /* On the melting point itself, one of them may have a pool and the other none. */
        bool is_on_the_edge = fabs(floats.at[row].output[PEAK_TEMP_C] - job.material.melt_c) < 0.1;
        for (int i = 0; i < (is_on_the_edge ? 1 : POOL_OUTPUTS); i++)
            assert_near(shorts.at[row].output[i], floats.at[row].output[i],
                        i == PEAK_TEMP_C ? 1 : 0.005);
    }
    free(shorts.at);
    free(floats.at);
    path_release(&path);
}

static struct prediction hold(struct twin *twin, double *t_s, double power_w, double speed_mm_s,
                              int ticks)
{
    struct prediction prediction;
    for (int i = 0; i < ticks; i++, *t_s += TICK_S) {
        struct sample sample = sample_at(*t_s, (struct vec3){fmod(*t_s, 100) * speed_mm_s, 0, 0.5},
                                         power_w, speed_mm_s);
        assert_ok(twin_step(twin, &sample, &prediction, &err) == TWIN_PREDICTED);
        for (int o = LENGTH_MM; o < POOL_OUTPUTS; o++)
            assert_between(prediction.row.output[o], greater(prediction.interval[o].low, 0),
                           prediction.interval[o].high);
    }
    return prediction;
}

TEST(quality_says_when_the_model_is_out_of_its_depth)
{
    static const double cases[][3] = {
        {150, 2, QUALITY_GOOD},          {1200, 15, QUALITY_GOOD},
        {0, 80, QUALITY_GOOD},           {2000, 5, QUALITY_OUT_OF_RANGE},
        {60, 5, QUALITY_OUT_OF_RANGE},   {600, 30, QUALITY_OUT_OF_RANGE},
        {600, 0.5, QUALITY_OUT_OF_RANGE}};
    struct model *model = model_load(NULL, &err);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        struct twin *twin = twin_create(model, &model->job);
        assert_int_equal(hold(twin, &(double){0}, cases[i][0], cases[i][1], 60).quality,
                         (int)cases[i][2]);
        twin_destroy(twin);
    }
    struct job quenched = job_from("[surroundings]\nconvection_w_m2k = 1000");
    struct twin *twin = twin_create(model, &quenched);
    assert_int_equal(hold(twin, &(double){0}, 600, 5, 60).quality, QUALITY_OUT_OF_RANGE);
    twin_destroy(twin);
    model_destroy(model);
}

TEST(pulses_do_not_hide_a_speed_that_is_out_of_range)
{
    struct model *model = model_load(NULL, &err);
    struct twin *twin = twin_create(model, &model->job);
    double t_s = 0;
    for (int pulse = 0; pulse < 5; pulse++) {
        hold(twin, &t_s, 600, 40, 4);
        hold(twin, &t_s, 0, 40, 1);
    }
    assert_int_equal(hold(twin, &t_s, 600, 40, 1).quality, QUALITY_OUT_OF_RANGE);
    twin_destroy(twin);
    model_destroy(model);
}

TEST(a_year_cools_the_part_and_a_stray_changes_nothing)
{
    struct model *model = model_load(NULL, &err);
    struct twin *twin = twin_create(model, &model->job);
    struct twin *copy = twin_create(model, &model->job);
    struct prediction prediction;
    double t_s = 0;
    hold(twin, &t_s, 600, 5, 100);
    twin_copy(copy, twin);
    struct sample stray = sample_at(t_s, (struct vec3){1e6, 0, 0.5}, 600, 5);
    assert_refused(twin_step(twin, &stray, &prediction, &err) != TWIN_REFUSED, "more than 2000 mm");
    prediction = hold(copy, &(double){t_s}, 600, 5, 50);
    assert_near(hold(twin, &t_s, 600, 5, 50).row.output[DEPTH_MM], prediction.row.output[DEPTH_MM],
                0);

    t_s += 365 * 86400;
    prediction = hold(twin, &t_s, 0, 0, 1);
    assert_int_equal(prediction.quality, QUALITY_DOUBTFUL);
    assert_near(prediction.row.output[PEAK_TEMP_C], 25, 0.1);
    assert_near(prediction.row.output[DEPTH_MM], 0, 0);
    twin_destroy(twin);
    twin_destroy(copy);
    model_destroy(model);
}

RUN_TESTS(T(knows_repairs_on_a_blade_or_an_edge), T(knows_a_pulsed_laser),
          T(pulses_do_not_hide_a_speed_that_is_out_of_range), T(knows_the_papers_test_runs),
          T(each_track_of_a_pad_is_known_alike), T(the_origins_of_place_and_time_change_nothing),
          T(the_rate_of_telemetry_and_its_speed_hardly_matter), T(rounded_positions_hardly_matter),
          T(shorts_stay_with_floats_over_a_long_build),
          T(quality_says_when_the_model_is_out_of_its_depth),
          T(a_year_cools_the_part_and_a_stray_changes_nothing))
