/* How a machine's G-code switches the laser and sets its power. */
#pragma once

#include "proto/files/job.h"
#include "proto/toolpath/block.h"

enum { MOST_PATTERNS = 8 };

/* Alternatives, from a list with commas. */
struct patterns {
    int count;
    struct block at[MOST_PATTERNS];
};

/* A job's [toolpath], with its codes parsed. */
struct laser_codes {
    const struct dialect *dialect;
    struct patterns on, off, ignored;
    struct block power_code; /* words that must stand beside the power's own */
    char power_name[sizeof((struct word){0}).name];
};

struct laser {
    bool is_on;
    bool needs_feed; /* as under grbl's M4, where rapids and dwells are dark */
    double power_w;  /* NAN until the file or the job gives one */
};

bool laser_codes_parse(const struct dialect *dialect, struct laser_codes *codes, struct error *err);

/* The first that the block matches, or NULL. */
const struct block *patterns_match(const struct patterns *patterns, const struct block *block);

bool is_ignored(const struct laser_codes *codes, const struct word *word);

bool power_is_spindle_speed(const struct laser_codes *codes);

/* Whether the job says that a code switches the laser or sets its power. */
bool is_laser_code(const struct laser_codes *codes, const struct word *word);

struct laser laser_at_start(const struct laser_codes *codes);

/* Takes back what the spindle's words had set, and nothing that other codes set. */
void laser_restore_spindle(struct laser *laser, const struct laser_codes *codes,
                           const struct laser *saved);

/* Of a block whose words have their roles. */
bool laser_obey(struct laser *laser, const struct laser_codes *codes, const struct block *block,
                struct error *err);
