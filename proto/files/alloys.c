#include "proto/files/alloys.h"

#include "base/memory.h"
#include "base/text.h"

static const char *const names[] = {"Ti-6Al-4V", "316L", "IN718"};

/* The last conductivity of each is about 2.5 times the liquid's own. It stands in for the flow in
 * the pool, which the solver leaves out. docs/simulation.md gives the sources in full. */
static const struct material materials[COUNT_OF(names)] = {
    /* Mills (2002) */
    {.density_kg_m3 = 4420,
     .specific_heat_j_kgk = {2, {25, 1650}, {546, 759}},
     .conductivity_w_mk = {3, {25, 1650, 1700}, {7, 28.4, 83.5}},
     .latent_heat_j_kg = 286000,
     .solidus_c = 1604,
     .liquidus_c = 1650,
     .melt_c = 1605,
     .emissivity = 0.8,
     .boiling_c = 3040},
    /* Kim (1975) */
    {.density_kg_m3 = 7955,
     .specific_heat_j_kgk = {3, {25, 1397, 1457}, {499, 681, 770}},
     .conductivity_w_mk = {3, {25, 1397, 1457}, {13.9, 35.5, 45.2}},
     .latent_heat_j_kg = 268000,
     .solidus_c = 1397,
     .liquidus_c = 1457,
     .melt_c = 1398,
     .emissivity = 0.4,
     .boiling_c = 2817},
    /* Agazhanov et al. (2019) for the solid, Hosaeus et al. (2001) for the liquid */
    {.density_kg_m3 = 8170,
     .specific_heat_j_kgk = {4, {25, 1127, 1255, 1337}, {425, 634, 659, 775}},
     .conductivity_w_mk = {4, {25, 1127, 1255, 1337}, {9.94, 25.32, 25.32, 67}},
     .latent_heat_j_kg = 196850,
     .solidus_c = 1255,
     .liquidus_c = 1337,
     .melt_c = 1256,
     .emissivity = 0.4,
     .boiling_c = 2913},
};

bool alloy_named(const char *name, struct material *material, struct error *err)
{
    int found = text_find(name, names, COUNT_OF(names));
    char known[256];
    if (found < 0)
        return refuse(err, "there is no alloy \"%s\"; expected one of %s", name,
                      text_join(known, sizeof known, names, COUNT_OF(names)));
    *material = materials[found];
    return true;
}

struct material alloy_default(void)
{
    return materials[0];
}
