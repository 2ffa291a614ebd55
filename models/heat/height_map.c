#include "models/heat/height_map.h"

#include <string.h>

#include "base/memory.h"

static void resize(struct height_map *height_map, size_t count)
{
    height_map->tiles =
        make_room(height_map->tiles, &height_map->tile_capacity, count, sizeof *height_map->tiles);
    height_map->tile_count = count;
}

void height_map_init(struct height_map *height_map, const struct solid *solid)
{
    *height_map = (struct height_map){0};
    resize(height_map, solid->tile_capacity);
    height_map->tile_count = 0;
}

void height_map_release(struct height_map *height_map)
{
    free(height_map->tiles);
}

void height_map_copy(struct height_map *to, const struct height_map *from)
{
    resize(to, from->tile_count);
    for (size_t i = 0; i < from->tile_count; i++)
        to->tiles[i] = from->tiles[i];
}

void height_map_extend(struct height_map *height_map, const struct solid *solid)
{
    size_t old = height_map->tile_count;
    if (old == solid->tile_count)
        return;
    resize(height_map, solid->tile_count);
    memset(height_map->tiles + old, 0, (height_map->tile_count - old) * sizeof *height_map->tiles);
}

static int over_substrate(const struct solid *solid, int steps)
{
    return int_max(steps - solid->plate.high[AXIS_Z], 0);
}

/* The squared distance along one axis from a place to each row of a column's spots. Returns the
 * least. */
static float spot_distances(int column, double place, float squares[SPOTS_ACROSS])
{
    float least = INFINITY;
    for (int i = 0; i < SPOTS_ACROSS; i++) {
        squares[i] = (float)square((column + (i + 0.5) / SPOTS_ACROSS) / COLUMNS_PER_CELL - place);
        least = squares[i] < least ? squares[i] : least;
    }
    return least;
}

static uint8_t least_byte(uint8_t a, uint8_t b)
{
    return a < b ? a : b;
}

static void raise_spots(struct height_map_column *column, const int is_covered[SPOTS_PER_COLUMN],
                        int height, int solid_top)
{
    int top = int_max(column->top, height);
    uint8_t rise = (uint8_t)int_min(top - column->top, HEIGHT_MAP_DEPTH);
    uint8_t bead_depth = (uint8_t)int_min(top - height, HEIGHT_MAP_DEPTH);
    int depths = 0;
    for (int i = 0; i < SPOTS_PER_COLUMN; i++) {
        column->depths[i] = least_byte((uint8_t)(column->depths[i] + rise),
                                       is_covered[i] ? bead_depth : HEIGHT_MAP_DEPTH);
        depths += column->depths[i];
    }
    column->top = top;
    column->deficit =
        SPOTS_PER_COLUMN * int_min(int_max(top - solid_top, 0), HEIGHT_MAP_DEPTH) - depths;
}

void height_map_lay(struct height_map *height_map, struct solid *solid, struct vec3 at,
                    double radius)
{
    int height = over_substrate(solid, steps_of(at.z));
    float limit = (float)square(radius);
    for (int x = column_at(at.x - radius); x <= column_at(at.x + radius); x++) {
        float along_x[SPOTS_ACROSS];
        float nearest_x = spot_distances(x, at.x, along_x);
        for (int y = column_at(at.y - radius); y <= column_at(at.y + radius); y++) {
            float along_y[SPOTS_ACROSS];
            if (nearest_x + spot_distances(y, at.y, along_y) >= limit)
                continue;
            int is_covered[SPOTS_PER_COLUMN];
            for (int i = 0; i < SPOTS_PER_COLUMN; i++)
                is_covered[i] = along_x[i / SPOTS_ACROSS] + along_y[i % SPOTS_ACROSS] < limit;
            size_t tile = solid_own_tile(solid, x, y);
            height_map_extend(height_map, solid);
            int place = place_in_tile(x, y);
            struct span highest = column_span_below(&solid->tiles[tile].columns[place], INT32_MAX);
            raise_spots(&height_map->tiles[tile].columns[place], is_covered, height,
                        highest.high > highest.low ? over_substrate(solid, highest.high) : 0);
        }
    }
    height_map_extend(height_map, solid);
}

/* In cells. A strip fades out over this far on each side of its middle. */
static const double strip_reach = 1;

/* The columns under a rectangle that lies along the path. */
static struct box columns_under(const struct solid *solid, const struct trail *trail,
                                struct range ahead, double aside)
{
    struct vec3 heading = trail->heading;
    struct vec3 centre = vec3_add(trail->beam, vec3_scale(heading, (ahead.low + ahead.high) / 2));
    double half = (ahead.high - ahead.low) / 2;
    double x = half * fabs(heading.x) + aside * fabs(heading.y);
    double y = half * fabs(heading.y) + aside * fabs(heading.x);
    struct box under = {{column_at(centre.x - x), column_at(centre.y - y), 0},
                        {column_at(centre.x + x) + 1, column_at(centre.y + y) + 1, 1}};
    return box_overlap(under, solid_world(solid));
}

void height_map_deficit(const struct height_map *height_map, const struct solid *solid,
                        const struct trail *trail, double radius,
                        struct deficit strips[DEFICIT_STRIPS])
{
    const double middles[DEFICIT_STRIPS] = {radius + 1.5, radius - 0.25, -0.75};
    double aside = radius + 1;
    struct box columns = columns_under(
        solid, trail, (struct range){middles[2] - strip_reach, middles[0] + strip_reach}, aside);
    int height = over_substrate(solid, steps_of(trail->beam.z));
    memset(strips, 0, DEFICIT_STRIPS * sizeof *strips);
    for (int x = columns.low[AXIS_X]; x < columns.high[AXIS_X]; x++)
        for (int y = columns.low[AXIS_Y]; y < columns.high[AXIS_Y]; y++) {
            int tile = solid->directory[solid_slot(solid, x, y)];
            const struct height_map_column *column =
                tile ? &height_map->tiles[tile - 1].columns[place_in_tile(x, y)] : NULL;
            if (!column || column->deficit == 0)
                continue;
            struct vec3 offset = {column_centre(x) - trail->beam.x,
                                  column_centre(y) - trail->beam.y, 0};
            double ahead = plan_dot(trail->heading, offset);
            double left = plan_cross(trail->heading, offset);
            /* Every edge is soft, so that no sum jumps as the beam moves. */
            double deficit = column->deficit * (1.0 / (SPOTS_PER_COLUMN * STEPS_PER_CELL)) *
                             clamp(1 - (height - column->top) * (1.0 / HEIGHT_MAP_DEPTH), 0, 1) *
                             clamp(COLUMNS_PER_CELL * (aside - fabs(left)), 0, 1);
            for (int i = 0; i < DEFICIT_STRIPS; i++) {
                double amount = deficit * greater(strip_reach - fabs(ahead - middles[i]), 0);
                strips[i].amount += (float)amount;
                strips[i].skew += (float)(amount * left);
                strips[i].spread += (float)(amount * left * left);
            }
        }
}
