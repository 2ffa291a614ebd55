#include "proto/events.h"

const char *const topic_names[] = {"telemetry", "prediction", "alert", "setpoint"};
const char *const alert_state_names[] = {"raised", "cleared", "acknowledged", "shelved"};
const char *const severity_names[] = {"low", "medium", "high"};
