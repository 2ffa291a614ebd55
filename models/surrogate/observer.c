#include "models/surrogate/observer.h"

#include "models/surrogate/field_model.h"

static const double rest_after_s = 1.5, rest_below_melt = 0.85;

/* Without a field there is no rest, but a pause of a year must still not cost a year of ticks. */
static const double skip_after_s = 60;

static struct resolution observed_resolution(const struct job *job, enum field_use use)
{
    return use == FIELD_ALONE ? field_model_resolution(job) : feature_resolution(job);
}

struct observer observer_of(const struct job *job, enum field_use use)
{
    return (struct observer){
        .job = job,
        .use = use,
        .field = use == NO_FIELD ? NULL : field_create(job, observed_resolution(job, use), NULL),
        .now = {.is_resting = use != NO_FIELD},
    };
}

void observer_release(struct observer *observer)
{
    field_destroy(observer->field);
}

void observer_copy(struct observer *to, const struct observer *from)
{
    to->now = from->now;
    if (from->field)
        field_copy(to->field, from->field);
}

void observer_archive(struct observer *observer, struct archive *archive)
{
    struct observer_progress *now = &observer->now;
    smoother_archive(&now->smoother, archive);
    ticker_archive(&now->ticker, archive);
    archive_vec3(archive, &now->first_lit);
    archive_bool(archive, &now->has_been_lit);
    archive_bool(archive, &now->is_anchored);
    archive_bool(archive, &now->is_resting);
    archive_int(archive, &now->lit_ticks, 0, TICKS_PER_S);
    archive_double(archive, &now->dark_s);
    if (!observer->field)
        return;
    field_archive(observer->field, archive);

    /* Every place that the beam may still be lit at has to lie on the field. */
    struct error unused;
    const struct ticker *ticker = &now->ticker;
    struct vec3 lit[] = {ticker->part.stroke.from, ticker->part.stroke.to,
                         sample_position(&ticker->after)};
    bool is_lit[] = {ticker->part.energy_j != 0, ticker->part.energy_j != 0,
                     ticker->after.input[POWER_W] > 0};
    archive_require(archive, now->is_anchored || ticker->part.energy_j == 0);
    for (int i = 0; i < 3; i++)
        archive_require(
            archive, !is_lit[i] || (now->has_been_lit &&
                                    field_reaches(observer->job, now->first_lit, lit[i], &unused)));
    struct vec3 shift = vec3_sub(field_anchor_mm(observer->field), now->first_lit);
    archive_require(archive, isinf(field_dark_s(observer->field)) ||
                                 (now->has_been_lit && now->is_anchored && plan_length(shift) < 1 &&
                                  field_reaches(observer->job, now->first_lit,
                                                field_anchor_mm(observer->field), &unused)));
}

bool observer_feed(struct observer *observer, const struct sample *reported, struct error *err)
{
    struct observer_progress *now = &observer->now;
    struct smoother smoother = now->smoother;
    const struct sample smoothed = smoother_take(&smoother, reported);
    const struct sample *sample = &smoothed;
    struct ticker ticker = now->ticker;
    bool has_been_lit = now->has_been_lit;
    /* The first lit sample may be the stray one. Trusting it would refuse the rest of the build. */
    if (has_been_lit && !now->is_anchored &&
        !field_reaches(observer->job, now->first_lit, sample_position(sample),
                       &(struct error){0})) {
        ticker.after.input[POWER_W] = 0;
        has_been_lit = false;
    }
    if (!ticker_feed(&ticker, sample, err))
        return false;
    bool is_lit = sample->input[POWER_W] > 0;
    struct vec3 first_lit = has_been_lit ? now->first_lit : sample_position(sample);
    if ((is_lit && !field_reaches(observer->job, first_lit, sample_position(sample), err)) ||
        (ticker.before.input[POWER_W] > 0 &&
         !field_reaches(observer->job, first_lit, ticker.reached, err)))
        return false;
    now->smoother = smoother;
    now->ticker = ticker;
    now->first_lit = first_lit;
    now->is_anchored = has_been_lit;
    now->has_been_lit = has_been_lit || is_lit;
    return true;
}

static void read_motion(struct observer *observer, const struct tick *tick, float *features)
{
    struct observer_progress *now = &observer->now;
    bool is_lit = tick->stroke.power_w > 0;
    now->lit_ticks = is_lit ? now->lit_ticks + (now->lit_ticks < TICKS_PER_S) : 0;
    now->dark_s = is_lit ? 0 : now->dark_s + tick->stroke.duration_s;

    features[FEATURE_T_S] = (float)(tick->end.input[T_S] - now->ticker.origin_s);
    features[FEATURE_X_MM] = (float)tick->end.input[X_MM];
    features[FEATURE_Y_MM] = (float)tick->end.input[Y_MM];
    features[FEATURE_Z_MM] = (float)tick->end.input[Z_MM];
    features[FEATURE_POWER_W] = (float)tick->stroke.power_w;
    features[FEATURE_SPEED_MM_S] = is_lit ? (float)tick->speed_mm_s : 0;
    features[FEATURE_LIT_S] = (float)(now->lit_ticks * TICK_S);
    features[FEATURE_DARK_S] = (float)lesser(now->dark_s, rest_after_s);
    features[FEATURE_LAYER_MM] = (float)observer->job->deposit.layer_mm;
    features[FEATURE_BEAD_MM] = (float)observer->job->deposit.width_mm;
    features[FEATURE_CONVECTION_W_M2K] = (float)observer->job->surroundings.convection_w_m2k;
}

bool observer_next(struct observer *observer, struct observation *observation)
{
    struct observer_progress *now = &observer->now;
    struct tick *tick = &observation->tick;
    float *features = observation->features;
    if (!ticker_next(&now->ticker, now->is_resting || now->dark_s > skip_after_s, tick))
        return false;
    read_motion(observer, tick, features);
    if (observer->field) {
        field_advance(observer->field, &tick->stroke);
        double outputs[POOL_OUTPUTS];
        field_outputs(observer->field, outputs);
        for (int i = 0; i < POOL_OUTPUTS; i++)
            features[FEATURE_FIELD_OUTPUTS + i] = (float)outputs[i];
        now->is_resting = field_dark_s(observer->field) > rest_after_s &&
                          outputs[PEAK_TEMP_C] < rest_below_melt * observer->job->material.melt_c;
        if (!now->is_resting && observer->use == FIELD_FOR_FEATURES)
            features_probe(observer->field, observer->job, features);
    }
    observation->is_resting = now->is_resting;
    observation->is_settled = now->lit_ticks >= SETTLING_TICKS && tick->end.input[POWER_W] > 0;
    return true;
}
