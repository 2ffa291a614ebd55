#include "daemon/service/housekeeping.h"

#include <systemd/sd-daemon.h>

static const double busy_period_s = 0.1, quiet_period_s = 1, quiet_after_s = 10;

/* After a stall this long, telemetry is waiting to be read, and no silence can be judged. */
static const double stall_s = 0.3;

/* When there is no room, a name that sent a few samples and fell silent gives up its place. */
static const double passer_by_s = 30;
static const int64_t passer_by_samples = 10;

struct housekeeping housekeeping_of(struct fleet *fleet)
{
    uint64_t watchdog_us = 0;
    bool is_watched = sd_watchdog_enabled(0, &watchdog_us) > 0;
    return (struct housekeeping){.fleet = fleet,
                                 .watchdog_period_s =
                                     is_watched ? 1e-6 * (double)watchdog_us / 4 : INFINITY};
}

static void watch_recorder(struct housekeeping *housekeeping)
{
    struct totals *totals = &housekeeping->fleet->resources.totals;
    struct recorder_health health = recorder_health(housekeeping->fleet->resources.recorder);
    if (!*health.trouble.text && health.dropped_records > totals->unrecorded)
        error_set(&health.trouble, false,
                  "the disk cannot keep up, and some samples were not recorded");
    if (!*health.trouble.text != !*housekeeping->trouble.text)
        log_line(*health.trouble.text ? LOG_ERR : LOG_NOTICE, "recording: %s",
                 *health.trouble.text ? health.trouble.text : "it works again");
    housekeeping->trouble = health.trouble;
    totals->unrecorded = health.dropped_records;
    totals->database_bytes = health.database_bytes;
    totals->is_recording = !*health.trouble.text;
}

static bool should_go(const struct fleet *fleet, const struct station *station, double silent_s)
{
    const struct daemon_settings *daemon = &fleet->config->daemon;
    bool is_passer_by = station->log.rows[ENTRY_SAMPLE] < passer_by_samples &&
                        json_object_size(station->assignments) == 0;
    if (station->backlog.count > 0)
        return false;
    return silent_s > daemon->idle_after_s || (is_passer_by && silent_s > passer_by_s &&
                                               (double)fleet->count >= daemon->most_machines);
}

/* What a person set up for a machine outlasts its silence, so only its build is dropped.
 * Returns whether the station is gone. */
static bool drop(struct fleet *fleet, struct station *station, double silent_s)
{
    struct machine *machine = station->machine;
    bool has_setup = json_object_size(station->assignments) > 0 || station->loaded_job ||
                     machine_next_setup(machine)->path.count > 0;
    machine_disarm(machine, "the machine is idle");
    if (station->log.id)
        alarms_raise(
            machine_alarms(machine), ALARM_MACHINE_DROPPED,
            "after %.0f s of silence its build is finished, and its next sample will start "
            "a cold part",
            silent_s);
    station_flush(station);
    build_log_finish(&station->log);
    machine_forget_build(machine);
    if (!has_setup)
        fleet_remove(fleet, station);
    return !has_setup;
}

/* Returns whether any machine is active. Checkpoints are spread out, so that they delay few ticks.
 */
static bool tend_stations(struct housekeeping *housekeeping, double host_s)
{
    struct fleet *fleet = housekeeping->fleet;
    bool is_busy = false;
    int checkpoints = 1 + (int)fleet->count / 200;
    for (size_t i = fleet->count; i-- > 0;) {
        struct station *station = fleet->stations[i];
        struct machine *machine = station->machine;
        double silent_s = host_s - station->active_host_s;
        is_busy |= silent_s < quiet_after_s;
        if (host_s < housekeeping->due_host_s + stall_s)
            machine_watch_clock(machine, host_s);
        if (*housekeeping->trouble.text && silent_s < quiet_after_s)
            alarms_raise(machine_alarms(machine), ALARM_RECORDING, "%s",
                         housekeeping->trouble.text);
        else if (!*housekeeping->trouble.text)
            alarms_clear(machine_alarms(machine), ALARM_RECORDING);
        if (should_go(fleet, station, silent_s) && drop(fleet, station, silent_s))
            continue;
        station_flush(station);
        if (station_wants_checkpoint(station, host_s) && checkpoints-- > 0)
            station_checkpoint(station, host_s);
        web_machine_show(station->web_machine, machine, host_s);
    }
    return is_busy;
}

void housekeeping_run(struct housekeeping *housekeeping, double host_s)
{
    struct fleet *fleet = housekeeping->fleet;
    const struct totals *totals = &fleet->resources.totals;
    watch_recorder(housekeeping);
    bool is_busy = tend_stations(housekeeping, host_s);
    web_state_beat(fleet->resources.web_state, totals, host_s);

    /* This runs on the thread that serves the ticks, so it stops if they do. */
    if (host_s - housekeeping->notified_host_s >=
        lesser(housekeeping->watchdog_period_s, quiet_period_s)) {
        sd_notifyf(0, "%sSTATUS=%zu machines, %d armed; %llu samples taken, %llu messages dropped",
                   isfinite(housekeeping->watchdog_period_s) ? "WATCHDOG=1\n" : "", fleet->count,
                   fleet_armed_count(fleet), (unsigned long long)totals->samples,
                   (unsigned long long)totals->dropped);
        housekeeping->notified_host_s = host_s;
    }
    housekeeping->due_host_s =
        host_s + lesser(is_busy ? busy_period_s : quiet_period_s, housekeeping->watchdog_period_s);
}

void housekeeping_note_activity(struct housekeeping *housekeeping, double host_s)
{
    housekeeping->due_host_s = lesser(housekeeping->due_host_s, host_s + busy_period_s);
}
