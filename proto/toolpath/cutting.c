#include "proto/toolpath/cutting.h"

#include "base/text.h"

/* Rounding could make a shorter arc end where it starts, which is a whole circle. */
static const double shortest_piece_mm = 0.05;

/* In the program's unit. */
static const double same_place = 1e-7;

static double coordinate(struct vec3 v, int axis)
{
    return axis == 0 ? v.x : axis == 1 ? v.y : v.z;
}

static bool lies_in_plane(const struct modes *modes, int axis)
{
    return is_arc(modes) && axis != 2 - modes->plane;
}

struct written_move written_move_of(const struct interpreter *interpreter, const struct step *step,
                                    const struct block *block)
{
    const struct modes *modes = &interpreter->modes;
    struct written_move move = {
        step, *modes, modes->is_relative ? step->from : position_zero(&interpreter->position)};
    for (int axis = 0; axis < 3; axis++)
        move.has_axis[axis] = lies_in_plane(modes, axis) ||
                              block_find(block, ROLE_AXIS, (char[]){(char)('X' + axis), 0});
    return move;
}

static struct vec3 as_written(const struct written_move *move, struct vec3 place_mm)
{
    return vec3_scale(vec3_sub(place_mm, move->zero_mm), 1 / move->modes.unit_mm);
}

/* A rapid need not be straight, and in exact stop the beam would stand at every cut. */
bool may_cut(const struct written_move *move, const struct block *block)
{
    const struct modes *modes = &move->modes;
    return modes->motion != MOTION_RAPID && !modes->stops_exactly && !move->step->has_open_start &&
           !(is_arc(modes) && modes->is_relative && modes->has_absolute_centres) &&
           !block_find(block, ROLE_WITH_MOVE, NULL);
}

static bool places_agree(const struct written_move *a, struct vec3 a_mm,
                         const struct written_move *b, struct vec3 b_mm)
{
    struct vec3 difference = vec3_sub(as_written(a, a_mm), as_written(b, b_mm));
    for (int axis = 0; axis < 3; axis++)
        if (a->has_axis[axis] && !(fabs(coordinate(difference, axis)) < same_place))
            return false;
    return true;
}

bool moves_agree(const struct written_move *a, const struct written_move *b)
{
    const struct modes *m = &a->modes;
    const struct modes *n = &b->modes;
    bool ok = b->step->is_move && !b->step->has_open_start && m->motion == n->motion &&
              m->is_relative == n->is_relative && m->stops_exactly == n->stops_exactly &&
              (!is_arc(m) ||
               (m->plane == n->plane && m->has_absolute_centres == n->has_absolute_centres));
    static const double shares[] = {0, 0.4, 1};
    for (int i = 0; ok && i < 3; i++)
        ok = places_agree(a, step_place(a->step, m, shares[i]), b,
                          step_place(b->step, n, shares[i]));
    return ok;
}

struct range piece_shares(const struct written_move *move)
{
    const struct step *step = move->step;
    if (!is_arc(&move->modes))
        return (struct range){shortest_piece_mm / vec3_distance(step->from, step->to), 1};
    double sweep = fabs(step->arc.sweep);
    return (struct range){shortest_piece_mm / (sweep * step->arc.start_radius), M_PI / 2 / sweep};
}

static struct vec3 rounded(struct vec3 v, int decimals)
{
    return (struct vec3){round_to_decimals(v.x, decimals), round_to_decimals(v.y, decimals),
                         round_to_decimals(v.z, decimals)};
}

void cutter_put_piece(struct cutter *cutter, double share, FILE *file)
{
    const struct written_move *move = cutter->move;
    const struct modes *modes = &move->modes;
    int decimals = style_decimals(cutter->style, modes->unit_mm);
    struct vec3 start = as_written(move, move->step->from);
    struct vec3 end = as_written(move, move->step->to);
    struct vec3 from = cutter->has_begun ? cutter->reached : start;
    struct vec3 to = rounded(as_written(move, step_place(move->step, modes, share)), decimals);
    /* An axis that stands still keeps every digit, as does the move's own end. */
    double place[3];
    for (int axis = 0; axis < 3; axis++) {
        bool is_still = !lies_in_plane(modes, axis) &&
                        fabs(coordinate(start, axis) - coordinate(end, axis)) < same_place;
        place[axis] = coordinate(share < 1 && !is_still ? to : end, axis);
        if (move->has_axis[axis])
            style_put_length(file, cutter->style, (char)('X' + axis),
                             place[axis] - (modes->is_relative ? coordinate(from, axis) : 0));
    }
    cutter->reached = (struct vec3){place[0], place[1], place[2]};
    cutter->has_begun = true;

    struct vec3 centre = as_written(move, step_centre(move->step, modes));
    centre = rounded(modes->has_absolute_centres ? centre : vec3_sub(centre, from), decimals);
    for (int axis = 0; axis < 3; axis++)
        if (lies_in_plane(modes, axis))
            style_put_length(file, cutter->style, (char)('I' + axis), coordinate(centre, axis));
}
