#include "sim/campaign/shapes.h"

enum { MOST_POINTS = 400 };

/* One layer's path. A point that is not `lit` is reached with the laser off. */
struct outline {
    int count;
    struct point {
        double x, y;
        bool lit;
    } points[MOST_POINTS];
};

static double between(struct pen *pen, double low, double high)
{
    return random_log_between(&pen->random, low, high);
}

static bool chance(struct pen *pen, double probability)
{
    return random_chance(&pen->random, probability);
}

static void add(struct outline *outline, double x, double y, bool lit)
{
    if (outline->count < MOST_POINTS)
        outline->points[outline->count++] = (struct point){x, y, lit};
}

static void add_polar(struct outline *outline, double radius, double angle)
{
    add(outline, radius * cos(angle), radius * sin(angle), true);
}

static void trace(struct pen *pen, const struct outline *outline, bool backwards, double shift)
{
    for (int i = 0; i < outline->count; i++) {
        int at = backwards ? outline->count - 1 - i : i;
        const struct point *point = &outline->points[at];
        if (i > 0 && point[backwards].lit)
            pen_line(pen, point->x, point->y + shift);
        else
            pen_jump(pen, point->x, point->y + shift);
    }
}

static double random_pause_s(struct pen *pen)
{
    if (chance(pen, 0.15))
        return 0;
    return chance(pen, 0.85) ? between(pen, 0.05, 2) : between(pen, 2, 25);
}

static double random_power_ratio(struct pen *pen)
{
    return chance(pen, 0.45) ? 1 : between(pen, 0.8, 0.99);
}

/* Lays an outline over and over, until the build's time is used. */
static void stack(struct pen *pen, const struct outline *outline)
{
    bool alternates = chance(pen, 0.55);
    double pause_s = random_pause_s(pen);
    double power_ratio = random_power_ratio(pen);
    double lean = chance(pen, 0.12) ? between(pen, 0.02, 0.15) : 0;
    for (int layer = 0; pen_has_time(pen); layer++) {
        trace(pen, outline, alternates && layer % 2, lean * layer);
        pen_next_layer(pen, pause_s, layer < 8 ? power_ratio : 1);
    }
}

static void add_raster(struct outline *outline, double length, double width, double pitch,
                       int style, bool across)
{
    for (int i = 0; i * pitch <= (across ? length : width) + 1e-9; i++)
        for (int end = 0; end < 2; end++) {
            bool turns_back = style > 0 && i % 2;
            double along = (end != turns_back) * (across ? width : length);
            add(outline, across ? i * pitch : along, across ? along : i * pitch, end || style == 2);
        }
}

static void draw_tracks(struct pen *pen)
{
    double length = between(pen, 3, 20);
    double pitch = between(pen, 1, 5);
    if (chance(pen, 0.3))
        pen_pulse(pen);
    for (int i = 0; pen_has_time(pen); i++) {
        pen_jump(pen, 0, i * pitch);
        if (chance(pen, 0.2))
            pen_wait(pen, between(pen, 0.05, 1), true);
        pen_line(pen, length, i * pitch);
        pen_wait(pen, random_pause_s(pen), false);
    }
}

/* Rasters go one way, or to and fro with the laser off or on in the turns. A layer may begin where
 * the one before it ended, straight back along a hot edge. */
static void draw_filled(struct pen *pen, double length, double width)
{
    double pitch = between(pen, 0.35, 0.85);
    int style = random_below(&pen->random, 3);
    bool crosses = chance(pen, 0.5) && width > 1;
    bool has_contour = chance(pen, 0.25);
    bool alternates = chance(pen, 0.35);
    double pause_s = random_pause_s(pen);
    double power_ratio = random_power_ratio(pen);
    for (int layer = 0; pen_has_time(pen); layer++) {
        struct outline outline = {0};
        for (int corner = 0; has_contour && corner <= 4; corner++)
            add(&outline, (corner == 1 || corner == 2) * length, (corner & 2) / 2.0 * width, true);
        add_raster(&outline, length, width, pitch, style, crosses && layer % 2);
        trace(pen, &outline, alternates && layer % 2, 0);
        pen_next_layer(pen, pause_s, power_ratio);
    }
}

static void draw_pad(struct pen *pen)
{
    double length = between(pen, 2, 14);
    draw_filled(pen, length, between(pen, 0.8, 8));
}

/* A pad of a real part's size. Its tracks are long enough to settle, and its bulk to warm. */
static void draw_slab(struct pen *pen)
{
    double length = between(pen, 8, 50);
    pen->budget_s *= 6;
    draw_filled(pen, length, between(pen, 1.5, 10));
}

/* It has the time to grow sides that are tall, and yet not hot through. */
static void draw_bar(struct pen *pen)
{
    double length = between(pen, 6, 18);
    pen->budget_s *= 4;
    draw_filled(pen, length, between(pen, 1, 5));
}

static void draw_wall(struct pen *pen)
{
    struct outline outline = {0};
    add(&outline, 0, 0, false);
    add(&outline, between(pen, 2.5, 20), 0, true);
    pen->budget_s *= 1.3;
    stack(pen, &outline);
}

/* On the tip of a blade, or the edge of a plate. */
static void draw_repair(struct pen *pen)
{
    pen->is_repair = true;
    pen->angle = 0;
    if (chance(pen, 0.15))
        pen_pulse(pen);
    if (chance(pen, 0.7)) {
        draw_wall(pen);
        return;
    }
    double length = between(pen, 3, 15);
    draw_filled(pen, length, between(pen, 0.5, 3));
}

/* Walls side by side, which touch or nearly do. The coarse mesh may get that wrong either way. */
static void draw_fins(struct pen *pen)
{
    struct outline outline = {0};
    double length = between(pen, 3, 15);
    double pitch = between(pen, 0.85, 1.6);
    int gaps = 1 + random_below(&pen->random, 3);
    add_raster(&outline, length, gaps * pitch, pitch, random_below(&pen->random, 3), false);
    pen->budget_s *= 2;
    stack(pen, &outline);
}

static void draw_ring(struct pen *pen)
{
    enum { SIDES = 72 };
    double radius = between(pen, 0.6, 8);
    double turn = (chance(pen, 0.5) ? 2 : -2) * M_PI / SIDES;
    if (chance(pen, 0.3)) {
        pen_jump(pen, radius, 0);
        for (int i = 1; pen_has_time(pen); i++)
            pen_climb(pen, radius * cos(i * turn), radius * sin(i * turn),
                      (i > SIDES) * 1.0 / SIDES);
        return;
    }
    struct outline outline = {0};
    int sides = chance(pen, 0.7) ? SIDES : SIDES / 4 + random_below(&pen->random, SIDES / 2);
    for (int i = 0; i <= sides; i++)
        add_polar(&outline, radius, i * turn);
    stack(pen, &outline);
}

static void draw_polygon(struct pen *pen)
{
    struct outline outline = {0};
    int sides = 3 + random_below(&pen->random, 4);
    int drawn = chance(pen, 0.7) ? sides : 2;
    double radius = between(pen, 1.5, 7);
    for (int i = 0; i <= drawn; i++)
        add_polar(&outline, radius, (i + 0.5) * 2 * M_PI / sides);
    stack(pen, &outline);
}

/* A wall or tube of a real part's size. It takes minutes to grow tall and hot. */
static void draw_shell(struct pen *pen)
{
    struct outline outline = {0};
    double radius = between(pen, 5, 20);
    double squash = between(pen, 0.5, 1);
    int sides = chance(pen, 0.25) ? 120 : 2 + random_below(&pen->random, 7);
    if (pen->is_square) /* a wall or a box, which most real ones are */
        sides = sides % 2 ? 2 : 4;
    for (int i = 0; i <= (sides == 2 ? 1 : sides); i++) {
        double angle = (i + 0.5) * 2 * M_PI / sides;
        add(&outline, radius * sin(angle), squash * radius * cos(angle), true);
    }
    pen->budget_s *= 11;
    stack(pen, &outline);
}

/* Lines, corners of any angle and bends, which may cross each other. */
static void draw_scribble(struct pen *pen)
{
    struct outline outline = {0};
    struct vec3 at = {0};
    double heading = 0;
    double room = between(pen, 2, 8);
    add(&outline, 0, 0, false);
    for (double left = between(pen, 6, 60); left > 0 && outline.count < MOST_POINTS;) {
        double length = between(pen, 0.6, 6);
        double sense = chance(pen, 0.5) ? 1 : -1;
        double curvature = chance(pen, 0.5) ? 0 : sense / between(pen, 0.5, 6);
        bool lit = outline.count == 1 || chance(pen, 0.9);
        if (plan_length(at) > room)
            heading = atan2(-at.y, -at.x) + random_between(&pen->random, -1, 1);
        else if (chance(pen, 0.6))
            heading += random_between(&pen->random, -0.95 * M_PI, 0.95 * M_PI);
        int pieces = 1 + (int)(length * fabs(curvature) / 0.12);
        for (int i = 0; i < pieces; i++) {
            heading += curvature * length / pieces;
            at = vec3_add(
                at, vec3_scale((struct vec3){cos(heading), sin(heading), 0}, length / pieces));
            add(&outline, at.x, at.y, lit);
        }
        left -= length;
    }
    stack(pen, &outline);
}

const struct family training_families[] = {
    {"wall", draw_wall},         {"pad", draw_pad},
    {"scribble", draw_scribble}, {"slab", draw_slab},
    {"ring", draw_ring},         {"shell", draw_shell},
    {"repair", draw_repair},     {"polygon", draw_polygon},
    {"fins", draw_fins},         {"tracks", draw_tracks},
    {"scribble", draw_scribble}, {"shell", draw_shell},
    {"bar", draw_bar},           {0},
};

static void draw_channel(struct pen *pen)
{
    struct outline outline = {0};
    double size = between(pen, 3, 9);
    for (int corner = 0; corner < 4; corner++)
        add(&outline, corner < 2 ? 0 : size, corner % 3 ? 0 : size, true);
    stack(pen, &outline);
}

static void draw_saw(struct pen *pen)
{
    struct outline outline = {0};
    double tooth = between(pen, 1, 2.5);
    for (int i = 0; i < 8; i++)
        add(&outline, tooth * i, 1.3 * tooth * (i % 2), true);
    stack(pen, &outline);
}

static void draw_trefoil(struct pen *pen)
{
    struct outline outline = {0};
    double radius = between(pen, 2, 5);
    for (int i = 0; i <= 90; i++)
        add_polar(&outline, radius * (1 + 0.4 * cos(i * M_PI / 15)), i * M_PI / 45);
    stack(pen, &outline);
}

static void draw_nested(struct pen *pen)
{
    struct outline outline = {0};
    double pitch = between(pen, 0.7, 2);
    for (int ring = 3; ring > 0; ring--)
        for (int corner = 0; corner <= 4; corner++)
            add_polar(&outline, pitch * (ring + 0.5), corner * M_PI / 2);
    stack(pen, &outline);
}

static void draw_loops(struct pen *pen)
{
    struct outline outline = {0};
    double radius = between(pen, 0.9, 2.3);
    for (int i = 0; i < 100; i++)
        add(&outline, radius * (0.09 * i - sin(0.15 * i)), radius * cos(0.15 * i), true);
    stack(pen, &outline);
}

const struct family validation_families[] = {
    {"channel", draw_channel}, {"saw", draw_saw},     {"trefoil", draw_trefoil},
    {"nested", draw_nested},   {"loops", draw_loops}, {0},
};

static void draw_spiral(struct pen *pen)
{
    struct outline outline = {0};
    double pitch = between(pen, 0.5, 1.5);
    int points = (int)(between(pen, 2, 4) * 60);
    for (int i = 0; i <= points; i++)
        add_polar(&outline, 0.5 + pitch * i / 60, i * 2 * M_PI / 60);
    stack(pen, &outline);
}

static void draw_star(struct pen *pen)
{
    struct outline outline = {0};
    int tips = 4 + random_below(&pen->random, 3);
    double radius = between(pen, 3, 6);
    for (int i = 0; i <= 2 * tips; i++)
        add_polar(&outline, i % 2 ? 0.5 * radius : radius, i * M_PI / tips);
    stack(pen, &outline);
}

static void draw_eight(struct pen *pen)
{
    struct outline outline = {0};
    double size = between(pen, 2.5, 6);
    for (int i = 0; i <= 120; i++)
        add(&outline, size * cos(i * M_PI / 60), size / 2 * sin(i * M_PI / 30), true);
    stack(pen, &outline);
}

static void draw_ribs(struct pen *pen)
{
    struct outline outline = {0};
    int ribs = 1 + random_below(&pen->random, 3);
    double length = between(pen, 6, 12);
    double reach = between(pen, 2, 4);
    bool crossing = chance(pen, 0.5);
    add(&outline, 0, 0, false);
    add(&outline, length, 0, true);
    for (int i = 1; i <= ribs; i++) {
        add(&outline, length * i / (ribs + 1), reach, false);
        add(&outline, length * i / (ribs + 1), crossing ? -reach : 0, true);
    }
    stack(pen, &outline);
}

static void draw_wave(struct pen *pen)
{
    struct outline outline = {0};
    double period = between(pen, 3, 7);
    double height = between(pen, 0.4, 1.5);
    for (int i = 0; i <= 100; i++)
        add(&outline, period * i / 40, height * sin(i * 2 * M_PI / 40), true);
    stack(pen, &outline);
}

const struct family unseen_families[] = {
    {"spiral", draw_spiral}, {"star", draw_star}, {"eight", draw_eight},
    {"ribs", draw_ribs},     {"wave", draw_wave}, {0},
};
