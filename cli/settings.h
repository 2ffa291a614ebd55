/* A machine's settings on a command line. */
#pragma once

#include "base/options.h"
#include "twin/machine_settings.h"

#define SETTING_OPTIONS(settings, example)                                                       \
    {"target",      't',     "OUTPUT=VALUE", "What the pool should be; it may be repeated",      \
     option_target, settings},                                                                   \
    {                                                                                            \
        "set", 0, "KEY=VALUE", "A machine's setting, such as " example, option_setting, settings \
    }

option_reader option_target, option_setting;
