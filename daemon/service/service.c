#include "daemon/service/service.h"

#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "daemon/reload.h"
#include "daemon/service/commands.h"
#include "daemon/service/intake.h"
#include "daemon/service/recovery.h"
#include "daemon/service/upkeep.h"
#include "daemon/web/server.h"
#include "proto/base/clock.h"
#include "proto/base/memory.h"

/* A clean stop first takes the telemetry that is on its way, for this long at most. */
static const double last_call_s = 2, quiet_s = 0.02;

/* The order of what is polled. The peers come last. */
enum { TELEMETRY, CONTROL, SIGNALS, SEARCHES, AUTHENTICATION, FIRST_PEER };

struct service {
    const struct overrides *overrides;
    struct roster roster;
    struct gate gate;
    struct intake intake;
    struct upkeep upkeep;
    struct web_server *web;
    int signals;
    zmq_pollitem_t *polled;
    bool is_stopping;
};

static void answer_request(struct service *service)
{
    struct frames frames;
    frames_init(&frames);
    if (frames_receive(&frames, service->gate.control)) {
        struct asker asker = gate_asker(&service->gate, &frames.head);
        json_t *reply = command_answer(&service->roster, &asker, &frames, host_now_s());
        char *text = json_dumps(reply, JSON_COMPACT | JSON_REAL_PRECISION(16));
        zmq_send(service->gate.control, text ? text : "", text ? strlen(text) : 0, ZMQ_DONTWAIT);
        free(text);
        json_decref(reply);
    }
    frames_release(&frames);
}

static bool reload(struct service *service)
{
    struct error err;
    struct config *replaced = NULL;
    sd_notify(0, "RELOADING=1");
    bool ok = roster_configure(&service->roster, service->overrides, &replaced, &err);
    if (ok) {
        gate_reconfigure(&service->gate, service->roster.config);
        recorder_retain(service->roster.facilities.recorder,
                        service->roster.config->daemon.retention);
        log_line(LOG_NOTICE, "reloaded the configuration");
    } else {
        log_line(LOG_ERR, "kept the configuration as it was: %s", err.text);
    }
    config_destroy(replaced);
    sd_notify(0, "READY=1");
    return ok;
}

static void take_signal(struct service *service)
{
    struct signalfd_siginfo signal;
    if (read(service->signals, &signal, sizeof signal) != sizeof signal)
        return;
    if (signal.ssi_signo == SIGHUP)
        reload_answer(&signal, reload(service));
    else
        service->is_stopping = true;
}

/* Returns whether any telemetry came. */
static bool serve_once(struct service *service, double timeout_s)
{
    struct gate *gate = &service->gate;
    const zmq_pollitem_t *polled = service->polled;
    bool has_backlog = service->intake.waiting > 0;
    if (zmq_poll(service->polled, FIRST_PEER + gate->peer_count,
                 has_backlog ? 0 : (long)ceil(1000 * greater(timeout_s, 0))) <= 0 &&
        !has_backlog)
        return false;
    bool has_telemetry = polled[TELEMETRY].revents || has_backlog;
    if (polled[TELEMETRY].revents)
        intake_drain(&service->intake, gate->telemetry);
    for (int i = 0; i < gate->peer_count; i++)
        if (polled[FIRST_PEER + i].revents) {
            intake_drain(&service->intake, gate->peers[i].socket);
            has_telemetry = true;
        }
    intake_catch_up(&service->intake);
    if (polled[SEARCHES].revents)
        roster_collect_searches(&service->roster, false);
    if (polled[AUTHENTICATION].revents)
        gate_authenticate(gate);
    if (polled[CONTROL].revents)
        answer_request(service);
    if (polled[SIGNALS].revents)
        take_signal(service);
    upkeep_note_activity(&service->upkeep, host_now_s());
    return has_telemetry;
}

static void serve(struct service *service)
{
    struct roster *roster = &service->roster;
    while (!service->is_stopping) {
        double host_s = host_now_s();
        if (host_s >= service->upkeep.due_host_s) {
            roster->facilities.totals.refused_keys = service->gate.refused_keys;
            upkeep_run(&service->upkeep, host_s);
            gate_tend(&service->gate);
        }
        serve_once(service, service->upkeep.due_host_s - host_s);
    }
    sd_notify(0, "STOPPING=1");
    for (double until_s = host_now_s() + last_call_s;
         serve_once(service, quiet_s) && host_now_s() < until_s;)
        continue;
    while (service->intake.waiting > 0) {
        sd_notify(0, "EXTEND_TIMEOUT_USEC=30000000");
        for (double until_s = host_now_s() + 1;
             service->intake.waiting > 0 && host_now_s() < until_s;)
            intake_catch_up(&service->intake);
    }
    for (size_t i = 0; i < roster->count; i++) {
        station_flush(roster->stations[i]);
        station_checkpoint(roster->stations[i], host_now_s());
    }
    log_line(LOG_INFO, "stopped after %llu samples; %llu messages were dropped",
             (unsigned long long)roster->facilities.totals.samples,
             (unsigned long long)roster->facilities.totals.dropped);
}

/* Before any thread starts, so that all of them inherit the mask. */
static int catch_signals(void)
{
    sigset_t caught;
    sigemptyset(&caught);
    sigaddset(&caught, SIGTERM);
    sigaddset(&caught, SIGINT);
    sigaddset(&caught, SIGHUP);
    sigprocmask(SIG_BLOCK, &caught, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void list_polled(struct service *service)
{
    const struct gate *gate = &service->gate;
    zmq_pollitem_t *polled = service->polled =
        allocate(FIRST_PEER + (size_t)gate->peer_count, sizeof *polled);
    polled[TELEMETRY].socket = gate->telemetry;
    polled[CONTROL].socket = gate->control;
    polled[SIGNALS].fd = service->signals;
    polled[SEARCHES].fd = worker_descriptor(service->roster.facilities.worker);
    polled[AUTHENTICATION] = (zmq_pollitem_t){gate->authentication, -1};
    for (int i = 0; i < gate->peer_count; i++)
        polled[FIRST_PEER + i].socket = gate->peers[i].socket;
    for (int i = 0; i < FIRST_PEER + gate->peer_count; i++)
        polled[i].events = ZMQ_POLLIN;
}

static bool start(struct service *service, struct error *err)
{
    struct roster *roster = &service->roster;
    struct facilities *facilities = &roster->facilities;
    struct config *replaced = NULL;
    bool ok = roster_configure(roster, service->overrides, &replaced, err);
    config_destroy(replaced);
    if (!ok)
        return false;
    const struct daemon_settings *daemon = &roster->config->daemon;
    facilities->board = board_create();
    facilities->worker = worker_create();
    /* The folder's lock comes first, as binding an ipc endpoint takes it from a running daemon. */
    if (!(facilities->recorder = recorder_create(daemon->state_dir, err)) ||
        !gate_open(&service->gate, roster->config, err) ||
        !web_server_start(&service->web, daemon->http, daemon->http_hosts, facilities->board, err))
        return false;
    facilities->publish_socket = service->gate.publish;
    recorder_retain(facilities->recorder, daemon->retention);
    recover_machines(roster, host_now_s());
    for (size_t i = 0; i < roster->count; i++)
        roster->stations[i]->machine->pace.heard_host_s = host_now_s();
    service->upkeep = upkeep_of(roster);
    list_polled(service);
    upkeep_run(&service->upkeep, host_now_s());

    log_line(LOG_INFO, "ready: telemetry %s, publish %s, control %s, %s kernels", daemon->telemetry,
             daemon->publish, daemon->control, kernels_best()->name);
    if (service->web)
        log_line(LOG_INFO, "the dashboard is at http://%s/", daemon->http);
    sd_notify(0, "READY=1");
    return true;
}

bool service_run(const struct overrides *overrides, struct error *err)
{
    struct service service = {.overrides = overrides, .signals = catch_signals()};
    struct facilities *facilities = &service.roster.facilities;
    service.intake = (struct intake){&service.roster, &service.gate};
    frames_init(&service.intake.frames);
    bool ok = start(&service, err);
    if (ok)
        serve(&service);

    web_server_stop(service.web);
    worker_destroy(facilities->worker);
    ok = recorder_destroy(facilities->recorder, err) && ok;
    frames_release(&service.intake.frames);
    gate_close(&service.gate);
    roster_release(&service.roster);
    board_destroy(facilities->board);
    free(service.polled);
    close(service.signals);
    return ok;
}

bool service_check(const struct overrides *overrides, struct error *err)
{
    struct roster roster = {0};
    struct config *replaced = NULL;
    bool ok = roster_configure(&roster, overrides, &replaced, err);
    config_destroy(replaced);
    roster_release(&roster);
    return ok;
}
