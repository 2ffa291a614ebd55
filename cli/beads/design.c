#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "cli/beads/beads.h"
#include "models/beads/orthogonal.h"
#include "proto/files/disk.h"

struct factors {
    int count, output_count;
    char names[MOST_BEAD_SETTINGS][PLAIN_NAME_SIZE], outputs[MOST_BEAD_OUTPUTS][PLAIN_NAME_SIZE];
    int level_counts[MOST_BEAD_SETTINGS];
    double levels[MOST_BEAD_SETTINGS][MOST_TRIAL_LEVELS];
};

static bool read_levels(char *list, double *levels, int *count)
{
    bool is_range = strchr(list, ':');
    for (*count = 0; list; ++*count)
        if (*count == MOST_TRIAL_LEVELS ||
            !text_to_number(text_trim(strsep(&list, is_range ? ":" : ",")), &levels[*count]))
            return false;
    if (!is_range)
        return *count >= 2;
    struct range range = {levels[0], levels[1]};
    if (*count != 3 || levels[2] < 2 || levels[2] > MOST_TRIAL_LEVELS ||
        levels[2] != floor(levels[2]) || range.low == range.high)
        return false;
    *count = (int)levels[2];
    for (int i = 0; i < *count; i++)
        levels[i] = range.low + (range.high - range.low) * i / (*count - 1);
    return true;
}

static bool add_factor(struct factors *factors, const char *text, struct error *err)
{
    char *copy = allocate_text("%s", text);
    char *list = copy;
    int i = factors->count++;
    snprintf(factors->names[i], PLAIN_NAME_SIZE, "%s", strsep(&list, "="));
    bool ok = list && *factors->names[i] &&
              read_levels(list, factors->levels[i], &factors->level_counts[i]);
    free(copy);
    return ok || refuse(err, "\"%s\" is not NAME=A,B,C or NAME=LOW:HIGH:COUNT, with 2 to %d levels",
                        text, MOST_TRIAL_LEVELS);
}

/* In random order, so that a drift of the machine is not taken for the effect of a setting. */
static bool write_plan(FILE *file, const struct factors *factors, int seed)
{
    int trials = 0;
    int *plan = orthogonal_plan(factors->level_counts, factors->count, &trials);
    int *order = allocate((size_t)trials, sizeof *order);
    struct random random = random_stream((uint64_t)seed, 0);
    random_order(&random, order, trials);
    for (int i = 0; i < factors->count + factors->output_count; i++)
        put_heading(file,
                    i < factors->count ? factors->names[i] : factors->outputs[i - factors->count],
                    "", i == 0);
    for (int trial = 0; trial < trials; trial++) {
        fputc('\n', file);
        for (int i = 0; i < factors->count + factors->output_count; i++)
            put_numbers(file,
                        i < factors->count
                            ? &factors->levels[i][plan[order[trial] * factors->count + i]]
                            : &(double){NAN},
                        1, i == 0);
    }
    fputc('\n', file);
    free(order);
    free(plan);
    return true;
}

bool beads_design(int argc, char **argv, struct error *err)
{
    const char *outputs = "height_mm,width_mm";
    const char *output_path = NULL;
    int seed = 1;
    const struct option_spec options[] = {{"outputs", 0, "NAMES",
                                           "The columns to leave empty (height_mm,width_mm)",
                                           option_text, &outputs},
                                          OUTPUT_OPTION(&output_path),
                                          SEED_OPTION(&seed),
                                          {0}};
    struct operands settings = options_parse(
        &(struct usage){
            "SETTING=LEVELS...",
            "Write an orthogonal plan of trials, ready to fill in. LEVELS is a list with "
            "commas, or LOW:HIGH:COUNT.\v"
            "Example:\n  meltwin beads design power_kw=2.2:3.2:6 speed_mm_s=2.3:3.3:6 \\\n"
            "      wire_feed_cm_min=120:220:6 -o trials.csv",
            1, MOST_BEAD_SETTINGS, options},
        argc, argv);

    struct factors factors = {0};
    struct output_file output;
    bool ok = split_names(outputs, factors.outputs, MOST_BEAD_OUTPUTS, &factors.output_count, err);
    for (int i = 0; ok && i < settings.count; i++)
        ok = add_factor(&factors, settings.at[i], err);
    return ok && output_open(&output, output_path, err) &&
           output_close(&output, write_plan(output.stream, &factors, seed), err);
}
