/* The checks of docs/verification.md. Each prints the figure that it measures. */
#include "base/random.h"
#include "sim/simulation.h"
#include "tests/support/check.h"
#include "tests/support/loop.h"

static struct job bare_plate(void)
{
    struct job job;
    assert_ok(job_read(SOURCE("examples/bare_plate.ini"), &job, &err));
    return job;
}

static struct rows track(const struct job *job, struct vec3 from, struct vec3 to, double power_w,
                         double speed_mm_s)
{
    struct path path = {0};
    path_move(&path, from, 0, 0);
    path_move(&path, to, vec3_distance(from, to) / speed_mm_s, power_w);
    struct rows rows = simulated(job, &path);
    path_release(&path);
    return rows;
}

static struct difference compare(const char *what, struct rows truth, struct rows other,
                                 double temp_share, double size_mm)
{
    struct difference d = difference_of(truth, other, 20);
    print_message("%s: %.2f %% in temperature; %.4f, %.4f and %.4f mm\n", what,
                  100 * d.error[0] / d.truth[0], d.error[1], d.error[2], d.error[3]);
    assert_between(d.error[PEAK_TEMP_C] / d.truth[PEAK_TEMP_C], 0, temp_share);
    for (int i = LENGTH_MM; i < POOL_OUTPUTS; i++)
        assert_between(d.error[i], 0, size_mm);
    free(other.at);
    return d;
}

TEST(matches_calculix)
{
    static const char *const references[] = {SOURCE("tests/data/calculix_600w_5mms.csv"),
                                             SOURCE("tests/data/calculix_900w_10mms.csv"),
                                             SOURCE("tests/data/calculix_450w_2.5mms.csv")};
    struct job job = bare_plate();
    for (int i = 0; i < COUNT_OF(references); i++) {
        struct rows truth;
        assert_ok(read_rows(references[i], &job, &truth));
        const double *first = truth.at->sample.input;
        compare(basename(references[i]), truth,
                track(&job, (struct vec3){3, 4, 0}, (struct vec3){13, 4, 0}, first[POWER_W],
                      first[SPEED_MM_S]),
                0.01, 0.04);
        free(truth.at);
    }
}

/* Eagar and Tsai's integral, for a Gaussian ellipsoid that moves along x over an insulated half
 * space. */
static double analytic_temp_c(struct vec3 from_beam, double t_s)
{
    enum { STEPS = 2000 };
    const double diffusivity = 20e-3 / 2.8e-3;
    const double capacity_j_mm3k = 2.8e-3;
    double rise = 0;
    for (int i = 0; i < STEPS; i++) {
        double age_s = t_s * square((i + 0.5) / STEPS);
        double flat = 1 + 12 * diffusivity * age_s;
        double deep = 4 + 12 * diffusivity * age_s;
        double exponent = (square(from_beam.x + 5 * age_s) + square(from_beam.y)) / flat +
                          square(from_beam.z) / deep;
        rise += exp(-3 * exponent) / (flat * sqrt(deep)) * 2 * t_s * (i + 0.5) / STEPS / STEPS;
    }
    return 25 + 6 * sqrt(3) * 0.6 * 500 / (capacity_j_mm3k * pow(M_PI, 1.5)) * rise;
}

/* How far the isotherm lies in a direction from a point that is inside it. */
static double analytic_reach(struct vec3 from, struct vec3 direction, double t_s)
{
    struct range reach = {0, 8};
    for (int i = 0; i < 20; i++) {
        double middle = (reach.low + reach.high) / 2;
        *(analytic_temp_c(vec3_add(from, vec3_scale(direction, middle)), t_s) > 1605
              ? &reach.low
              : &reach.high) = middle;
    }
    return reach.low;
}

TEST(matches_the_analytic_moving_source)
{
    struct job job = job_from(
        "[material]\ndensity_kg_m3 = 4000\nspecific_heat_j_kgk = 700\nconductivity_w_mk = 20\n"
        "latent_heat_j_kg = 0\nemissivity = 0\n[beam]\nrear_mm = 1\n[substrate]\nz_mm = -60 0\n"
        "[surroundings]\nconvection_w_m2k = 0\n[deposit]\nlayer_mm = 0\n");
    struct rows rows = track(&job, (struct vec3){0}, (struct vec3){15, 0, 0}, 500, 5);
    struct vec3 behind = {-0.1, 0, 0};
    double exact[POOL_OUTPUTS] = {[LENGTH_MM] = analytic_reach(behind, (struct vec3){1, 0, 0}, 3) +
                                                analytic_reach(behind, (struct vec3){-1, 0, 0}, 3)};
    for (int i = 0; i < 12; i++) {
        behind.x = -0.04 * i;
        exact[PEAK_TEMP_C] = greater(exact[PEAK_TEMP_C], analytic_temp_c(behind, 3));
        exact[WIDTH_MM] =
            greater(exact[WIDTH_MM], 2 * analytic_reach(behind, (struct vec3){0, 1, 0}, 3));
        exact[DEPTH_MM] =
            greater(exact[DEPTH_MM], analytic_reach(behind, (struct vec3){0, 0, 1}, 3));
    }
    for (int i = 0; i < POOL_OUTPUTS; i++) {
        double solved = rows.at[rows.count - 1].output[i];
        print_message("%s: %.4f, and exactly %.4f\n", output_quantities[i].name, solved, exact[i]);
        assert_near(solved, exact[i], i == PEAK_TEMP_C ? 0.01 * exact[i] : 0.02);
    }
    free(rows.at);
}

/* The exponential integral E1, by its series. */
static double exponential_integral(double x)
{
    double sum = -0.5772156649015329 - log(x);
    double term = -1;
    for (int k = 1; k < 60; k++) {
        term *= -x / k;
        sum += term / k;
    }
    return sum;
}

/* Stefan's problem around a line of so many W/mm (Carslaw and Jaeger, section 11.6). The front is
 * at 2 x sqrt(diffusivity t), where the heat that reaches it is conducted on or melts it. */
static double stefan_diameter_mm(double line_w_mm, double latent_j_mm3, double t_s)
{
    const double conductivity = 20e-3;
    const double diffusivity = conductivity / 2.8e-3;
    struct range x = {0.01, 2};
    for (int i = 0; i < 40; i++) {
        double middle = (x.low + x.high) / 2;
        double u = square(middle);
        double spare = exp(-u) * (line_w_mm / (4 * M_PI) -
                                  conductivity * (1605 - 25) / exponential_integral(u));
        *(spare > u * diffusivity * latent_j_mm3 ? &x.low : &x.high) = middle;
    }
    return 4 * x.low * sqrt(diffusivity * t_s);
}

/* A narrow beam that goes right through a thin sheet is such a line. */
TEST(latent_heat_matches_stefans_solution)
{
    struct job job = job_from(
        "[material]\ndensity_kg_m3 = 4000\nspecific_heat_j_kgk = 700\nconductivity_w_mk = 20\n"
        "latent_heat_j_kg = 600000\nliquidus_c = 1606\nemissivity = 0\n"
        "[beam]\nhalf_width_mm = 0.3\nfront_mm = 0.3\nrear_mm = 0.3\ndepth_mm = 3\nabsorptivity = "
        "1\n"
        "[substrate]\nz_mm = -0.2 0\n[surroundings]\nconvection_w_m2k = 0\n[deposit]\nlayer_mm = "
        "0\n[mesh]\nelement_mm = 0.1");
    struct path path = path_from("G0 X0 Y0 Z0\nM3 S80\nG4 P1");
    struct rows rows = simulated(&job, &path);
    for (size_t tick = 25; tick <= 100; tick *= 2) {
        double exact_mm = stefan_diameter_mm(400, 2.4, (double)tick * TICK_S);
        print_message("the melt is %.3f mm wide, and exactly %.3f; with no latent heat, %.3f\n",
                      rows.at[tick].output[WIDTH_MM], exact_mm,
                      stefan_diameter_mm(400, 0, (double)tick * TICK_S));
        assert_near(rows.at[tick].output[WIDTH_MM], exact_mm, job.mesh.element_mm);
    }
    free(rows.at);
    path_release(&path);
}

/* A beam that stands for a moment on a poor conductor leaves its own outline. */
TEST(a_spot_is_as_wide_and_as_bright_as_its_data_sheet_says)
{
    static const struct {
        const char *profile;
        double peak_over_mean;
    } spots[] = {{"gaussian", 2}, {"top_hat", 1}, {"ring", 1 / (1 - 0.36)}};
    for (int i = 0; i < COUNT_OF(spots); i++) {
        char *text =
            allocate_text("[material]\ndensity_kg_m3 = 4000\nspecific_heat_j_kgk = "
                          "700\nconductivity_w_mk = 0.1\nlatent_heat_j_kg = 0\nemissivity = 0\n"
                          "[beam]\nspot_mm = 3\nprofile = %s\nabsorptivity = 1\n[substrate]\nz_mm "
                          "= -0.05 0\n[deposit]\nlayer_mm = 0\n[mesh]\nelement_mm = 0.1",
                          spots[i].profile);
        struct job job = job_from(text);
        struct path path = path_from("G0 X0 Y0 Z0\nM3 S200\nG4 P0.01");
        struct rows rows = simulated(&job, &path);
        double rise_c = spots[i].peak_over_mean * 200 * 0.01 / (M_PI * square(1.5) * 0.05 * 2.8e-3);
        print_message("%s: a rise of %.0f, and exactly %.0f\n", spots[i].profile,
                      rows.at[1].output[PEAK_TEMP_C] - 25, rise_c);
        assert_near(rows.at[1].output[PEAK_TEMP_C] - 25, rise_c, 0.03 * rise_c);
        assert_near(rows.at[1].output[WIDTH_MM], i ? 3 : 3 * sqrt(log(rise_c / 1580) / 2), 0.15);
        free(rows.at);
        free(text);
        path_release(&path);
    }
}

TEST(converges_as_the_mesh_is_halved)
{
    struct job job = bare_plate();
    struct rows rows[4];
    double changes[3];
    for (int i = 0; i < 4; i++) {
        job.mesh.element_mm = ldexp(1, -i);
        rows[i] = track(&job, (struct vec3){3, 4, 0}, (struct vec3){6, 4, 0}, 600, 5);
    }
    for (int i = 0; i < 3; i++) {
        struct difference d = compare("halved", rows[i + 1], rows[i], 0.1, 0.4);
        changes[i] = d.error[LENGTH_MM] + d.error[WIDTH_MM] + d.error[DEPTH_MM];
    }
    free(rows[3].at);
    assert_between(changes[1] / changes[0], 0, 0.4);
    assert_between(changes[2] / changes[1], 0, 0.4);
}

static struct energy energy_of(const struct job *job, struct path path)
{
    struct simulation simulation = simulation_of(job, &path, NULL);
    for (struct row row; simulation_next(&simulation, &row);)
        assert_true(isfinite(row.output[PEAK_TEMP_C] + row.output[LENGTH_MM] +
                             row.output[WIDTH_MM] + row.output[DEPTH_MM]));
    struct energy energy = field_energy(simulation.field);
    simulation_release(&simulation);
    path_release(&path);
    return energy;
}

TEST(energy_balances_through_layers_and_a_long_pause)
{
    struct job job = job_from("[substrate]\nx_mm = -8 24\ny_mm = -6 14\npreheat_c = 200");
    struct path path = box_path(2, 700);
    path_move(&path, (struct vec3){5, 4, 0.5}, 30, 0);
    path_move(&path, (struct vec3){9, 4, 0.5}, 0.5, 700);
    struct energy energy = energy_of(&job, path);
    print_message("absorbed %.3f J, stored %.3f J, lost %.3f J\n", energy.absorbed_j,
                  energy.stored_j, energy.lost_j);
    assert_true(energy.lost_j > 0.1 * energy.absorbed_j);
    assert_near(energy.stored_j + energy.lost_j, energy.absorbed_j, 1e-4 * energy.absorbed_j);
}

TEST(the_whole_absorbed_power_enters_on_any_mesh)
{
    static const double elements_mm[] = {0.2, 0.25, 0.37, 1, 3};
    for (int i = 0; i < 2 * COUNT_OF(elements_mm); i++) {
        struct job job = job_default();
        job.mesh.element_mm = elements_mm[i / 2];
        job.deposit.layer_mm = 0.5 * (i % 2);
        struct energy energy =
            energy_of(&job, path_from("G0 X0 Y0 Z0.5\nM3 S800\nG1 X1.2 Y0.9 F300"));
        assert_near((energy.stored_j + energy.lost_j) / 0.3, 480, 0.1);
    }
}

TEST(half_of_a_beam_on_an_edge_enters)
{
    struct job job = bare_plate();
    struct energy energy = energy_of(&job, path_from("G0 X5 Y0 Z0\nM3 S800\nG1 X7.5 F300"));
    assert_near((energy.stored_j + energy.lost_j) / 0.5, 240, 2);
}

TEST(the_pool_is_the_same_in_any_direction)
{
    struct job job = job_default();
    struct rows along_x = track(&job, (struct vec3){0}, (struct vec3){8, 0, 0}, 700, 5);
    for (int degrees = 30; degrees <= 180; degrees += 75) {
        struct vec3 to = {8 * cos(degrees * M_PI / 180), 8 * sin(degrees * M_PI / 180), 0};
        compare("turned", along_x, track(&job, (struct vec3){0}, to, 700, 5), 0.005, 0.08);
    }
    free(along_x.at);
}

struct heat_centre {
    double weight;
    struct vec3 sum;
};

static void add_if_molten(void *context, const struct field_cell *cell)
{
    struct heat_centre *centre = context;
    centre->weight += cell->temp_c > 1605;
    centre->sum = vec3_add(centre->sum, vec3_scale(vec3_add(cell->low_mm, cell->high_mm),
                                                   cell->temp_c > 1605 ? 0.5 : 0));
}

TEST(the_tail_lies_behind_the_beam)
{
    struct job job = job_default();
    struct path path = path_from("G0 X0 Y0 Z0.5\nM3 S800\nG1 X-6 Y-6 F480");
    struct simulation simulation = simulation_of(&job, &path, NULL);
    for (struct row row; simulation.next_tick < 100 && simulation_next(&simulation, &row);)
        continue;
    struct heat_centre centre = {0};
    field_visit(simulation.field, add_if_molten, &centre);
    assert_between(centre.sum.x / centre.weight + 5.6, 0.3, 1.5);
    assert_near(centre.sum.x / centre.weight, centre.sum.y / centre.weight, 0.02);
    simulation_release(&simulation);
    path_release(&path);
}

TEST(a_ring_is_measured_along_its_path)
{
    struct job job = job_default();
    struct path path = path_from("G0 X3 Y0 Z0.5 F600\nM3 S450\nG3 I-3 Z3.5 P6");
    struct rows rows = simulated(&job, &path);
    const double *late = rows.at[rows.count - 5].output;
    assert_true(late[LENGTH_MM] > 4);
    assert_near(late[WIDTH_MM], job.deposit.width_mm, 0.35);
    free(rows.at);
    path_release(&path);
}

/* Wherever a corner falls between the trail's points, and across a change of layer. */
TEST(a_pool_that_lies_round_a_corner_is_as_wide_as_its_wall)
{
    enum { LAYERS = 7, CORNERS = 4, AFTER_TICKS = 50 };
    static const struct vec3 corners[CORNERS] = {{12.1, 0}, {12.1, 11.3}, {0, 11.3}, {0, 0}};
    struct job job = job_default();
    struct path path = {0};
    long ticks[CORNERS];
    for (int layer = 1; layer <= LAYERS; layer++) {
        path_move(&path, (struct vec3){0, 0, 0.5 * layer}, layer > 1 ? 0.02 : 0, 0);
        for (int i = 0; i < CORNERS; i++) {
            struct vec3 to = {corners[i].x, corners[i].y, 0.5 * layer};
            ticks[i] = lround(path_end(&path).t_s * TICKS_PER_S) + AFTER_TICKS;
            path_move(&path, to, vec3_distance(path_end(&path).at, to) / 6, 600);
        }
    }
    struct rows rows = simulated(&job, &path);
    for (int i = 0; i < CORNERS; i++) {
        assert_true(rows.at[ticks[i]].output[LENGTH_MM] > 6);
        assert_near(rows.at[ticks[i]].output[WIDTH_MM], job.deposit.width_mm, 0.08);
    }
    free(rows.at);
    path_release(&path);
}

TEST(the_adaptive_mesh_matches_a_uniform_one)
{
    struct job job = job_from("[substrate]\nx_mm = -4 16\ny_mm = -5 5\nz_mm = -4 0");
    struct path path = path_from(
        "G0 X0 Y0 Z0.5\nM3 S600\nG1 X12 F480\nZ1\nX0\nZ1.5\nX12\nM5\nG4 P0.5\nG1 Z2\nM3\nG1 X0");
    struct rows adaptive = simulated(&job, &path);
    job.mesh.adaptive = false;
    struct rows uniform = simulated(&job, &path);
    compare("adaptive", uniform, adaptive, 0.005, 0.05);
    free(uniform.at);
    path_release(&path);
}

TEST(moves_and_dwells_of_no_length_are_harmless)
{
    struct job job = job_default();
    struct energy energy = energy_of(
        &job, path_from("G0 Z0.5\nM3 S500\nG4 P0\nG1 X0 F300\nG4 P0.1\nG1 X0.000001\nG1 X1"));
    assert_near(energy.absorbed_j, 0.3 * 500 * 0.6, 0.01);
}

TEST(a_bead_in_mid_air_is_not_laid)
{
    struct job job = job_from("[substrate]\nz_mm = -5 0");
    assert_near(energy_of(&job, path_from("G0 Z20\nM3 S500\nG1 X2 F300")).absorbed_j, 0, 0);
}

/* Each deck bridges from one pier to the other, so the columns between have many gaps. */
TEST(energy_balances_in_a_part_with_many_decks)
{
    struct job job = job_from("[mesh]\nelement_mm = 1");
    struct path path = {0};
    for (int layer = 1; layer <= 140; layer++) {
        double z_mm = 0.5 * layer;
        for (int pier = 0; pier < 2; pier++) {
            path_move(&path, (struct vec3){5 * pier, 0, z_mm}, 0.2, 0);
            path_move(&path, (struct vec3){5 * pier, 1, z_mm}, 0.1, 300);
        }
        if (layer % 20 == 0)
            path_move(&path, (struct vec3){0, 1, z_mm}, 0.5, 300);
    }
    struct energy energy = energy_of(&job, path);
    assert_near(energy.stored_j + energy.lost_j, energy.absorbed_j, 1e-4 * energy.absorbed_j);
}

TEST(energy_balances_on_any_tangle)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct random random = random_stream(seed, 0);
        struct job job = job_default();
        job.mesh.element_mm = random_between(&random, 0.8, 1.5);
        job.deposit.width_mm = random_between(&random, 1, 3);
        struct path path = {0};
        double z_mm = 0.5;
        for (int move = 0; move < 200; move++) {
            z_mm = greater(z_mm + random_between(&random, -0.3, 0.7), 0.5);
            struct vec3 to = {random_between(&random, 0, 7), random_between(&random, 0, 7), z_mm};
            bool is_lit = random_chance(&random, 0.7);
            path_move(&path, to, random_log_between(&random, 0.05, is_lit ? 0.5 : 20),
                      is_lit * random_between(&random, 150, 900));
        }
        struct energy energy = energy_of(&job, path);
        assert_near(energy.stored_j + energy.lost_j, energy.absorbed_j, 1e-3 * energy.absorbed_j);
    }
}

/* Columns are 0.5 mm wide. This bead's right edge is on one's side, and its left two spots past.
 */
TEST(the_height_map_knows_what_the_coarse_mesh_leaves_out)
{
    struct job job = job_from("[deposit]\nwidth_mm = 2.2\nlayer_mm = 0.5");
    struct field *field = field_create(&job, (struct resolution){1, 4, 2, 4, true, true}, NULL);
    field_advance(
        field, &(struct stroke){
                   .from = {0, 0, 0.5}, .to = {0, 0.1, 0.5}, .duration_s = 0.02, .power_w = 600});
    field_advance(
        field, &(struct stroke){
                   .from = {0, 0.1, 0.5}, .to = {10, 0.1, 0.5}, .duration_s = 2, .power_w = 600});
    struct deficit strips[DEFICIT_STRIPS];
    field_deficit(field, strips);
    double columns = 2 * 0.25 / 0.5; /* that the strip's weights add up to */
    assert_near(strips[0].amount, 0, 0);
    assert_near(strips[2].amount, 0.5 * columns, 1e-3);
    assert_near(strips[2].skew / strips[2].amount, 1.15, 1e-3);
    field_destroy(field);
}

/* The pool's edge moves in jumps of a node, and the bulk must not. */
TEST(the_bulk_of_a_steady_coarse_pool_is_steady)
{
    struct job job = job_default();
    struct field *field = field_create(&job, (struct resolution){1, 4, 3, 4, true, true}, NULL);
    struct range length = EMPTY_RANGE;
    struct range spread = EMPTY_RANGE;
    double outputs[POOL_OUTPUTS];
    for (int tick = 0; tick < 400; tick++) {
        field_advance(field, &(struct stroke){.from = {0.05 * tick, 0, 0.5},
                                              .to = {0.05 * (tick + 1), 0, 0.5},
                                              .duration_s = TICK_S,
                                              .power_w = 900});
        field_outputs(field, outputs);
        if (tick >= 360) {
            range_include(&length, outputs[LENGTH_MM]);
            range_include(&spread, field_pool_bulk(field).along_spread);
        }
    }
    assert_between(log(spread.high / spread.low) / log(length.high / length.low), 0, 0.5);

    /* A half ellipsoid has its centroid three eighths of the way down. */
    struct bulk bulk = field_pool_bulk(field);
    assert_near(bulk.below / outputs[DEPTH_MM], 0.375, 0.1);
    assert_between(bulk.ahead, -outputs[LENGTH_MM] / 2, 0);
    field_destroy(field);
}

RUN_TESTS(T(the_bulk_of_a_steady_coarse_pool_is_steady),
          T(the_height_map_knows_what_the_coarse_mesh_leaves_out), T(matches_calculix),
          T(matches_the_analytic_moving_source), T(latent_heat_matches_stefans_solution),
          T(a_spot_is_as_wide_and_as_bright_as_its_data_sheet_says),
          T(converges_as_the_mesh_is_halved), T(energy_balances_through_layers_and_a_long_pause),
          T(the_whole_absorbed_power_enters_on_any_mesh), T(half_of_a_beam_on_an_edge_enters),
          T(the_pool_is_the_same_in_any_direction), T(the_tail_lies_behind_the_beam),
          T(a_ring_is_measured_along_its_path),
          T(a_pool_that_lies_round_a_corner_is_as_wide_as_its_wall),
          T(the_adaptive_mesh_matches_a_uniform_one), T(moves_and_dwells_of_no_length_are_harmless),
          T(a_bead_in_mid_air_is_not_laid), T(energy_balances_in_a_part_with_many_decks),
          T(energy_balances_on_any_tangle))
