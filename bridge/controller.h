/* A controller on Modbus TCP: its register map, and reading and writing it. */
#pragma once

#include <modbus.h>

#include "bridge/registers.h"

enum { BUILD_POINT = SIGNAL_COUNT, READ_POINTS };

struct controller {
    modbus_t *link;
    bool is_connected;
    struct point read[READ_POINTS], written[WRITTEN_COUNT];
    struct binding binding;
};

/* Release it whether or not this succeeds. */
bool controller_init(struct controller *controller, const struct bridge_config *config,
                     struct error *err);
void controller_release(struct controller *controller);

/* These connect if need be, and hang up after a failure. A point that is not configured reads as
 * NAN, and is not written. */
bool controller_read(struct controller *controller, double values[READ_POINTS], struct error *err);

/* In our units. */
bool controller_write(struct controller *controller, int written, double value, struct error *err);
