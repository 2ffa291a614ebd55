#include "daemon/web/metrics.h"

#include "base/memory.h"

static void introduce(FILE *file, const char *name, const char *type, const char *help)
{
    fprintf(file, "# HELP meltwin_%s %s\n# TYPE meltwin_%s %s\n", name, help, name, type);
}

static void write_totals(FILE *file, const struct web_state_copy *web_state)
{
    const struct totals *t = &web_state->totals;
    const struct {
        const char *name, *type, *help;
        uint64_t value;
    } metrics[] = {
        {"samples_total", "counter", "Samples taken.", t->samples},
        {"predictions_total", "counter", "Predictions published.", t->predictions},
        {"setpoints_total", "counter", "Setpoints published.", t->setpoints},
        {"alerts_total", "counter", "Alerts raised.", t->alerts},
        {"dropped_messages_total", "counter", "Messages that were malformed or refused.",
         t->dropped},
        {"late_samples_total", "counter", "Samples that came twice or out of order.", t->late},
        {"refused_keys_total", "counter", "Connections with a key that is not allowed.",
         t->refused_keys},
        {"refused_machines_total", "counter", "Messages from machines past most_machines.",
         t->refused_machines},
        {"unrecorded_total", "counter", "Records that the disk could not take.", t->unrecorded},
        {"recording", "gauge", "1 while recording works and the disk has room.", t->is_recording},
        {"database_bytes", "gauge", "The size of the recordings.", t->database_bytes},
        {"machines", "gauge", "Machines that are known.", web_state->count},
    };
    for (int i = 0; i < COUNT_OF(metrics); i++) {
        introduce(file, metrics[i].name, metrics[i].type, metrics[i].help);
        fprintf(file, "meltwin_%s %llu\n", metrics[i].name, (unsigned long long)metrics[i].value);
    }
}

enum { ARMED = OUTPUT_COUNT, STANDING_ALERTS, SILENT, ABSORPTIVITY, GAUGES };

static double gauge_of(const struct machine_status *status, int gauge)
{
    if (gauge < OUTPUT_COUNT)
        return status->has_prediction && !status->is_stale ? status->prediction.row.output[gauge]
                                                           : NAN;
    const double others[] = {status->is_armed, status->alert_count, status->silent_s,
                             status->absorptivity};
    return others[gauge - OUTPUT_COUNT];
}

/* A machine's name has nothing in it that a label would have to escape. */
static void write_machines(FILE *file, const struct web_state_copy *web_state)
{
    static const char *const others[][2] = {
        {"armed", "1 while controllers may act on its setpoints."},
        {"standing_alerts", "Its alerts that stand or are shelved."},
        {"silent_seconds", "Since its last sample."},
        {"absorptivity", "As calibrated."}};
    for (int gauge = 0; gauge < GAUGES; gauge++) {
        const char *name =
            gauge < OUTPUT_COUNT ? output_quantities[gauge].name : others[gauge - OUTPUT_COUNT][0];
        introduce(file, name, "gauge",
                  gauge < OUTPUT_COUNT ? "The latest prediction."
                                       : others[gauge - OUTPUT_COUNT][1]);
        for (const struct machine_status *status = web_state->statuses;
             status < web_state->statuses + web_state->count; status++)
            if (isfinite(gauge_of(status, gauge)))
                fprintf(file, "meltwin_%s{machine=\"%s\"} %.10g\n", name, status->name,
                        gauge_of(status, gauge));
    }
}

char *metrics_text(const struct web_state_copy *web_state)
{
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    write_totals(file, web_state);
    write_machines(file, web_state);
    fclose(file);
    return text;
}
