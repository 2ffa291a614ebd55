/* What travels between machines, the daemon and its readers. docs/protocol.md describes each. */
#pragma once

#include "proto/sample.h"

enum { MACHINE_NAME_SIZE = 65, BUILD_SIZE = 257 };
enum { ALERT_NAME_SIZE = 48, ALERT_TEXT_SIZE = 320 };

enum topic { TOPIC_TELEMETRY, TOPIC_PREDICTION, TOPIC_ALERT, TOPIC_SETPOINT, TOPIC_COUNT };
enum alert_state { ALERT_RAISED, ALERT_CLEARED, ALERT_ACKNOWLEDGED, ALERT_SHELVED, ALERT_STATES };
enum severity { SEVERITY_LOW, SEVERITY_MEDIUM, SEVERITY_HIGH, SEVERITY_COUNT };

extern const char *const topic_names[TOPIC_COUNT];
extern const char *const alert_state_names[ALERT_STATES];
extern const char *const severity_names[SEVERITY_COUNT];

struct telemetry {
    struct sample sample;
    bool has_seq, has_build;
    bool is_last;     /* the sender has finished, so the silence after this is no fault */
    bool is_lockstep; /* its clock stands still until each sample has been answered */
    uint64_t seq;
    uint64_t connection; /* that it came by, which only the daemon knows */
    char build[BUILD_SIZE];
};

struct alert {
    double t_s;
    char name[ALERT_NAME_SIZE];
    enum alert_state state;
    enum severity severity;
    char text[ALERT_TEXT_SIZE];
};

struct setpoint {
    double t_s, valid_for_s;
    double setting[SETTING_COUNT]; /* power, speed and wire feed */
    double expected[OUTPUT_COUNT];
    bool is_armed, is_feasible;
};

/* One message, with the machine and build that it is about. The topic says which pointer is set. */
struct event {
    enum topic topic;
    const char *machine, *build;
    uint64_t seq;
    bool setpoint_follows; /* a search has begun from this prediction */
    const struct telemetry *telemetry;
    const struct prediction *prediction;
    const struct alert *alert;
    const struct setpoint *setpoint;
};
