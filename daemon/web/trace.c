#include "daemon/web/trace.h"

#include <string.h>

#include "base/text.h"
#include "proto/wire/json_body.h"

static const double moment_period_s = 0.1, first_spacing_mm = 0.4;

void trace_restart(struct trace *trace)
{
    trace->build_number++;
    trace->thinnings = trace->moment_count = trace->point_count = trace->mark_count = 0;
}

bool trace_is_due(const struct trace *trace, const struct prediction *prediction)
{
    const double *input = prediction->row.sample.input;
    const struct moment *last =
        &trace->moments[(trace->moment_count + RECENT_POINTS - 1) % RECENT_POINTS];
    return trace->moment_count == 0 || fabs(input[T_S] - last->t_s) > moment_period_s - 1e-4 ||
           (input[POWER_W] == 0 && !trace->has_gone_dark);
}

/* Drops every other point, so that a build of any length fits. */
static void thin(struct trace *trace)
{
    for (size_t i = 0; i < PATH_POINTS / 2; i++) {
        bool starts_track =
            trace->points[2 * i].starts_track || trace->points[2 * i + 1].starts_track;
        trace->points[i] = trace->points[2 * i + 1];
        trace->points[i].starts_track = starts_track;
    }
    trace->point_count = PATH_POINTS / 2;
    trace->thinnings++;
}

static void add_point(struct trace *trace, const struct prediction *prediction)
{
    struct vec3 at = sample_position(&prediction->row.sample);
    if (trace->point_count > 0) {
        const struct path_point *last = &trace->points[trace->point_count - 1];
        double distance_mm = vec3_distance(at, (struct vec3){last->x_mm, last->y_mm, last->z_mm});
        if (distance_mm < ldexp(first_spacing_mm, (int)lesser(trace->thinnings, 5)))
            return;
    }
    if (trace->point_count == PATH_POINTS)
        thin(trace);
    struct path_point *point = &trace->points[trace->point_count++];
    *point = (struct path_point){(float)at.x, (float)at.y, (float)at.z,
                                 .starts_track = trace->starts_track};
    for (int i = 0; i < OUTPUT_COUNT; i++)
        point->output[i] = (float)prediction->row.output[i];
    trace->starts_track = false;
}

void trace_add(struct trace *trace, const struct prediction *prediction, const double *measured)
{
    const double *input = prediction->row.sample.input;
    struct moment *moment = &trace->moments[trace->moment_count++ % RECENT_POINTS];
    moment->t_s = input[T_S];
    moment->is_settled = prediction->is_settled;
    moment->power_w = (float)input[POWER_W];
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        moment->output[i] = (float)prediction->row.output[i];
        moment->low[i] = (float)prediction->interval[i].low;
        moment->high[i] = (float)prediction->interval[i].high;
        moment->measured[i] = fabs(measured[i]) < 1e9 ? (float)measured[i] : NAN;
    }
    trace->has_gone_dark = input[POWER_W] == 0;
    trace->starts_track |= trace->has_gone_dark;
    if (prediction->is_settled)
        add_point(trace, prediction);
}

void trace_mark(struct trace *trace, const struct alert *alert, struct vec3 at)
{
    if (isnan(at.x))
        return;
    struct mark *mark = &trace->marks[trace->mark_count++ % MOST_MARKS];
    *mark = (struct mark){(float)at.x, (float)at.y, (float)at.z};
    memcpy(mark->name, alert->name, sizeof mark->name);
}

static json_t *append_numbers(json_t *list, const float *values, int count)
{
    for (int i = 0; i < count; i++)
        json_array_append_new(list, json_from_number(round_to_decimals(values[i], 3)));
    return list;
}

static json_t *json_from_moment(const struct moment *moment)
{
    return json_pack("{sf sb sf so so so so}", "t_s", moment->t_s, "is_settled", moment->is_settled,
                     "power_w", (double)moment->power_w, "output",
                     append_numbers(json_array(), moment->output, OUTPUT_COUNT), "low",
                     append_numbers(json_array(), moment->low, OUTPUT_COUNT), "high",
                     append_numbers(json_array(), moment->high, OUTPUT_COUNT), "measured",
                     append_numbers(json_array(), moment->measured, OUTPUT_COUNT));
}

json_t *json_from_trace(const struct trace *trace, struct trace_cursor *cursor)
{
    bool restarts =
        cursor->build_number != trace->build_number || cursor->thinnings != trace->thinnings;
    if (restarts)
        *cursor = (struct trace_cursor){trace->build_number, trace->thinnings, 0, 0};
    if (trace->moment_count - cursor->moment_count > RECENT_POINTS)
        cursor->moment_count = trace->moment_count - RECENT_POINTS;

    json_t *moments = json_array();
    json_t *points = json_array();
    json_t *marks = json_array();
    for (; cursor->moment_count < trace->moment_count; cursor->moment_count++)
        json_array_append_new(
            moments, json_from_moment(&trace->moments[cursor->moment_count % RECENT_POINTS]));
    for (; cursor->point_count < trace->point_count; cursor->point_count++) {
        const struct path_point *p = &trace->points[cursor->point_count];
        json_t *point =
            append_numbers(json_array(), (float[]){p->x_mm, p->y_mm, p->z_mm, p->starts_track}, 4);
        json_array_append_new(points, append_numbers(point, p->output, OUTPUT_COUNT));
    }
    for (const struct mark *m = trace->marks;
         m < trace->marks + (trace->mark_count < MOST_MARKS ? trace->mark_count : MOST_MARKS); m++)
        json_array_append_new(
            marks,
            json_pack("{ss so}", "name", m->name, "at",
                      append_numbers(json_array(), (float[]){m->x_mm, m->y_mm, m->z_mm}, 3)));
    return json_pack("{sb so so so}", "restarts", restarts, "moments", moments, "points", points,
                     "marks", marks);
}
