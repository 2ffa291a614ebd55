#include "proto/ticker.h"

#include <assert.h>
#include <stdlib.h>

enum { TOLERANCE_US = 1 };

static const double unheated_mm = 0.25, shortest_gap_s = 0.25, longest_trusted_s = 2.5;

/* A lit stretch with no sample for longer than this is taken as dark. */
static const int64_t longest_lit_us = 60000000;

/* For samples that do not give their speed. */
static const double fastest_lit_mm_s = 200;

/* Positions that move faster than this outrank a speed of zero, which an unwired signal gives. */
static const double slowest_move_mm_s = 1.5;

/* Of each tick in a speed that comes from positions, since one step is mostly rounding. */
static const double newest_speed_share = 0.25;

struct vec3 sample_reached(const struct sample *before, const struct sample *after)
{
    struct vec3 from = sample_position(before);
    struct vec3 to = sample_position(after);
    double duration_s = after->input[T_S] - before->input[T_S];
    double expected_mm = before->input[SPEED_MM_S] * duration_s;
    double distance_mm = vec3_distance(from, to);
    bool stays_lit = after->input[POWER_W] > 0;
    double most_mm = stays_lit ? 2 * fmax(expected_mm, after->input[SPEED_MM_S] * duration_s) + 0.5
                               : 1.5 * expected_mm + 0.05;
    bool is_stuck = stays_lit && before->input[SPEED_MM_S] + after->input[SPEED_MM_S] == 0;
    if (isnan(expected_mm) || is_stuck)
        most_mm = fastest_lit_mm_s * duration_s + 0.5;
    return before->input[POWER_W] > 0 && distance_mm > most_mm ? from : to;
}

/* A gap is a lit stretch with far fewer samples than this machine usually sends. */
static void judge_interval(struct ticker *ticker)
{
    double interval_s = 1e-6 * (double)(ticker->after_us - ticker->before_us);
    bool is_lit = ticker->before.input[POWER_W] > 0;
    double usual_s = ticker->usual_interval_s;
    double trusted_s =
        usual_s > 0 ? clamp(4 * usual_s, shortest_gap_s, longest_trusted_s) : longest_trusted_s;
    ticker->is_gap = is_lit && interval_s > trusted_s;
    /* A clock too coarse for its samples leaves no time to heat the way between them. */
    ticker->part.guessed |= is_lit && interval_s == 0 && ticker->after.input[POWER_W] > 0 &&
                            vec3_distance(sample_position(&ticker->before),
                                          sample_position(&ticker->after)) > unheated_mm;
    if (is_lit && interval_s > 0)
        ticker->usual_interval_s = usual_s > 0
                                       ? usual_s + 0.2 * (lesser(interval_s, trusted_s) - usual_s)
                                       : lesser(interval_s, trusted_s);
}

bool ticker_feed(struct ticker *ticker, const struct sample *sample, struct error *err)
{
    if (!sample_check(sample, err))
        return false;
    assert(ticker->done_us == ticker->after_us);
    double t_s = sample->input[T_S];
    if (!ticker->started)
        *ticker = (struct ticker){.started = true, .origin_s = t_s, .after = *sample};
    if (t_s < ticker->after.input[T_S])
        return refuse(err, "t_s goes back from %.15g to %.15g", ticker->after.input[T_S], t_s);

    int64_t at_us = llrint((t_s - ticker->origin_s) * 1e6);
    int64_t nearest_tick_us = (at_us + TICK_US / 2) / TICK_US * TICK_US;
    ticker->before = ticker->after;
    ticker->before_us = ticker->after_us;
    ticker->after = *sample;
    ticker->after_us = llabs(at_us - nearest_tick_us) <= TOLERANCE_US ? nearest_tick_us : at_us;
    ticker->reached = sample_reached(&ticker->before, sample);
    judge_interval(ticker);
    return true;
}

static double held_power_w(const struct ticker *ticker)
{
    return ticker->after_us - ticker->before_us > longest_lit_us ? 0
                                                                 : ticker->before.input[POWER_W];
}

static struct vec3 position_at(const struct ticker *ticker, int64_t at_us)
{
    if (at_us == ticker->after_us)
        return ticker->reached;
    return vec3_between(sample_position(&ticker->before), ticker->reached,
                        (double)(at_us - ticker->before_us) /
                            (double)(ticker->after_us - ticker->before_us));
}

/* Adds the time up to `until_us` to the tick in hand. Its stroke spans only the lit part. */
static void take_until(struct ticker *ticker, int64_t until_us)
{
    if (until_us <= ticker->done_us)
        return;
    double duration_s = 1e-6 * (double)(until_us - ticker->done_us);
    double power_w = held_power_w(ticker);
    struct vec3 from = position_at(ticker, ticker->done_us);
    struct vec3 to = position_at(ticker, until_us);
    if (power_w > 0) {
        if (ticker->part.energy_j == 0 || vec3_distance(ticker->part.stroke.to, from) > 0.5)
            ticker->part.stroke.from = from;
        ticker->part.stroke.to = to;
        ticker->part.energy_j += power_w * duration_s;
        ticker->part.lit_s += duration_s;
    }
    ticker->part.reported_mm += ticker->before.input[SPEED_MM_S] * duration_s;
    ticker->part.moved = vec3_add(ticker->part.moved, vec3_sub(to, from));
    ticker->part.stroke.duration_s += duration_s;
    ticker->part.guessed |= ticker->is_gap;
    ticker->done_us = until_us;
}

/* The dark move before a track may be far faster than the track, so only the lit part counts. */
static double speed_from_positions(const struct ticker *ticker)
{
    const struct stroke *lit = &ticker->part.stroke;
    if (ticker->part.lit_s == 0)
        return vec3_distance(ticker->part.moved, (struct vec3){0}) / lit->duration_s;
    double speed_mm_s = vec3_distance(lit->from, lit->to) / ticker->part.lit_s;
    double before_mm_s = ticker->lit_speed_mm_s > 0 ? ticker->lit_speed_mm_s : speed_mm_s;
    return before_mm_s + newest_speed_share * (speed_mm_s - before_mm_s);
}

static double speed_over_tick(struct ticker *ticker)
{
    double reported_mm_s = ticker->part.reported_mm / ticker->part.stroke.duration_s;
    if (reported_mm_s > 0) {
        ticker->lit_speed_mm_s = 0;
        return reported_mm_s;
    }
    double moved_mm_s = speed_from_positions(ticker);
    ticker->lit_speed_mm_s = ticker->part.lit_s > 0 ? moved_mm_s : 0;
    return reported_mm_s == 0 && moved_mm_s < slowest_move_mm_s ? 0 : moved_mm_s;
}

bool ticker_next(struct ticker *ticker, bool may_skip, struct tick *tick)
{
    int64_t end_us = ticker->next_tick_us;
    if (end_us > ticker->after_us) {
        take_until(ticker, ticker->after_us);
        return false;
    }
    if (may_skip && held_power_w(ticker) == 0 && ticker->part.energy_j == 0)
        end_us = ticker->after_us / TICK_US * TICK_US;
    take_until(ticker, end_us);
    ticker->next_tick_us = end_us + TICK_US;

    *tick = (struct tick){ticker->part.stroke, 0, ticker->after, ticker->part.guessed};
    if (tick->stroke.duration_s > 0) {
        tick->stroke.power_w = ticker->part.energy_j / tick->stroke.duration_s;
        tick->speed_mm_s = speed_over_tick(ticker);
    }
    if (end_us < ticker->after_us) {
        tick->end = sample_at(ticker->origin_s + 1e-6 * (double)end_us, position_at(ticker, end_us),
                              held_power_w(ticker), ticker->before.input[SPEED_MM_S]);
        for (int i = SPEED_MM_S + 1; i < INPUT_COUNT; i++)
            tick->end.input[i] = ticker->before.input[i];
    }
    double end_mm_s = tick->end.input[SPEED_MM_S];
    if (isnan(end_mm_s) || (end_mm_s == 0 && ticker->part.reported_mm == 0))
        tick->end.input[SPEED_MM_S] = tick->speed_mm_s;
    ticker->part = (__typeof__(ticker->part)){0};
    return true;
}

/* Between samples, when all of the ticks have been taken. */
void ticker_archive(struct ticker *ticker, struct archive *archive)
{
    archive_bool(archive, &ticker->started);
    archive_double(archive, &ticker->origin_s);
    archive_double(archive, &ticker->usual_interval_s);
    sample_archive(&ticker->after, archive);
    archive_int64(archive, &ticker->after_us);
    archive_vec3(archive, &ticker->part.stroke.from);
    archive_vec3(archive, &ticker->part.stroke.to);
    archive_double(archive, &ticker->part.stroke.duration_s);
    archive_double(archive, &ticker->part.energy_j);
    archive_double(archive, &ticker->part.lit_s);
    archive_optionals(archive, &ticker->part.reported_mm, 1);
    archive_vec3(archive, &ticker->part.moved);
    archive_double(archive, &ticker->lit_speed_mm_s);
    archive_bool(archive, &ticker->part.guessed);
    double clock_error_s =
        ticker->after.input[T_S] - ticker->origin_s - 1e-6 * (double)ticker->after_us;
    if (!archive_require(
            archive, ticker->after_us >= 0 && fabs(ticker->origin_s) < 1e12 &&
                         fabs(clock_error_s) < 1e-3 &&
                         range_holds((struct range){0, TICK_S}, ticker->part.stroke.duration_s)))
        return;
    ticker->done_us = ticker->after_us;
    ticker->next_tick_us = ticker->started ? (ticker->after_us / TICK_US + 1) * TICK_US : 0;
}
