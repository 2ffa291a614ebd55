#include "cli/settings.h"

bool option_target(const struct option_spec *spec, const char *text, struct error *err)
{
    return machine_settings_aim(spec->target, text, err) || failed_at(err, "OUTPUT=VALUE");
}

bool option_setting(const struct option_spec *spec, const char *text, struct error *err)
{
    return machine_settings_assign(spec->target, text, err) || failed_at(err, "KEY=VALUE");
}
