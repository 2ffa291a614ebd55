#include "models/heat/level.h"

#include <string.h>

#include "base/memory.h"

/* Enough for the levels of a twin, which then allocates nothing as it follows the beam. */
enum { FIRST_BLOCK_BYTES = 2 << 20 };

void level_init(struct level *level, int rank, double finest_mm)
{
    *level = (struct level){.rank = rank,
                            .finest_mm = (float)finest_mm,
                            .block = allocate_aligned(FIRST_BLOCK_BYTES),
                            .block_capacity = FIRST_BLOCK_BYTES};
}

void level_release(struct level *level)
{
    free(level->block);
}

static void *take(char **next, size_t count, size_t size)
{
    void *taken = *next;
    *next += count * size;
    return taken;
}

/* Points the arrays into the block, enlarging it if the box needs that. */
static void lay_out(struct level *level)
{
    struct heat_mesh *mesh = &level->mesh;
    struct box outer = box_grown(level->box, 1);
    mesh->stride[AXIS_Z] = 1;
    mesh->stride[AXIS_Y] = outer.high[AXIS_Z] - outer.low[AXIS_Z];
    mesh->stride[AXIS_X] = mesh->stride[AXIS_Y] * (outer.high[AXIS_Y] - outer.low[AXIS_Y]);
    level->origin = 0;
    level->origin = -level_index(level, (struct cell){{outer.low[0], outer.low[1], outer.low[2]}});

    size_t cells = round_up(box_cell_count(outer), VECTOR_FLOATS);
    size_t groups = cells / VECTOR_FLOATS;
    size_t ghosts = box_cell_count(outer) - box_cell_count(level->box);
    /* The stencil reads a plane beyond each end of an array. Those reads must find numbers. */
    size_t gap = round_up((size_t)mesh->stride[AXIS_X], VECTOR_FLOATS);
    float **arrays[] = {&mesh->enthalpy,          &mesh->power_w,
                        &mesh->potential,         &mesh->volume_mm3,
                        &mesh->next_potential,    &mesh->inverse_volume,
                        &mesh->conductance_mm[0], &mesh->conductance_mm[1],
                        &mesh->conductance_mm[2], &mesh->surface_mm2};
    level->cell_count = (ptrdiff_t)cells;
    level->block_bytes = COUNT_OF(arrays) * (cells + gap) * sizeof(float) +
                         cells * sizeof(struct shape) + ghosts * sizeof(struct ghost) +
                         groups * (sizeof(int) + sizeof(bool));
    if (level->block_bytes > level->block_capacity) {
        free(level->block);
        level->block_capacity = level->block_bytes + level->block_bytes / 2;
        level->block = allocate_aligned(level->block_capacity);
    }

    char *next = level->block;
    for (int i = 0; i < COUNT_OF(arrays); i++)
        *arrays[i] = take(&next, cells + gap, sizeof(float));
    level->shapes = take(&next, cells, sizeof(struct shape));
    level->ghosts = take(&next, ghosts, sizeof(struct ghost));
    mesh->groups = take(&next, groups, sizeof(int));
    level->group_is_listed = take(&next, groups, sizeof(bool));
}

void level_copy(struct level *to, const struct level *from)
{
    struct level old = *to;
    *to = *from;
    to->block = old.block;
    to->block_capacity = old.block_capacity;
    lay_out(to);
    if (box_is_empty(from->box))
        return;
    memcpy(to->block, from->block, to->block_bytes);
}

void level_reset(struct level *level, struct box box)
{
    level->box = box;
    level->hottest_enthalpy = 0;
    level->mesh.group_count = level->ghost_count = 0;
    lay_out(level);
    memset(level->block, 0, (size_t)((char *)level->shapes - (char *)level->block));
}

static void list_groups(struct level *level)
{
    struct heat_mesh *mesh = &level->mesh;
    mesh->group_count = 0;
    for (int group = 0; group < level->cell_count / VECTOR_FLOATS; group++)
        if (level->group_is_listed[group])
            mesh->groups[mesh->group_count++] = group * VECTOR_FLOATS;
}

static void set_volume(struct level *level, ptrdiff_t i, float volume)
{
    float volume_mm3 = volume * level->finest_mm * level->finest_mm * level->finest_mm;
    level->mesh.volume_mm3[i] = volume_mm3;
    level->mesh.inverse_volume[i] = 1 / volume_mm3;
    level->group_is_listed[i / VECTOR_FLOATS] = true;
}

static float conductance_mm(const struct level *level, struct contact a, struct contact b)
{
    return level->finest_mm *
           (float)lesser(1 / (a.resistance + b.resistance), lesser(a.limit, b.limit));
}

static inline float conductance_to_next(const struct level *level, ptrdiff_t i, int axis)
{
    const struct shape *own = &level->shapes[i];
    const struct shape *next = own + level->mesh.stride[axis];
    float size = (float)(1 << level->rank);
    float full = size * size * size;
    if (own->volume == full && next->volume == full)
        return size * level->finest_mm;
    if (own->face[axis][1] <= 0 || next->face[axis][0] <= 0)
        return 0;
    return conductance_mm(level, shape_contact(own, level->rank, axis, 1),
                          shape_contact(next, level->rank, axis, 0));
}

static void connect_cells(struct level *level, struct box region)
{
    struct heat_mesh *mesh = &level->mesh;
    bool has_hole = !box_is_empty(level->hole);
    FOR_EACH_CELL (c, region) {
        ptrdiff_t i = level_index(level, c);
        const struct shape *shape = &level->shapes[i];
        if (shape->volume == 0) {
            mesh->enthalpy[i] = 0;
            continue;
        }
        bool is_in_hole = has_hole && box_holds(&level->hole, c);
        if (is_in_hole) {
            mesh->enthalpy[i] = mesh->volume_mm3[i] = mesh->inverse_volume[i] =
                mesh->surface_mm2[i] = 0;
        } else {
            set_volume(level, i, shape->volume);
            mesh->surface_mm2[i] = shape->surface * level->finest_mm * level->finest_mm;
            level->hottest_enthalpy = (float)greater(level->hottest_enthalpy, mesh->enthalpy[i]);
        }
#pragma GCC unroll 3
        for (int axis = 0; axis < AXES; axis++) {
            bool is_cut =
                is_in_hole || (has_hole && box_holds(&level->hole, cell_moved(c, axis, 1)));
            if (c.at[axis] + 1 < level->box.high[axis])
                mesh->conductance_mm[axis][i] = is_cut ? 0 : conductance_to_next(level, i, axis);
        }
    }
}

/* A cell keeps its conductance to the next one, so those just before a change are changed too. */
static void reconnect(struct level *level, struct box changed)
{
    for (int axis = 0; axis < AXES; axis++)
        changed.low[axis] = int_max(changed.low[axis] - 1, level->box.low[axis]);
    connect_cells(level, changed);
}

static void connect_side(struct level *level, const struct level *parent, int axis, int side)
{
    struct box inner = box_side(level->box, axis, side);
    int outward = side ? 1 : -1;
    FOR_EACH_CELL (c, inner) {
        ptrdiff_t i = level_index(level, c);
        ptrdiff_t ghost = i + outward * level->mesh.stride[axis];
        float area = level->shapes[i].face[axis][side];
        level->mesh.enthalpy[ghost] = 0;
        if (area <= 0)
            continue;
        ptrdiff_t lender = level_index(parent, cell_parent(cell_moved(c, axis, outward)));
        const struct shape *whole = &parent->shapes[lender];
        float share = area / whole->face[axis][!side];
        struct contact contact = {
            shape_contact(whole, parent->rank, axis, !side).resistance / share,
            shape_stiffness(level->rank) * whole->volume * share,
        };
        set_volume(level, ghost, whole->volume * share);
        level->mesh.conductance_mm[axis][side ? i : ghost] = conductance_mm(
            level, shape_contact(&level->shapes[i], level->rank, axis, side), contact);
        level->ghosts[level->ghost_count++] = (struct ghost){(int)ghost, (int)lender, share, 0};
    }
}

void level_connect(struct level *level, struct box hole, const struct level *parent)
{
    level->hole = hole;
    level->hottest_enthalpy = 0;
    level->ghost_count = 0;
    memset(level->mesh.power_w, 0, (size_t)((char *)level->shapes - (char *)level->mesh.power_w));
    memset(level->group_is_listed, 0, (size_t)level->cell_count / VECTOR_FLOATS);
    connect_cells(level, level->box);
    for (int axis = 0; parent && axis < AXES; axis++)
        for (int side = 0; side < 2; side++)
            connect_side(level, parent, axis, side);
    list_groups(level);
}

void level_move_hole(struct level *level, struct box hole)
{
    struct box before = level->hole;
    level->hole = hole;
    if (!box_is_empty(before))
        reconnect(level, before);
    if (!box_is_empty(hole))
        reconnect(level, hole);
    list_groups(level);
}

void level_remeasure(struct level *level, const struct solid *solid, struct box region)
{
    region = box_overlap(region, level->box);
    if (box_is_empty(region))
        return;
    struct box floor = box_side(region, AXIS_Z, 0);
    int height = region.high[AXIS_Z] - region.low[AXIS_Z];
    bool has_new_group = false;
    FOR_EACH_CELL (c, floor) {
        ptrdiff_t first = level_index(level, c);
        for (ptrdiff_t i = first; i < first + height; i++)
            level->mesh.enthalpy[i] *= level->shapes[i].volume;
        shapes_measure(solid, level->rank, c, height, &level->shapes[first]);
        for (ptrdiff_t i = first; i < first + height; i++)
            if (level->shapes[i].volume > 0) {
                level->mesh.enthalpy[i] /= level->shapes[i].volume;
                has_new_group |= !level->group_is_listed[i / VECTOR_FLOATS];
            }
    }
    reconnect(level, region);
    if (has_new_group)
        list_groups(level);
}
