/* The heat field with no network, on a finer mesh. It needs no training, and so suits any job. */
#include "base/text.h"
#include "models/surrogate/field_model.h"
#include "twin/kind.h"

/* What the mesh leaves uncertain, against the simulator's: a share of the rise over the
 * surroundings, and for a size a share of itself and of the beam's half-width. Wider
 * holds more than nine values in ten, and hides more of a sensor's disagreement. */
static const double temperature_error = 0.15, size_error = 0.05, least_size_error = 0.1;

/* Half an element. The pool's tail freezes a node at a time, so its length ripples by that. */
static const double least_length_error = 0.25;

/* A faster beam leaves its heat in a layer that is too thin for the mesh. */
static const double highest_peclet = 10;

static enum quality quality_of(const struct twin_core *twin, const struct tick *tick)
{
    bool is_beyond = tick->stroke.power_w > 0 &&
                     (field_buries(twin->observer.field, tick->stroke.to.z) ||
                      tick->speed_mm_s > highest_peclet * field_model_heat_speed_mm_s(&twin->job));
    return is_beyond ? QUALITY_OUT_OF_RANGE : QUALITY_GOOD;
}

static void predict(const struct twin_core *twin, const struct observation *seen,
                    struct prediction *prediction)
{
    const struct job *job = &twin->job;
    bool has_pool = seen->features[FEATURE_FIELD_OUTPUTS + PEAK_TEMP_C] >
                    (1 - temperature_error) * job->material.melt_c;
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        double value = i < POOL_OUTPUTS ? seen->features[FEATURE_FIELD_OUTPUTS + i] : NAN;
        bool is_temperature = output_is(i, KIND_TEMPERATURE);
        double least = i == LENGTH_MM ? least_length_error : least_size_error;
        double error = is_temperature
                           ? temperature_error * fabs(value - job->surroundings.temp_c)
                           : size_error * value + has_pool * least * job->beam.half_width_mm;
        double low = !is_temperature && error > value ? 0 : value - error;
        int decimals = output_quantities[i].decimals;
        prediction->row.output[i] = value;
        prediction->interval[i] = (struct range){round_to_decimals(low, decimals),
                                                 round_to_decimals(value + error, decimals)};
    }
    prediction->quality = quality_of(twin, &seen->tick);
}

const struct twin_kind field_twin = {.keeps_history = true, .predict = predict};
