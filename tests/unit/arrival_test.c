/* The pure state machines that judge how a sample came: when, from whom and how late. */
#include "tests/support/check.h"
#include "twin/arrival/arrival.h"
#include "twin/arrival/pace.h"
#include "twin/arrival/senders.h"

enum { MOST_STEPS = 6, NO_SEQ = 0 };

static const double build_ends_after_s = 100;

struct step {
    double t_s;
    enum arrival_kind expected;
    const char *build; /* NULL for "a" */
    uint64_t seq;
    double x_mm;
    bool is_dark, is_last;
};

#define NEXT ARRIVAL_NEXT
#define LATE ARRIVAL_LATE
#define LEAP ARRIVAL_LEAP
#define RESET ARRIVAL_CLOCK_RESET
#define NEW ARRIVAL_NEW_BUILD

/* Each follows lit samples of build "a" at 9.9 and 10 s, whose seq are 199 and 200. */
static const struct story {
    const char *name;
    int count;
    struct step steps[MOST_STEPS];
} stories[] = {
    {"in order", 2, {{10.1, NEXT}, {10.2, NEXT}}},
    {"the same sample twice", 1, {{10, LATE, .seq = 200}}},
    {"the same time with a new seq", 1, {{10, NEXT, .seq = 201}}},
    {"overtaken", 2, {{9.95, LATE}, {10.1, NEXT}}},
    {"a resend from long ago", 1, {{2, LATE, .seq = 120}}},
    {"a sender that starts again", 2, {{0, RESET, .seq = 1}, {0.1, NEXT, .seq = 2}}},
    {"a clock set back, with seq running on", 1, {{9, RESET, .seq = 201}}},
    {"a pause", 2, {{50, LEAP}, {50.1, NEXT}}},
    {"one time far ahead", 3, {{5000, LEAP}, {10.2, ARRIVAL_RETURN}, {10.3, NEXT}}},
    {"one time far behind", 3, {{0, RESET}, {10.2, RESET}, {10.3, NEXT}}},
    {"overtaken across a pause", 2, {{50, LEAP}, {9.95, LATE}}},
    {"a pause longer than a build's", 2, {{500, LEAP, .is_dark = true}, {500.1, NEW}}},
    {"a new name", 2, {{0, NEW, "b"}, {0.1, NEXT, "b"}}},
    {"the end of a build, overtaken", 3, {{0, NEW, "b"}, {10.1, LATE}, {0.1, NEXT, "b"}}},
    {"the former name from its start", 2, {{0, NEW, "b"}, {9.9, NEW}}},
    {"dark after the last", 2, {{10.1, NEXT, .is_last = true}, {10.2, NEXT, .is_dark = true}}},
    {"lit after the last", 2, {{10.1, NEXT, .is_last = true}, {10.2, NEW}}},
    {"no name, and back at the start",
     3,
     {{20, NEW, ""}, {20.1, NEXT, "", .x_mm = 9}, {0, NEW, ""}}},
    {"no name, and back elsewhere", 2, {{20, NEW, ""}, {0, RESET, "", .x_mm = 9}}},
};

static struct telemetry telemetry_of(struct step step)
{
    struct telemetry telemetry = {
        sample_at(step.t_s, (struct vec3){step.x_mm, 0, 0.5}, step.is_dark ? 0 : 600, 5),
        step.seq != NO_SEQ, true, step.is_last, .seq = step.seq};
    snprintf(telemetry.build, sizeof telemetry.build, "%s", step.build ? step.build : "a");
    return telemetry;
}

static void take(struct arrivals *arrivals, struct step step, const char *story)
{
    struct telemetry telemetry = telemetry_of(step);
    struct arrival arrival = arrival_of(arrivals, &telemetry, build_ends_after_s);
    if (arrival.kind != step.expected)
        print_error("%s, at %g s\n", story, step.t_s);
    assert_int_equal(arrival.kind, step.expected);
    /* Whatever the machine's clock does, the twin's goes on. */
    if (arrival.kind == NEXT || arrival.kind == RESET)
        assert_true(arrival.sample.input[T_S] >= arrivals->now.latest.input[T_S]);
    arrivals_note(arrivals, &arrival, &telemetry, 0);
}

TEST(each_sample_finds_its_place_in_the_story)
{
    for (const struct story *story = stories; story < stories + COUNT_OF(stories); story++) {
        struct arrivals arrivals = {0};
        take(&arrivals, (struct step){9.9, NEW, .seq = 199}, story->name);
        take(&arrivals, (struct step){10, NEXT, .seq = 200}, story->name);
        for (int i = 0; i < story->count; i++)
            take(&arrivals, story->steps[i], story->name);
    }
}

/* When a rival on the same connection is found, or NAN. The machine sends at 50 Hz for 10 s. */
static double rival_found_s(struct step rival, int every, int times)
{
    const struct tenure tenure = {0.02, 1.25, .is_armed = true};
    struct senders senders = {0};
    for (int i = 1; i < 500; i++) {
        double t_s = 0.02 * i;
        struct telemetry own = telemetry_of((struct step){t_s, .x_mm = 5 * t_s});
        if (senders_judge(&senders, &own, t_s, tenure) >= SENDER_CONTESTED)
            return t_s;
        struct telemetry other = telemetry_of(rival);
        other.sample.input[T_S] += t_s + 0.01;
        if (i % every == 0 && times-- > 0 &&
            senders_judge(&senders, &other, t_s, tenure) >= SENDER_CONTESTED)
            return t_s;
    }
    return NAN;
}

TEST(a_second_sender_behind_one_bridge_is_found_by_its_third_sample)
{
    static const struct step rivals[] = {
        {.x_mm = 200}, {.x_mm = 200, .is_dark = true}, {900, .build = "idle", .is_dark = true}};
    static const int periods[] = {1, 50, 150};
    for (int r = 0; r < COUNT_OF(rivals); r++)
        for (int p = 0; p < COUNT_OF(periods); p++) {
            assert_between(rival_found_s(rivals[r], periods[p], 500), 0,
                           0.02 * (3 * periods[p] + 1.5));
            assert_true(isnan(rival_found_s(rivals[r], periods[p], 1)));
        }
}

static double lag_after(double pace_of_clock, double wrong_by_s)
{
    struct pace pace = {0};
    for (int i = 1; i <= 200; i++)
        pace_note(&pace, pace_of_clock * 0.02 * i + (i == 50 ? wrong_by_s : 0), 100 + 0.02 * i,
                  false);
    return pace.lag_s;
}

TEST(a_slow_clock_lags_and_one_wrong_time_does_not)
{
    assert_near(lag_after(1, 0), 0, 0.01);
    assert_near(lag_after(1, 1), 0, 0.01);
    assert_near(lag_after(0.5, 0), 2, 0.05);
}

RUN_TESTS(T(each_sample_finds_its_place_in_the_story),
          T(a_second_sender_behind_one_bridge_is_found_by_its_third_sample),
          T(a_slow_clock_lags_and_one_wrong_time_does_not))
