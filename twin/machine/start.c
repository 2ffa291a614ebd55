#include "twin/machine/start.h"

/* A part's heat matters this far around it. More would doubt a new part on another plate. */
static const double heated_reach_mm = 25;

/* Places this close are the same, but for what a beam moves between two samples. */
static const double same_place_mm = 1.5, usual_speed_mm_s = 15;

void start_next_build(struct start *start, double hot_s, double elapsed_s, bool lacked_metal,
                      bool has_new_clock)
{
    if (start->part.is_lit) {
        start->former_part = start->part;
        start->former_hot_s = hot_s;
        start->former_lacked_metal = lacked_metal;
        start->has_new_clock = false;
    }
    start->former_hot_s = greater(start->former_hot_s - elapsed_s, 0);
    start->has_new_clock |= has_new_clock;
    start->part = (struct extent){0};
}

static void extent_include(struct extent *extent, struct vec3 at)
{
    if (!extent->is_lit)
        *extent = (struct extent){true, at, at, at, at};
    struct vec3 *low = &extent->low;
    struct vec3 *high = &extent->high;
    *low = (struct vec3){lesser(low->x, at.x), lesser(low->y, at.y), lesser(low->z, at.z)};
    *high = (struct vec3){greater(high->x, at.x), greater(high->y, at.y), greater(high->z, at.z)};
    extent->last = at;
}

/* In plan. */
static double distance_outside_mm(const struct extent *extent, struct vec3 at)
{
    return hypot(at.x - clamp(at.x, extent->low.x, extent->high.x),
                 at.y - clamp(at.y, extent->low.y, extent->high.y));
}

/* A beam cannot be lit where the former part began, or deep inside it, unless that part has gone.
 */
static void judge_by_former_part(const struct start *start, struct vec3 at, double near_mm,
                                 const struct job *job, struct missed *missed)
{
    const struct extent *former = &start->former_part;
    double layer_mm = layer_scale_mm(job);
    double outside_mm = distance_outside_mm(former, at);
    double over_top = (at.z - former->high.z) / layer_mm;
    bool is_higher = at.z - former->first.z > layer_mm / 2;
    bool is_over = outside_mm < job->deposit.width_mm + near_mm;
    bool has_gone =
        (is_over && over_top < -1.5) || (!is_higher && !start->former_lacked_metal &&
                                         plan_length(vec3_sub(at, former->first)) < near_mm);
    if (!former->is_lit || has_gone || outside_mm > heated_reach_mm || over_top > 3.5 ||
        at.z < former->low.z - layer_mm)
        return;
    bool lacks_metal = is_over && (is_higher || start->former_lacked_metal);
    bool carries_on = plan_length(vec3_sub(at, former->last)) < near_mm + job->deposit.width_mm;
    if (lacks_metal)
        missed_note_metal(missed, MISSED_FORMER_BUILD, job);
    /* A new name and a new clock are all that a sender can do to say that the part is new. */
    if (start->former_hot_s > 0 && (lacks_metal || carries_on || !start->has_new_clock))
        missed_note_heat(missed, MISSED_FORMER_BUILD, start->former_hot_s);
}

/* Returns whether the place is the path's first lit one. Off the path it says nothing. */
static bool judge_by_path(const struct path *path, struct vec3 at, double near_mm,
                          const struct job *job, struct missed *missed)
{
    const struct waypoint *first_lit = NULL;
    double half_layer_mm = layer_scale_mm(job) / 2;
    for (const struct waypoint *p = path->points; p && p + 1 < path->points + path->count; p++) {
        if (p->power_w <= 0)
            continue;
        first_lit = first_lit ? first_lit : p;
        struct vec3 offset = offset_from_segment(at, p->at, p[1].at);
        if (plan_length(offset) > same_place_mm / 3 || fabs(offset.z) > half_layer_mm)
            continue;
        double share = vec3_distance(p->at, at) / (vec3_distance(p->at, p[1].at) + 1e-9);
        double missed_s = p->t_s + lesser(share, 1) * (p[1].t_s - p->t_s) - first_lit->t_s;
        bool is_higher = at.z - first_lit->at.z > half_layer_mm;
        if (!is_higher && (missed_s < OUTAGE_S || vec3_distance(at, first_lit->at) < near_mm))
            return true;
        missed_note_heat(missed, MISSED_BY_PATH, heat_lasts_s(missed_s));
        if (is_higher)
            missed_note_metal(missed, MISSED_BY_PATH, job);
        return false;
    }
    return false;
}

static bool sensor_sees_pool(const struct sample *sample, const struct beginning *build)
{
    const struct job *job = build->job;
    double cold_c = fmax(job->surroundings.temp_c, job->substrate.preheat_c);
    for (int i = 0; i < POOL_OUTPUTS; i++) {
        const struct sensor_declaration *sensor = &build->settings->sensor[i];
        double seen = (sample->reading[i] - sensor->offset) / sensor->gain;
        double least = output_is(i, KIND_TEMPERATURE) ? (cold_c + job->material.melt_c) / 2
                                                      : job->beam.half_width_mm;
        if (sample->reading[i] > sensor->valid.low && seen > least)
            return true;
    }
    return false;
}

/* A count that runs on from the build before has skipped only what it jumps by. */
static void judge_by_seq(struct start *start, const struct telemetry *telemetry,
                         const struct sample *sample, const struct beginning *build,
                         struct missed *missed)
{
    bool runs_on = start->has_seq && telemetry->seq > start->seq;
    uint64_t skipped = !telemetry->has_seq ? 0 : telemetry->seq - (runs_on ? start->seq + 1 : 0);
    double interval_s = build->samples ? sample->input[T_S] - build->before->input[T_S] : TICK_S;
    start->has_seq = telemetry->has_seq;
    start->seq = telemetry->seq;
    if (build->samples == 0)
        start->unseen_samples = skipped;
    /* The first sample cannot show how fast they come. */
    double unseen_s = (double)start->unseen_samples * lesser(interval_s, 1);
    if (build->samples < 2 && unseen_s > OUTAGE_S)
        missed_note_heat(missed, MISSED_BY_SEQ, heat_lasts_s(unseen_s));
    bool has_worked =
        build->samples > 0 &&
        (sample->input[POWER_W] > 0 ||
         vec3_distance(sample_position(sample), sample_position(build->before)) > same_place_mm);
    if (runs_on && skipped > 1 && interval_s > OUTAGE_S && has_worked)
        missed_note_heat(missed, MISSED_OUTAGE, heat_lasts_s(interval_s));
}

void start_follow(struct start *start, const struct telemetry *telemetry,
                  const struct sample *sample, const struct beginning *build, struct missed *missed)
{
    struct vec3 at = sample_position(sample);
    bool is_lit = sample->input[POWER_W] > 0;
    double interval_s = build->samples ? sample->input[T_S] - build->before->input[T_S] : 0;
    start->former_hot_s = greater(start->former_hot_s - interval_s, 0);
    judge_by_seq(start, telemetry, sample, build, missed);
    if (!start->part.is_lit && is_lit) {
        double near_mm = same_place_mm + usual_speed_mm_s * lesser(interval_s, 1);
        if (judge_by_path(build->path, at, near_mm, build->job, missed) &&
            missed->cause == MISSED_BY_SEQ) {
            missed_forget(missed);
            start->unseen_samples = 0;
        }
        judge_by_former_part(start, at, near_mm, build->job, missed);
    }
    /* After a dark sample, the laser may have lit the pool since. */
    if (!start->part.is_lit && (!is_lit || build->samples == 0) && sensor_sees_pool(sample, build))
        missed_note_metal(missed, MISSED_BY_SENSOR, build->job);
    if (is_lit)
        extent_include(&start->part, at);
}

static void archive_extent(struct extent *extent, struct archive *archive)
{
    archive_bool(archive, &extent->is_lit);
    archive_vec3(archive, &extent->first);
    archive_vec3(archive, &extent->last);
    archive_vec3(archive, &extent->low);
    archive_vec3(archive, &extent->high);
}

void start_archive(struct start *start, struct archive *archive)
{
    archive_extent(&start->part, archive);
    archive_extent(&start->former_part, archive);
    archive_bool(archive, &start->former_lacked_metal);
    archive_bool(archive, &start->has_new_clock);
    archive_double(archive, &start->former_hot_s);
    archive_bool(archive, &start->has_seq);
    archive_bytes(archive, &start->seq, sizeof start->seq);
    archive_bytes(archive, &start->unseen_samples, sizeof start->unseen_samples);
}
