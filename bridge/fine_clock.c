#include "bridge/fine_clock.h"

#include "base/text.h"

/* No clock is taken to be coarser than the first. Under one finer than the second, a sample that
 * has not changed is the same one, read again. */
static const double longest_step_s = 1, coarse_step_s = 0.09;

static const double last_share = 0.999;

void fine_clock_refine(struct fine_clock *clock, struct sample *sample, double host_s)
{
    double *t_s = &sample->input[T_S];
    double step_s = *t_s - clock->stamp_s;
    bool has_moved = vec3_distance(clock->at, sample_position(sample)) > 0;
    clock->at = sample_position(sample);
    if (clock->stamp_host_s == 0 || step_s != 0) {
        if (clock->stamp_host_s > 0 && step_s > 0)
            clock->step_s = lesser(step_s, clock->step_s > 0 ? clock->step_s : longest_step_s);
        clock->stamp_s = clock->t_s = *t_s;
        clock->stamp_host_s = host_s;
        return;
    }
    /* Before its first step, only a machine that moves shows that its clock has not stopped. */
    double first_guess_s = *t_s == floor(*t_s) ? longest_step_s : TICK_S;
    double most_s = clock->step_s > 0 ? clock->step_s : has_moved * first_guess_s;
    double fine_s = *t_s + lesser(host_s - clock->stamp_host_s, last_share * most_s);
    if (most_s >= coarse_step_s || has_moved)
        clock->t_s = greater(clock->t_s, round_to_decimals(fine_s, input_quantities[T_S].decimals));
    *t_s = clock->t_s;
}

double fine_clock_now_s(const struct fine_clock *clock, double host_s)
{
    return clock->stamp_s + host_s - clock->stamp_host_s;
}
