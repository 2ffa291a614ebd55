/* The heat equation in enthalpy form, V dH/dt = sum of g (u' - u) + power, on a 7-point stencil.
 * models/heat/step.h gives the terms, and the bound on the step. */
#pragma once

#include "models/kernels/vector.h"

INLINE vector curve_vector(const struct curve *curve, vector x)
{
    vector sums[2] = {splat(curve->base), curve->slope * x};
    UNROLLED
    for (int i = 0; i < CURVE_KNOTS; i++)
        sums[i % 2] += curve->bend[i] * vector_max(x, splat(curve->knot[i]));
    return sums[0] + sums[1];
}

INLINE vector surface_flux(const struct heat_laws *laws, vector enthalpy)
{
    vector kelvin = curve_vector(&laws->temp_c, enthalpy) + 273.15F;
    float ambient = laws->ambient_k;
    vector radiative = (kelvin + ambient) * (kelvin * kelvin + ambient * ambient);
    return (laws->convection_w_mm2k + laws->radiation_w_mm2k4 * radiative) * (kelvin - ambient);
}

static struct heat_survey heat_prepare(const struct heat_mesh *shared_mesh,
                                       const struct heat_laws *shared_laws, float duration_s)
{
    /* Copies, so that the compiler knows that the stores leave them alone. */
    const struct heat_mesh mesh = *shared_mesh;
    const struct heat_laws laws = *shared_laws;
    vector hottest = {0};
    vector lost_w = {0};
    for (int group = 0; group < mesh.group_count; group++)
        for (int i = mesh.groups[group]; i < mesh.groups[group] + VECTOR_FLOATS; i += LANES) {
            vector enthalpy = load(mesh.enthalpy + i);
            /* The loss is held for the whole duration, so it must not overshoot the ambient. */
            vector excess = vector_max(vector_max(enthalpy, -enthalpy) - 1e-6F, splat(0));
            vector loss_w = vector_clamp(surface_flux(&laws, enthalpy) * load(mesh.surface_mm2 + i),
                                         excess * load(mesh.volume_mm3 + i) * (0.5F / duration_s));
            store(mesh.power_w + i, -loss_w);
            store(mesh.potential + i, curve_vector(&laws.potential, enthalpy));
            lost_w += loss_w;
            hottest = vector_max(hottest, enthalpy);
        }
    return (struct heat_survey){highest_lane(hottest), sum_of_lanes(lost_w)};
}

INLINE vector inflow_along(const struct heat_mesh *mesh, int axis, ptrdiff_t i, vector own)
{
    const float *conductance = mesh->conductance_mm[axis];
    ptrdiff_t stride = mesh->stride[axis];
    return load(conductance + i) * (load(mesh->potential + i + stride) - own) +
           load(conductance + i - stride) * (load(mesh->potential + i - stride) - own);
}

static float heat_conduct(const struct heat_mesh *shared_mesh, const struct heat_laws *laws,
                          float step_s, int first_group, int end_group)
{
    const struct heat_mesh mesh = *shared_mesh;
    const struct curve potential = laws->potential;
    vector hottest = {0};
    for (int group = first_group; group < end_group; group++) {
        ptrdiff_t first = mesh.groups[group];
        for (ptrdiff_t i = first; i < first + VECTOR_FLOATS; i += LANES) {
            vector own = load(mesh.potential + i);
            vector power_w = (load(mesh.power_w + i) + inflow_along(&mesh, 0, i, own)) +
                             (inflow_along(&mesh, 1, i, own) + inflow_along(&mesh, 2, i, own));
            vector enthalpy =
                load(mesh.enthalpy + i) + power_w * (step_s * load(mesh.inverse_volume + i));
            store(mesh.enthalpy + i, enthalpy);
            store(mesh.next_potential + i, curve_vector(&potential, enthalpy));
            hottest = vector_max(hottest, enthalpy);
        }
    }
    return highest_lane(hottest);
}

INLINE vector ramp_at(struct ramp ramp, int row, vector columns)
{
    return ramp.first + ramp.per_row * (float)row + ramp.per_column * columns;
}

/* From 0 to 1, as `inside` goes from half an edge outside to half an edge in. */
INLINE vector edge_at(vector inside)
{
    return 1 - vector_max(1 - vector_max(inside + 0.5F, splat(0)), splat(0));
}

INLINE vector profile_at(const struct bell *bell, vector squared)
{
    if (bell->rim_squared == 0)
        return vector_exp(-3 * squared);
    return edge_at((bell->rim_squared - squared) * bell->per_edge_squared) *
           edge_at((squared - bell->hole_squared) * bell->per_edge_squared);
}

static double bell_values(const struct bell *shared, float *values)
{
    const struct bell bell = *shared;
    vector lanes = {0};
    for (int lane = 0; lane < LANES; lane++)
        lanes[lane] = (float)lane;
    vector sum = {0};
    for (int row = 0; row < bell.rows; row++)
        for (int column = 0; column < bell.columns; column += LANES, values += LANES) {
            vector along = ramp_at(bell.along, row, lanes + (float)column);
            vector across = ramp_at(bell.across, row, lanes + (float)column);
            along = vector_max(along * (1 / bell.front), along * (-1 / bell.rear));
            vector squared = along * along + across * across;
            vector value = (vector)((int_vector)profile_at(&bell, squared) &
                                    (squared < bell.cut_off * bell.cut_off));
            store(values, value);
            sum += value;
        }
    return sum_of_lanes(sum);
}
