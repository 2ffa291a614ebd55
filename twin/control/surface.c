#include "twin/control/surface.h"

double surface_spacing(const struct surface *surface, int setting)
{
    struct range box = surface->box[setting];
    return surface->levels[setting] > 1 ? (box.high - box.low) / (surface->levels[setting] - 1) : 0;
}

void surface_build(struct surface *surface, const struct situation *situation,
                   const struct range box[SETTING_COUNT])
{
    int nodes = 1;
    for (int i = 0; i < SETTING_COUNT; i++) {
        int levels = i == 0 ? MOST_LEVELS_OF_A_SETTING : 3;
        surface->box[i] = box[i];
        surface->levels[i] = box[i].high > box[i].low ? levels : 1;
        nodes *= surface->levels[i];
    }
    for (int node = 0; node < nodes; node++) {
        double setting[SETTING_COUNT];
        for (int i = 0, rest = node; i < SETTING_COUNT; rest /= surface->levels[i++])
            setting[i] = box[i].low + (rest % surface->levels[i]) * surface_spacing(surface, i);
        surface->nodes[node] = rollout(situation, setting);
    }
}

struct response surface_at(const struct surface *surface, const double setting[SETTING_COUNT])
{
    struct response blend = {0};
    for (int corner = 0; corner < 1 << SETTING_COUNT; corner++) {
        double weight = 1;
        int node = 0;
        for (int i = 0, stride = 1; i < SETTING_COUNT; stride *= surface->levels[i++]) {
            int last_cell = surface->levels[i] - 2;
            double place = last_cell < 0
                               ? 0
                               : (setting[i] - surface->box[i].low) / surface_spacing(surface, i);
            int cell = (int)greater(lesser(place, last_cell), 0);
            int is_upper = corner >> i & 1;
            weight *= is_upper ? place - cell : 1 - (place - cell);
            node += (cell + is_upper) * stride;
        }
        for (int stage = 0; weight > 0 && stage < STAGES; stage++)
            for (int i = 0; i < OUTPUT_COUNT; i++)
                blend.output[stage][i] += weight * surface->nodes[node].output[stage][i];
    }
    return blend;
}
