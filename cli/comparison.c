#include "cli/comparison.h"

#include "base/memory.h"
#include "cli/scores.h"

struct truth {
    float output[OUTPUT_COUNT];
    bool is_settled;
};

void comparison_add_row(void *context, const struct row *row)
{
    struct comparison *comparison = context;
    const double *input = row->sample.input;
    if (comparison->count == 0)
        for (int topic = 0; topic < TOPIC_COUNT; topic++)
            comparison->shown_s[topic] = input[T_S] - comparison->period_s / 2;
    if (!comparison->was_lit)
        comparison->lit_since_s = input[T_S];
    comparison->was_lit = input[POWER_W] > 0;

    comparison->truths = make_room(comparison->truths, &comparison->capacity, comparison->count + 1,
                                   sizeof *comparison->truths);
    struct truth *truth = &comparison->truths[comparison->count++];
    truth->is_settled = comparison->was_lit &&
                        input[T_S] - comparison->lit_since_s > SETTLING_TICKS * TICK_S - 1e-6;
    for (int i = 0; i < OUTPUT_COUNT; i++)
        truth->output[i] = (float)row->output[i];
}

static void print_beside(struct comparison *comparison, const json_t *prediction,
                         const struct truth *truth)
{
    if (!comparison->has_heading) {
        printf("%10s %8s", "", "power_w");
        for (int i = 0; i < OUTPUT_COUNT; i++)
            if (json_object_get(prediction, output_quantities[i].name))
                printf(" %15s", output_quantities[i].name);
        puts("   (each: twin / truth)");
    }
    comparison->has_heading = true;
    printf("%8.2f s %8.0f", json_number_at(prediction, "t_s"),
           json_number_at(prediction, "power_w"));
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        double predicted = json_number_at(prediction, output_quantities[i].name);
        int decimals = traits_of(i)->shown_decimals;
        if (!isnan(predicted))
            printf(" %8.*f /%5.*f", decimals, predicted, decimals, truth->output[i]);
    }
    putchar('\n');
}

static const struct truth *score_prediction(struct comparison *comparison, const json_t *prediction)
{
    double seq = json_number_at(prediction, "seq");
    if (!(seq >= 0 && seq < (double)comparison->count))
        return NULL;
    const struct truth *truth = &comparison->truths[(size_t)seq];
    comparison->answered = (size_t)seq + 1;
    for (int i = 0; truth->is_settled && i < OUTPUT_COUNT; i++) {
        char low[32];
        char high[32];
        snprintf(low, sizeof low, "%s_low", output_quantities[i].name);
        snprintf(high, sizeof high, "%s_high", output_quantities[i].name);
        score_add(
            &comparison->scores[i], truth->output[i],
            json_number_at(prediction, output_quantities[i].name),
            (struct range){json_number_at(prediction, low), json_number_at(prediction, high)});
    }
    return truth;
}

void comparison_add_message(void *context, const struct received *message)
{
    struct comparison *comparison = context;
    bool is_prediction = message->topic == TOPIC_PREDICTION;
    const struct truth *truth = is_prediction ? score_prediction(comparison, message->body) : NULL;
    double t_s = json_number_at(message->body, "t_s");
    double *shown_s = &comparison->shown_s[message->topic];
    double period_s = comparison->period_s * (is_prediction ? 1 : 4);
    if (message->topic != TOPIC_ALERT && t_s - *shown_s < period_s - 1e-6)
        return;
    if (is_prediction && (!truth || !truth->is_settled))
        return;
    *shown_s = t_s;
    if (is_prediction)
        print_beside(comparison, message->body, truth);
    else
        show_message(stdout, message);
    fflush(stdout);
}

void comparison_finish(struct comparison *comparison)
{
    double scored = 0;
    for (int i = 0; i < OUTPUT_COUNT; i++)
        scored += comparison->scores[i].count;
    if (scored > 0) {
        puts("\nErrors against the truth, once the laser has been lit for 0.3 s:");
        print_scores(stdout, comparison->scores, false);
    }
    free(comparison->truths);
}
