#include "twin/machine/part.h"

#include "base/memory.h"

struct part *part_create(const struct setup *setup)
{
    struct part *part = allocate(1, sizeof *part);
    part->twin = twin_create(setup->model, &setup->job);
    part->trail = trail_with_spacing(setup->job.beam.half_width_mm / 2);
    return part;
}

struct part *part_duplicate(const struct part *part)
{
    struct part *copy = allocate_copy(part, sizeof *part);
    copy->twin = twin_duplicate(part->twin);
    copy->shadow = twin_duplicate(part->shadow);
    copy->uncorrected = twin_duplicate(part->uncorrected);
    return copy;
}

void part_destroy(struct part *part)
{
    if (!part)
        return;
    twin_destroy(part->twin);
    twin_destroy(part->shadow);
    twin_destroy(part->uncorrected);
    free(part);
}

static void archive_any_twin(struct twin **twin, const struct setup *setup, struct archive *archive)
{
    bool exists = *twin != NULL;
    archive_bool(archive, &exists);
    if (exists && !*twin)
        *twin = twin_create(setup->model, &setup->job);
    if (exists)
        twin_archive(*twin, archive);
}

void part_archive(struct part *part, const struct setup *setup, struct archive *archive)
{
    twin_archive(part->twin, archive);
    archive_any_twin(&part->shadow, setup, archive);
    archive_any_twin(&part->uncorrected, setup, archive);
    calibration_archive(&part->calibration, archive);
    start_archive(&part->start, archive);
    trail_archive(&part->trail, archive);
    prediction_archive(&part->prediction, archive);
    archive_double(archive, &part->unsteered_w);
    archive_bool(archive, &part->has_prediction);
    archive_bool(archive, &part->has_been_steered);
}

static void follow_heading(struct trail *trail, bool stays_lit, struct vec3 at)
{
    if (!stays_lit) {
        trail->count = 0;
        trail->beam = at;
        return;
    }
    if (trail->count == 0)
        trail_start(trail, trail->beam);
    trail_extend(trail, at);
}

void part_note_arrival(struct part *part, const struct arrival *arrival, const struct timeline *now)
{
    struct missed *missed = twin_missed(part->twin);
    if (missed && arrival->cut_off_s > 0)
        missed_note_heat(missed, MISSED_TWO_SENDERS,
                         heat_lasts_s(greater(arrival->cut_off_s, OUTAGE_S)));
    if (missed && arrival->kind == ARRIVAL_CLOCK_RESET)
        missed_note_untimed(missed, &now->latest, &arrival->sample, now->interval_s);
}

void part_follow(struct part *part, const struct telemetry *telemetry, const struct sample *sample,
                 const struct beginning *build, struct prediction *shadow)
{
    bool is_lit = sample->input[POWER_W] > 0;
    struct missed *missed = twin_missed(part->twin);
    if (missed)
        start_follow(&part->start, telemetry, sample, build, missed);
    follow_heading(&part->trail, is_lit && build->samples > 0 && build->before->input[POWER_W] > 0,
                   twin_place(part->twin));
    if (is_lit && !part->has_been_steered)
        part->unsteered_w = sample->input[POWER_W];

    struct error unused;
    bool has_reading = calibration_read(&part->calibration, sample);
    if (part->uncorrected)
        twin_step(part->uncorrected, sample, &(struct prediction){0}, &unused);
    if (part->shadow)
        twin_step(part->shadow, sample, shadow, &unused);
    else if (has_reading)
        part->shadow = twin_duplicate(part->twin);
}

void part_calibrate(struct part *part, const struct prediction *prediction,
                    const struct prediction *shadow, const struct machine_settings *settings,
                    struct alarms *alarms)
{
    if (!part->shadow && !machine_settings_have_sensor(settings))
        return;
    struct missed *missed = twin_missed(part->twin);
    calibration_update(&part->calibration, prediction, shadow, settings, alarms);
    if (missed && calibration_vouches(&part->calibration))
        missed_forget(missed);
    double scale = calibration_scale(&part->calibration);
    if (scale != 1 && !part->uncorrected)
        part->uncorrected = twin_duplicate(part->twin);
    twin_scale_power(part->twin, scale);
    if (part->shadow)
        twin_scale_power(part->shadow, SHADOW_SCALE * scale);
}

const char *part_doubt(const struct part *part, const struct alarms *alarms)
{
    const struct missed *missed = twin_missed(part->twin);
    return missed && missed_matters(missed) ? missed_cause_texts[missed->cause]
                                            : calibration_doubt(&part->calibration, alarms);
}

void part_succeed(struct part *part, struct part *former, double elapsed_s, bool has_new_clock)
{
    const struct missed *missed = twin_missed(former->twin);
    if (!missed)
        return;
    double hot_s =
        former->start.part.is_lit ? greater(twin_cool_s(former->twin), missed->heat_s) : 0;
    part->start = former->start;
    start_next_build(&part->start, hot_s, elapsed_s, missed->metal_mm > 0, has_new_clock);
}
