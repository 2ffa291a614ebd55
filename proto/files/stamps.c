#include "proto/files/stamps.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

enum { MOST_ROWS_WAITING = 200000 };

static double *time_of(const struct stamps *stamps, size_t row)
{
    return &stamps->rows[row].row.sample.input[T_S];
}

static size_t end_of_stamp(const struct stamps *stamps, size_t first)
{
    size_t end = first;
    while (end < stamps->count && *time_of(stamps, end) == *time_of(stamps, first))
        end++;
    return end;
}

/* A lit beam cannot move in no time, and a step of power needs only two rows. */
static bool shows_coarse_clock(const struct stamps *stamps, size_t first, size_t end)
{
    int steady_steps = 0;
    for (size_t i = first + 1; i < end; i++) {
        const struct sample *before = &stamps->rows[i - 1].row.sample;
        const struct sample *after = &stamps->rows[i].row.sample;
        bool is_lit = before->input[POWER_W] > 0 && after->input[POWER_W] > 0;
        steady_steps = before->input[POWER_W] == after->input[POWER_W] ? steady_steps + 1 : 0;
        if (steady_steps == 2 ||
            (is_lit && vec3_distance(sample_position(before), sample_position(after)) > 0))
            return true;
    }
    return false;
}

/* A stamp beside the log's start, its end or a pause has only some of its interval's rows. */
static bool spread_next_stamp(struct stamps *stamps, struct error *err)
{
    size_t first = stamps->ready;
    size_t end = stamps->ready = end_of_stamp(stamps, first);
    size_t next_end = end_of_stamp(stamps, end);
    double stamp_s = *time_of(stamps, first);
    double to_next_s = end < stamps->count ? *time_of(stamps, end) - stamp_s : INFINITY;
    stamps->stamp_count--;
    stamps->is_coarse |=
        shows_coarse_clock(stamps, first, end) || shows_coarse_clock(stamps, end, next_end);
    stamps->clock_step_s =
        stamps->clock_step_s > 0 ? lesser(stamps->clock_step_s, to_next_s) : to_next_s;
    if (!stamps->is_coarse)
        return true;
    if (isinf(stamps->clock_step_s))
        return refuse(err, "every row has the time %.15g", stamp_s);

    double rows = (double)(end - first);
    double step_s = stamps->clock_step_s / rows;
    bool is_last = to_next_s > 1.5 * stamps->clock_step_s;
    if (is_last && stamps->row_step_s > 0) {
        step_s = lesser(step_s, stamps->row_step_s);
    } else if (!is_last && stamps->row_step_s == 0) {
        step_s = lesser(step_s, stamps->clock_step_s / (double)(next_end - end));
        stamp_s += stamps->clock_step_s - rows * step_s;
    }
    stamps->row_step_s = is_last ? 0 : step_s;
    for (size_t i = first; i < end; i++)
        *time_of(stamps, i) = round_to_decimals(stamp_s + (double)(i - first) * step_s,
                                                input_quantities[T_S].decimals);
    return true;
}

bool stamps_add(struct stamps *stamps, const struct stamped_row *row, struct error *err)
{
    if (stamps->given > 0) {
        stamps->count -= stamps->given;
        stamps->ready -= stamps->given;
        memmove(stamps->rows, stamps->rows + stamps->given, stamps->count * sizeof *stamps->rows);
        stamps->given = 0;
    }
    if (row && stamps->count == MOST_ROWS_WAITING)
        return refuse(err, "the clock has all but stood still for %d rows", MOST_ROWS_WAITING);
    if (row) {
        stamps->stamp_count += stamps->count == stamps->ready ||
                               *time_of(stamps, stamps->count - 1) != row->row.sample.input[T_S];
        stamps->rows = make_room(stamps->rows, &stamps->capacity, stamps->count + 1, sizeof *row);
        stamps->rows[stamps->count++] = *row;
    }
    /* A stamp waits until the one after it is whole. */
    while (stamps->stamp_count > (row ? 2 : 0))
        if (!spread_next_stamp(stamps, err))
            return false;
    return true;
}

const struct stamped_row *stamps_next(struct stamps *stamps)
{
    return stamps->given < stamps->ready ? &stamps->rows[stamps->given++] : NULL;
}

void stamps_release(struct stamps *stamps)
{
    free(stamps->rows);
}
