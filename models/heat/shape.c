#include "models/heat/shape.h"

#include <string.h>

static const float column_width = 1.0F / COLUMNS_PER_CELL, step_height = 1.0F / STEPS_PER_CELL;

struct stack {
    const struct solid *solid;
    struct shape *shapes;
    int x, y, columns; /* its corner and its width */
    int cell_shift;    /* steps to cells */
    struct span steps;
};

/* A square of like columns. */
struct patch {
    int x, y, columns;
};

static bool touches_side(const struct stack *stack, struct patch patch, int axis, int side)
{
    int offset = axis == AXIS_X ? patch.x - stack->x : patch.y - stack->y;
    return offset == (side ? stack->columns - patch.columns : 0);
}

/* The part of a span that lies in the stack, with heights from the stack's foot. */
static struct span within(const struct stack *stack, struct span span)
{
    return (struct span){int_max(span.low, stack->steps.low) - stack->steps.low,
                         int_min(span.high, stack->steps.high) - stack->steps.low};
}

/* The first cell's worth of what is left of a span. */
static struct span first_piece(const struct stack *stack, struct span rest)
{
    int cell_top = ((rest.low >> stack->cell_shift) + 1) << stack->cell_shift;
    return (struct span){rest.low, int_min(rest.high, cell_top)};
}

static void add_metal(const struct stack *stack, struct patch patch, struct span span)
{
    float width = (float)patch.columns * column_width;
    float area = width * width;
    int to_centre = patch.columns - stack->columns;
    float offset[2] = {(float)(2 * (patch.x - stack->x) + to_centre) * column_width / 2,
                       (float)(2 * (patch.y - stack->y) + to_centre) * column_width / 2};
    int cell_steps = 1 << stack->cell_shift;

    for (struct span rest = within(stack, span); rest.low < rest.high;) {
        struct span piece = first_piece(stack, rest);
        int cell = piece.low >> stack->cell_shift;
        struct shape *shape = &stack->shapes[cell];
        float height = (float)(piece.high - piece.low) * step_height;
        float volume = area * height;
        shape->volume += volume;
        shape->moment[AXIS_Z] += volume * step_height / 2 *
                                 (float)(piece.low + piece.high - (2 * cell + 1) * cell_steps);
        for (int axis = AXIS_X; axis <= AXIS_Y; axis++) {
            shape->moment[axis] += volume * offset[axis];
            for (int side = 0; side < 2; side++)
                if (touches_side(stack, patch, axis, side))
                    shape->face[axis][side] += width * height;
        }
        *(piece.low + stack->steps.low == span.low ? &shape->surface : &shape->face[AXIS_Z][0]) +=
            area;
        *(piece.high + stack->steps.low == span.high ? &shape->surface : &shape->face[AXIS_Z][1]) +=
            area;
        rest.low = piece.high;
    }
}

/* Part of a column's side has no metal beside it in the direction dx, dy. Counting the diagonals
 * too, with these weights, gives a wall at 45 degrees its true area instead of a staircase's. */
static inline void add_exposure(const struct stack *stack, struct patch patch, int dx, int dy,
                                struct span span)
{
    bool diagonal = dx != 0 && dy != 0;
    float weight = diagonal ? 0.292893F : 0.414214F;
    int axis = dx != 0 ? AXIS_X : AXIS_Y;
    int side = dx + dy > 0;
    bool closes_face = !diagonal && touches_side(stack, patch, axis, side);

    for (struct span rest = within(stack, span); rest.low < rest.high;) {
        struct span piece = first_piece(stack, rest);
        struct shape *shape = &stack->shapes[piece.low >> stack->cell_shift];
        float area = column_width * step_height * (float)(piece.high - piece.low);
        shape->surface += weight * area;
        if (closes_face)
            shape->face[axis][side] -= area;
        rest.low = piece.high;
    }
}

static inline void add_exposures(const struct stack *stack, struct patch patch, struct span bare,
                                 const struct column *beside, int dx, int dy)
{
    for (const struct span *cover = beside->spans;
         cover < beside->spans + SPANS_PER_COLUMN && bare.low < bare.high; cover++) {
        if (cover->high <= bare.low || cover->high == cover->low)
            continue;
        if (cover->low > bare.low)
            add_exposure(stack, patch, dx, dy,
                         (struct span){bare.low, int_min(bare.high, cover->low)});
        bare.low = cover->high;
    }
    if (bare.low < bare.high)
        add_exposure(stack, patch, dx, dy, bare);
}

static void add_sides(const struct stack *stack, struct patch patch, struct span span)
{
    struct span bare = {int_max(span.low, stack->steps.low), int_min(span.high, stack->steps.high)};
#pragma GCC unroll 9
    for (int i = 0; i < 9; i++) {
        int dx = i / 3 - 1;
        int dy = i % 3 - 1;
        if (dx != 0 || dy != 0)
            add_exposures(stack, patch, bare,
                          solid_column(stack->solid, patch.x + dx, patch.y + dy), dx, dy);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): it halves the patch, so it goes a dozen deep at most
static void add_patch(const struct stack *stack, struct patch patch)
{
    int half = patch.columns / 2;
    if (half > 0 && !solid_is_plain(stack->solid, patch.x, patch.y, patch.columns)) {
        for (int i = 0; i < 4; i++)
            add_patch(stack, (struct patch){patch.x + i / 2 * half, patch.y + i % 2 * half, half});
        return;
    }
    const struct column *column = solid_column(stack->solid, patch.x, patch.y);
    for (const struct span *span = column->spans; span < column->spans + SPANS_PER_COLUMN; span++) {
        struct span inside = within(stack, *span);
        if (inside.low >= inside.high)
            continue;
        add_metal(stack, patch, *span);
        if (half == 0)
            add_sides(stack, patch, *span);
    }
}

void shapes_measure(const struct solid *solid, int rank, struct cell lowest, int count,
                    struct shape *shapes)
{
    int columns = COLUMNS_PER_CELL << rank;
    int cell_steps = STEPS_PER_CELL << rank;
    struct stack stack = {
        .solid = solid,
        .shapes = shapes,
        .x = lowest.at[AXIS_X] * columns,
        .y = lowest.at[AXIS_Y] * columns,
        .columns = columns,
        .cell_shift = __builtin_ctz((unsigned)cell_steps),
        .steps = {lowest.at[AXIS_Z] * cell_steps, (lowest.at[AXIS_Z] + count) * cell_steps},
    };
    memset(shapes, 0, (size_t)count * sizeof *shapes);
    add_patch(&stack, (struct patch){stack.x, stack.y, columns});
}

void shape_add_child(struct shape *parent, const struct shape *child, struct cell child_cell,
                     float size)
{
    parent->volume += child->volume;
    parent->surface += child->surface;
    for (int axis = 0; axis < AXES; axis++) {
        int side = child_cell.at[axis] & 1;
        parent->moment[axis] += child->moment[axis] + child->volume * size * ((float)side - 0.5F);
        parent->face[axis][side] += child->face[axis][side];
    }
}
