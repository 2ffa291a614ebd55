/* Campaigns, for the commands that run one. */
#pragma once

#include "cli/command.h"
#include "sim/campaign/campaign.h"

#define PLAN_OPTIONS(plan)                                      \
    {"power",         0,                                        \
     "LOW:HIGH",      "Watts that the builds span (150:1200)",  \
     option_range,    &(plan).power_w,                          \
     ALLOWING(2, 3e4)},                                         \
        {"speed",           0,                                  \
         "LOW:HIGH",        "mm/s that the builds span (2:15)", \
         option_range,      &(plan).speed_mm_s,                 \
         ALLOWING(0.1, 200)},                                   \
        SEED_OPTION(&(plan).seed)

struct plan default_plan(void);
bool run_campaign(const struct plan *plan, const char *folder, int threads, struct error *err);
