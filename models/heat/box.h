/* Boxes of whole cells. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { AXIS_X, AXIS_Y, AXIS_Z, AXES };

struct cell {
    int at[AXES];
};

/* `high` is one past the last cell. */
struct box {
    int low[AXES], high[AXES];
};

/* In memory order: z runs fastest. */
#define FOR_EACH_CELL(c, box)                                                      \
    for (struct cell c = {{(box).low[0]}}; (c).at[0] < (box).high[0]; (c).at[0]++) \
        for ((c).at[1] = (box).low[1]; (c).at[1] < (box).high[1]; (c).at[1]++)     \
            for ((c).at[2] = (box).low[2]; (c).at[2] < (box).high[2]; (c).at[2]++)

static inline int int_min(int a, int b)
{
    return a < b ? a : b;
}

static inline int int_max(int a, int b)
{
    return a > b ? a : b;
}

static inline struct cell cell_moved(struct cell cell, int axis, int by)
{
    cell.at[axis] += by;
    return cell;
}

/* The cell of twice the size that holds it. The shift rounds down, as negative cells need. */
static inline struct cell cell_parent(struct cell cell)
{
    return (struct cell){{cell.at[0] >> 1, cell.at[1] >> 1, cell.at[2] >> 1}};
}

static inline struct box box_of(struct cell c)
{
    return (struct box){{c.at[0], c.at[1], c.at[2]}, {c.at[0] + 1, c.at[1] + 1, c.at[2] + 1}};
}

static inline bool box_is_empty(struct box box)
{
    return box.high[0] <= box.low[0] || box.high[1] <= box.low[1] || box.high[2] <= box.low[2];
}

static inline size_t box_cell_count(struct box box)
{
    size_t count = !box_is_empty(box);
    for (int a = 0; a < AXES; a++)
        count *= (size_t)(box.high[a] - box.low[a]);
    return count;
}

static inline bool box_holds(const struct box *box, struct cell c)
{
    return c.at[0] >= box->low[0] && c.at[0] < box->high[0] && c.at[1] >= box->low[1] &&
           c.at[1] < box->high[1] && c.at[2] >= box->low[2] && c.at[2] < box->high[2];
}

static inline bool box_covers(struct box outer, struct box inner)
{
    for (int a = 0; a < AXES; a++)
        if (inner.low[a] < outer.low[a] || inner.high[a] > outer.high[a])
            return false;
    return true;
}

static inline struct box box_grown(struct box box, int by)
{
    for (int a = 0; a < AXES; a++) {
        box.low[a] -= by;
        box.high[a] += by;
    }
    return box;
}

static inline struct box box_overlap(struct box box, struct box other)
{
    for (int a = 0; a < AXES; a++) {
        box.low[a] = int_max(box.low[a], other.low[a]);
        box.high[a] = int_min(box.high[a], other.high[a]);
    }
    return box;
}

static inline struct box box_union(struct box box, struct box other)
{
    if (box_is_empty(box) || box_is_empty(other))
        return box_is_empty(box) ? other : box;
    for (int a = 0; a < AXES; a++) {
        box.low[a] = int_min(box.low[a], other.low[a]);
        box.high[a] = int_max(box.high[a], other.high[a]);
    }
    return box;
}

/* The cells of 2^doublings times the size that it touches. */
static inline struct box box_coarsened(struct box box, int doublings)
{
    for (int a = 0; a < AXES; a++) {
        box.low[a] >>= doublings;
        box.high[a] = ((box.high[a] - 1) >> doublings) + 1;
    }
    return box;
}

/* The same space in cells of half the size. */
static inline struct box box_refined(struct box box)
{
    for (int a = 0; a < AXES; a++) {
        box.low[a] *= 2;
        box.high[a] *= 2;
    }
    return box;
}

/* Its outermost layer of cells on the low (0) or high (1) side of an axis. */
static inline struct box box_side(struct box box, int axis, int side)
{
    if (side)
        box.low[axis] = box.high[axis] - 1;
    else
        box.high[axis] = box.low[axis] + 1;
    return box;
}
