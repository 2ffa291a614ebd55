#include "models/training/loss.h"

#include <math.h>

#include "models/surrogate/model.h"

static const float smooth_below = 0.002F;

/* Small, so that learning the intervals costs the predictions nothing. */
static const float interval_importance = 0.05F;

double loss_apply(enum loss loss, float *outputs, int output_count, const float *targets,
                  const float *importance, int target_count, float scale)
{
    double total = 0;
    for (int i = 0; i < target_count; i++) {
        float error = outputs[i] - targets[i];
        float size = sqrtf(error * error + smooth_below * smooth_below);
        total += importance[i] * (loss == LOSS_SQUARED ? error * error : size);
        outputs[i] = scale * importance[i] * (loss == LOSS_SQUARED ? 2 * error : error / size);
        if (output_count == target_count)
            continue;
        /* The pinball loss: it is level when the right share of errors lies inside. */
        float *log_width = &outputs[target_count + i];
        float is_inside = fabsf(error) <= expf(*log_width) ? 1 : 0;
        *log_width = importance[i] > 0
                         ? scale * interval_importance * (is_inside - (float)INTERVAL_COVERAGE)
                         : 0;
    }
    return total;
}
