/* The life of one alarm, after ISA-18.2: delays, acknowledgement and shelving. It is a pure state
 * machine, and each call returns what, if anything, should be announced. */
#pragma once

#include "proto/events.h"

#define NO_CHANGE ALERT_STATES

/* Between the two, as inside a deadband or while blanked, the alarm and its timer stand still. */
enum verdict { VERDICT_FINE, VERDICT_UNDECIDED, VERDICT_FAULTY };

struct delays {
    double on_s, off_s;
};

/* All zero is a quiet alarm. */
struct alarm {
    bool stands, is_acknowledged, is_shelved;
    double contrary_s; /* for how long the verdicts have been against its state */
    double shelved_until_host_s;
    struct alert last; /* its name, severity, and the words it was last raised with */
};

enum alert_state alarm_judge(struct alarm *alarm, enum verdict verdict, double elapsed_s,
                             struct delays delays);
enum alert_state alarm_acknowledge(struct alarm *alarm);

/* A shelved alarm goes on being judged, in silence. */
enum alert_state alarm_shelve(struct alarm *alarm, double until_host_s);
enum alert_state alarm_check_shelf(struct alarm *alarm, double host_s);
