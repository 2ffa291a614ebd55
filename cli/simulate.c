#include "cli/command.h"
#include "cli/progress.h"
#include "proto/files/disk.h"
#include "sim/simulation.h"
#include "sim/snapshots.h"

struct request {
    const char *job_path, *output_path;
    struct snapshots snapshots;
    double snapshot_period_s;
    bool wants_energy;
    int threads;
};

static void report(const struct request *request, const struct field *field,
                   const struct path *path)
{
    struct energy energy = field_energy(field);
    double lowest_mm = path_summarise(path).lit_mm[2].low;
    if (field_buries(field, lowest_mm))
        remark("the beam is lit at z_mm = %g, inside the substrate, whose top is at %g; check the "
               "job's z_mm",
               lowest_mm, field_anchor_mm(field).z);
    if (energy.absorbed_j < 0.8 * energy.offered_j)
        remark("only %.0f %% of the beam met metal; check the job's substrate and layer_mm",
               100 * energy.absorbed_j / energy.offered_j);
    if (request->wants_energy)
        remark("energy absorbed %.2f J, stored %.2f J, lost %.2f J; unaccounted for %.2g J",
               energy.absorbed_j, energy.stored_j, energy.lost_j,
               energy.absorbed_j - energy.stored_j - energy.lost_j);
}

static bool simulate(struct request *request, const struct job *job, const struct path *path,
                     FILE *file, struct error *err)
{
    struct thread_pool *thread_pool = thread_pool_create(request->threads);
    struct simulation simulation = simulation_of(job, path, thread_pool);
    struct progress progress = progress_begin("simulating");
    long snapshot_ticks = lround(request->snapshot_period_s * TICKS_PER_S);
    bool ok = true;
    run_write_header(file, pool_layout);
    for (struct row row; ok && !ferror(file) && simulation_next(&simulation, &row);) {
        run_write_row(file, pool_layout, &row);
        long done = simulation.next_tick;
        if (request->snapshots.folder &&
            ((done - 1) % snapshot_ticks == 0 || simulation_has_finished(&simulation)))
            ok = snapshots_add(&request->snapshots, simulation.field, row.sample.input[T_S], err);
        if (request->output_path)
            progress_show(&progress, (double)done, (double)path_tick_count(path));
    }
    progress_end(&progress);
    if (ok)
        report(request, simulation.field, path);
    simulation_release(&simulation);
    thread_pool_destroy(thread_pool);
    return ok;
}

bool command_simulate(int argc, char **argv, struct error *err)
{
    struct request request = {.snapshot_period_s = 1, .threads = usable_cores()};
    const struct option_spec options[] = {
        JOB_OPTION(&request.job_path),
        OUTPUT_OPTION(&request.output_path),
        THREADS_OPTION(&request.threads),
        {"snapshots", 0, "FOLDER", "Save temperature fields for ParaView", option_text,
         &request.snapshots.folder},
        {"snapshot-every", 0, "SECONDS", "Time between snapshots (1)", option_number,
         &request.snapshot_period_s, ALLOWING(TICK_S, 1e7)},
        {"energy", 0, NULL, "Report the energy balance", option_flag, &request.wants_energy},
        {0}};
    struct operands operands = options_parse(
        &(struct usage){"INPUT",
                        "Follow a toolpath or run with the finite-element solver, and write a run "
                        "with a row for every 10 ms.\v"
                        "Example:\n  meltwin simulate --job plate.ini part.gcode -o run.csv",
                        1, 1, options},
        argc, argv);

    struct job job;
    struct input_file input = {0};
    struct output_file output;
    const struct path *path = NULL;
    bool ok = read_machine_job(request.job_path, &job, err) &&
              open_input(&input, operands.at[0], &job, err) && (path = input_path(&input, err)) &&
              simulation_check(&job, path, err) && output_open(&output, request.output_path, err) &&
              output_close(&output, simulate(&request, &job, path, output.stream, err), err);
    snapshots_release(&request.snapshots);
    input_close(&input);
    return ok;
}
