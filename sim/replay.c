#include "sim/replay.h"

#include "base/clock.h"

bool replay_run(const struct replay *replay, struct input_file *input, struct client *client,
                struct error *err)
{
    double first_t_s = 0;
    double started_s = 0;
    struct row next;
    enum read_result result = input_next(input, &next, err);
    for (uint64_t seq = 0; result == READ_ONE; seq++) {
        struct row row = next;
        result = input_next(input, &next, err);
        struct telemetry telemetry = {
            .sample = row.sample, .has_seq = true, .has_build = true, .seq = seq};
        telemetry.is_last = result == READ_END && row.sample.input[POWER_W] == 0;
        snprintf(telemetry.build, sizeof telemetry.build, "%s", replay->build);

        double t_s = row.sample.input[T_S];
        if (seq > 0 && replay->speed > 0)
            host_sleep_s(started_s + (t_s - first_t_s) / replay->speed - host_now_s());
        if (!client_send(client, replay->machine, &telemetry, err))
            return false;
        if (seq == 0) {
            first_t_s = t_s;
            started_s = host_now_s();
        }
        if (replay->sent)
            replay->sent(replay->context, &row);
    }
    return client_finish_sending(client, err) && result == READ_END;
}
