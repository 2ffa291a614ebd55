#include "twin/control/rollout.h"

#include <string.h>

struct response rollout(const struct situation *situation, const double setting[SETTING_COUNT])
{
    const struct course *course = &situation->course;
    double speed_mm_s = setting[SPEED_MM_S - FIRST_SETTING];
    double pace =
        course->speed_mm_s[0] > 0 && speed_mm_s > 0 ? speed_mm_s / course->speed_mm_s[0] : 1;
    struct vec3 off_course = vec3_sub(sample_position(&situation->now), course->at[0]);
    struct response response = {0};
    int counts[STAGES] = {0};

    twin_copy(situation->scratch, situation->twin);
    for (int tick = 0; tick <= situation->horizon_ticks && tick * pace <= course->ticks; tick++) {
        int before = (int)(tick * pace);
        int after = before < course->ticks ? before + 1 : before;
        struct vec3 at = vec3_between(course->at[before], course->at[after], tick * pace - before);
        struct sample sample =
            sample_at(situation->now.input[T_S] + tick * TICK_S, vec3_add(at, off_course), 0, 0);
        memcpy(&sample.input[FIRST_SETTING], setting, SETTING_COUNT * sizeof *setting);
        sample.input[SPEED_MM_S] = pace * course->speed_mm_s[before];

        struct prediction prediction;
        struct error unused;
        if (twin_step(situation->scratch, &sample, &prediction, &unused) != TWIN_PREDICTED ||
            !prediction.is_settled || tick == 0)
            continue;
        int stage = (tick - 1) * STAGES / situation->horizon_ticks;
        counts[stage]++;
        for (int i = 0; i < OUTPUT_COUNT; i++)
            response.output[stage][i] += prediction.row.output[i];
    }
    for (int stage = 0; stage < STAGES; stage++)
        for (int i = 0; i < OUTPUT_COUNT; i++)
            response.output[stage][i] =
                counts[stage] ? response.output[stage][i] / counts[stage] : NAN;
    return response;
}
