#include "twin/machine_settings.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

#define KEY(key, type, field, low, high)                                                        \
    {                                                                                           \
        "machine", key, &type##_setting, offsetof(struct machine_settings, field), {low, high}, \
            NULL                                                                                \
    }
#define OUTPUT_KEYS(output, name, decimals, low, high, kind, highest)            \
    KEY(name "_target", number, target[output], 0.001, highest),                 \
        KEY(name "_band", range, band[output], 0, highest),                      \
        KEY(name "_gain", number, sensor[output].gain, 0.01, 100),               \
        KEY(name "_offset", number, sensor[output].offset, -(highest), highest), \
        KEY(name "_delay_s", number, sensor[output].delay_s, 0, 0.5),            \
        KEY(name "_valid", range, sensor[output].valid, -(highest), highest),

/* The limits on setpoints come first. */
static const struct setting machine_setting_table[] = {
    KEY("power_w", range, bounds[0], 1, 1e5),
    KEY("speed_mm_s", range, bounds[1], 0.01, 1e3),
    KEY("wire_feed_mm_s", range, bounds[2], 0.01, 1e4),
    KEY("power_slew_w_s", number, slew_per_s[0], 0.1, 1e6),
    KEY("speed_slew_mm_s2", number, slew_per_s[1], 0.001, 1e4),
    KEY("wire_feed_slew_mm_s2", number, slew_per_s[2], 0.001, 1e4),
    KEY("feed_follows_speed", switch, feed_follows_speed, 0, 0),
    KEY("may_exceed_program", switch, may_exceed_program, 0, 0),
    KEY("overheated_depth_mm", number, overheated_depth_mm, 0.01, 1e3),
    KEY("build_ends_after_s", number, build_ends_after_s, 1, 1e9),
    OUTPUT_TABLE(OUTPUT_KEYS) /* and then those that only a file can give */
    KEY("model", text, model, 0, PATH_SIZE - 1),
    KEY("job", text, job, 0, PATH_SIZE - 1),
};
static const int may_exceed_setting = 2 * SETTING_COUNT + 1, limit_settings = 2 * SETTING_COUNT + 2;
static const int file_settings = 2;
static const int machine_setting_count = COUNT_OF(machine_setting_table);

struct machine_settings machine_settings_default(void)
{
    const struct range unset = {NAN, NAN};
    struct machine_settings settings = {
        .bounds = {unset, unset, unset},
        .slew_per_s = {2000, 10, 50},
        .overheated_depth_mm = NAN,
        .build_ends_after_s = 21600,
        .stated = 1U << may_exceed_setting, /* a file that is silent has not allowed it */
    };
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        settings.target[i] = NAN;
        settings.band[i] = unset;
        settings.sensor[i] = (struct sensor_declaration){NAN, NAN, NAN, unset};
    }
    return settings;
}

bool machine_settings_check(const struct machine_settings *settings, struct error *err)
{
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        const struct sensor_declaration *s = &settings->sensor[i];
        const char *name = output_quantities[i].name;
        int given = !isnan(s->gain) + !isnan(s->offset) + !isnan(s->delay_s) + !isnan(s->valid.low);
        if (given != 0 && given != 4)
            return refuse(err,
                          "a sensor is declared by all four of %s_gain, %s_offset, "
                          "%s_delay_s and %s_valid",
                          name, name, name, name);
    }
    return true;
}

bool machine_settings_read(const struct ini *section, struct machine_settings *settings,
                           struct error *err)
{
    for (const struct ini_entry *e = section->entries; e < section->entries + section->count; e++)
        for (int i = 0; e->key && i < limit_settings; i++)
            settings->stated |= (uint64_t)(strcasecmp(e->key, machine_setting_table[i].key) == 0)
                                << i;
    return settings_apply(machine_setting_table, machine_setting_count, section, settings, err);
}

static bool is_within(const struct setting *limit, void *value, const void *allowed)
{
    if (limit->type == &switch_setting)
        return *(bool *)value <= *(const bool *)allowed;
    if (limit->type == &number_setting)
        return *(double *)value <= *(const double *)allowed;
    struct range *bounds = value;
    const struct range *widest = allowed;
    *bounds = isnan(bounds->low) ? *widest : *bounds;
    return range_holds(*widest, bounds->low) && range_holds(*widest, bounds->high);
}

bool machine_settings_keep_within(struct machine_settings *settings,
                                  const struct machine_settings *file, struct error *err)
{
    for (int i = 0; i < limit_settings; i++) {
        const struct setting *limit = &machine_setting_table[i];
        if (!(file->stated >> i & 1) ||
            is_within(limit, (char *)settings + limit->offset, (const char *)file + limit->offset))
            continue;
        char *text = settings_text(limit, 1, file);
        error_set(err, true, "the configuration has %s, which a command may narrow but not widen",
                  text_trim(strchr(text, '\n')));
        free(text);
        return false;
    }
    return true;
}

bool machine_settings_assign(struct machine_settings *settings, const char *assignment,
                             struct error *err)
{
    struct machine_settings defaults = machine_settings_default();
    return settings_assign(machine_setting_table, machine_setting_count - file_settings, assignment,
                           settings, &defaults, err);
}

bool machine_settings_aim(struct machine_settings *settings, const char *assignment,
                          struct error *err)
{
    int length = (int)strcspn(assignment, "=");
    char *output = allocate_text("%.*s", length, assignment);
    char *for_target = allocate_text("%s_target%s", text_trim(output), assignment + length);
    bool ok =
        output_named(text_trim(output)) >= 0
            ? machine_settings_assign(settings, for_target, err)
            : refuse(err, "\"%s\" is not an output; expected, for example, depth_mm=1.2", output);
    free(output);
    free(for_target);
    return ok;
}

char *machine_settings_text(const struct machine_settings *settings)
{
    return settings_text(machine_setting_table, machine_setting_count - file_settings, settings);
}

bool machine_settings_parse(const char *text, struct machine_settings *settings, struct error *err)
{
    struct ini ini;
    bool ok = ini_read(text, "the settings", &ini, err) &&
              settings_apply(machine_setting_table, machine_setting_count, &ini, settings, err);
    ini_release(&ini);
    return ok;
}

bool machine_settings_have_target(const struct machine_settings *settings)
{
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (!isnan(settings->target[i]))
            return true;
    return false;
}

bool machine_settings_have_sensor(const struct machine_settings *settings)
{
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (sensor_is_declared(&settings->sensor[i]))
            return true;
    return false;
}

bool sensor_declarations_match(const struct sensor_declaration *a,
                               const struct sensor_declaration *b)
{
    if (!sensor_is_declared(a) || !sensor_is_declared(b))
        return sensor_is_declared(a) == sensor_is_declared(b);
    return a->gain == b->gain && a->offset == b->offset && a->delay_s == b->delay_s &&
           a->valid.low == b->valid.low && a->valid.high == b->valid.high;
}

void sensor_declaration_archive(struct sensor_declaration *sensor, struct archive *archive)
{
    double *numbers[] = {&sensor->gain, &sensor->offset, &sensor->delay_s, &sensor->valid.low,
                         &sensor->valid.high};
    for (int i = 0; i < COUNT_OF(numbers); i++)
        archive_optionals(archive, numbers[i], 1);
}
