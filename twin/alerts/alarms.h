/* All of one machine's alarms, and the announcing of their changes. */
#pragma once

#include "twin/alerts/alarm.h"

/* The first five have one alarm for each output. */
enum alarm_id {
    ALARM_LOW = 0,
    ALARM_HIGH = ALARM_LOW + OUTPUT_COUNT,
    ALARM_STEP = ALARM_HIGH + OUTPUT_COUNT,
    ALARM_DRIFT = ALARM_STEP + OUTPUT_COUNT,
    ALARM_SENSOR = ALARM_DRIFT + OUTPUT_COUNT,
    ALARM_LACK_OF_FUSION = ALARM_SENSOR + OUTPUT_COUNT,
    ALARM_OVERHEATING,
    ALARM_VAPORISATION,
    ALARM_OUT_OF_RANGE,
    ALARM_CALIBRATION_DRIFT,
    ALARM_CALIBRATION_LARGE,
    ALARM_CALIBRATION_LIMIT,
    ALARM_DOUBTFUL,
    ALARM_TARGET_UNREACHABLE,
    ALARM_SETPOINTS_LATE,
    /* These outlast a build. */
    ALARM_TELEMETRY_STALE,
    ALARM_TELEMETRY_GAP,
    ALARM_TELEMETRY_REFUSED,
    ALARM_DISARMED,
    ALARM_TELEMETRY_LAG,
    ALARM_SECOND_SENDER,
    ALARM_RECORDING,
    ALARM_MACHINE_DROPPED,
    ALARM_COUNT
};

struct alarms {
    struct alarm all[ALARM_COUNT];
    /* The moment that verdicts are about. */
    double t_s, elapsed_s;
    struct vec3 at;

    void (*announce)(void *context, const struct alert *alert);
    void *context;
};

void alarms_init(struct alarms *alarms, void (*announce)(void *, const struct alert *),
                 void *context);

/* The text says what is wrong and by how much. It is only written if the alarm is raised, and the
 * place on the part is added to it. */
__attribute__((format(printf, 5, 6))) void alarms_judge(struct alarms *alarms, int id,
                                                        enum verdict verdict, struct delays delays,
                                                        const char *format, ...);

#define alarms_raise(alarms, id, ...) \
    alarms_judge(alarms, id, VERDICT_FAULTY, (struct delays){0}, __VA_ARGS__)
void alarms_clear(struct alarms *alarms, int id);

static inline bool alarm_stands(const struct alarms *alarms, int id)
{
    return alarms->all[id].stands;
}

/* Faulty past `raise`, fine within `clear`, and undecided in the deadband between. */
static inline enum verdict verdict_on(double value, double clear, double raise)
{
    if (value > raise)
        return VERDICT_FAULTY;
    return value > clear ? VERDICT_UNDECIDED : VERDICT_FINE;
}

/* With no name, all that stand. */
bool alarms_acknowledge(struct alarms *alarms, const char *name, struct error *err);
bool alarms_shelve(struct alarms *alarms, const char *name, double until_host_s, struct error *err);
void alarms_check_shelves(struct alarms *alarms, double host_s);

/* Those that stand or are shelved, the most severe first. Returns how many. */
int alarms_list(const struct alarms *alarms, struct alert *list, int most);

void alarms_archive(struct alarms *alarms, struct archive *archive);
