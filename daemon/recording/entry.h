/* One thing that happened in a build: a sample, with what the twin made of it, or a setpoint. */
#pragma once

#include "proto/events.h"

/* Each is kept in its own order. The numbers are stored. */
enum entry_kind { ENTRY_SAMPLE = 0, ENTRY_SETPOINT = 1, ENTRY_KINDS };

struct entry {
    struct setpoint setpoint;

    struct telemetry telemetry; /* without its build */
    double clock_offset_s;      /* the machine's clock less the twin's */
    bool withdraws_previous;    /* the sample before had a wild time, and the twin took it back */
    bool has_prediction;
    struct prediction prediction; /* its inputs are the sample's, but for the time */
};
