#include "proto/smoother.h"

#include "base/memory.h"

/* Less than this, as from an encoder that counts hundredths, does no harm. More is a move. */
static const double least_noise_mm = 0.006, most_noise_mm = 0.2;

/* Further apart, samples may step to and fro with the path itself. */
static const double longest_interval_s = 0.06;

/* How many samples the noise is judged over, and how few will do. */
static const double most_weight = 200, least_weight = 4;

/* How fast the velocity is expected to wander, in mm/s over a second. More follows a curve more
 * closely, and leaves more noise in the speed. */
static const double wander_mm_s = 4;

/* Of the surprises' running mean: its memory, and the size in standard deviations that means a
 * corner. A lower one finds corners sooner, and finds more that are not there. */
static const double surprise_share = 0.4, corner_deviations = 4.5;

/* What a corner may do to the velocity. */
static const double corner_mm_s = 10;

static void measure_noise(struct smoother *smoother, struct vec3 place, double interval_s)
{
    bool is_steady = interval_s < longest_interval_s && interval_s < 2 * smoother->interval_s &&
                     2 * interval_s > smoother->interval_s;
    struct vec3 step = vec3_sub(place, smoother->reported);
    struct vec3 bend = vec3_sub(
        step, vec3_scale(smoother->step, is_steady ? interval_s / smoother->interval_s : 0));
    is_steady &= vec3_distance(bend, (struct vec3){0}) < 8 * most_noise_mm;
    const double opposed[] = {-bend.x * smoother->bend.x, -bend.y * smoother->bend.y,
                              -bend.z * smoother->bend.z};
    smoother->count = is_steady ? smoother->count + (smoother->count < 3) : 1;
    if (smoother->count == 3) {
        smoother->weight = lesser(smoother->weight + 1, most_weight);
        /* White noise gives four times its variance. The bound keeps one jump from counting. */
        double known_mm2 = fmax(smoother->noise_mm2[0], smoother->noise_mm2[1]);
        double most_mm2 = smoother->weight <= least_weight
                              ? square(most_noise_mm)
                              : 9 * greater(known_mm2, square(least_noise_mm));
        for (int axis = 0; axis < 3; axis++)
            smoother->noise_mm2[axis] +=
                (clamp(opposed[axis] / 4, -most_mm2, most_mm2) - smoother->noise_mm2[axis]) /
                smoother->weight;
    }
    smoother->reported = place;
    smoother->step = step;
    smoother->bend = bend;
    smoother->interval_s = interval_s;
}

static void start_afresh(struct smoother *smoother, struct vec3 place, double noise_mm2)
{
    smoother->at = place;
    smoother->surprise = (struct vec3){0};
    smoother->place_variance = 1;
    smoother->covariance = 0;
    smoother->velocity_variance = square(corner_mm_s) / noise_mm2;
}

static void filter(struct smoother *smoother, struct vec3 place, double dt, double noise_mm2)
{
    double wander = square(wander_mm_s) / noise_mm2 * dt;
    smoother->place_variance +=
        dt * (2 * smoother->covariance + dt * (smoother->velocity_variance + wander / 3));
    smoother->covariance += dt * (smoother->velocity_variance + wander / 2);
    smoother->velocity_variance += wander;

    struct vec3 expected = vec3_add(smoother->at, vec3_scale(smoother->velocity, dt));
    struct vec3 surprise = vec3_sub(place, expected);
    double variance = smoother->place_variance + 1;
    smoother->surprise = vec3_between(smoother->surprise, surprise, surprise_share);
    double usual_mm2 = variance * noise_mm2 * surprise_share / (2 - surprise_share);
    if (vec3_distance(smoother->surprise, (struct vec3){0}) > corner_deviations * sqrt(usual_mm2)) {
        start_afresh(smoother, place, noise_mm2);
        return;
    }
    smoother->at = vec3_add(expected, vec3_scale(surprise, smoother->place_variance / variance));
    smoother->velocity =
        vec3_add(smoother->velocity, vec3_scale(surprise, smoother->covariance / variance));
    smoother->velocity_variance -= square(smoother->covariance) / variance;
    smoother->covariance /= variance;
    smoother->place_variance /= variance;
}

struct sample smoother_take(struct smoother *smoother, const struct sample *sample)
{
    struct vec3 place = sample_position(sample);
    double interval_s = smoother->count > 0 ? sample->input[T_S] - smoother->t_s : 0;
    smoother->t_s = sample->input[T_S];
    measure_noise(smoother, place, interval_s);
    const double *axes_mm2 = smoother->noise_mm2;
    double noise_mm2 = fmax(axes_mm2[0], fmax(axes_mm2[1], axes_mm2[2]));
    bool is_noisy = smoother->weight >= least_weight && noise_mm2 > square(least_noise_mm);
    if (!is_noisy || interval_s > longest_interval_s) {
        smoother->velocity = (struct vec3){0};
        start_afresh(smoother, place, greater(noise_mm2, square(least_noise_mm)));
        return *sample;
    }
    filter(smoother, place, interval_s, noise_mm2);
    struct sample smoothed = *sample;
    smoothed.input[X_MM] = smoother->at.x;
    smoothed.input[Y_MM] = smoother->at.y;
    smoothed.input[Z_MM] = axes_mm2[2] > square(least_noise_mm) ? smoother->at.z : place.z;
    if (!(sample->input[SPEED_MM_S] > 0))
        smoothed.input[SPEED_MM_S] = vec3_distance(smoother->velocity, (struct vec3){0});
    return smoothed;
}

void smoother_archive(struct smoother *smoother, struct archive *archive)
{
    archive_int(archive, &smoother->count, 0, 3);
    ARCHIVE_EACH(archive, &smoother->t_s, &smoother->interval_s, &smoother->weight,
                 &smoother->place_variance, &smoother->covariance, &smoother->velocity_variance);
    archive_doubles(archive, smoother->noise_mm2, 3);
    struct vec3 *vectors[] = {&smoother->reported, &smoother->step,     &smoother->bend,
                              &smoother->at,       &smoother->velocity, &smoother->surprise};
    for (int i = 0; i < COUNT_OF(vectors); i++)
        archive_vec3(archive, vectors[i]);
}
