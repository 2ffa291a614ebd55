#include <signal.h>
#include <stdlib.h>
#include <systemd/sd-daemon.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/options.h"
#include "bridge/bridge.h"
#include "proto/files/disk.h"

static volatile sig_atomic_t is_stopping;

static void stop(int number)
{
    is_stopping = 1;
}

bool bridge_should_stop(void)
{
    static double notified_s;
    if (host_now_s() - notified_s > 1) {
        sd_notify(0, notified_s > 0 ? "WATCHDOG=1" : "READY=1");
        notified_s = host_now_s();
    }
    return is_stopping;
}

int main(int argc, char **argv)
{
    bool only_checks = false;
    const struct option_spec options[] = {
        {"check", 0, NULL, "Check the configuration, then exit", option_flag, &only_checks}, {0}};
    struct operands operands = options_parse(
        &(struct usage){"CONFIG",
                        "Join meltwind to an MQTT broker, or to a controller over Modbus TCP.\v"
                        "Example:\n  meltwin-bridge /etc/meltwin/bridges/cell-3.conf",
                        1, 1, options},
        argc, argv);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTERM, stop);
    signal(SIGINT, stop);

    static struct bridge_config config;
    struct error err;
    char *text = disk_read_text(operands.at[0], 1 << 20, &err);
    bool ok = text && bridge_config_parse(text, operands.at[0], &config, &err) &&
              (*config.mqtt.host ? bridge_mqtt : bridge_modbus)(&config, only_checks, &err);
    free(text);
    if (!ok)
        log_line(LOG_ERR, "%s", err.text);
    return ok ? 0 : exit_status_of(&err);
}
