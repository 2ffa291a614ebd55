/* Modbus TCP: polls one machine's registers for telemetry, and writes its armed setpoints. */
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "bridge/bridge.h"
#include "bridge/controller.h"
#include "bridge/fine_clock.h"
#include "proto/setpoint.h"

static const double retry_s = 0.5, beat_period_s = 0.1;

/* The flag must be down by the end of a setpoint's life, and writing it takes a moment. */
static const double expiry_margin_s = 0.05;

struct poller {
    const struct bridge_config *config;
    struct controller controller;
    struct client client;
    struct telemetry telemetry;
    struct fine_clock clock;
    double clock_offset_s, beat_s, expires_s;
    struct setpoint setpoint;
    bool has_news, is_flagged;
    unsigned beats;
    struct log_limit log;
};

/* Without a clock in the controller, the time is this host's: Unix time that never steps. */
static bool poll_telemetry(struct poller *poller, struct error *err)
{
    struct telemetry *telemetry = &poller->telemetry;
    double values[READ_POINTS];
    if (!controller_read(&poller->controller, values, err))
        return false;
    double host_s = host_now_s();
    telemetry->sample = binding_row(&poller->controller.binding, values).sample;
    if (!poller->controller.read[T_S].words)
        telemetry->sample.input[T_S] = round_to_decimals(host_s + poller->clock_offset_s, 3);
    fine_clock_refine(&poller->clock, &telemetry->sample, host_s);
    telemetry->has_build = !isnan(values[BUILD_POINT]);
    text_from_number(telemetry->build, telemetry->has_build ? values[BUILD_POINT] : 0, 0);
    if (!sample_check(&telemetry->sample, err) ||
        !client_send(&poller->client, poller->config->modbus.machine, telemetry, err))
        log_limited(&poller->log, LOG_WARNING, "dropped a sample: %s", err->text);
    return true;
}

/* The controller cannot judge a setpoint's age, so the flag does that for it. */
static void renew_expiry(struct poller *poller)
{
    double host_s = host_now_s();
    double life_s =
        setpoint_life_left_s(&poller->setpoint, fine_clock_now_s(&poller->clock, host_s), 0);
    poller->expires_s = lesser(poller->expires_s, host_s + life_s - expiry_margin_s);
}

static void take_setpoint(struct poller *poller, const json_t *body)
{
    poller->setpoint = setpoint_from_json(body);
    poller->expires_s = host_now_s() + poller->setpoint.valid_for_s - expiry_margin_s;
    poller->has_news = true;
}

static bool has_live_setpoint(struct poller *poller)
{
    renew_expiry(poller);
    return poller->setpoint.is_armed && host_now_s() < poller->expires_s;
}

/* The values go first and the flag after them; on the way down, only the flag changes. */
static bool write_outputs(struct poller *poller, struct error *err)
{
    struct controller *controller = &poller->controller;
    bool is_valid = has_live_setpoint(poller);
    bool is_beat = host_now_s() >= poller->beat_s + beat_period_s;
    bool ok = true;
    for (int i = 0; ok && is_valid && poller->has_news && i < SETTING_COUNT; i++)
        ok = isnan(poller->setpoint.setting[i]) ||
             controller_write(controller, i, poller->setpoint.setting[i], err);
    if (!ok && !err->bad_input)
        return false;
    if (!ok) {
        log_limited(&poller->log, LOG_ERR, "dropped a setpoint: %s", err->text);
        poller->expires_s = 0;
        is_valid = false;
    }
    poller->has_news = false;
    /* A controller may have taken long to answer. */
    is_valid = is_valid && has_live_setpoint(poller);
    if ((is_valid != poller->is_flagged || is_beat) &&
        !controller_write(controller, WRITTEN_VALID, is_valid, err))
        return false;
    poller->is_flagged = is_valid;
    if (!is_beat)
        return true;
    poller->beat_s = host_now_s();
    poller->beats++;
    return controller_write(
        controller, WRITTEN_HEARTBEAT,
        poller->beats % (controller->written[WRITTEN_HEARTBEAT].area == AREA_COIL ? 2 : 1 << 15),
        err);
}

static void run(struct poller *poller)
{
    struct error err;
    for (double poll_s = 0; !bridge_should_stop();) {
        bool ok = true;
        client_tend(&poller->client);
        if (host_now_s() >= poll_s) {
            poll_s = greater(poll_s + poller->config->modbus.poll_period_s, host_now_s());
            ok = poll_telemetry(poller, &err);
        }
        if (!ok || !write_outputs(poller, &err)) {
            log_limited(&poller->log, LOG_WARNING, "%s", err.text);
            /* Only the reads may have failed, and then the flag can still be taken down. */
            poller->expires_s = 0;
            controller_write(&poller->controller, WRITTEN_VALID, 0, &err);
            host_sleep_s(retry_s);
        }
        double wake_s = lesser(lesser(poll_s, poller->beat_s + beat_period_s),
                               poller->is_flagged ? poller->expires_s : INFINITY);
        struct received message;
        for (double wait_s = wake_s - host_now_s();
             client_receive(&poller->client, wait_s, &message); wait_s = 0) {
            take_setpoint(poller, message.body);
            json_decref(message.body);
        }
    }
    controller_write(&poller->controller, WRITTEN_VALID, 0, &err);
}

bool bridge_modbus(const struct bridge_config *config, bool only_checks, struct error *err)
{
    const char *machine = config->modbus.machine;
    struct poller poller = {config, .client = bridge_client(config),
                            .clock_offset_s = unix_now_s() - host_now_s()};
    bool ok = controller_init(&poller.controller, config, err) &&
              (machine_name_check(machine, strlen(machine), err) ||
               failed_at(err, "machine under [modbus]")) &&
              (only_checks || (client_open_telemetry(&poller.client, err) &&
                               client_subscribe(&poller.client, TOPIC_SETPOINT, machine, err)));
    if (ok && !only_checks)
        run(&poller);
    client_release(&poller.client);
    controller_release(&poller.controller);
    return ok;
}
