/* meltwind: one thread that serves every tick, with the optimiser, the disk and HTTP on others. */
#pragma once

#include "daemon/config/config.h"

/* Loads the configuration and its models, and does nothing with them. */
bool service_check(const struct overrides *overrides, struct error *err);

/* Until SIGTERM or SIGINT. */
bool service_run(const struct overrides *overrides, struct error *err);
