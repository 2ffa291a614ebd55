#include "models/heat/laws.h"

#include "base/memory.h"

static const double stefan_boltzmann_w_m2k4 = 5.67e-8;
static const double coldest_c = -50, hottest_c = 6100, sample_step_c = 10;

enum { MOST_SAMPLES = 620 + 2 * PROPERTY_POINTS + 3 };

/* A function of enthalpy, and how much it changes for an error of one kelvin. */
struct samples {
    int count;
    double x[MOST_SAMPLES], y[MOST_SAMPLES], per_kelvin[MOST_SAMPLES];
};

/* Of a property over temperature, from coldest_c. */
static double integral(const struct property *property, double temp_c)
{
    double sum = 0;
    double from_c = coldest_c;
    for (int i = 0; i <= property->count; i++) {
        double to_c = i < property->count ? clamp(property->temp_c[i], from_c, temp_c) : temp_c;
        sum += (to_c - from_c) * property_at(property, (from_c + to_c) / 2);
        from_c = to_c;
    }
    return sum;
}

double enthalpy_at(const struct job *job, double temp_c)
{
    const struct material *m = &job->material;
    double liquid = clamp((temp_c - m->solidus_c) / (m->liquidus_c - m->solidus_c), 0, 1);
    double sensible_j_kg = integral(&m->specific_heat_j_kgk, temp_c) -
                           integral(&m->specific_heat_j_kgk, job->surroundings.temp_c);
    return 1e-9 * m->density_kg_m3 * (sensible_j_kg + liquid * m->latent_heat_j_kg);
}

double potential_at(const struct job *job, double temp_c)
{
    const struct property *conductivity = &job->material.conductivity_w_mk;
    return 1e-3 *
           (integral(conductivity, temp_c) - integral(conductivity, job->surroundings.temp_c));
}

static double first_above(double temp_c, const double *corners_c, int count, double otherwise_c)
{
    for (int i = 0; i < count; i++)
        if (corners_c[i] > temp_c)
            otherwise_c = lesser(otherwise_c, corners_c[i]);
    return otherwise_c;
}

/* Samples are evenly spaced, and also fall on every corner of the tables. */
static double next_sample_c(const struct material *m, double temp_c)
{
    const struct property *heat = &m->specific_heat_j_kgk;
    const struct property *conductivity = &m->conductivity_w_mk;
    double next_c = temp_c + sample_step_c;
    next_c = first_above(temp_c, heat->temp_c, heat->count, next_c);
    next_c = first_above(temp_c, conductivity->temp_c, conductivity->count, next_c);
    return first_above(temp_c, (double[]){m->solidus_c, m->liquidus_c}, 2, next_c);
}

/* The furthest sample whose chord from `from` passes within the tolerance of all between. */
static int longest_chord(const struct samples *s, int from, double tolerance_k)
{
    struct range slopes = {-INFINITY, INFINITY};
    int furthest = from + 1;
    for (int i = from + 1; i < s->count && slopes.low <= slopes.high; i++) {
        double run = s->x[i] - s->x[from];
        double rise = s->y[i] - s->y[from];
        if (range_holds(slopes, rise / run))
            furthest = i;
        slopes.low = greater(slopes.low, (rise - tolerance_k * s->per_kelvin[i]) / run);
        slopes.high = lesser(slopes.high, (rise + tolerance_k * s->per_kelvin[i]) / run);
    }
    return furthest;
}

static bool fit_within(const struct samples *s, double tolerance_k, struct curve *curve)
{
    *curve = (struct curve){0};
    double slope = 0;
    double base = s->y[0];
    int from = 0;
    for (int knot = -1; knot < CURVE_KNOTS && from < s->count - 1; knot++) {
        int to = longest_chord(s, from, tolerance_k);
        double bend = (s->y[to] - s->y[from]) / (s->x[to] - s->x[from]) - slope;
        if (knot < 0) {
            curve->slope = (float)bend;
        } else {
            curve->knot[knot] = (float)s->x[from];
            curve->bend[knot] = (float)bend;
        }
        slope += bend;
        base -= bend * s->x[from];
        from = to;
    }
    curve->base = (float)base;
    return from == s->count - 1;
}

static struct curve closest_fit(const struct samples *samples)
{
    struct curve curve;
    double tolerance_k = 0.05;
    while (!fit_within(samples, tolerance_k, &curve))
        tolerance_k *= 1.2;
    return curve;
}

struct heat_laws laws_of(const struct job *job)
{
    const struct material *material = &job->material;
    struct samples *temps = allocate(2, sizeof *temps);
    struct samples *potentials = temps + 1;
    double temp_c = job->surroundings.temp_c;
    for (int i = 0; temp_c < hottest_c && i < MOST_SAMPLES; i++) {
        temps->x[i] = potentials->x[i] = enthalpy_at(job, temp_c);
        temps->y[i] = temp_c;
        temps->per_kelvin[i] = 1;
        potentials->y[i] = 1e-3 * integral(&material->conductivity_w_mk, temp_c);
        potentials->per_kelvin[i] = 1e-3 * property_at(&material->conductivity_w_mk, temp_c);
        temps->count = potentials->count = i + 1;
        temp_c = next_sample_c(material, temp_c);
    }
    struct heat_laws laws = {
        .potential = closest_fit(potentials),
        .temp_c = closest_fit(temps),
        .ambient_k = (float)(job->surroundings.temp_c + 273.15),
        .convection_w_mm2k = (float)(1e-6 * job->surroundings.convection_w_m2k),
        .radiation_w_mm2k4 = (float)(1e-6 * material->emissivity * stefan_boltzmann_w_m2k4),
    };
    free(temps);
    return laws;
}

float curve_at(const struct curve *curve, float x)
{
    float y = curve->base + curve->slope * x;
    for (int i = 0; i < CURVE_KNOTS; i++)
        y += curve->bend[i] * (x > curve->knot[i] ? x : curve->knot[i]);
    return y;
}

float laws_diffusivity(const struct heat_laws *laws, float enthalpy)
{
    const struct curve *potential = &laws->potential;
    float slope = potential->slope;
    float highest = slope;
    for (int i = 0; i < CURVE_KNOTS && potential->knot[i] <= enthalpy; i++) {
        slope += potential->bend[i];
        highest = slope > highest ? slope : highest;
    }
    return highest;
}
