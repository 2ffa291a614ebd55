#include "daemon/control/search.h"

#include "proto/base/memory.h"

struct search *search_create(const struct model *model, const struct job *job,
                             const struct path *path)
{
    struct search *search = allocate(1, sizeof *search);
    search->twin = twin_create(model, job);
    search->scratch = twin_create(model, job);
    search->path = path_copy(path);
    search->cursor.path = &search->path;
    return search;
}

void search_destroy(struct search *search)
{
    if (!search)
        return;
    twin_destroy(search->twin);
    twin_destroy(search->scratch);
    path_release(&search->path);
    free(search);
}

void search_run(struct search *search)
{
    struct situation situation = {.twin = search->twin,
                                  .scratch = search->scratch,
                                  .now = search->now,
                                  .horizon_ticks = aim_horizon_ticks(&search->aim)};
    struct vec3 at = sample_position(&search->now);
    if (course_locate(&search->cursor, at, search->heading))
        course_along_path(&situation.course, search->cursor);
    else
        course_holding_heading(&situation.course, at, search->heading,
                               search->now.input[SPEED_MM_S]);
    optimise(&situation, &search->aim, &search->result);
}
