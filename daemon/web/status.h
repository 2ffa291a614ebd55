/* The daemon's and its machines' state as JSON, for `meltwin ctl status` and the dashboard. */
#pragma once

#include "proto/wire/json_body.h"
#include "twin/machine/machine_status.h"

struct totals {
    uint64_t samples, predictions, setpoints, alerts, dropped, late, refused_keys, refused_machines;
    uint64_t unrecorded, database_bytes;
    bool is_recording;
};

json_t *json_from_status(const struct machine_status *status);

/* With an empty object under "machines". */
json_t *json_from_totals(const struct totals *totals);
