#include <malloc.h>

#include "base/log.h"
#include "base/options.h"
#include "daemon/service/reload.h"
#include "daemon/service/service.h"
#include "proto/wire/sockets.h"

int main(int argc, char **argv)
{
    struct overrides overrides = {0};
    bool only_checks = false;
    int reloaded = 0;
    const struct option_spec options[] = {
        {"config", 'c', "FILE", "The configuration; the other options win over it", option_text,
         &overrides.config},
        {"check", 0, NULL, "Check the configuration and its models, then exit", option_flag,
         &only_checks},
        {"reload", 0, "PID", "Have that running daemon reload, and fail if it could not",
         option_count, &reloaded, ALLOWING(1, 2e9)},
        {"telemetry", 0, "ENDPOINT", "Where machines send (" DEFAULT_TELEMETRY ")", option_text,
         &overrides.telemetry},
        {"connect", 0, "ENDPOINTS", "Machines that bind, with commas between", option_text,
         &overrides.connect},
        {"publish", 0, "ENDPOINT", "Where readers subscribe (" DEFAULT_PUBLISH ")", option_text,
         &overrides.publish},
        {"control", 0, "ENDPOINT", "Where `meltwin ctl` asks (" DEFAULT_CONTROL ")", option_text,
         &overrides.control},
        {"http", 0, "HOST:PORT", "The dashboard, /metrics and /healthz (127.0.0.1:7780), or off",
         option_text, &overrides.http},
        {"state-dir", 0, "FOLDER",
         "Recordings and checkpoints (systemd's, or ~/.local/state/meltwin)", option_text,
         &overrides.state_dir},
        {"model", 'm', "FILE", "The model (the built-in one, for Ti-6Al-4V)", option_text,
         &overrides.model},
        {"job", 'j', "FILE", "The substrate and bead (the model's own job)", option_text,
         &overrides.job},
        {0}};
    options_parse(
        &(struct usage){NULL,
                        "The meltwin daemon: telemetry in; predictions, alerts and setpoints "
                        "out. SIGHUP reloads the configuration and the models.\v"
                        "Example:\n  meltwind --config /etc/meltwin/meltwind.conf",
                        0, 0, options},
        argc, argv);

    /* A twin reserves far more than it touches. Only in mappings of its own does the rest stay
     * free, and go back to the system when its build ends. */
    mallopt(M_MMAP_THRESHOLD, 256 << 10);

    struct error err;
    if (reloaded ? !reload_request(reloaded, &err)
                 : !(only_checks ? service_check : service_run)(&overrides, &err)) {
        log_line(LOG_ERR, "%s", err.text);
        return exit_status_of(&err);
    }
    if (only_checks)
        log_line(LOG_INFO, "the configuration is sound");
    return 0;
}
