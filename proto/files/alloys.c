#include "proto/files/alloys.h"

#include "base/memory.h"
#include "base/text.h"

static const char *const names[] = {"Ti-6Al-4V", "316L", "IN718", "IN625", "low-carbon-steel"};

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
     .specific_heat_j_kgk = {6, {25, 527, 827, 1127, 1255, 1337}, {425, 531, 635, 634, 659, 775}},
     .conductivity_w_mk = {6,
                           {25, 527, 827, 1127, 1255, 1337},
                           {9.94, 18.34, 22.72, 25.32, 25.32, 67}},
     .latent_heat_j_kg = 196850,
     .solidus_c = 1255,
     .liquidus_c = 1337,
     .melt_c = 1256,
     .emissivity = 0.4,
     .boiling_c = 2913},
    /* Special Metals' data sheet, carried on in a straight line to the solidus */
    {.density_kg_m3 = 8440,
     .specific_heat_j_kgk = {2, {25, 1290}, {411, 720}},
     .conductivity_w_mk = {5, {25, 538, 982, 1290, 1350}, {9.9, 17.5, 25.2, 30.5, 75}},
     .latent_heat_j_kg = 227000,
     .solidus_c = 1290,
     .liquidus_c = 1350,
     .melt_c = 1291,
     .emissivity = 0.4,
     .boiling_c = 2913},
    /* EN 1993-1-2 for the solid. Its spike at 735 degrees is lower here, with the same heat in it.
     */
    {.density_kg_m3 = 7850,
     .specific_heat_j_kgk = {9,
                             {25, 400, 600, 700, 735, 770, 850, 1480, 1520},
                             {443, 606, 760, 950, 2250, 900, 650, 650, 820}},
     .conductivity_w_mk = {4, {25, 800, 1480, 1520}, {53.2, 27.3, 27.3, 83}},
     .latent_heat_j_kg = 247000,
     .solidus_c = 1480,
     .liquidus_c = 1520,
     .melt_c = 1481,
     .emissivity = 0.7,
     .boiling_c = 2861},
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
