/* Runs, mappings and jobs as people really save them. */
#include "tests/support/check.h"

#define HEADER "t_s,x_mm,y_mm,z_mm,power_w\n"

/* Each is the same two samples, 1.5 s apart. */
static const char *const same_runs[][2] = {
    {"", HEADER "0,0,2,0.5,600\n1.5,25.4,2,0.5,0\n"},
    {"", "\xef\xbb\xbfT_S;X_MM;Y_MM;Z_MM;POWER_W\r\n0;0;2;0,5;600\r\n1,5;25,4;2;0,5;0\r\n"},
    {"", "Wall, trial "
         "3\n\npower_w\t\"z_mm\"\ty_mm\tnote\tx_mm\tt_s\n600\t0."
         "5\t2\t\"a\tb\nc\"\t0\t0\n\n\t\t\t\t\t\n0\t0.5\t2\t\t25.4\t1.5"},
    {"", HEADER "0,0,2,0.5,600\n0.7,,,,\n1.5,25.4,2,0.5,0,,\n"},
    {"", "Time [ms],Pos X(inch),Y (cm),z_um,Power [kW]\n0,0,0.2,500,0.6\n1500,1,0.2,500,0\n"},
    {"", "Timestamp,x_mm,y_mm,z_mm,Laser Power (W),Laser "
         "On\n2026-12-31T23:59:59Z,0,2,0.5,600,TRUE\n2027-01-01 "
         "01:00:00.5+01:00,25.4,2,0.5,600,false\n"},
    {"", "Date,Time,x_mm,y_mm,z_mm,power_w\n1/2/2027,23:59:59,0,2,0.5,600\n1/3/"
         "2027,00:00:00.500,25.4,2,0.5,0\n"},
    {"", "Time,x_mm,y_mm,z_mm,power_w\n1/2/2027 11:59:59 PM,0,2,0.5,600\n1/3/2027 12:00:00.5 "
         "AM,25.4,2,0.5,0\n"},
    {"", "Time;x_mm;y_mm;z_mm;power_w\n31.12.2026 23:59:59;0;2;0,5;600\n01.01.2027 "
         "00:00:00,5;25,4;2;0,5;0\n"},
    {"t_s = Zeit in s\nx_mm = Achse 1 in in\npower_w = Soll in 10 W\nlaser_on = Strahl",
     "Zeit,Achse 1,y_mm,z_mm,Soll,Strahl\n0,0,2,0.5,60,1\n1.5,1,2,0.5,60,0\n"},
    {"", "Time;X;Y;z_mm;Power;Note\n[ms];in;cm;mm;(kW);-\n0;0;0,2;0,5;0,6\n1500;1;0,2;0,5;0\n"},
    {"t_s = Zeit\npower_w = Soll in 10 W",
     "Zeit,X,Y,Z,Soll\ns,mm,mm,mm,%\n0,0,2,0.5,60\n1.5,25.4,2,0.5,0\n"},
    {"", "t_s;x_mm;a;y_mm;z_mm;power_w;b\n0,0;0,0;mm;2,0;0,5;600,0;W\n1,5;25,4;mm;2,0;0,5;0,0;W\n"},
    {"", HEADER "0,0,2,0.5,600\n1.5,25.4,2,0.5,0.5\n"},
    {"", HEADER "0,0,2,0.5,600\n1.5,25.4,2,0.5,-1\n"},
    {"empty_cells = hold", HEADER "0,0,2,0.5,600\n1.5,25.4,,,0\n"},
    {"empty_cells = skip", HEADER "0,0,2,0.5,600\n1,,2,0.5,600\n1.5,25.4,2,0.5,0\n"},
};

static const char *const bad_runs[][2] = {
    {HEADER "0,0,2,0.5,lots\n", ":2: column 5 (power_w): \"lots\" is not a number"},
    {HEADER "0,0,2,0.5,-40\n", ":2: power_w is -40"},
    {HEADER "0,0,,0.5,600\n", ":2: column 3 (y_mm) is empty"},
    {HEADER "1,0,2,0.5,600\n0,0,2,0.5,600\n", ":3: t_s goes back"},
    {HEADER "0,0,2,0,5,600\n", ":2: the row has 6 cells"},
    {HEADER "0,\"0,2,0.5,600\n1,0,2,0.5,600\n", ":2: a quotation mark is never closed"},
    {HEADER, "no complete row"},
    {HEADER "s,mm,mm,mm,%\n0,0,0,0,60\n", "\"power_w\", but its unit is given as %"},
    {HEADER "s,in,mm,mm,W\n0,0,0,0,0\n",
     ":2: column 2 is called \"x_mm\", but its unit is given as in"},
    {"t_s;x_mm;y_mm;z_mm;power_w\n0;0;2;0,5;1.000\n", "thousands separators"},
    {"t_s,x_mm,y_mm,z_mm\n0,0,0,0\n", "nothing is called power_w"},
    {"t_s,X,Y,Z,power_w\n0,0,0,0,0\n", "\"X\" has no unit"},
    {"Time,x_mm,y_mm,z_mm,power_w\n0,0,0,0,0\n", "has no unit"},
    {"t_s,x_mm,x_in,y_mm,z_mm,power_w\n0,0,0,0,0,0\n", "both \"x_mm\" and \"x_in\""},
    {"Time,x_mm,y_mm,z_mm,power_w\n1/1/2027 8:00,0,0,0,0\n1/3/2027 8:00,0,0,0,0\n",
     "day-first or month-first"},
};

TEST(every_spelling_of_a_run_reads_the_same)
{
    for (int i = 0; i < COUNT_OF(same_runs); i++) {
        char text[256];
        snprintf(text, sizeof text, "[mapping]\n%s", same_runs[i][0]);
        struct job job = job_from(text);
        struct rows rows;
        assert_ok(read_rows(file_with(same_runs[i][1]), &job, &rows));
        assert_int_equal(rows.count, 2);
        assert_near(rows.at[1].sample.input[T_S] - rows.at[0].sample.input[T_S], 1.5, 1e-6);
        for (int input = X_MM; input <= POWER_W; input++) {
            assert_near(rows.at[0].sample.input[input], ((double[]){0, 0, 2, 0.5, 600})[input], 0);
            assert_near(rows.at[1].sample.input[input], ((double[]){0, 25.4, 2, 0.5, 0})[input], 0);
        }
        free(rows.at);
    }
}

TEST(a_bad_run_is_refused_with_its_place_and_cause)
{
    struct job job = job_default();
    for (int i = 0; i < COUNT_OF(bad_runs); i++)
        assert_refused(read_rows(file_with(bad_runs[i][0]), &job, &(struct rows){0}),
                       bad_runs[i][1]);
}

TEST(a_job_keeps_its_defaults_and_reads_back)
{
    struct job job = job_from("\xef\xbb\xbf[Material]\r\n  conductivity_w_mk = 25:10 1000:20 # "
                              "effective\r\n  ALLOY = in718\r\n"
                              "[substrate]\nx_mm = -5, 5\n[toolpath]\nunits = "
                              "inch\n[mapping]\nx_mm = Pos #1 in cm\ndates = day-first");
    assert_near(job.material.density_kg_m3, 8170, 0);
    assert_int_equal(job.material.conductivity_w_mk.count, 2);
    assert_near(property_at(&job.material.conductivity_w_mk, 512.5), 15, 1e-9);
    assert_near(property_at(&job.material.conductivity_w_mk, 3000), 20, 0);
    assert_near(job.beam.absorptivity, 0.6, 0);

    char *text = job_text(&job);
    struct job again = job_from(text);
    char *text_again = job_text(&again);
    assert_string_equal(text, text_again);
    assert_ok(job_check_process(&again, &job, &err));
    again.beam.depth_mm = 3;
    assert_refused(job_check_process(&again, &job, &err),
                   "its beam has depth_mm = 3 instead of depth_mm = 2");
    free(text);
    free(text_again);
}

TEST(a_bad_job_is_refused_with_its_line)
{
    static const char *const cases[][2] = {
        {"[beam]\n\nabsorbtivity = 0.5", "job:3: [beam] has no key \"absorbtivity\""},
        {"[laser]\npower = 1", "job:2: power is under [laser]"},
        {"[beam]\nabsorptivity = 60", "job:2: absorptivity: 60 is out of range"},
        {"[beam]\nabsorptivity = 0,6", "write decimals with a point"},
        {"[beam]\ndepth_mm = 1\ndepth_mm = 2", "job:3: depth_mm was already set on line 2"},
        {"[beam]\ndepth_mm", "job:2: expected [section] or key = value"},
        {"[material]\nconductivity_w_mk = 100:5 50:6", "temperatures must rise"},
        {"[material]\nsolidus_c = 600\nliquidus_c = 650", "melt_c (1605) must lie between"},
        {"[material]\nalloy = cheese", "expected one of Ti-6Al-4V, 316L, IN718, IN625"},
        {"[mapping]\nx_mm = X in kW", "\"kW\" is not a unit for it"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_refused(job_parse(cases[i][0], "job", &(struct job){0}, &err), cases[i][1]);
}

RUN_TESTS(T(every_spelling_of_a_run_reads_the_same),
          T(a_bad_run_is_refused_with_its_place_and_cause),
          T(a_job_keeps_its_defaults_and_reads_back), T(a_bad_job_is_refused_with_its_line))
