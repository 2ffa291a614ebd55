#include "daemon/service/service.h"

#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "daemon/service/commands.h"
#include "daemon/service/housekeeping.h"
#include "daemon/service/intake.h"
#include "daemon/service/recovery.h"
#include "daemon/service/reload.h"
#include "daemon/web/server.h"

/* A clean stop first takes the telemetry that is on its way, for this long at most. */
static const double last_call_s = 2, quiet_s = 0.02;

/* The order of what is polled. The peers come last. */
enum { TELEMETRY, CONTROL, SIGNALS, SEARCHES, AUTHENTICATION, FIRST_PEER };

struct service {
    const struct overrides *overrides;
    struct fleet fleet;
    struct endpoints endpoints;
    struct intake intake;
    struct housekeeping housekeeping;
    struct web_server *web;
    int signals;
    zmq_pollitem_t *polled;
    bool is_stopping;
};

static void answer_request(struct service *service)
{
    struct frames frames;
    frames_init(&frames);
    if (frames_receive(&frames, service->endpoints.control)) {
        struct asker asker = endpoints_asker(&service->endpoints, &frames.head);
        json_t *reply = command_answer(&service->fleet, &asker, &frames, host_now_s());
        char *text = json_dumps(reply, JSON_COMPACT | JSON_REAL_PRECISION(16));
        zmq_send(service->endpoints.control, text ? text : "", text ? strlen(text) : 0,
                 ZMQ_DONTWAIT);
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
    bool ok = fleet_configure(&service->fleet, service->overrides, &replaced, &err);
    if (ok) {
        endpoints_reconfigure(&service->endpoints, service->fleet.config);
        recorder_retain(service->fleet.resources.recorder, service->fleet.config->daemon.retention);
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
    struct endpoints *endpoints = &service->endpoints;
    const zmq_pollitem_t *polled = service->polled;
    bool has_backlog = service->intake.waiting > 0;
    if (zmq_poll(service->polled, FIRST_PEER + endpoints->peer_count,
                 has_backlog ? 0 : (long)ceil(1000 * greater(timeout_s, 0))) <= 0 &&
        !has_backlog)
        return false;
    bool has_telemetry = polled[TELEMETRY].revents || has_backlog;
    if (polled[TELEMETRY].revents)
        intake_drain(&service->intake, endpoints->telemetry);
    for (int i = 0; i < endpoints->peer_count; i++)
        if (polled[FIRST_PEER + i].revents) {
            intake_drain(&service->intake, endpoints->peers[i].socket);
            has_telemetry = true;
        }
    intake_catch_up(&service->intake);
    if (polled[SEARCHES].revents)
        fleet_collect_searches(&service->fleet, false);
    if (polled[AUTHENTICATION].revents)
        endpoints_authenticate(endpoints);
    if (polled[CONTROL].revents)
        answer_request(service);
    if (polled[SIGNALS].revents)
        take_signal(service);
    housekeeping_note_activity(&service->housekeeping, host_now_s());
    return has_telemetry;
}

static void serve(struct service *service)
{
    struct fleet *fleet = &service->fleet;
    while (!service->is_stopping) {
        double host_s = host_now_s();
        if (host_s >= service->housekeeping.due_host_s) {
            fleet->resources.totals.refused_keys = service->endpoints.refused_keys;
            housekeeping_run(&service->housekeeping, host_s);
            endpoints_tend(&service->endpoints);
        }
        serve_once(service, service->housekeeping.due_host_s - host_s);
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
    for (size_t i = 0; i < fleet->count; i++) {
        station_flush(fleet->stations[i]);
        build_log_seal(&fleet->stations[i]->log);
        station_checkpoint(fleet->stations[i], host_now_s());
    }
    log_line(LOG_INFO, "stopped after %llu samples; %llu messages were dropped",
             (unsigned long long)fleet->resources.totals.samples,
             (unsigned long long)fleet->resources.totals.dropped);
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
    const struct endpoints *endpoints = &service->endpoints;
    zmq_pollitem_t *polled = service->polled =
        allocate(FIRST_PEER + (size_t)endpoints->peer_count, sizeof *polled);
    polled[TELEMETRY].socket = endpoints->telemetry;
    polled[CONTROL].socket = endpoints->control;
    polled[SIGNALS].fd = service->signals;
    polled[SEARCHES].fd = worker_descriptor(service->fleet.resources.worker);
    polled[AUTHENTICATION] = (zmq_pollitem_t){endpoints->authentication, -1};
    for (int i = 0; i < endpoints->peer_count; i++)
        polled[FIRST_PEER + i].socket = endpoints->peers[i].socket;
    for (int i = 0; i < FIRST_PEER + endpoints->peer_count; i++)
        polled[i].events = ZMQ_POLLIN;
}

static bool start(struct service *service, struct error *err)
{
    struct fleet *fleet = &service->fleet;
    struct resources *resources = &fleet->resources;
    struct config *replaced = NULL;
    bool ok = fleet_configure(fleet, service->overrides, &replaced, err);
    config_destroy(replaced);
    if (!ok)
        return false;
    const struct daemon_settings *daemon = &fleet->config->daemon;
    resources->web_state = web_state_create();
    resources->worker = worker_create();
    /* The folder's lock comes first, as binding an ipc endpoint takes it from a running daemon. */
    if (!(resources->recorder = recorder_create(daemon->state_dir, err)) ||
        !endpoints_open(&service->endpoints, fleet->config, err) ||
        !web_server_start(&service->web, daemon->http, daemon->http_hosts, resources->web_state,
                          err))
        return false;
    resources->publish_socket = service->endpoints.publish;
    recorder_retain(resources->recorder, daemon->retention);
    recover_machines(fleet, host_now_s());
    service->housekeeping = housekeeping_of(fleet);
    list_polled(service);
    housekeeping_run(&service->housekeeping, host_now_s());

    log_line(LOG_INFO, "ready: telemetry %s, publish %s, control %s, %s kernels", daemon->telemetry,
             daemon->publish, daemon->control, kernels_best()->name);
    if (!*fleet->config->any_machine.job && !*fleet->config->any_machine.model)
        log_line(LOG_INFO, "a machine with no job is taken to be " DEFAULT_MACHINE);
    if (service->web)
        log_line(LOG_INFO, "the dashboard is at http://%s/", daemon->http);
    sd_notify(0, "READY=1");
    return true;
}

bool service_run(const struct overrides *overrides, struct error *err)
{
    struct service service = {.overrides = overrides, .signals = catch_signals()};
    struct resources *resources = &service.fleet.resources;
    service.intake = (struct intake){&service.fleet, &service.endpoints};
    frames_init(&service.intake.frames);
    bool ok = start(&service, err);
    if (ok)
        serve(&service);

    web_server_stop(service.web);
    worker_destroy(resources->worker);
    ok = recorder_destroy(resources->recorder, err) && ok;
    frames_release(&service.intake.frames);
    endpoints_close(&service.endpoints);
    fleet_release(&service.fleet);
    web_state_destroy(resources->web_state);
    free(service.polled);
    close(service.signals);
    return ok;
}

bool service_check(const struct overrides *overrides, struct error *err)
{
    struct fleet fleet = {0};
    struct config *replaced = NULL;
    bool ok = fleet_configure(&fleet, overrides, &replaced, err);
    config_destroy(replaced);
    fleet_release(&fleet);
    return ok;
}
