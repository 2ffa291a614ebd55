#include "sim/campaign/build.h"

#include "base/memory.h"
#include "base/text.h"
#include "models/heat/laws.h"
#include "sim/campaign/shapes.h"

const char *const design_names[] = {"random", "unseen", "paper", "validation", NULL};

struct paper_settings paper_settings_of(int run)
{
    int power_level = (run - 1) / 9;
    int speed_level = (run - 1) / 3 % 3;
    int hatch_level = (run - 1) % 3;
    return (struct paper_settings){600 + 200 * power_level, 2 + 2 * speed_level,
                                   60 - 10 * hatch_level};
}

/* Four tracks of 15 mm, all one way. The paper gives neither the plate's plan nor the speed of the
 * return, so the plate is the job's, and the return is at the speed of the tracks. */
static struct build paper_build(const struct plan *plan, int run)
{
    struct paper_settings settings = paper_settings_of(run);
    struct build build = {.job = plan->job};
    snprintf(build.name, sizeof build.name, "paper-%02d", run);
    const struct job *job = &build.job;
    double pitch_mm = job->deposit.width_mm * settings.hatch_percent / 100;
    struct range x = job->substrate.x_mm;
    struct range y = job->substrate.y_mm;
    double top_mm = job->substrate.z_mm.high;
    struct vec3 start = {isnan(x.low) ? 0 : (x.low + x.high) / 2 - 1.5 * pitch_mm,
                         isnan(y.low) ? 15 : (y.low + y.high) / 2 + 7.5,
                         (isnan(top_mm) ? 0 : top_mm) + job->deposit.layer_mm};
    for (int track = 0; track < 4; track++, start.x += pitch_mm) {
        double return_mm = track ? vec3_distance(path_end(&build.path).at, start) : 0;
        path_move(&build.path, start, return_mm / settings.speed_mm_s, 0);
        path_move(&build.path, (struct vec3){start.x, start.y - 15, start.z},
                  15 / settings.speed_mm_s, settings.power_w);
    }
    path_move(&build.path, path_end(&build.path).at, 0.5, 0);
    return build;
}

static double drawn(struct random *random, double low, double high)
{
    return round_to_decimals(random_log_between(random, low, high), 2);
}

static void vary_process(struct job *job, struct random *random)
{
    if (random_chance(random, 0.45))
        job->deposit.layer_mm *= random_chance(random, 0.15) ? 0 : drawn(random, 0.45, 2.1);
    if (random_chance(random, 0.3))
        job->deposit.width_mm *= drawn(random, 0.65, 1.5);
    job->substrate.preheat_c = NAN;
    if (random_chance(random, 0.3))
        job->substrate.preheat_c =
            round(random_between(random, 0.05, 0.6) * job->material.solidus_c);
}

static double beam_energy_j(const struct build *build)
{
    double energy_j = 0;
    for (size_t i = 0; i + 1 < build->path.count; i++) {
        const struct waypoint *from = &build->path.points[i];
        energy_j += from->power_w * (from[1].t_s - from->t_s);
    }
    return energy_j * build->job.beam.absorptivity;
}

static struct range around(struct range lit, double bead_mm, double scale, struct random *random)
{
    double before = drawn(random, 0.3, 10) * bead_mm * scale;
    double after = drawn(random, 0.3, 10) * bead_mm * scale;
    return (struct range){round_to_decimals(lit.low - before, 2),
                          round_to_decimals(lit.high + after, 2)};
}

/* From a wide plate to a strip that the part just fits on, but not one that would melt whole. */
static void choose_substrate(struct build *build, struct random *random)
{
    struct job *job = &build->job;
    struct path_summary path = path_summarise(&build->path);
    double bead_mm = job->deposit.width_mm;
    double start_c = fmax(job->substrate.preheat_c, job->surroundings.temp_c);
    double room_j_mm3 = enthalpy_at(job, job->material.solidus_c) - enthalpy_at(job, start_c);
    bool is_wide = random_chance(random, 0.3);
    for (int attempt = 0;; attempt++) {
        double scale = pow(1.05, attempt);
        struct range x = around(path.lit_mm[0], bead_mm, scale, random);
        struct range y = around(path.lit_mm[1], bead_mm, scale, random);
        double thickness_mm = random_chance(random, 0.3) ? 6.35 : drawn(random, 0.8, 12) * bead_mm;
        job->substrate.x_mm = is_wide ? (struct range){NAN, NAN} : x;
        job->substrate.y_mm = is_wide ? (struct range){NAN, NAN} : y;
        job->substrate.z_mm = (struct range){-round_to_decimals(thickness_mm, 2), 0};
        double volume_mm3 = (x.high - x.low) * (y.high - y.low) * thickness_mm;
        if (is_wide || beam_energy_j(build) < 0.9 * room_j_mm3 * volume_mm3)
            return;
    }
}

static double near_margin_mm(double bead_mm, double least, struct random *random)
{
    return bead_mm * greater(random_between(random, -0.2, 0.9), least);
}

/* Brings the substrate's sides up to the part: one, for an edge, or both, for a blade. */
static void choose_repaired_substrate(struct build *build, struct random *random)
{
    struct job *job = &build->job;
    struct path_summary path = path_summarise(&build->path);
    double bead_mm = job->deposit.width_mm;
    bool is_blade = random_chance(random, 0.65);
    double least = is_blade ? drawn(random, 0.18, 0.8) : 0;
    struct range *x = &job->substrate.x_mm;
    struct range *y = &job->substrate.y_mm;
    *x = around(path.lit_mm[0], bead_mm, 2, random);
    *y = around(path.lit_mm[1], bead_mm, 2, random);
    y->low = path.lit_mm[1].low - near_margin_mm(bead_mm, least, random);
    if (is_blade)
        y->high = path.lit_mm[1].high + near_margin_mm(bead_mm, least, random);
    if (random_chance(random, 0.4))
        x->low = path.lit_mm[0].low - near_margin_mm(bead_mm, 0, random);
    job->substrate.z_mm = (struct range){-drawn(random, is_blade ? 12 : 5, 60), 0};
}

static struct build random_build(const struct plan *plan, int index)
{
    const struct family *families = plan->design == DESIGN_RANDOM   ? training_families
                                    : plan->design == DESIGN_UNSEEN ? unseen_families
                                                                    : validation_families;
    int family_count = 1;
    while (families[family_count].name)
        family_count++;
    const struct family *family = &families[index % family_count];
    struct build build = {.job = plan->job};
    snprintf(build.name, sizeof build.name, "%04d-%s", index + 1, family->name);

    struct pen pen =
        pen_create(random_stream((uint64_t)plan->seed, (uint64_t)index << 2 | plan->design),
                   plan->power_w, plan->speed_mm_s);
    vary_process(&build.job, &pen.random);
    pen.bead_mm = build.job.deposit.width_mm;
    pen.layer_mm = build.job.deposit.layer_mm;
    pen.is_square = random_chance(&pen.random, 0.35);
    pen.angle = pen.is_square ? M_PI / 2 * random_below(&pen.random, 4)
                              : random_between(&pen.random, 0, 2 * M_PI);
    pen.budget_s = random_log_between(&pen.random, 15, 70);
    if (plan->design != DESIGN_RANDOM || random_chance(&pen.random, 0.12))
        pen.budget_s *= 2.5;
    family->draw(&pen);
    build.path = pen.path;
    path_move(&build.path, path_end(&build.path).at, 1, 0);
    (pen.is_repair ? choose_repaired_substrate : choose_substrate)(&build, &pen.random);
    if (random_chance(&pen.random, 0.25))
        build.job.surroundings.convection_w_m2k =
            fmin(round(plan->job.surroundings.convection_w_m2k * drawn(&pen.random, 0.15, 8)),
                 STRONGEST_CONVECTION_W_M2K);

    /* Read back from its own text, the job is exactly the one that is saved beside the run. */
    struct error unused;
    struct job saved;
    char *text = job_text(&build.job);
    if (job_parse(text, build.name, &saved, &unused))
        build.job = saved;
    free(text);
    return build;
}

struct build build_of(const struct plan *plan, int index)
{
    struct build build =
        plan->design == DESIGN_PAPER ? paper_build(plan, index + 1) : random_build(plan, index);
    /* They describe the user's files, and a run that we write is not one of those. */
    build.job.toolpath = job_default().toolpath;
    build.job.mapping = job_default().mapping;
    return build;
}
