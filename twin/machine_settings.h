/* What an engineer may set for one machine, in the configuration file or with `meltwin ctl set`. */
#pragma once

#include <stdint.h>

#include "base/archive.h"
#include "proto/files/settings.h"
#include "proto/quantity.h"

enum { PATH_SIZE = 1024 };

/* reading = gain * truth + offset, `delay_s` late, and to be trusted only inside `valid`. */
struct sensor_declaration {
    double gain, offset, delay_s;
    struct range valid;
};

/* A number that has not been set is NAN. */
struct machine_settings {
    double target[OUTPUT_COUNT];
    struct range band[OUTPUT_COUNT];
    struct sensor_declaration sensor[OUTPUT_COUNT];
    struct range bounds[SETTING_COUNT];
    double slew_per_s[SETTING_COUNT];
    bool feed_follows_speed, may_exceed_program;
    double overheated_depth_mm, build_ends_after_s;
    char model[PATH_SIZE], job[PATH_SIZE]; /* only the configuration file can name files */
    uint64_t stated;                       /* a bit for each key of the table that the file gives */
};

struct machine_settings machine_settings_default(void);
bool machine_settings_check(const struct machine_settings *settings, struct error *err);

/* From a section of the configuration file, over what they are. */
bool machine_settings_read(const struct ini *section, struct machine_settings *settings,
                           struct error *err);

/* What the file says that setpoints may do, a command can only narrow. Bounds that the command has
 * unset go back to the file's. */
bool machine_settings_keep_within(struct machine_settings *settings,
                                  const struct machine_settings *file, struct error *err);

/* "key=value", where a value of "none" restores the default. */
bool machine_settings_assign(struct machine_settings *settings, const char *assignment,
                             struct error *err);

/* "output=value", for a target. */
bool machine_settings_aim(struct machine_settings *settings, const char *assignment,
                          struct error *err);

/* As a [machine] section. The caller frees the text. */
char *machine_settings_text(const struct machine_settings *settings);
bool machine_settings_parse(const char *text, struct machine_settings *settings, struct error *err);

bool machine_settings_have_target(const struct machine_settings *settings);
bool machine_settings_have_sensor(const struct machine_settings *settings);

bool sensor_declarations_match(const struct sensor_declaration *a,
                               const struct sensor_declaration *b);

void sensor_declaration_archive(struct sensor_declaration *sensor, struct archive *archive);

static inline bool sensor_is_declared(const struct sensor_declaration *sensor)
{
    return !isnan(sensor->gain);
}
