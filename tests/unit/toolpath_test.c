#include "proto/toolpath/gcode_editor.h"
#include "proto/toolpath/gcode_writer.h"
#include "tests/support/check.h"

/* Only a move from a stated place is cut. */
#define ORIGIN "G0 X0 Y0 Z0\n"

static const struct reading {
    const char *dialect, *text;
    double duration_s, on_length_mm, power_w;
    struct vec3 end;
} readings[] = {
    {"", "G0 X3 Y4\nM3 S600\nG1 X13 F300\nM5\nG4 P0.3", 2.3, 10, 600, {13, 4, 0}},
    {"", ORIGIN "M3S500\nG1Y0X12F720", 1, 12, 500, {12, 0, 0}},
    {"",
     "\xef\xbb\xbf%\r\nO12\r\ng0 x0 y0\r\nn10 m3 s500 (on)\r\nn20 g1 x 6 f360 ; go\r\nn30 "
     "y6*71\r\nM30\r\nX99",
     2,
     12,
     500,
     {6, 6, 0}},
    {"", "G20 G91\nM4 S400\nG1 X1 F60\nX1", 2, 50.8, 400, {50.8, 0, 0}},
    {"", "G90 G91.1 G17 G40 G54\n" ORIGIN "M3 S400\nG1 X5 F300\nX10", 2, 10, 400, {10, 0, 0}},
    {"", "G0 X5 Y0\nM3 S400\nG3 X-5 I-5 F300", M_PI, 5 * M_PI, 400, {-5, 0, 0}},
    {"", "G0 X5 Y0\nM3 S400\nG2 I-5 F300", 2 * M_PI, 10 * M_PI, 400, {5, 0, 0}},
    {"", ORIGIN "M3 S400\nG2 X5 Y5 R5 F300", M_PI / 2, 2.5 * M_PI, 400, {5, 5, 0}},
    {"", ORIGIN "M3 S400\nG2 X5 Y5 R-5 F300", 1.5 * M_PI, 7.5 * M_PI, 400, {5, 5, 0}},
    {"", ORIGIN "M3 S400\nG18 G3 X5 Z5 K5 F300", 1.5 * M_PI, 7.5 * M_PI, 400, {5, 0, 5}},
    {"", ORIGIN "M3 S400\nG1 X5 E2.5 F300\nG92 X0 E0\nG1 X5", 2, 10, 400, {10, 0, 0}},
    {"",
     ORIGIN "M3 S400\nG1 X5 Y6.1e-17 F300\nM104 S200\nM203 X500\nM117 hello [there]\nG1 X10",
     2,
     10,
     400,
     {10, 0, 0}},
    {"", ORIGIN "M3\nG1 X5 S300 F300\nG4 S2\nM5\nG28 X", 3, 5, 300, {0, 0, 0}},
    {"rapid_mm_s = 100", "G0 X0\nM3 S400\nG1 X5 F300\nM5\nG0 X105", 2, 5, 400, {105, 0, 0}},
    {"ignore = G55, A", "G55\n" ORIGIN "M3 S400\nG1 X5 A3 F300", 1, 5, 400, {5, 0, 0}},
    {"on = M42 P4 S0\noff = M42 P4 S255\ndwell_unit = ms\nfull_power_w = 900",
     ORIGIN "M42 P4 S0\nG4 P500\nG1 X5 F300\nM42 P4 S255\nX10",
     2.5,
     5,
     900,
     {10, 0, 0}},
    {"on = always\npower_word = M201 SDC\nfull_power_w = 1000\nfull_power_value = 100",
     ORIGIN "G1 X5 F300\nM201 (SDC 37.8)\nX10\nM201 (SDC 0)\nX15",
     3,
     5,
     378,
     {15, 0, 0}},
    {"units = mm",
     "** an Abaqus comment\r\n0.5 ,1 ,0 ,0 ,300 \r\n1.5 ,6 ,0 ,0 ,0\r\n2 ,6 ,2 ,0 ,999\r\n",
     2,
     5,
     300,
     {6, 2, 0}},
    {"units = m\nfull_power_w = 800", "0, 0, 0, 0, 0.5\n1, 5e-3, 0, 0, 1\n", 1, 5, 400, {5, 0, 0}},
    {"full_power_w = 800",
     "Number of path segments\n3\nMode x y z pmod param\n1 1e-3 0 0 0 0.5\n0 6e-3 0 0 1 0.005\n1 0 "
     "0 1e-3 0 0\nSCAN_PATH_END",
     1.5,
     5,
     800,
     {0, 0, 1}},
};

static const char *const refusals[][3] = {
    {"", "M3 S400\nG1 X5 F300\nG41 X9", ":3: G41 offsets the path"},
    {"", "M3 S400\nG1 X5 B30 F300", ":2: B30 moves a fourth or fifth axis"},
    {"", "M3\nG1 X5 F300",
     ":2: the laser is on but no S word has set its power; give power_word or full_power_w"},
    {"", "G1 X5 F300", "give on, off and power_word"},
    {"", "M3 S400\nG1 X5", ":2: the move has no speed"},
    {"", "M3 S0.5\nG1 X5 F300", "give full_power_w"},
    {"", "M3 S400\nG1 X5 F300\nG4 P400000", "give dwell_unit"},
    {"", "M3 S400\nG1 X#1 F300", "no variables"},
    {"", "M3 S400\nG1 X1,5 F300", "cannot read \",5"},
    {"", "M3 S400\nG2 X10 I2 F300", "starts 2 mm from its centre but ends 8 mm"},
    {"", "M3 S400\nG2 X10 R2 F300", "cannot join"},
    {"", "M3 S400\nM98 P1", "subprogram"},
    {"", "0, 0, 0, 0, 300\n1, 5, 0, 0, 0",
     ":1: an event series does not say its unit of length; give units"},
    {"units = mm", "0, 0, 0, 0, 60000\n1, 5, 0, 0, 0", "full_power_value"},
    {"units = mm", "1, 0, 0, 0, 300\n0.5, 5, 0, 0, 0", ":2: time goes back"},
    {"units = m", "0, 0, 0, 0, 1, 0, 0, 0, 1", "five-axis"},
    {"", "Number of path segments\n1\nMode x y z pmod param\n1 0 0 0 1 1", "give full_power_w"},
    {"", "a shopping list", "is not G-code"},
};

static struct job job_with(const char *dialect)
{
    char text[256];
    snprintf(text, sizeof text, "[toolpath]\n%s", dialect);
    return job_from(text);
}

static void check_reading(const struct reading *reading, const char *text, struct input_file *input)
{
    struct job job = job_with(reading->dialect);
    assert_ok(input_open_to_edit(input, file_with(text), &job, &err));
    struct path_summary summary = path_summarise(&input->path);
    assert_near(summary.duration_s, reading->duration_s, 1e-3);
    assert_near(summary.on_length_mm, reading->on_length_mm, 5e-3);
    assert_near(summary.highest_power_w, reading->power_w, 1e-3);
    assert_near(vec3_distance(path_end(&input->path).at, reading->end), 0, 2e-4);
    assert_string_equal(input->remark.text, "");
}

TEST(reads_each_quirk_and_writes_it_back)
{
    for (const struct reading *reading = readings; reading < readings + COUNT_OF(readings);
         reading++) {
        struct input_file input = {0};
        struct job job = job_with(reading->dialect);
        check_reading(reading, reading->text, &input);
        char *written = gcode_write(&input.path, &job.toolpath, &err);
        assert_ok(written);
        input_close(&input);
        check_reading(reading, written, &input);
        input_close(&input);
        free(written);
    }
}

/* The same path in quarters, at the highest power in every other quarter of a second. */
static struct path with_stepped_power(const struct path *path, double highest_w)
{
    struct path stepped = {0};
    path_move(&stepped, path->points[0].at, 0, 0);
    for (const struct waypoint *p = path->points; p + 1 < path->points + path->count; p++)
        for (int i = 1; i <= 4; i++) {
            double duration_s = (p[1].t_s - p->t_s) / 4;
            bool is_high = fmod(path_end(&stepped).t_s, 0.5) < 0.25;
            path_move(&stepped, vec3_between(p->at, p[1].at, i / 4.0), duration_s,
                      p->power_w > 0 ? highest_w / (2 - is_high) : 0);
        }
    return stepped;
}

TEST(each_quirk_survives_a_change_of_power)
{
    for (const struct reading *reading = readings; reading < readings + COUNT_OF(readings);
         reading++) {
        struct input_file input = {0};
        struct job job = job_with(reading->dialect);
        struct reading edited = *reading;
        char *written = NULL;
        check_reading(reading, reading->text, &input);
        edited.power_w = 0.8 * reading->power_w;
        if (strcmp(input.format, "G-code") == 0) {
            struct path wanted = with_stepped_power(&input.path, edited.power_w);
            written = gcode_edit(&(struct edit){&input.lines, &job.toolpath, &wanted}, &err);
            assert_ok(written);
            input_close(&input);
            /* A move that also drives another axis is not cut, and takes the mean. */
            edited.power_w *= strstr(reading->text, "A3") ? 0.75 : 1;
            /* A dwell keeps the power that is in force, which there is the job's. */
            edited.power_w = strstr(reading->text, "P500") ? reading->power_w : edited.power_w;
            check_reading(&edited, written, &input);
            path_release(&wanted);
        }
        input_close(&input);
        free(written);
    }
}

TEST(refuses_what_is_open_and_names_the_setting)
{
    for (int i = 0; i < COUNT_OF(refusals); i++) {
        struct input_file input = {0};
        struct job job = job_with(refusals[i][0]);
        assert_refused(input_open(&input, file_with(refusals[i][1]), &job, &err), refusals[i][2]);
        input_close(&input);
    }
}

TEST(reports_a_wrong_row_count)
{
    struct input_file input = {0};
    struct job job = job_with("full_power_w = 800");
    assert_ok(input_open(
        &input,
        file_with("Number of path segments\n1\nMode x y z pmod param\n1 0 0 0 1 1\n1 0 0 0 1 1\n"),
        &job, &err));
    assert_non_null(strstr(input.remark.text, ":2: the count is 1 but 2 rows follow"));
    input_close(&input);
}

TEST(the_power_is_zero_after_the_path_ends)
{
    struct job job = job_default();
    struct rows rows;
    assert_ok(read_rows(file_with("M3 S400\nG1 X1.02 F300"), &job, &rows));
    assert_int_equal(rows.count, 22);
    assert_near(rows.at[20].sample.input[POWER_W], 400, 0);
    assert_near(rows.at[21].sample.input[POWER_W], 0, 0);
    free(rows.at);
}

RUN_TESTS(T(reads_each_quirk_and_writes_it_back), T(each_quirk_survives_a_change_of_power),
          T(refuses_what_is_open_and_names_the_setting), T(reports_a_wrong_row_count),
          T(the_power_is_zero_after_the_path_ends))
