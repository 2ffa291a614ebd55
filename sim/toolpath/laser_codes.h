/* How a machine's G-code switches the laser and sets its power. */
#pragma once

#include "proto/files/job.h"
#include "sim/toolpath/block.h"

enum { MOST_CODES = 8 };

/* Alternatives, from a list with commas. */
struct codes {
    int count;
    struct block patterns[MOST_CODES];
};

struct laser {
    const struct dialect *dialect;
    struct codes on, off;
    struct block power_code; /* words that must stand beside the power's own */
    char power_name[sizeof((struct word){0}).name];
    bool is_on;
    double power_w; /* NAN until the file or the job gives one */
};

/* `key` is the setting that the text came from. */
bool codes_parse(const char *text, const char *key, struct codes *codes, struct error *err);

bool laser_init(struct laser *laser, const struct dialect *dialect, struct error *err);
void laser_obey(struct laser *laser, const struct block *block);

/* The power of a move made now. */
bool laser_power(const struct laser *laser, double *power_w, struct error *err);
