/* One machine's search, with all that it needs, so that another thread can run it. */
#pragma once

#include "twin/control/optimiser.h"

struct search {
    char machine[MACHINE_NAME_SIZE];
    unsigned long build_serial; /* of the build that it was made for */
    unsigned epoch;
    struct aim aim;
    struct sample now;
    struct vec3 heading;
    struct setpoint result;

    /* With a cap, a correction may not take the power above both the program's and what a twin with
     * no correction asks for. The program's is the first of these that is known. */
    bool is_capped, has_floor;
    double reported_program_w, unsteered_w; /* the loaded path's comes between them */
    struct aim uncorrected_aim;

    struct twin *twin, *scratch, *uncorrected; /* the last is NULL until it is needed */
    struct path path;                          /* empty if the machine's toolpath is not known */
    struct path_cursor cursor;
    struct search *next; /* for whoever queues it */
};

/* It keeps its own copy of the path. */
struct search *search_create(const struct model *model, const struct job *job,
                             const struct path *path);
void search_destroy(struct search *search);

void search_run(struct search *search);
