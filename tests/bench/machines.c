#include "tests/bench/machines.h"

#include "base/clock.h"
#include "base/random.h"
#include "models/surrogate/field_model.h"
#include "twin/twin.h"

static struct job random_job(struct random *random, double spot_mm)
{
    static const char *const alloys[] = {"Ti-6Al-4V", "316L", "IN718", "IN625", "low-carbon-steel"};
    static const char *const profiles[] = {"gaussian", "gaussian", "top_hat", "ring"};
    const char *alloy = alloys[random_below(random, COUNT_OF(alloys))];
    const char *profile = profiles[random_below(random, COUNT_OF(profiles))];
    double width_mm = spot_mm * random_between(random, 0.9, 1.6);
    char *text = allocate_text(
        "[material]\nalloy = %s\n[beam]\nspot_mm = %g\nprofile = %s\nabsorptivity = 0.4\n"
        "[deposit]\nwidth_mm = %g\nlayer_mm = %g\n",
        alloy, spot_mm, profile, width_mm, width_mm * random_between(random, 0.15, 0.35));
    struct job job = job_from(text);
    free(text);
    /* Or the simulator's own rounding of the bead would count as the twin's error. */
    job.mesh.element_mm = field_model_resolution(&job).element_mm / 2;
    return job;
}

/* Three layers, of one track or of two that overlap, along an axis or at any angle. */
static struct path random_part(struct random *random, const struct job *job)
{
    double peclet = 0.5 * pow(20, random_between(random, 0, 1));
    double speed_mm_s = peclet * field_model_heat_speed_mm_s(job);
    double power_w = field_model_range(job, POWER_W).high * random_between(random, 0.22, 0.4) *
                     sqrt(greater(peclet, 1));
    double length_mm = greater(4 * job->deposit.width_mm, 0.6 * speed_mm_s);
    double angle = random_chance(random, 0.5) ? 0 : random_between(random, 0, M_PI);
    double hatch_mm = job->deposit.width_mm * random_between(random, 0.5, 0.8);
    int tracks = 1 + (int)random_below(random, 2);
    struct path path = {0};
    for (int i = 0; i < 3 * tracks; i++)
        for (int end = 0; end < 2; end++) {
            int layer = i / tracks;
            double along = (i + end) % 2 * length_mm;
            double across = i % tracks * hatch_mm;
            struct vec3 at = {along * cos(angle) - across * sin(angle),
                              along * sin(angle) + across * cos(angle),
                              (layer + 1) * job->deposit.layer_mm};
            path_move(&path, at, end ? length_mm / speed_mm_s : 0.2 * (i > 0), end * power_w);
        }
    return path;
}

struct field_trial try_field_alone(uint64_t seed, struct range spot_mm)
{
    struct random random = {seed};
    struct field_trial trial = {spot_mm.low *
                                pow(spot_mm.high / spot_mm.low, random_between(&random, 0, 1))};
    struct job job = random_job(&random, trial.spot_mm);
    struct path path = random_part(&random, &job);
    struct rows truth = simulated(&job, &path);
    struct rows predicted = {allocate(truth.count, sizeof(struct row)), truth.count};
    struct error why;
    struct model *model = model_for_job(&job, &why);
    struct twin *twin = twin_create(model, &job);
    double started_s = host_now_s();
    int settled = 0;
    for (size_t i = 0; i < truth.count; i++) {
        struct prediction prediction = {0};
        twin_step(twin, &truth.at[i].sample, &prediction, &why);
        predicted.at[i] = prediction.row;
        settled += prediction.is_settled;
        for (int k = 0; prediction.is_settled && k < POOL_OUTPUTS; k++)
            trial.inside[k] += range_holds(prediction.interval[k], truth.at[i].output[k]);
    }
    trial.times_real_time = (double)truth.count * TICK_S / (host_now_s() - started_s);
    trial.difference = difference_of(truth, predicted, SETTLING_TICKS);
    for (int k = 0; k < POOL_OUTPUTS; k++)
        trial.inside[k] /= settled;
    twin_destroy(twin);
    model_destroy(model);
    free(truth.at);
    free(predicted.at);
    path_release(&path);
    return trial;
}
