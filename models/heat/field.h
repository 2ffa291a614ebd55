/* The heat in a growing part. Fine, this is the finite-element simulator; coarse, it is the twin's
 * memory of the part. docs/simulation.md describes the method. */
#pragma once

#include "base/thread_pool.h"
#include "models/heat/bulk.h"
#include "models/heat/height_map.h"
#include "proto/files/job.h"
#include "proto/sample.h"

/* How far the beam may go, along each axis, from where it was first lit. */
enum { FIELD_REACH_MM = 2000 };

struct field;

struct resolution {
    double element_mm;
    double fine_radius_mm; /* kept fine around the beam, besides the source and the pool */
    int margin_cells;      /* of each coarser level around the one inside it */
    int lead_cells;        /* that a level moves ahead of the beam by */
    bool adaptive, keeps_height_map;
};

struct energy {
    double offered_j; /* the beam's power times its absorptivity */
    double absorbed_j, stored_j, lost_j;
};

/* What is at one place. */
struct probe {
    float temp_c; /* of the metal there, weighted by how much there is */
    float solid;  /* from 0 to 1 */
};

/* Where the laser was last lit. Places near it are given in millimetres ahead, left and up. */
struct beam_pose {
    double off_node;   /* the square of the distance in plan to the nearest node, in elements */
    double node_above; /* the height of the beam over the node below it, in elements */
    double met_share;  /* of its power that met metal */

    double pool_ahead_mm, pool_left_mm; /* the pool's front, and the middle of its width */
};

/* One cell of the mesh, for drawing. */
struct field_cell {
    struct vec3 low_mm, high_mm;
    float temp_c;
    int level;
};

/* About how many the finest level has. */
double field_fine_cells(const struct job *job, struct resolution resolution);

bool field_can_solve(const struct job *job, struct resolution resolution, struct error *err);

/* The mesh is placed by the first lit stroke. The thread pool may be NULL. */
struct field *field_create(const struct job *job, struct resolution resolution,
                           struct thread_pool *thread_pool);
void field_destroy(struct field *field);

/* Both must have been created with the same job and resolution. */
void field_copy(struct field *to, const struct field *from);

/* It restores into a field that is new, with the same job and resolution. */
void field_archive(struct field *field, struct archive *archive);

/* Where the laser was first lit, on the top of the substrate. */
struct vec3 field_anchor_mm(const struct field *field);

/* Whether a beam at this height is inside the substrate, as a wrong z_mm in a job puts it. */
bool field_buries(const struct field *field, double z_mm);

/* Whether a beam may be lit at a place, if it was first lit at another. */
bool field_reaches(const struct job *job, struct vec3 first_lit, struct vec3 at, struct error *err);

/* A dark stroke may be of any length: its cost grows with the logarithm of its duration. */
void field_advance(struct field *field, const struct stroke *stroke);

/* The peak temperature and the pool's size. */
void field_outputs(const struct field *field, double output[POOL_OUTPUTS]);

/* Seconds since the laser was lit; infinite if it never was. */
double field_dark_s(const struct field *field);

struct beam_pose field_beam_pose(const struct field *field);
struct probe field_probe(const struct field *field, struct vec3 from_beam_mm);

/* The pool's deepest place, or the beam's if there is no pool. */
struct pool_floor {
    double node_above;     /* its height over the node below it, in elements */
    double away_mm;        /* from the beam, in plan */
    float over_c, under_c; /* an element above it, and below */
};

struct pool_floor field_pool_floor(const struct field *field);

/* In elements. */
struct bulk field_pool_bulk(const struct field *field);

/* For a field that keeps a height map. */
void field_deficit(const struct field *field, struct deficit strips[DEFICIT_STRIPS]);

/* The width that rounding took from the substrate's edges, each fading out over `reach_mm` from the
 * beam. */
double field_plate_deficit_mm(const struct field *field, double reach_mm);

/* The angle between the last `length_mm` of the lit path and the stretch before that. */
double field_bend_rad(const struct field *field, double length_mm);

/* How far below the beam the metal's top is, up to `deepest_mm`. */
double field_drop_mm(const struct field *field, struct vec3 from_beam_mm, double deepest_mm);

struct energy field_energy(const struct field *field);
void field_visit(const struct field *field, void (*visit)(void *, const struct field_cell *),
                 void *context);
