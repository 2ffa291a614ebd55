#include "daemon/machine.h"

#include <stdatomic.h>
#include <string.h>

#include "daemon/alerts/limits.h"
#include "daemon/arrival.h"
#include "daemon/leap.h"
#include "daemon/steering.h"
#include "proto/base/memory.h"
#include "proto/base/text.h"
#include "proto/wire/setpoint.h"

/* Of the host's time. After a stall, the samples that waited lag too, but only for a moment. */
static const double longest_lag_s = 0.5;

void machine_publish(const struct machine *machine, struct event event)
{
    event.machine = machine->name;
    event.build = machine->build;
    event.seq = machine->now.seq;
    machine->outlet.publish(machine->outlet.context, &event);
}

static void announce(void *machine, const struct alert *alert)
{
    machine_publish(machine, (struct event){TOPIC_ALERT, .alert = alert});
}

struct machine *machine_create(const char *name, struct setup setup,
                               const struct machine_settings *settings, struct outlet outlet)
{
    struct machine *machine = allocate(1, sizeof *machine);
    snprintf(machine->name, sizeof machine->name, "%s", name);
    machine->outlet = outlet;
    machine->settings = *settings;
    machine_load(machine, setup);
    panel_init(&machine->panel, announce, machine);
    return machine;
}

static void end_build(struct machine *machine)
{
    twin_destroy(machine->twin);
    twin_destroy(machine->shadow);
    twin_destroy(machine->uncorrected);
    leap_destroy(machine->leap);
    search_destroy(machine->search);
    path_release(&machine->setup.path);
}

void machine_destroy(struct machine *machine)
{
    end_build(machine);
    path_release(&machine->next_setup.path);
    free(machine);
}

void machine_load(struct machine *machine, struct setup setup)
{
    path_release(&machine->next_setup.path);
    machine->next_setup = setup;
    if (!machine->twin)
        machine->setup = (struct setup){setup.model, setup.job};
}

void machine_forget_build(struct machine *machine)
{
    static atomic_ulong builds_begun;
    for (int id = 0; id <= ALARM_TELEMETRY_STALE; id++)
        panel_clear(&machine->panel, id);
    end_build(machine);
    machine->build_serial = ++builds_begun;
    machine->setup = (struct setup){machine->next_setup.model, machine->next_setup.job};
    machine->twin = machine->shadow = machine->uncorrected = NULL;
    machine->leap = NULL;
    machine->search = NULL;
    machine->is_searching = machine->was_recovered = false;
    machine->now = (struct build_progress){0};
    governor_restart(&machine->governor);
}

static void begin_build(struct machine *machine, const char *build, const struct setup *setup,
                        struct twin *twin)
{
    char name[BUILD_SIZE];
    snprintf(name, sizeof name, "%s", build);
    memcpy(machine->former_build, machine->build, sizeof name);
    machine->former_build_s = (struct range){machine->now.first_t_s, machine_clock_s(machine)};
    machine_forget_build(machine);
    memcpy(machine->build, name, sizeof name);
    machine->setup = (struct setup){setup->model, setup->job, path_copy(&setup->path)};
    machine->twin = twin;
    machine->now.trail = trail_with_spacing(setup->job.beam.half_width_mm / 2);
    panel_clear(&machine->panel, ALARM_MACHINE_DROPPED);
}

void machine_resume_build(struct machine *machine, const char *build, const struct setup *setup)
{
    begin_build(machine, build, setup, twin_create(setup->model, &setup->job));
}

static void point_panel_at_prediction(struct machine *machine)
{
    const struct sample *predicted = &machine->now.prediction.row.sample;
    machine->panel.t_s = predicted->input[T_S];
    machine->panel.at = sample_position(predicted);
}

void machine_note_recovery(struct machine *machine, double host_s)
{
    machine->was_recovered = true;
    machine->pace = (struct pace){.t_s = machine_clock_s(machine), .heard_host_s = host_s};
    machine->lateness = (struct lateness){0};
    governor_restart(&machine->governor);
    if (machine->now.has_prediction)
        point_panel_at_prediction(machine);
}

static void follow_heading(struct build_progress *now, const struct sample *sample, struct vec3 at)
{
    if (now->samples == 0 || now->latest.input[POWER_W] == 0 || sample->input[POWER_W] == 0) {
        now->trail.count = 0;
        now->trail.beam = at;
        return;
    }
    if (now->trail.count == 0)
        trail_start(&now->trail, now->trail.beam);
    trail_extend(&now->trail, at);
}

/* They are only run for a machine that has sensors. */
static void step_other_twins(struct machine *machine, const struct sample *sample, bool has_reading,
                             struct prediction *shadow)
{
    struct error unused;
    if (machine->uncorrected)
        twin_step(machine->uncorrected, sample, &(struct prediction){0}, &unused);
    if (machine->shadow)
        twin_step(machine->shadow, sample, shadow, &unused);
    else if (has_reading)
        machine->shadow = twin_duplicate(machine->twin);
}

static void calibrate(struct machine *machine, const struct prediction *prediction,
                      const struct prediction *shadow)
{
    struct calibration *calibration = &machine->now.calibration;
    struct missed *missed = twin_missed(machine->twin);
    calibration_update(calibration, prediction, shadow, &machine->settings, &machine->panel);
    if (missed && calibration_vouches(calibration))
        missed_forget(missed);
    double scale = calibration_scale(calibration);
    if (scale != 1 && !machine->uncorrected)
        machine->uncorrected = twin_duplicate(machine->twin);
    twin_scale_power(machine->twin, scale);
    if (machine->shadow)
        twin_scale_power(machine->shadow, SHADOW_SCALE * scale);
}

/* Why the twin is doubted, to follow "because". NULL if it is not. */
static const char *doubt_of(const struct machine *machine)
{
    const struct missed *missed = machine->twin ? twin_missed(machine->twin) : NULL;
    return missed && missed_matters(missed)
               ? missed_cause_texts[missed->cause]
               : calibration_doubt(&machine->now.calibration, &machine->panel);
}

static void weigh_doubt(struct machine *machine)
{
    const char *doubt = doubt_of(machine);
    enum quality *quality = &machine->now.prediction.quality;
    if (!doubt) {
        panel_clear(&machine->panel, ALARM_DOUBTFUL);
        return;
    }
    *quality = *quality == QUALITY_RECOVERED ? QUALITY_RECOVERED : QUALITY_DOUBTFUL;
    panel_raise(&machine->panel, ALARM_DOUBTFUL, "the predictions cannot be trusted, because %s",
                doubt);
    if (!machine->now.is_over || !machine->awaits_build)
        governor_disarm(&machine->governor, &machine->panel, "the twin is doubtful");
}

static void judge_prediction(struct machine *machine, const struct prediction *on_twin_clock,
                             const struct prediction *shadow)
{
    struct build_progress *now = &machine->now;
    struct panel *panel = &machine->panel;
    bool is_gap = now->prediction.quality == QUALITY_GAP || twin_has_guessed(machine->twin);
    limits_judge(panel, &now->prediction, &machine->settings, &machine->setup.job);
    if (machine->shadow || machine_settings_have_sensor(&machine->settings))
        calibrate(machine, on_twin_clock, shadow);
    weigh_doubt(machine);
    governor_watch(&machine->governor, &now->prediction, panel);
    panel_judge(panel, ALARM_TELEMETRY_GAP, is_gap ? VERDICT_FAULTY : VERDICT_FINE,
                (struct delays){.off_s = 5}, "no sample came for %.3g s while the laser was lit",
                panel->elapsed_s);
    panel_judge(panel, ALARM_TELEMETRY_REFUSED, VERDICT_FINE, (struct delays){.off_s = 5}, "fine");
}

static void answer(struct machine *machine, const struct prediction *prediction,
                   const struct prediction *shadow, bool is_discontinuous)
{
    struct build_progress *now = &machine->now;
    struct panel *panel = &machine->panel;
    double *t_s = &now->prediction.row.sample.input[T_S];
    double before_s = *t_s;
    now->prediction = *prediction;
    *t_s = round_to_decimals(*t_s + now->clock_offset_s, input_quantities[T_S].decimals);
    if (machine->was_recovered)
        now->prediction.quality = QUALITY_RECOVERED;
    else if (is_discontinuous)
        now->prediction.quality = QUALITY_GAP;
    panel->elapsed_s = now->has_prediction ? greater(*t_s - before_s, 0) : 0;
    point_panel_at_prediction(machine);
    now->has_prediction = true;
    machine->was_recovered = false;

    /* Whether a search follows is only known once the alarms have had their say. */
    judge_prediction(machine, prediction, shadow);
    struct aim aim;
    bool searches = machine_can_search(machine, &aim);
    machine_publish(machine, (struct event){TOPIC_PREDICTION, .prediction = &now->prediction,
                                            .setpoint_follows = searches});
    if (searches)
        machine_start_search(machine, &aim);
}

/* Not at start-up, when no reader has yet connected again, but with the next sample or the silence.
 */
static void announce_restart(struct machine *machine)
{
    if (machine->was_armed && !machine->governor.is_armed)
        panel_raise(&machine->panel, ALARM_DISARMED,
                    "setpoints are advisory again, because the daemon restarted");
    machine->was_armed = false;
}

/* Only setpoints are harmed by it. */
static void judge_lag(struct machine *machine)
{
    const struct pace *pace = &machine->pace;
    if (pace->lagging_for_s > longest_lag_s && machine_settings_have_target(&machine->settings)) {
        panel_raise(
            &machine->panel, ALARM_TELEMETRY_LAG,
            "the samples are %.1f s old when they are taken; if the machine's clock has only "
            "been paused, say so with meltwin ctl confirm",
            pace->lag_s);
        governor_disarm(&machine->governor, &machine->panel, "the telemetry lags");
    } else if (pace->lag_s < SETPOINT_LIFE_S / 2) {
        panel_clear(&machine->panel, ALARM_TELEMETRY_LAG);
    }
}

static void note_arrival(struct machine *machine, const struct telemetry *telemetry,
                         bool has_new_clock, double host_s)
{
    if (has_new_clock || machine->has_finished)
        pace_forget_origin(&machine->pace);
    pace_note(&machine->pace, telemetry->sample.input[T_S], host_s, telemetry->is_lockstep);
    judge_lag(machine);
    machine->has_finished = telemetry->is_last;
    machine->awaits_build &= machine->now.is_over;
    machine->lateness = (struct lateness){0};
    if (!machine->pace.clock_stands)
        panel_clear(&machine->panel, ALARM_TELEMETRY_STALE);
}

uint64_t machine_sender(const struct machine *machine)
{
    return machine->senders.followed.connection;
}

bool machine_admit(struct machine *machine, const struct telemetry *telemetry, bool has_hung_up,
                   double host_s)
{
    struct tenure tenure = {machine->pace.usual_silence_s, pace_stale_after_s(&machine->pace),
                            machine->governor.is_armed, has_hung_up};
    enum sender_verdict verdict = senders_judge(&machine->senders, telemetry, host_s, tenure);
    struct missed *missed = machine->twin ? twin_missed(machine->twin) : NULL;
    if (verdict == SENDER_REPLACED)
        governor_disarm(&machine->governor, &machine->panel, "another sender has taken its name");
    if (verdict == SENDER_MIXED && missed)
        missed_note_heat(missed, MISSED_TWO_SENDERS, heat_lasts_s(OUTAGE_S));
    if (verdict == SENDER_MIXED || verdict == SENDER_CONTESTED) {
        panel_raise(&machine->panel, ALARM_SECOND_SENDER,
                    "two senders use this machine's name; the samples of one are being refused");
        governor_disarm(&machine->governor, &machine->panel, "two senders use its name");
    }
    return verdict != SENDER_SECOND;
}

void machine_note_refusal(struct machine *machine, const struct error *why)
{
    panel_raise(&machine->panel, ALARM_TELEMETRY_REFUSED, "a sample was refused: %s", why->text);
    machine->panel.alarms[ALARM_TELEMETRY_REFUSED].contrary_s = 0;
}

static void note_sample(struct machine *machine, const struct telemetry *telemetry,
                        const struct arrival *arrival)
{
    struct build_progress *now = &machine->now;
    const struct sample *sample = &arrival->sample;
    struct missed *missed = twin_missed(machine->twin);
    struct beginning build = {&machine->setup.job, &machine->setup.path, &machine->settings,
                              now->samples, &now->latest};
    if (missed)
        start_follow(&now->start, telemetry, sample, &build, missed);
    follow_heading(now, sample, twin_place(machine->twin));
    now->is_over |= telemetry->is_last;
    if (sample->input[POWER_W] > 0 && !now->has_been_steered)
        now->unsteered_w = sample->input[POWER_W];
    if (now->samples == 0) {
        now->first_place = sample_position(sample);
        now->first_t_s = sample->input[T_S];
    }
    if (arrival->kind == ARRIVAL_CLOCK_RESET) {
        now->reset_t_s = sample->input[T_S];
        now->former_offset_s = now->clock_offset_s;
    }
    if (now->samples == 0 || sample->input[POWER_W] > 0 || arrival->kind == ARRIVAL_CLOCK_RESET)
        now->lit_t_s = sample->input[T_S];
    now->seq = telemetry->has_seq ? telemetry->seq : now->samples;
    now->samples++;
    now->clock_offset_s = arrival->clock_offset_s;
    now->interval_s = now->samples > 1 ? sample->input[T_S] - now->latest.input[T_S] : 0;
    now->latest = *sample;
    machine_publish(machine, (struct event){TOPIC_TELEMETRY, .telemetry = telemetry});
}

/* What the build that is ending leaves on the plate. Its twin is of no more use afterwards. */
static struct start leave_part(struct machine *machine, const struct telemetry *next, double host_s)
{
    struct start start = machine->now.start;
    const struct missed *missed = machine->twin ? twin_missed(machine->twin) : NULL;
    if (!missed)
        return start;
    double elapsed_s = next->sample.input[T_S] - machine_clock_s(machine);
    bool is_renamed = next->has_build && strcmp(next->build, machine->build) != 0;
    double hot_s = start.part.is_lit ? greater(twin_cool_s(machine->twin), missed->heat_s) : 0;
    start_next_build(&start, hot_s,
                     elapsed_s >= 0 ? elapsed_s : host_s - machine->pace.heard_host_s,
                     missed->metal_mm > 0, is_renamed && elapsed_s < 0);
    return start;
}

/* Unless it refuses the sample, the twin that the sample belongs to becomes the machine's. */
static enum twin_result step_twin(struct machine *machine, const struct telemetry *telemetry,
                                  const struct arrival *arrival, double host_s,
                                  struct prediction *prediction, struct error *err)
{
    if (arrival->kind == ARRIVAL_NEW_BUILD) {
        const struct setup *next = &machine->next_setup;
        struct twin *twin = twin_create(next->model, &next->job);
        enum twin_result result = twin_step(twin, &arrival->sample, prediction, err);
        if (result == TWIN_REFUSED) {
            twin_destroy(twin);
            return result;
        }
        struct start start = leave_part(machine, telemetry, host_s);
        begin_build(machine, telemetry->has_build ? telemetry->build : machine->build, next, twin);
        machine->now.start = start;
        return result;
    }
    bool returns = arrival->kind == ARRIVAL_RETURN;
    struct leap *leap = arrival->kind == ARRIVAL_LEAP ? leap_create(machine) : NULL;
    enum twin_result result =
        twin_step(returns ? machine->leap->twin : machine->twin, &arrival->sample, prediction, err);
    if (result == TWIN_REFUSED) {
        leap_destroy(leap);
        return result;
    }
    if (returns)
        leap_undo(machine->leap, machine);
    leap_destroy(machine->leap);
    machine->leap = leap;
    return result;
}

bool machine_take(struct machine *machine, const struct telemetry *telemetry, double host_s,
                  struct error *err)
{
    struct arrival arrival = arrival_of(machine, telemetry);
    if (arrival.kind == ARRIVAL_LATE) {
        machine->late_count++;
        lateness_add(&machine->lateness, telemetry->sample.input[T_S], host_s);
        return true;
    }
    struct prediction prediction;
    enum twin_result result = step_twin(machine, telemetry, &arrival, host_s, &prediction, err);
    if (result == TWIN_REFUSED)
        return false;

    bool has_jumped = arrival.kind == ARRIVAL_CLOCK_RESET || arrival.kind == ARRIVAL_RETURN;
    note_arrival(machine, telemetry,
                 has_jumped || (arrival.kind == ARRIVAL_NEW_BUILD &&
                                telemetry->sample.input[T_S] <= machine->pace.t_s),
                 host_s);
    note_sample(machine, telemetry, &arrival);
    announce_restart(machine);
    if (has_jumped) {
        governor_restart(&machine->governor);
        panel_raise(&machine->panel, ALARM_TELEMETRY_GAP,
                    "the machine's clock went %s by %.3g s; the twin carries on with the same part",
                    arrival.behind_s > 0 ? "back" : "forward again", fabs(arrival.behind_s));
    }
    struct prediction shadow = prediction;
    step_other_twins(machine, &arrival.sample,
                     calibration_read(&machine->now.calibration, &arrival.sample), &shadow);
    if (result == TWIN_PREDICTED)
        answer(machine, &prediction, &shadow, has_jumped);
    return true;
}

bool machine_take_again(struct machine *machine, const struct telemetry *telemetry, double host_s,
                        struct error *err)
{
    /* Late samples are not recorded. If this one looks late, those had shown a restart. */
    machine->lateness.is_restart = true;
    return machine_take(machine, telemetry, host_s, err);
}

void machine_watch_clock(struct machine *machine, double host_s)
{
    panel_check_shelves(&machine->panel, host_s);
    if (!senders_are_contested(&machine->senders, host_s))
        panel_clear(&machine->panel, ALARM_SECOND_SENDER);
    double silence_s = host_s - machine->pace.heard_host_s;
    if (machine->now.samples == 0 || silence_s < pace_stale_after_s(&machine->pace))
        return;
    announce_restart(machine);
    const char *cause = machine->pace.clock_stands ? "the machine's clock has stood still"
                                                   : "no telemetry has come";
    if (!machine->has_finished)
        panel_raise(&machine->panel, ALARM_TELEMETRY_STALE, "%s for %.1f s",
                    machine->lateness.samples > 1 ? "only repeated or earlier samples have come"
                                                  : cause,
                    silence_s);
    if (!machine->awaits_build)
        governor_disarm(&machine->governor, &machine->panel, "the telemetry stopped");
}

static void forget_calibration(struct machine *machine)
{
    machine->now.calibration = (struct calibration){0};
    if (machine->leap)
        machine->leap->before.calibration = machine->now.calibration;
    for (int id = ALARM_STEP; id < ALARM_SENSOR + OUTPUT_COUNT; id++)
        panel_clear(&machine->panel, id);
    for (int id = ALARM_CALIBRATION_DRIFT; id <= ALARM_CALIBRATION_LIMIT; id++)
        panel_clear(&machine->panel, id);
}

void machine_compare_sensors(struct machine *machine,
                             const struct sensor_declaration sensors[OUTPUT_COUNT])
{
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (!sensor_declarations_match(&sensors[i], &machine->settings.sensor[i]))
            forget_calibration(machine);
}

bool machine_change_settings(struct machine *machine, const struct machine_settings *settings,
                             struct error *err)
{
    if (!machine_settings_check(settings, err) ||
        !governor_check(settings, machine->next_setup.model, err))
        return false;

    machine_compare_sensors(machine, settings->sensor);
    machine->settings = *settings;
    machine->governor.epoch++;
    machine->governor.has_searched = false;
    if (!machine_settings_have_target(settings)) {
        governor_disarm(&machine->governor, &machine->panel, "the machine has no target");
        panel_clear(&machine->panel, ALARM_TARGET_UNREACHABLE);
    }
    if (!governor_check_evidence(settings, machine->next_setup.model, &(struct error){0}))
        governor_disarm(&machine->governor, &machine->panel, "no sensor is declared");
    return true;
}

bool machine_arm(struct machine *machine, struct error *err)
{
    if (!machine_settings_have_target(&machine->settings))
        return refuse(
            err, "%s has no target; give it one first, as in: meltwin ctl target %s depth_mm=1.2",
            machine->name, machine->name);
    if (!governor_check_evidence(&machine->settings, machine->next_setup.model, err))
        return failed_at(err, "%s", machine->name);
    if (panel_stands(&machine->panel, ALARM_TELEMETRY_STALE))
        return refuse(err, "the telemetry of %s is stale", machine->name);
    if (panel_stands(&machine->panel, ALARM_SECOND_SENDER))
        return refuse(err, "two senders use the name %s", machine->name);
    /* Between builds, what was wrong with the last one says nothing about the next. */
    if (!machine->has_finished && machine->pace.lag_s > SETPOINT_LIFE_S)
        return refuse(err,
                      "the telemetry of %s lags by %.1f s; if its clock has only been paused, say "
                      "so with: meltwin ctl confirm %s",
                      machine->name, machine->pace.lag_s, machine->name);
    if (!machine->now.is_over && doubt_of(machine))
        return refuse(err,
                      "the twin of %s is doubtful, because %s; if you know it to be right, say so "
                      "with: meltwin ctl confirm %s",
                      machine->name, doubt_of(machine), machine->name);
    governor_arm(&machine->governor, &machine->panel);
    machine->awaits_build = machine->now.is_over;
    return true;
}

void machine_confirm(struct machine *machine)
{
    if (machine->twin && twin_missed(machine->twin))
        missed_forget(twin_missed(machine->twin));
    if (doubt_of(machine))
        forget_calibration(machine);
    pace_forget_origin(&machine->pace);
    panel_clear(&machine->panel, ALARM_DOUBTFUL);
    panel_clear(&machine->panel, ALARM_TELEMETRY_LAG);
}

void machine_disarm(struct machine *machine)
{
    machine->was_armed = false;
    governor_disarm(&machine->governor, &machine->panel, NULL);
}
