/* The bridges between the daemon and a plant's own protocols. */
#pragma once

#include "bridge/config.h"

/* Each checks its configuration, and unless `only_checks`, runs until the process is told to stop.
 */
typedef bool bridge(const struct bridge_config *config, bool only_checks, struct error *err);

bridge bridge_mqtt, bridge_modbus;

/* Call it often: it also tells systemd that the bridge is alive. */
bool bridge_should_stop(void);
