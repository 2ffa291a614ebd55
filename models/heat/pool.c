#include "models/heat/pool.h"

#include <string.h>

#include "base/memory.h"

enum { FIRST_STACKS = 8192 };

static const double heading_handicap = 1.25;

/* The molten cells above one place in the plan. */
struct molten_stack {
    struct cell lowest;
    int height;
    bool open[2][2]; /* whether the pool ends on each side */
};

struct search {
    struct pool_finder *finder;
    const struct level *level;
    int count;
};

void pool_finder_init(struct pool_finder *finder, float melt_potential, double bead_radius)
{
    *finder = (struct pool_finder){.melt_potential = melt_potential, .bead_radius = bead_radius};
    finder->stacks = make_room(NULL, &finder->stack_capacity, FIRST_STACKS, sizeof *finder->stacks);
    finder->seen = make_room(NULL, &finder->seen_capacity, FIRST_STACKS, sizeof *finder->seen);
}

void pool_finder_release(struct pool_finder *finder)
{
    free(finder->stacks);
    free(finder->seen);
}

static bool is_molten(const struct search *search, ptrdiff_t i)
{
    return search->level->mesh.potential[i] >= search->finder->melt_potential;
}

static bool is_joined(const struct heat_mesh *mesh, ptrdiff_t i, int axis, int side)
{
    return mesh->conductance_mm[axis][side ? i : i - mesh->stride[axis]] > 0;
}

static struct cell hottest_cell(const struct level *level, struct box search)
{
    struct cell hottest = {{search.low[0], search.low[1], search.low[2]}};
    float highest = -INFINITY;
    FOR_EACH_CELL (c, search) {
        float enthalpy = level->mesh.enthalpy[level_index(level, c)];
        if (enthalpy > highest) {
            highest = enthalpy;
            hottest = c;
        }
    }
    return hottest;
}

/* The top of a parabola along each axis, so that the peak does not ripple from node to node. */
static float peak_near(const struct heat_mesh *mesh, ptrdiff_t i)
{
    float own = mesh->enthalpy[i];
    float peak = own;
    for (int axis = 0; axis < AXES; axis++) {
        float drop_before =
            own - mesh->enthalpy[i - mesh->stride[axis] * is_joined(mesh, i, axis, 0)];
        float drop_after =
            own - mesh->enthalpy[i + mesh->stride[axis] * is_joined(mesh, i, axis, 1)];
        if (drop_before > 0 && drop_after > 0)
            peak += (float)square(drop_before - drop_after) / (8 * (drop_before + drop_after));
    }
    return peak;
}

/* Adds the stack at a place, unless it is there already. False if nothing there is molten. */
static bool visit(struct search *search, struct cell place)
{
    const struct level *level = search->level;
    const struct box *box = &level->box;
    struct pool_finder *finder = search->finder;
    place.at[AXIS_Z] = box->low[AXIS_Z];
    if (!box_holds(box, place))
        return false;
    ptrdiff_t foot = level_index(level, place);
    bool *seen = &finder->seen[(place.at[0] - box->low[0]) * (box->high[1] - box->low[1]) +
                               place.at[1] - box->low[1]];
    if (*seen)
        return true;

    int high = box->high[AXIS_Z] - box->low[AXIS_Z];
    while (high > 0 && !is_molten(search, foot + high - 1))
        high--;
    if (high == 0)
        return false;
    int low = high - 1;
    while (low > 0 && is_molten(search, foot + low - 1))
        low--;
    *seen = true;
    finder->stacks[search->count++] =
        (struct molten_stack){.lowest = cell_moved(place, AXIS_Z, low), .height = high - low};
    return true;
}

static struct box flood(struct search *search, struct cell seed)
{
    struct pool_finder *finder = search->finder;
    size_t places = box_cell_count(box_side(search->level->box, AXIS_Z, 0));
    finder->stacks =
        make_room(finder->stacks, &finder->stack_capacity, places, sizeof *finder->stacks);
    finder->seen = make_room(finder->seen, &finder->seen_capacity, places, sizeof *finder->seen);
    memset(finder->seen, 0, places);

    struct box cells = {0};
    visit(search, seed);
    for (struct molten_stack *s = finder->stacks; s < finder->stacks + search->count; s++) {
        for (int axis = AXIS_X; axis <= AXIS_Y; axis++)
            for (int side = 0; side < 2; side++)
                s->open[axis][side] = !visit(search, cell_moved(s->lowest, axis, side ? 1 : -1));
        struct box stack = box_of(s->lowest);
        stack.high[AXIS_Z] += s->height - 1;
        cells = box_union(cells, stack);
    }
    return cells;
}

/* From a molten cell's centre to the isotherm, or to the edge of the metal if that comes first. */
static double reach(const struct search *search, ptrdiff_t i, int axis, int side)
{
    const struct heat_mesh *mesh = &search->level->mesh;
    int outward = side ? 1 : -1;
    if (!is_joined(mesh, i, axis, side)) {
        const struct shape *shape = &search->level->shapes[i];
        return 0.5 + 2 * lesser(0, (float)outward * shape->moment[axis] / shape->volume);
    }
    float own = mesh->potential[i];
    float next = mesh->potential[i + outward * mesh->stride[axis]];
    float melt = search->finder->melt_potential;
    return next < melt ? (own - melt) / (own - next) : 1;
}

/* The pool's extent along and across a frame. */
struct extents {
    struct path_frame frame;
    struct range along, across;
};

static void include_rim(const struct search *search, const struct molten_stack *stack, int axis,
                        int side, struct extents *extents, int frames)
{
    const struct level *level = search->level;
    ptrdiff_t lowest = level_index(level, stack->lowest);
    ptrdiff_t outermost = lowest;
    double furthest = -1;
    for (ptrdiff_t i = lowest; i < lowest + stack->height; i++) {
        double distance = reach(search, i, axis, side);
        if (distance > furthest) {
            furthest = distance;
            outermost = i;
        }
    }
    /* On a slanting wall a cell's centre may lie outside the metal, but its centroid never does. */
    const struct shape *shape = &level->shapes[outermost];
    double offset[2];
    offset[axis] = side ? furthest : -furthest;
    offset[!axis] = shape->moment[!axis] / shape->volume;
    struct vec3 rim = {stack->lowest.at[AXIS_X] + 0.5 + offset[AXIS_X],
                       stack->lowest.at[AXIS_Y] + 0.5 + offset[AXIS_Y], 0};
    bool is_metal_edge = !is_joined(&level->mesh, outermost, axis, side);
    double radius = search->finder->bead_radius;
    for (struct extents *e = extents; e < extents + frames; e++) {
        struct vec3 located = path_frame_locate(&e->frame, rim);
        /* The side of a bead is a staircase of columns, but its true place is known. */
        if (is_metal_edge && radius > 0 && fabs(fabs(located.y) - radius) < 0.5)
            located.y = copysign(radius, located.y);
        range_include(&e->along, located.x);
        range_include(&e->across, located.y);
    }
}

static double furthest_corner(struct box box, struct vec3 from)
{
    return plan_length((struct vec3){greater(from.x - box.low[0], box.high[0] - from.x),
                                     greater(from.y - box.low[1], box.high[1] - from.y), 0});
}

/* A slender pool bends with the path, and is measured along it. One that is wide beside the path's
 * bends does not, and is measured along the heading. The tighter fit counts for more, and
 * a near tie goes to the path. */
static void measure_plan(const struct search *search, const struct trail *trail, struct pool *pool)
{
    struct extents extents[2];
    trail_frame(trail, furthest_corner(pool->cells, trail->beam), &extents[0].frame);
    trail_frame(trail, 0, &extents[1].frame);
    int frames = extents[0].frame.count > 1 ? 2 : 1;
    for (int i = 0; i < frames; i++)
        extents[i].along = extents[i].across = EMPTY_RANGE;
    const struct molten_stack *stacks = search->finder->stacks;
    for (const struct molten_stack *stack = stacks; stack < stacks + search->count; stack++)
        for (int i = 0; i < 4; i++)
            if (stack->open[i / 2][i % 2])
                include_rim(search, stack, i / 2, i % 2, extents, frames);

    double total = 0;
    for (int i = 0; i < frames; i++) {
        double length = extents[i].along.high - extents[i].along.low;
        double width = extents[i].across.high - extents[i].across.low;
        double area = (length * width + 0.01) * (i == 0 ? 1 : heading_handicap);
        double weight = frames > 1 ? pow(area, -12) : 1;
        pool->length += weight * length;
        pool->width += weight * width;
        pool->ahead += weight * extents[i].along.high;
        pool->left += weight * (extents[i].across.low + width / 2);
        total += weight;
    }
    pool->length /= total;
    pool->width /= total;
    pool->ahead /= total;
    pool->left /= total;
}

struct pool pool_find(struct pool_finder *finder, const struct level *level, struct box search_box,
                      const struct trail *trail)
{
    struct search search = {finder, level, 0};
    struct cell seed = hottest_cell(level, box_overlap(search_box, level->box));
    struct pool pool = {.peak_enthalpy = peak_near(&level->mesh, level_index(level, seed))};
    if (!is_molten(&search, level_index(level, seed)))
        return pool;

    pool.cells = flood(&search, seed);
    measure_plan(&search, trail, &pool);
    pool.floor = trail->beam;
    for (const struct molten_stack *s = finder->stacks; s < finder->stacks + search.count; s++) {
        const int *at = s->lowest.at;
        double z = at[AXIS_Z] + 0.5 - reach(&search, level_index(level, s->lowest), AXIS_Z, 0);
        if (z < pool.floor.z)
            pool.floor = (struct vec3){at[AXIS_X] + 0.5, at[AXIS_Y] + 0.5, z};
    }
    pool.depth = trail->beam.z - pool.floor.z;
    return pool;
}
