/* The built-in materials. */
#pragma once

#include "proto/files/job.h"

bool alloy_named(const char *name, struct material *material, struct error *err);
struct material alloy_default(void);
