#include "daemon/service/upkeep.h"

#include <systemd/sd-daemon.h>

static const double busy_period_s = 0.1, quiet_period_s = 1, quiet_after_s = 10;

/* After a stall this long, telemetry is waiting to be read, and no silence can be judged. */
static const double stall_s = 0.3;

/* When there is no room, a name that sent a few samples and fell silent gives up its place. */
static const double passer_by_s = 30;
static const uint64_t passer_by_samples = 10;

struct upkeep upkeep_of(struct roster *roster)
{
    uint64_t watchdog_us = 0;
    bool is_watched = sd_watchdog_enabled(0, &watchdog_us) > 0;
    return (struct upkeep){.roster = roster,
                           .watchdog_period_s =
                               is_watched ? 1e-6 * (double)watchdog_us / 4 : INFINITY};
}

static void watch_recorder(struct upkeep *upkeep)
{
    struct totals *totals = &upkeep->roster->facilities.totals;
    struct recorder_health health = recorder_health(upkeep->roster->facilities.recorder);
    if (!*health.trouble.text && health.dropped_records > totals->unrecorded)
        error_set(&health.trouble, false,
                  "the disk cannot keep up, and some samples were not recorded");
    if (!*health.trouble.text != !*upkeep->trouble.text)
        log_line(*health.trouble.text ? LOG_ERR : LOG_NOTICE, "recording: %s",
                 *health.trouble.text ? health.trouble.text : "it works again");
    upkeep->trouble = health.trouble;
    totals->unrecorded = health.dropped_records;
    totals->database_bytes = health.database_bytes;
    totals->is_recording = !*health.trouble.text;
}

static bool should_go(const struct roster *roster, const struct station *station, double silent_s)
{
    const struct daemon_settings *daemon = &roster->config->daemon;
    bool is_passer_by = station->machine->now.samples < passer_by_samples &&
                        json_object_size(station->assignments) == 0;
    if (station->backlog.count > 0)
        return false;
    return silent_s > daemon->idle_after_s || (is_passer_by && silent_s > passer_by_s &&
                                               (double)roster->count >= daemon->most_machines);
}

/* What a person set up for a machine outlasts its silence, so only its build is dropped.
 * Returns whether the station is gone. */
static bool drop(struct roster *roster, struct station *station, double silent_s)
{
    struct machine *machine = station->machine;
    bool has_setup = json_object_size(station->assignments) > 0 || station->loaded_job ||
                     machine->next_setup.path.count > 0;
    governor_disarm(&machine->governor, &machine->panel, "the machine is idle");
    if (machine->twin)
        panel_raise(&machine->panel, ALARM_MACHINE_DROPPED,
                    "after %.0f s of silence its build is finished, and its next sample will start "
                    "a cold part",
                    silent_s);
    station_flush(station);
    station_finish_build(station);
    machine_forget_build(machine);
    if (!has_setup)
        roster_remove(roster, station);
    return !has_setup;
}

/* Returns whether any machine is active. Checkpoints are spread out, so that they delay few ticks.
 */
static bool tend_stations(struct upkeep *upkeep, double host_s)
{
    struct roster *roster = upkeep->roster;
    bool is_busy = false;
    int checkpoints = 1 + (int)roster->count / 200;
    for (size_t i = roster->count; i-- > 0;) {
        struct station *station = roster->stations[i];
        struct machine *machine = station->machine;
        double silent_s = host_s - station->active_host_s;
        is_busy |= silent_s < quiet_after_s;
        if (host_s < upkeep->due_host_s + stall_s)
            machine_watch_clock(machine, host_s);
        if (*upkeep->trouble.text && silent_s < quiet_after_s)
            panel_raise(&machine->panel, ALARM_RECORDING, "%s", upkeep->trouble.text);
        else if (!*upkeep->trouble.text)
            panel_clear(&machine->panel, ALARM_RECORDING);
        if (should_go(roster, station, silent_s) && drop(roster, station, silent_s))
            continue;
        station_flush(station);
        if (station_wants_checkpoint(station, host_s) && checkpoints-- > 0)
            station_checkpoint(station, host_s);
        pin_show(station->pin, machine, host_s);
    }
    return is_busy;
}

void upkeep_run(struct upkeep *upkeep, double host_s)
{
    struct roster *roster = upkeep->roster;
    const struct totals *totals = &roster->facilities.totals;
    watch_recorder(upkeep);
    bool is_busy = tend_stations(upkeep, host_s);
    board_beat(roster->facilities.board, totals, host_s);

    /* This runs on the thread that serves the ticks, so it stops if they do. */
    if (host_s - upkeep->notified_host_s >= lesser(upkeep->watchdog_period_s, quiet_period_s)) {
        sd_notifyf(0, "%sSTATUS=%zu machines, %d armed; %llu samples taken, %llu messages dropped",
                   isfinite(upkeep->watchdog_period_s) ? "WATCHDOG=1\n" : "", roster->count,
                   roster_armed_count(roster), (unsigned long long)totals->samples,
                   (unsigned long long)totals->dropped);
        upkeep->notified_host_s = host_s;
    }
    upkeep->due_host_s =
        host_s + lesser(is_busy ? busy_period_s : quiet_period_s, upkeep->watchdog_period_s);
}

void upkeep_note_activity(struct upkeep *upkeep, double host_s)
{
    upkeep->due_host_s = lesser(upkeep->due_host_s, host_s + busy_period_s);
}
