#include "twin/machine/machine.h"

#include <assert.h>
#include <stdatomic.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "twin/alerts/limits.h"
#include "twin/machine/machine_state.h"

static void publish(const struct machine *machine, struct event event)
{
    event.machine = machine->name;
    event.build = machine->arrivals.build;
    event.seq = machine->arrivals.now.seq;
    machine->outlet.publish(machine->outlet.context, &event);
}

static void announce(void *machine, const struct alert *alert)
{
    publish(machine, (struct event){TOPIC_ALERT, .alert = alert});
}

struct machine *machine_create(const char *name, struct setup setup,
                               const struct machine_settings *settings, struct outlet outlet)
{
    struct machine *machine = allocate(1, sizeof *machine);
    snprintf(machine->name, sizeof machine->name, "%s", name);
    machine->outlet = outlet;
    machine->settings = *settings;
    machine_load(machine, setup);
    alarms_init(&machine->alarms, announce, machine);
    return machine;
}

static void release_build(struct machine *machine)
{
    part_destroy(machine->part);
    part_destroy(machine->part_before_leap);
    machine->part = machine->part_before_leap = NULL;
    steering_end_build(&machine->steering);
    path_release(&machine->setup.path);
}

void machine_destroy(struct machine *machine)
{
    release_build(machine);
    path_release(&machine->next_setup.path);
    free(machine);
}

/* ---- Builds ---- */

static void end_build(struct machine *machine)
{
    static atomic_ulong builds_begun;
    for (int id = 0; id <= ALARM_TELEMETRY_STALE; id++)
        alarms_clear(&machine->alarms, id);
    release_build(machine);
    machine->build_serial = ++builds_begun;
    machine->setup = (struct setup){machine->next_setup.model, machine->next_setup.job};
    machine->was_recovered = false;
}

void machine_forget_build(struct machine *machine)
{
    end_build(machine);
    arrivals_close_build(&machine->arrivals);
}

static void begin_build(struct machine *machine, const struct setup *setup, struct part *part)
{
    end_build(machine);
    machine->setup = (struct setup){setup->model, setup->job, path_copy(&setup->path)};
    machine->part = part;
    alarms_clear(&machine->alarms, ALARM_MACHINE_DROPPED);
}

void machine_forget_calibration(struct machine *machine)
{
    if (machine->part)
        calibration_forget(&machine->part->calibration, &machine->alarms);
    if (machine->part_before_leap)
        calibration_forget(&machine->part_before_leap->calibration, &machine->alarms);
}

void machine_compare_sensors(struct machine *machine,
                             const struct sensor_declaration sensors[OUTPUT_COUNT])
{
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (!sensor_declarations_match(&sensors[i], &machine->settings.sensor[i]))
            machine_forget_calibration(machine);
}

/* ---- Searches ---- */

static struct steered steered(const struct machine *machine)
{
    return (struct steered){&machine->settings, &machine->setup, machine->part,
                            &machine->arrivals.now.latest};
}

static bool is_in_time(const struct machine *machine, double t_s, double host_s)
{
    return !machine_is_armed(machine) || link_is_fresh(&machine->link, t_s, host_s);
}

static struct search *begin_search(struct machine *machine)
{
    const struct pace *pace = &machine->link.pace;
    struct steered now = steered(machine);
    struct search *search = is_in_time(machine, pace->t_s, pace->heard_host_s)
                                ? steering_begin_search(&machine->steering, &now)
                                : NULL;
    if (search) {
        memcpy(search->machine, machine->name, sizeof search->machine);
        search->build_serial = machine->build_serial;
    }
    return search;
}

void machine_consider_search(struct machine *machine)
{
    bool is_live = machine->part && !alarm_stands(&machine->alarms, ALARM_TELEMETRY_STALE);
    struct search *search = is_live ? begin_search(machine) : NULL;
    if (search)
        machine->outlet.search(machine->outlet.context, search);
}

void machine_abandon_search(struct machine *machine, struct search *search)
{
    steering_abandon_search(&machine->steering, search);
}

void machine_finish_search(struct machine *machine, struct search *search, double host_s)
{
    struct steered now = steered(machine);
    if (search->build_serial != machine->build_serial)
        search_destroy(search);
    else if (!is_in_time(machine, search->result.t_s, host_s))
        machine_abandon_search(machine, search);
    else if (steering_finish_search(&machine->steering, search, &now, &machine->alarms))
        publish(machine, (struct event){TOPIC_SETPOINT, .setpoint = &search->result});
}

/* ---- Predictions ---- */

static void weigh_doubt(struct machine *machine)
{
    const char *doubt = part_doubt(machine->part, &machine->alarms);
    enum quality *quality = &machine->part->prediction.quality;
    if (!doubt) {
        alarms_clear(&machine->alarms, ALARM_DOUBTFUL);
        return;
    }
    *quality = *quality == QUALITY_RECOVERED ? QUALITY_RECOVERED : QUALITY_DOUBTFUL;
    alarms_raise(&machine->alarms, ALARM_DOUBTFUL, "the predictions cannot be trusted, because %s",
                 doubt);
    disarm_for(machine, machine->awaits_build ? NULL : "the twin is doubtful");
}

static void judge_prediction(struct machine *machine, const struct prediction *on_twin_clock,
                             const struct prediction *shadow)
{
    struct part *part = machine->part;
    struct alarms *alarms = &machine->alarms;
    bool is_gap = part->prediction.quality == QUALITY_GAP || twin_has_guessed(part->twin);
    limits_judge(alarms, &part->prediction, &machine->settings, &machine->setup.job);
    part_calibrate(part, on_twin_clock, shadow, &machine->settings, alarms);
    weigh_doubt(machine);
    if (!machine->awaits_build)
        governor_watch(&machine->steering.governor, &part->prediction, alarms);
    alarms_judge(alarms, ALARM_TELEMETRY_GAP, is_gap ? VERDICT_FAULTY : VERDICT_FINE,
                 (struct delays){.off_s = 5}, "no sample came for %.3g s while the laser was lit",
                 alarms->elapsed_s);
    alarms_judge(alarms, ALARM_TELEMETRY_REFUSED, VERDICT_FINE, (struct delays){.off_s = 5},
                 "fine");
}

static void point_alarms_at_prediction(struct machine *machine)
{
    const struct sample *predicted = &machine->part->prediction.row.sample;
    machine->alarms.t_s = predicted->input[T_S];
    machine->alarms.at = sample_position(predicted);
}

static void answer(struct machine *machine, const struct prediction *prediction,
                   const struct prediction *shadow, bool is_discontinuous)
{
    struct part *part = machine->part;
    double *t_s = &part->prediction.row.sample.input[T_S];
    double before_s = *t_s;
    part->prediction = *prediction;
    *t_s = round_to_decimals(*t_s + machine->arrivals.now.clock_offset_s,
                             input_quantities[T_S].decimals);
    if (machine->was_recovered)
        part->prediction.quality = QUALITY_RECOVERED;
    else if (is_discontinuous)
        part->prediction.quality = QUALITY_GAP;
    machine->alarms.elapsed_s = part->has_prediction ? greater(*t_s - before_s, 0) : 0;
    point_alarms_at_prediction(machine);
    part->has_prediction = true;
    machine->was_recovered = false;

    /* Whether a search follows is only known once the alarms have had their say. */
    judge_prediction(machine, prediction, shadow);
    struct search *search = begin_search(machine);
    publish(machine, (struct event){TOPIC_PREDICTION, .prediction = &part->prediction,
                                    .setpoint_follows = search != NULL});
    if (search)
        machine->outlet.search(machine->outlet.context, search);
}

/* ---- Telemetry ---- */

uint64_t machine_sender(const struct machine *machine)
{
    return machine->link.senders.followed.connection;
}

bool machine_admit(struct machine *machine, const struct telemetry *telemetry, bool has_hung_up,
                   double host_s)
{
    struct tenure tenure = {.is_armed = machine_is_armed(machine), .has_hung_up = has_hung_up};
    enum sender_verdict verdict = SENDER_ALONE;
    disarm_for(machine, link_watch_admit(&machine->link, telemetry, host_s, tenure, &verdict,
                                         &machine->alarms));
    if (verdict == SENDER_MIXED && machine->part && twin_missed(machine->part->twin))
        missed_note_heat(twin_missed(machine->part->twin), MISSED_TWO_SENDERS,
                         heat_lasts_s(OUTAGE_S));
    return verdict != SENDER_SECOND;
}

void machine_note_refusal(struct machine *machine, const struct error *why)
{
    alarms_raise(&machine->alarms, ALARM_TELEMETRY_REFUSED, "a sample was refused: %s", why->text);
    machine->alarms.all[ALARM_TELEMETRY_REFUSED].contrary_s = 0;
}

/* Not at start-up, when no reader has yet connected again, but with the next sample or the silence.
 */
static void announce_restart(struct machine *machine)
{
    if (machine->was_armed && !machine_is_armed(machine))
        alarms_raise(&machine->alarms, ALARM_DISARMED,
                     "setpoints are advisory again, because the daemon restarted");
    machine->was_armed = false;
}

static void take_new_part(struct machine *machine, struct part *part,
                          const struct telemetry *telemetry, double host_s)
{
    double elapsed_s = telemetry->sample.input[T_S] - machine_clock_s(&machine->arrivals);
    bool is_renamed = telemetry->has_build && strcmp(telemetry->build, machine_build(machine)) != 0;
    if (machine->part)
        part_succeed(part, machine->part,
                     elapsed_s >= 0 ? elapsed_s : host_s - machine->link.pace.heard_host_s,
                     is_renamed && elapsed_s < 0);
    if (elapsed_s <= 0)
        pace_forget_origin(&machine->link.pace);
    begin_build(machine, &machine->next_setup, part);
}

/* Unless its twin refuses the sample, the part that the sample belongs to becomes the machine's. */
static enum twin_result step_part(struct machine *machine, const struct telemetry *telemetry,
                                  const struct arrival *arrival, double host_s,
                                  struct prediction *prediction, struct error *err)
{
    bool is_new = arrival->kind == ARRIVAL_NEW_BUILD;
    bool returns = arrival->kind == ARRIVAL_RETURN;
    struct part *part = returns ? machine->part_before_leap : machine->part;
    part = is_new ? part_create(&machine->next_setup) : part;
    assert(part);
    struct part *before_leap = arrival->kind == ARRIVAL_LEAP ? part_duplicate(part) : NULL;
    part_note_arrival(part, arrival, &machine->arrivals.now);
    enum twin_result result = twin_step(part->twin, &arrival->sample, prediction, err);
    if (result == TWIN_REFUSED) {
        part_destroy(is_new ? part : before_leap);
    } else if (is_new) {
        take_new_part(machine, part, telemetry, host_s);
    } else {
        part_destroy(returns ? machine->part : machine->part_before_leap);
        machine->part = part;
        machine->part_before_leap = before_leap;
    }
    return result;
}

static void note_jump(struct machine *machine, const struct arrival *arrival)
{
    governor_restart(&machine->steering.governor);
    alarms_raise(&machine->alarms, ALARM_TELEMETRY_GAP,
                 "the machine's clock went %s by %.3g s; the twin carries on with the same part",
                 arrival->behind_s > 0 ? "back" : "forward again", fabs(arrival->behind_s));
}

static bool take_in_turn(struct machine *machine, const struct telemetry *telemetry,
                         const struct arrival *arrival, double host_s,
                         const struct prediction **answered, struct error *err)
{
    struct arrivals *arrivals = &machine->arrivals;
    struct prediction prediction;
    enum twin_result result = step_part(machine, telemetry, arrival, host_s, &prediction, err);
    if (result == TWIN_REFUSED)
        return false;
    bool returns = arrival->kind == ARRIVAL_RETURN;
    bool has_jumped = returns || arrival->kind == ARRIVAL_CLOCK_RESET;
    struct sample before = returns ? arrivals->before_leap.latest : arrivals->now.latest;
    arrivals_note(arrivals, arrival, telemetry, host_s);
    if (arrival->kind == ARRIVAL_NEW_BUILD && machine->outlet.begin_build)
        machine->outlet.begin_build(machine->outlet.context);
    if (has_jumped)
        pace_forget_origin(&machine->link.pace);
    disarm_for(machine,
               link_watch_note(&machine->link, telemetry, host_s,
                               machine_settings_have_target(&machine->settings), &machine->alarms));
    machine->awaits_build &= arrivals->now.is_over;
    announce_restart(machine);
    if (has_jumped)
        note_jump(machine, arrival);

    struct beginning build = {&machine->setup.job, &machine->setup.path, &machine->settings,
                              arrivals->samples - 1, &before};
    struct prediction shadow = prediction;
    part_follow(machine->part, telemetry, &arrival->sample, &build, &shadow);
    if (result == TWIN_PREDICTED)
        answer(machine, &prediction, &shadow, has_jumped);
    *answered = result == TWIN_PREDICTED ? &machine->part->prediction : NULL;
    return true;
}

bool machine_take(struct machine *machine, const struct telemetry *telemetry, double host_s,
                  struct outcome_of_sample *outcome, struct error *err)
{
    struct arrival arrival =
        arrival_of(&machine->arrivals, telemetry, machine->settings.build_ends_after_s);
    struct outcome_of_sample own = {arrival.kind == ARRIVAL_LATE, arrival.kind == ARRIVAL_RETURN,
                                    arrival.clock_offset_s};
    if (own.is_late)
        arrivals_note(&machine->arrivals, &arrival, telemetry, host_s);
    else if (!take_in_turn(machine, telemetry, &arrival, host_s, &own.prediction, err))
        return false;
    if (outcome)
        *outcome = own;
    return true;
}

void machine_watch_clock(struct machine *machine, double host_s)
{
    alarms_check_shelves(&machine->alarms, host_s);
    if (machine->arrivals.samples == 0)
        return;
    const char *silence = link_watch_tend(&machine->link, host_s,
                                          machine->arrivals.lateness.samples > 1, &machine->alarms);
    if (silence)
        announce_restart(machine);
    disarm_for(machine, machine->awaits_build ? NULL : silence);
}

/* ---- Recovery ---- */

void machine_resume_build(struct machine *machine, const char *build, const struct setup *setup)
{
    begin_build(machine, setup, part_create(setup));
    arrivals_open_build(&machine->arrivals, build);
}

void machine_archive_build(struct machine *machine, struct archive *archive)
{
    assert(machine->part);
    arrivals_archive(&machine->arrivals, archive);
    alarms_archive(&machine->alarms, archive);
    archive_bool(archive, &machine->link.has_finished);
    part_archive(machine->part, &machine->setup, archive);
    if (machine->arrivals.has_leapt && !machine->part_before_leap)
        machine->part_before_leap = part_create(&machine->setup);
    if (machine->part_before_leap)
        part_archive(machine->part_before_leap, &machine->setup, archive);

    /* The configuration may have changed while the daemon was down. */
    struct sensor_declaration sensors[OUTPUT_COUNT];
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        sensors[i] = machine->settings.sensor[i];
        sensor_declaration_archive(&sensors[i], archive);
    }
    if (!archive->is_damaged)
        machine_compare_sensors(machine, sensors);
}

bool machine_take_again(struct machine *machine, const struct telemetry *telemetry,
                        struct error *err)
{
    /* Late samples are not recorded. If this one looks late, those had shown a restart. */
    machine->arrivals.lateness.is_restart = true;
    return machine_take(machine, telemetry, 0, NULL, err);
}

void machine_note_restart(struct machine *machine, bool was_armed, double host_s)
{
    machine->was_armed = was_armed;
    if (was_armed) /* its checkpoint may be from before that */
        alarms_clear(&machine->alarms, ALARM_DISARMED);
    machine->was_recovered = machine->part != NULL;
    machine->link.pace =
        (struct pace){.t_s = machine_clock_s(&machine->arrivals), .heard_host_s = host_s};
    machine->arrivals.lateness = (struct lateness){0};
    governor_restart(&machine->steering.governor);
    if (machine->part && machine->part->has_prediction)
        point_alarms_at_prediction(machine);
}

bool machine_owes_disarming(const struct machine *machine)
{
    return machine_is_armed(machine) || machine->was_armed;
}
