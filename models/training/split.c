#include "models/training/split.h"

#include "base/memory.h"
#include "base/random.h"

static const double held_out_share = 0.1;

/* How many runs give each output on a settled tick. */
struct tally {
    int of[POOL_OUTPUTS];
};

static struct tally tally_of(const struct observed_run *run)
{
    struct tally tally = {0};
    for (const struct observed_tick *tick = run->ticks; tick < run->ticks + run->count; tick++)
        for (int i = 0; tick->is_settled && i < POOL_OUTPUTS; i++)
            tally.of[i] |= !isnan(tick->outputs[i]);
    return tally;
}

static void tally_add(struct tally *total, struct tally part)
{
    for (int i = 0; i < POOL_OUTPUTS; i++)
        total->of[i] += part.of[i];
}

static bool is_worth_holding_out(struct tally run, struct tally held, struct tally all,
                                 bool has_room)
{
    bool is_wanted = false;
    for (int i = 0; i < POOL_OUTPUTS; i++) {
        if (run.of[i] && held.of[i] + 1 == all.of[i])
            return false;
        is_wanted |= run.of[i] && (has_room || held.of[i] == 0);
    }
    return is_wanted;
}

static bool check_both_sides(struct tally held, struct tally all, struct error *err)
{
    for (int i = 0; i < POOL_OUTPUTS; i++)
        if (all.of[i] == 1)
            return refuse(err,
                          "only one run gives %s, so none can be held out to check it; add runs "
                          "that give it, or remove its column",
                          output_quantities[i].name);
    for (int i = 0; i < POOL_OUTPUTS; i++)
        if (all.of[i] > 0 && held.of[i] == 0)
            return refuse(err, "too few runs give %s to hold one out; add runs that give it",
                          output_quantities[i].name);
    return true;
}

bool split_runs(const struct observed_run *runs, int count, int seed, struct split *split,
                struct error *err)
{
    *split = (struct split){{allocate((size_t)count, sizeof(struct observed_run *))},
                            {allocate((size_t)count, sizeof(struct observed_run *))}};
    struct tally all = {0};
    struct tally held = {0};
    struct tally *tallies = allocate((size_t)count, sizeof *tallies);
    for (int i = 0; i < count; i++) {
        tallies[i] = tally_of(&runs[i]);
        tally_add(&all, tallies[i]);
    }

    int *order = allocate((size_t)count, sizeof *order);
    struct random random = random_stream((uint64_t)seed, 1);
    random_order(&random, order, count);
    for (int i = 0; i < count; i++) {
        const struct observed_run *run = &runs[order[i]];
        struct tally own = tallies[order[i]];
        struct run_list *side = &split->training;
        if (is_worth_holding_out(own, held, all, split->held_out.count < held_out_share * count)) {
            side = &split->held_out;
            tally_add(&held, own);
        }
        side->at[side->count++] = run;
    }
    free(order);
    free(tallies);
    return check_both_sides(held, all, err);
}

void split_release(struct split *split)
{
    free(split->training.at);
    free(split->held_out.at);
}
