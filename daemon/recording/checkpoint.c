#include "daemon/recording/checkpoint.h"

#include <limits.h>
#include <string.h>

#include "daemon/leap.h"
#include "proto/base/memory.h"

enum { MAGIC = 0x4b43544d /* MTCK */, VERSION = 2 };

static void archive_each(struct archive *archive, double *const *numbers, int count)
{
    for (int i = 0; i < count; i++)
        archive_double(archive, numbers[i]);
}

static void archive_prediction(struct archive *archive, struct prediction *prediction)
{
    int quality = (int)prediction->quality;
    sample_archive(&prediction->row.sample, archive);
    archive_optionals(archive, prediction->row.output, OUTPUT_COUNT);
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        archive_optionals(archive, &prediction->interval[i].low, 1);
        archive_optionals(archive, &prediction->interval[i].high, 1);
    }
    archive_int(archive, &quality, 0, QUALITY_COUNT - 1);
    prediction->quality = quality;
    archive_bool(archive, &prediction->is_settled);
}

static void archive_monitor(struct archive *archive, struct monitor *m)
{
    archive_bool(archive, &m->has_reading);
    archive_double(archive, &m->unchanged_s);
    if (!m->has_reading)
        return;
    archive_bool(archive, &m->has_bias);
    archive_bool(archive, &m->is_fresh);
    archive_int(archive, &m->noise_samples, 0, INT_MAX - 1);
    double *const numbers[] = {&m->reading,
                               &m->reading_t_s,
                               &m->invalid_s,
                               &m->valid_s,
                               &m->lit_s,
                               &m->unused_s,
                               &m->surprise,
                               &m->last_surprise,
                               &m->noise_variance,
                               &m->deviation,
                               &m->bias.first_prediction,
                               &m->disagreed_s,
                               &m->agreed_s,
                               &m->mean_log_error};
    archive_each(archive, numbers, COUNT_OF(numbers));
    archive_doubles(archive, m->bias.term, BIAS_TERMS);
    for (int i = 0; i < BIAS_TERMS; i++)
        archive_doubles(archive, m->bias.covariance[i], BIAS_TERMS);
    archive_bytes(archive, &m->history.count, sizeof m->history.count);
    for (struct expectation *e = m->history.ring; e < m->history.ring + HISTORY_LENGTH; e++) {
        archive_each(archive, (double *[]){&e->t_s, &e->value, &e->sensitivity, &e->deviation}, 4);
        archive_bool(archive, &e->is_settled);
    }
}

static void archive_calibration(struct archive *archive, struct calibration *c)
{
    int state = (int)c->state;
    for (int i = 0; i < OUTPUT_COUNT; i++)
        archive_monitor(archive, &c->monitors[i]);
    archive_int(archive, &state, 0, CALIBRATION_FROZEN);
    c->state = state;
    archive_each(archive,
                 (double *[]){&c->log_scale, &c->felt_log_scale, &c->soaked_log_scale,
                              &c->settled_log_scale},
                 4);
    archive_require(archive, fabs(c->log_scale) < 1);
    archive_bool(archive, &c->has_settled);
}

/* The later ones are about the process, and end with it. So do shelves, which its clock times. */
static void archive_alarms(struct archive *archive, struct panel *panel)
{
    for (struct alarm *alarm = panel->alarms; alarm <= panel->alarms + ALARM_DISARMED; alarm++) {
        archive_bool(archive, &alarm->stands);
        archive_bool(archive, &alarm->is_acknowledged);
        archive_double(archive, &alarm->contrary_s);
        archive_double(archive, &alarm->last.t_s);
        archive_text(archive, alarm->last.text, sizeof alarm->last.text);
    }
}

static void archive_progress(struct archive *archive, struct build_progress *now)
{
    archive_bytes(archive, &now->seq, sizeof now->seq);
    archive_bytes(archive, &now->samples, sizeof now->samples);
    archive_each(archive,
                 (double *[]){&now->clock_offset_s, &now->reset_t_s, &now->former_offset_s,
                              &now->first_t_s, &now->interval_s, &now->lit_t_s, &now->unsteered_w},
                 7);
    archive_vec3(archive, &now->first_place);
    start_archive(&now->start, archive);
    archive_bool(archive, &now->has_been_steered);
    archive_bool(archive, &now->is_over);
    sample_archive(&now->latest, archive);
    archive_bool(archive, &now->has_prediction);
    archive_prediction(archive, &now->prediction);
    trail_archive(&now->trail, archive);
    archive_calibration(archive, &now->calibration);
}

static void archive_any_twin(struct archive *archive, struct twin **twin, const struct setup *setup)
{
    bool exists = *twin != NULL;
    archive_bool(archive, &exists);
    if (exists && !*twin)
        *twin = twin_create(setup->model, &setup->job);
    if (exists)
        twin_archive(*twin, archive);
}

static void archive_leap(struct archive *archive, struct machine *machine)
{
    bool has_leapt = machine->leap != NULL;
    archive_bool(archive, &has_leapt);
    if (!has_leapt)
        return;
    if (!machine->leap)
        machine->leap = allocate_copy(&(struct leap){.before = machine->now}, sizeof(struct leap));
    archive_progress(archive, &machine->leap->before);
    archive_any_twin(archive, &machine->leap->twin, &machine->setup);
    archive_any_twin(archive, &machine->leap->shadow, &machine->setup);
    archive_any_twin(archive, &machine->leap->uncorrected, &machine->setup);
    archive_require(archive, machine->leap->twin != NULL);
}

/* The configuration may have changed while the daemon was down. */
static void archive_sensors(struct archive *archive, struct machine *machine)
{
    struct sensor_declaration sensors[OUTPUT_COUNT];
    memcpy(sensors, machine->settings.sensor, sizeof sensors);
    for (struct sensor_declaration *s = sensors; s < sensors + OUTPUT_COUNT; s++) {
        double *numbers[] = {&s->gain, &s->offset, &s->delay_s, &s->valid.low, &s->valid.high};
        for (int i = 0; i < COUNT_OF(numbers); i++)
            archive_optionals(archive, numbers[i], 1);
    }
    if (!archive->is_damaged)
        machine_compare_sensors(machine, sensors);
}

static void archive_build(struct archive *archive, struct machine *machine)
{
    archive_progress(archive, &machine->now);
    archive_alarms(archive, &machine->panel);
    archive_bool(archive, &machine->has_finished);
    archive_text(archive, machine->former_build, sizeof machine->former_build);
    archive_each(archive, (double *[]){&machine->former_build_s.low, &machine->former_build_s.high},
                 2);
    twin_archive(machine->twin, archive);
    archive_any_twin(archive, &machine->shadow, &machine->setup);
    archive_any_twin(archive, &machine->uncorrected, &machine->setup);
    archive_leap(archive, machine);
    archive_sensors(archive, machine);
}

struct archive checkpoint_save(struct machine *machine)
{
    struct archive archive = {0};
    archive_bytes(&archive, (int32_t[]){MAGIC, VERSION}, sizeof(int32_t[2]));
    archive_build(&archive, machine);
    return archive;
}

bool checkpoint_restore(struct machine *machine, void *bytes, size_t size, struct error *err)
{
    struct archive archive = archive_to_restore(bytes, size);
    int32_t header[2];
    archive_bytes(&archive, header, sizeof header);
    if (header[0] == MAGIC && header[1] != VERSION)
        return refuse(err, "its checkpoint has version %d, and this release reads %d", header[1],
                      VERSION);
    archive_require(&archive, header[0] == MAGIC);
    archive_build(&archive, machine);
    return archive_require(&archive, archive.read == size) ||
           refuse(err, "its checkpoint is damaged");
}
