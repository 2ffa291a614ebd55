/* Builds to simulate: the paper's factorial design, and random ones for training and testing. */
#pragma once

#include "proto/files/job.h"
#include "proto/path.h"

enum design {
    DESIGN_RANDOM, /* the families of shapes that models train on */
    DESIGN_UNSEEN, /* other families, kept for testing */
    DESIGN_PAPER,
    DESIGN_VALIDATION, /* yet others, to choose settings by */
    DESIGN_COUNT
};

enum { PAPER_RUNS = 27, BUILD_NAME_SIZE = 40 };

extern const char *const design_names[DESIGN_COUNT + 1];

/* It holds no pointers, so it can be sent to another process. */
struct plan {
    enum design design;
    struct job job;
    int seed, builds;
    struct range power_w, speed_mm_s;
};

struct build {
    char name[BUILD_NAME_SIZE];
    struct job job;
    struct path path; /* the caller releases it */
};

/* A build depends on the plan and its own index, and not on how many builds there are. */
struct build build_of(const struct plan *plan, int index);

struct paper_settings {
    double power_w, speed_mm_s, hatch_percent;
};

/* Runs are numbered from 1, as in the paper's Table 2. */
struct paper_settings paper_settings_of(int run);
