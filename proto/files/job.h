/* A job: everything about a build except its path. */
#pragma once

#include <stdio.h>

#include "proto/files/alloys.h"
#include "proto/files/mapping.h"

enum { JOB_TEXT_SIZE = 96 };

enum profile { PROFILE_GAUSSIAN, PROFILE_TOP_HAT, PROFILE_RING };

/* The semi-axes of Goldak's double ellipsoid. */
struct beam {
    double absorptivity, half_width_mm, depth_mm, front_mm, rear_mm;
    double profile; /* an enum profile */
};

/* In semi-axes: where a Gaussian has fallen to 1/e^2, and where the other profiles end. */
#define SPOT_RADIUS 0.816496580927726

/* How one machine writes its toolpaths. A number that the job does not give is NAN. */
struct dialect {
    char on[JOB_TEXT_SIZE], off[JOB_TEXT_SIZE], power_word[JOB_TEXT_SIZE], ignore[JOB_TEXT_SIZE];
    double full_power_w, full_power_value;
    double unit_mm, dwell_unit_s, rapid_mm_s;
    double row_power; /* an enum row_power, or 0 */
};

/* The move that the power in a row of an event series is for. */
enum row_power { POWER_AFTER_ROW = 1, POWER_BEFORE_ROW };

/* Watts, from a power as the file writes it. */
static inline double dialect_watts(const struct dialect *dialect, double written)
{
    if (isnan(dialect->full_power_w))
        return written;
    return written * dialect->full_power_w /
           (isnan(dialect->full_power_value) ? 1 : dialect->full_power_value);
}

struct job {
    struct material material;
    struct beam beam;
    struct {
        struct range x_mm, y_mm, z_mm; /* NAN where the default plate applies */
        double preheat_c;              /* NAN: as the surroundings */
    } substrate;
    struct {
        double temp_c, convection_w_m2k;
    } surroundings;
    struct {
        double layer_mm, width_mm;
    } deposit;
    struct {
        double element_mm; /* NAN follows the beam */
        bool adaptive;
    } mesh;
    struct dialect toolpath;
    struct mapping mapping;
};

enum { STRONGEST_CONVECTION_W_M2K = 2000 };

#define DEFAULT_MACHINE                                                                            \
    "Ti-6Al-4V under a beam 2 mm wide and deep that is 60 %% absorbed, laying a bead of 2 by 0.5 " \
    "mm"

struct job job_default(void);

/* The defaults, with another job's material and beam. */
struct job job_of_process(const struct job *job);

/* `source` names the text in messages. A key that is left out takes its default. */
bool job_parse(const char *text, const char *source, struct job *job, struct error *err);
bool job_read(const char *path, struct job *job, struct error *err);

/* A key that is left out keeps the value that the job has. */
bool job_amend(const char *path, struct job *job, struct error *err);
bool job_amend_by_text(const char *text, const char *source, struct job *job, struct error *err);

/* A job's file as it was written, but fit to be sent as UTF-8. The caller frees it. */
char *job_as_written(const char *path, struct error *err);

/* The whole job as a file that job_parse() reads back. The caller frees it. */
char *job_text(const struct job *job);

/* Refuses a job whose [material] or [beam] is not the wanted one's, and gives both values. */
bool job_check_process(const struct job *job, const struct job *wanted, struct error *err);

/* The solver's finest cell. */
double job_element_mm(const struct job *job);

double property_at(const struct property *property, double temp_c);
