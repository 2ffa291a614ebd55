#include "proto/files/job.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "proto/files/disk.h"
#include "proto/files/settings.h"

enum { LARGEST_JOB_BYTES = 1 << 20 };

static bool parse_alloy(const struct setting *setting, char *text, void *value, struct error *err)
{
    return alloy_named(text, value, err);
}

static bool parse_property(const struct setting *setting, char *text, void *value,
                           struct error *err)
{
    struct property *property = value;
    if (!strchr(text, ':')) {
        *property = (struct property){.count = 1};
        return setting_number(text, setting->allowed, &property->value[0], err);
    }
    *property = (struct property){0};
    char *rest = NULL;
    for (char *pair = strtok_r(text, " \t,", &rest); pair; pair = strtok_r(NULL, " \t,", &rest)) {
        int i = property->count++;
        char *colon = strchr(pair, ':');
        if (!colon)
            return refuse(err, "\"%s\" is not a temperature_c:value pair", pair);
        if (i == PROPERTY_POINTS)
            return refuse(err, "it has more than %d pairs", PROPERTY_POINTS);
        *colon = '\0';
        if (!setting_number(pair, (struct range){-273.15, 6000}, &property->temp_c[i], err) ||
            !setting_number(colon + 1, setting->allowed, &property->value[i], err))
            return false;
        if (i > 0 && property->temp_c[i] <= property->temp_c[i - 1])
            return refuse(err, "temperatures must rise, but %s follows %g", pair,
                          property->temp_c[i - 1]);
    }
    return true;
}

static void write_property(const struct setting *setting, const void *value, FILE *file)
{
    const struct property *property = value;
    for (int i = 0; i < property->count; i++)
        fprintf(file, "%s%.12g:%.12g", i ? " " : "", property->temp_c[i], property->value[i]);
}

/* The light is taken up near the surface, and a deeper source would melt too little. */
static bool parse_spot(const struct setting *setting, char *text, void *value, struct error *err)
{
    struct beam *beam = value;
    double spot_mm = 0;
    if (!setting_number(text, setting->allowed, &spot_mm, err))
        return false;
    beam->half_width_mm = beam->front_mm = beam->rear_mm =
        round_to_decimals(spot_mm / 2 / SPOT_RADIUS, 4);
    beam->depth_mm = beam->half_width_mm / 2;
    return true;
}

static const struct setting_type spot_setting = {parse_spot, NULL, NULL};
static const struct setting_type alloy_setting = {parse_alloy, NULL, NULL};
static const struct setting_type property_setting = {parse_property, write_property, NULL};

static const struct choice profiles[] = {
    {"gaussian", PROFILE_GAUSSIAN}, {"top_hat", PROFILE_TOP_HAT}, {"ring", PROFILE_RING}, {0}};
static const struct choice length_units[] = {{"mm", 1}, {"m", 1000}, {"inch", 25.4}, {0}};
static const struct choice time_units[] = {{"s", 1}, {"ms", 0.001}, {0}};
static const struct choice row_powers[] = {
    {"after", POWER_AFTER_ROW}, {"before", POWER_BEFORE_ROW}, {0}};

// NOLINTBEGIN(bugprone-macro-parentheses): a member's name cannot be put in parentheses
#define KEY(section, key, type, low, high)                                                     \
    {                                                                                          \
#section, #key, &type##_setting, offsetof(struct job, section.key), {low, high }, NULL \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define CHOICE(key, field, choices)                                                             \
    {                                                                                           \
        "toolpath", key, &choice_setting, offsetof(struct job, toolpath.field), {0, 0}, choices \
    }

static const struct setting settings[] = {
    {"material", "alloy", &alloy_setting, offsetof(struct job, material), {0, 0}, NULL},
    KEY(material, density_kg_m3, number, 500, 25000),
    KEY(material, specific_heat_j_kgk, property, 50, 50000),
    KEY(material, conductivity_w_mk, property, 0.1, 2000),
    KEY(material, latent_heat_j_kg, number, 0, 5e6),
    KEY(material, solidus_c, number, 50, 4000),
    KEY(material, liquidus_c, number, 50, 4000),
    KEY(material, melt_c, number, 50, 4000),
    KEY(material, emissivity, number, 0, 1),
    KEY(material, boiling_c, number, 100, 7000),
    {"beam", "spot_mm", &spot_setting, offsetof(struct job, beam), {0.1, 30}, NULL},
    {"beam", "profile", &choice_setting, offsetof(struct job, beam.profile), {0, 0}, profiles},
    KEY(beam, absorptivity, number, 0.01, 1),
    KEY(beam, half_width_mm, number, 0.02, 20),
    KEY(beam, depth_mm, number, 0.02, 20),
    KEY(beam, front_mm, number, 0.02, 20),
    KEY(beam, rear_mm, number, 0.02, 40),
    KEY(substrate, x_mm, range, -1e7, 1e7),
    KEY(substrate, y_mm, range, -1e7, 1e7),
    KEY(substrate, z_mm, range, -1e7, 1e7),
    KEY(substrate, preheat_c, number, -50, 2000),
    KEY(surroundings, temp_c, number, -50, 2000),
    KEY(surroundings, convection_w_m2k, number, 0, STRONGEST_CONVECTION_W_M2K),
    KEY(deposit, layer_mm, number, 0, 10),
    KEY(deposit, width_mm, number, 0.05, 40),
    KEY(mesh, element_mm, number, 0.02, 10),
    KEY(mesh, adaptive, switch, 0, 0),
    KEY(toolpath, on, text, 0, JOB_TEXT_SIZE - 1),
    KEY(toolpath, off, text, 0, JOB_TEXT_SIZE - 1),
    KEY(toolpath, power_word, text, 0, JOB_TEXT_SIZE - 1),
    KEY(toolpath, ignore, text, 0, JOB_TEXT_SIZE - 1),
    KEY(toolpath, full_power_w, number, 1, 1e5),
    KEY(toolpath, full_power_value, number, 1e-6, 1e12),
    CHOICE("units", unit_mm, length_units),
    CHOICE("dwell_unit", dwell_unit_s, time_units),
    CHOICE("row_power", row_power, row_powers),
    KEY(toolpath, rapid_mm_s, number, 0.1, 1e5),
};

enum { ALL_SETTINGS = COUNT_OF(settings) + MAPPING_SETTINGS };

static const struct setting *with_mapping(struct setting all[ALL_SETTINGS])
{
    mapping_settings(all + COUNT_OF(settings), offsetof(struct job, mapping));
    return memcpy(all, settings, sizeof settings);
}

struct job job_default(void)
{
    return (struct job){
        .material = alloy_default(),
        .beam =
            {.absorptivity = 0.6, .half_width_mm = 1, .depth_mm = 2, .front_mm = 1, .rear_mm = 2},
        .substrate = {{NAN, NAN}, {NAN, NAN}, {NAN, NAN}, .preheat_c = NAN},
        .surroundings = {.temp_c = 25, .convection_w_m2k = 30},
        .deposit = {.layer_mm = 0.5, .width_mm = 2},
        .mesh = {.element_mm = NAN, .adaptive = true},
        .toolpath = {.full_power_w = NAN,
                     .full_power_value = NAN,
                     .unit_mm = NAN,
                     .dwell_unit_s = NAN,
                     .rapid_mm_s = NAN},
    };
}

static bool check_consistency(const struct job *job, struct error *err)
{
    const struct material *material = &job->material;
    if (material->liquidus_c <= material->solidus_c)
        return refuse(err, "liquidus_c (%g) must be above solidus_c (%g)", material->liquidus_c,
                      material->solidus_c);
    /* Or a material of the user's own would keep titanium's isotherm, and show the wrong pool. */
    if (!range_holds((struct range){material->solidus_c, material->liquidus_c}, material->melt_c))
        return refuse(err, "melt_c (%g) must lie between solidus_c (%g) and liquidus_c (%g)",
                      material->melt_c, material->solidus_c, material->liquidus_c);
    if (fmax(job->substrate.preheat_c, job->surroundings.temp_c) >= material->solidus_c)
        return refuse(err, "preheat_c and temp_c must be below solidus_c (%g)",
                      material->solidus_c);
    if (!isnan(job->toolpath.full_power_value) && isnan(job->toolpath.full_power_w))
        return refuse(err, "full_power_value needs full_power_w beside it");
    return true;
}

bool job_amend_by_text(const char *text, const char *source, struct job *job, struct error *err)
{
    struct ini ini;
    struct setting all[ALL_SETTINGS];
    bool ok = ini_read(text, source, &ini, err) &&
              settings_apply(with_mapping(all), ALL_SETTINGS, &ini, job, err) &&
              (check_consistency(job, err) || failed_at(err, "%s", source));
    ini_release(&ini);
    return ok;
}

bool job_parse(const char *text, const char *source, struct job *job, struct error *err)
{
    *job = job_default();
    return job_amend_by_text(text, source, job, err);
}

bool job_amend(const char *path, struct job *job, struct error *err)
{
    char *text = disk_read_text(path, LARGEST_JOB_BYTES, err);
    bool ok = text && job_amend_by_text(text, path, job, err);
    free(text);
    return ok;
}

char *job_as_written(const char *path, struct error *err)
{
    char *text = disk_read_text(path, LARGEST_JOB_BYTES, err);
    for (char *part = text; part && *part;) {
        char *end = part + strcspn(part, "\t\r\n");
        char space = *end;
        *end = '\0';
        text_make_printable(part);
        *end = space;
        part = end + (space != '\0');
    }
    return text;
}

bool job_read(const char *path, struct job *job, struct error *err)
{
    *job = job_default();
    return job_amend(path, job, err);
}

struct job job_of_process(const struct job *job)
{
    struct job plain = job_default();
    plain.material = job->material;
    plain.beam = job->beam;
    return plain;
}

char *job_text(const struct job *job)
{
    struct setting all[ALL_SETTINGS];
    return settings_text(with_mapping(all), ALL_SETTINGS, job);
}

/* The line "key = value" that ends a setting's text. */
static const char *assignment_in(char *text)
{
    const char *line = strrchr(text_trim(text), '\n');
    return line ? line + 1 : "the default";
}

bool job_check_process(const struct job *job, const struct job *wanted, struct error *err)
{
    bool ok = true;
    for (const struct setting *s = settings; ok && s->offset < offsetof(struct job, substrate);
         s++) {
        char *given = settings_text(s, 1, job);
        char *expected = settings_text(s, 1, wanted);
        ok = strcmp(given, expected) == 0 ||
             s->offset == offsetof(struct job, material.boiling_c) ||
             refuse(err, "its %s has %s instead of %s", s->section, assignment_in(given),
                    assignment_in(expected));
        free(given);
        free(expected);
    }
    return ok;
}

double job_element_mm(const struct job *job)
{
    return isnan(job->mesh.element_mm) ? job->beam.half_width_mm / 4 : job->mesh.element_mm;
}

double property_at(const struct property *property, double temp_c)
{
    int above = 0;
    while (above < property->count && property->temp_c[above] < temp_c)
        above++;
    if (above == 0 || above == property->count)
        return property->value[above ? above - 1 : 0];
    const double *t = &property->temp_c[above - 1];
    const double *v = &property->value[above - 1];
    return v[0] + (v[1] - v[0]) * (temp_c - t[0]) / (t[1] - t[0]);
}
