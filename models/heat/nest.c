#include "models/heat/nest.h"

#include <string.h>

void nest_init(struct nest *nest, double finest_mm, int count, int margin, int lead,
               float first_enthalpy)
{
    *nest = (struct nest){.count = count,
                          .finest = count,
                          .margin = margin,
                          .lead = lead,
                          .first_enthalpy = first_enthalpy};
    for (int rank = 0; rank < count; rank++)
        level_init(&nest->levels[rank], rank, finest_mm);
    level_init(&nest->spare, 0, finest_mm);
}

void nest_release(struct nest *nest)
{
    for (int rank = 0; rank < MOST_LEVELS; rank++)
        level_release(&nest->levels[rank]);
    level_release(&nest->spare);
}

void nest_copy(struct nest *to, const struct nest *from)
{
    to->count = from->count;
    to->finest = from->finest;
    to->first_enthalpy = from->first_enthalpy;
    for (int rank = 0; rank < from->count; rank++)
        level_copy(&to->levels[rank], &from->levels[rank]);
}

/* Fills the parent's hole from the level. */
static void gather(const struct level *level, struct level *parent)
{
    float size = (float)(1 << level->rank);
    FOR_EACH_CELL (p, parent->hole) {
        struct box children = box_refined(box_of(p));
        struct shape whole = {0};
        float energy = 0;
        FOR_EACH_CELL (c, children) {
            ptrdiff_t i = level_index(level, c);
            if (level->shapes[i].volume == 0)
                continue;
            shape_add_child(&whole, &level->shapes[i], c, size);
            energy += level->shapes[i].volume * level->mesh.enthalpy[i];
        }
        ptrdiff_t i = level_index(parent, p);
        parent->shapes[i] = whole;
        parent->mesh.enthalpy[i] = whole.volume > 0 ? energy / whole.volume : 0;
    }
}

static float centroid(const struct shape *shape, int axis)
{
    return shape->moment[axis] / shape->volume;
}

/* The central difference, limited so that it makes no new peak. */
static float enthalpy_slope(const struct level *level, struct cell cell, int axis)
{
    ptrdiff_t i = level_index(level, cell);
    const struct shape *own = &level->shapes[i];
    float slopes[2];
    for (int side = 0; side < 2; side++) {
        int outward = side ? 1 : -1;
        if (own->face[axis][side] <= 0 || !box_holds(&level->box, cell_moved(cell, axis, outward)))
            return 0;
        ptrdiff_t other = i + outward * level->mesh.stride[axis];
        float distance = (float)(outward * (1 << level->rank)) +
                         centroid(&level->shapes[other], axis) - centroid(own, axis);
        slopes[side] = (level->mesh.enthalpy[other] - level->mesh.enthalpy[i]) / distance;
    }
    if (!(slopes[0] * slopes[1] > 0))
        return 0;
    double steepest = 2 * lesser(fabsf(slopes[0]), fabsf(slopes[1]));
    return (float)clamp((slopes[0] + slopes[1]) / 2, -steepest, steepest);
}

/* Shares one cell's energy among its children, along its gradient. */
static void scatter(const struct level *parent, struct cell cell, struct level *level)
{
    ptrdiff_t p = level_index(parent, cell);
    const struct shape *whole = &parent->shapes[p];
    if (whole->volume == 0)
        return;
    float slopes[AXES];
    for (int axis = 0; axis < AXES; axis++)
        slopes[axis] = enthalpy_slope(parent, cell, axis);

    struct box children = box_refined(box_of(cell));
    FOR_EACH_CELL (c, children) {
        ptrdiff_t i = level_index(level, c);
        if (level->shapes[i].volume == 0)
            continue;
        float enthalpy = parent->mesh.enthalpy[p];
        for (int axis = 0; axis < AXES; axis++) {
            float centre = ((float)(c.at[axis] & 1) - 0.5F) * (float)(1 << level->rank);
            enthalpy +=
                slopes[axis] * (centre + centroid(&level->shapes[i], axis) - centroid(whole, axis));
        }
        level->mesh.enthalpy[i] = enthalpy;
    }
}

static void fill_stack(struct nest *nest, const struct solid *solid, struct level *level,
                       struct cell lowest, int end)
{
    int count = end - lowest.at[AXIS_Z];
    if (count <= 0)
        return;
    ptrdiff_t first = level_index(level, lowest);
    shapes_measure(solid, level->rank, lowest, count, &level->shapes[first]);
    for (ptrdiff_t i = first; i < first + count; i++)
        level->mesh.enthalpy[i] = nest->first_enthalpy;
}

/* Keeps the cells that the old box and the new share, and takes the rest from the parent. */
static void move_level(struct nest *nest, const struct solid *solid, int rank, struct box box)
{
    struct level *level = &nest->levels[rank];
    /* A swap of blocks would in time make each of them as large as the largest level. */
    level_copy(&nest->spare, level);
    const struct level old = nest->spare;
    level_reset(level, box);

    struct box kept = box_overlap(old.box, box);
    size_t kept_height = (size_t)(kept.high[AXIS_Z] - kept.low[AXIS_Z]);
    struct box floor = box_side(box, AXIS_Z, 0);
    FOR_EACH_CELL (c, floor) {
        struct cell first_kept = {{c.at[AXIS_X], c.at[AXIS_Y], kept.low[AXIS_Z]}};
        if (!box_holds(&kept, first_kept)) {
            fill_stack(nest, solid, level, c, box.high[AXIS_Z]);
            continue;
        }
        ptrdiff_t to = level_index(level, first_kept);
        ptrdiff_t from = level_index(&old, first_kept);
        memcpy(&level->shapes[to], &old.shapes[from], kept_height * sizeof *old.shapes);
        memcpy(&level->mesh.enthalpy[to], &old.mesh.enthalpy[from], kept_height * sizeof(float));
        fill_stack(nest, solid, level, c, kept.low[AXIS_Z]);
        fill_stack(nest, solid, level, cell_moved(first_kept, AXIS_Z, (int)kept_height),
                   box.high[AXIS_Z]);
    }

    const struct level *parent = nest_parent(nest, rank);
    struct box covered = parent ? box_coarsened(box, 1) : (struct box){0};
    struct box covered_before = box_coarsened(kept, 1);
    FOR_EACH_CELL (p, covered)
        if (!box_holds(&covered_before, p))
            scatter(parent, p, level);
}

/* The present box while it will do. Measuring new cells costs more the coarser they are, and
 * stepping them costs less, so a coarser level keeps more of what it no longer needs. Edges are
 * even, so that the box is whole cells of the next level. */
static struct box box_for(const struct level *level, struct box needed, int lead)
{
    struct box present = level->box;
    int spare = level->rank ? lead * (2 * level->rank - 1) : 0;
    if (box_covers(present, needed) && box_covers(box_grown(needed, 8 + lead + spare), present))
        return present;
    struct box box = box_union(needed, box_overlap(present, box_grown(needed, spare)));
    box.low[AXIS_Z] =
        int_max(box.low[AXIS_Z], needed.low[AXIS_Z] - lead); /* a part only grows upward */
    for (int axis = 0; axis < AXIS_Z && !box_is_empty(present); axis++) {
        box.low[axis] -= needed.low[axis] < present.low[axis] ? lead : 0;
        box.high[axis] += needed.high[axis] > present.high[axis] ? lead : 0;
    }
    return box_refined(box_coarsened(box, 1));
}

void nest_connect(struct nest *nest, int rank)
{
    struct box hole = {0};
    if (rank > nest->finest)
        hole = box_coarsened(nest->levels[rank - 1].box, 1);
    level_connect(&nest->levels[rank], hole, nest_parent(nest, rank));
}

void nest_cover(struct nest *nest, const struct solid *solid, struct box wanted)
{
    struct box bounds = box_union(solid_bounds(solid), wanted);
    struct box boxes[MOST_LEVELS];
    int coarsest_moved = -1;
    for (int rank = 0; rank < nest->count; rank++) {
        struct box needed = rank == 0 ? wanted : box_coarsened(bounds, rank);
        if (rank > 0 && nest_parent(nest, rank)) {
            struct box hole = box_coarsened(boxes[rank - 1], 1);
            needed = box_union(hole, box_overlap(needed, box_grown(hole, nest->margin)));
        } else if (rank > 0) {
            needed = box_union(needed, box_coarsened(boxes[rank - 1], 1));
        }
        boxes[rank] = box_for(&nest->levels[rank], needed, nest->lead);
        if (memcmp(&boxes[rank], &nest->levels[rank].box, sizeof *boxes) != 0)
            coarsest_moved = rank;
    }
    if (coarsest_moved < 0)
        return;

    int coarsest_touched = int_min(coarsest_moved + 1, nest->count - 1);
    for (int rank = nest->finest; rank < coarsest_touched; rank++)
        gather(&nest->levels[rank], &nest->levels[rank + 1]);
    for (int rank = coarsest_moved; rank >= 0; rank--)
        move_level(nest, solid, rank, boxes[rank]);
    nest->finest = 0;
    nest->first_enthalpy = 0;
    for (int rank = 0; rank <= coarsest_moved; rank++)
        nest_connect(nest, rank);
    if (coarsest_touched > coarsest_moved)
        level_move_hole(&nest->levels[coarsest_touched], box_coarsened(boxes[coarsest_moved], 1));
}

void nest_remeasure(struct nest *nest, const struct solid *solid, struct box changed)
{
    int rank = 0;
    level_remeasure(&nest->levels[0], solid, changed);
    while (nest_parent(nest, rank) && !box_covers(nest->levels[rank].box, changed)) {
        changed = box_coarsened(changed, 1);
        level_remeasure(&nest->levels[++rank], solid, changed);
    }
    for (int inner = 0; inner < rank; inner++)
        nest_connect(nest, inner);
}

void nest_drop_finest(struct nest *nest)
{
    struct level *level = &nest->levels[nest->finest++];
    gather(level, level + 1);
    level_reset(level, (struct box){0});
    level->owed_s = 0;
    level_move_hole(level + 1, (struct box){0});
}
