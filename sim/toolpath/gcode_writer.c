#include "sim/toolpath/gcode_writer.h"

#include "proto/base/text.h"
#include "sim/toolpath/readers.h"

/* G-code has no move that takes no time. This is a thousand times any machine's rapid. */
static const double jump_mm_s = 1e6;

void gcode_put_word(FILE *file, const char *name, double value, int decimals)
{
    char number[NUMBER_TEXT_SIZE];
    text_from_number(number, value, decimals);
    fprintf(file, name[1] ? "(%s %s) " : "%s%s ", name, number);
}

static void put_code(FILE *file, const struct block *code)
{
    for (int i = 0; i < code->count; i++)
        gcode_put_word(file, code->words[i].name, code->words[i].value, 3);
}

void gcode_put_place(FILE *file, const char *code, struct vec3 at, int decimals)
{
    fprintf(file, "%s ", code);
    gcode_put_word(file, "X", at.x, decimals);
    gcode_put_word(file, "Y", at.y, decimals);
    gcode_put_word(file, "Z", at.z, decimals);
}

void gcode_put_power(FILE *file, const struct laser *laser, double power_w)
{
    put_code(file, &laser->power_code);
    gcode_put_word(file, laser->power_name, power_w / dialect_watts(laser->dialect, 1), 6);
    fputc('\n', file);
}

static void put_laser(FILE *file, const struct laser *laser, double before_w, double power_w)
{
    bool has_switch = laser->on.count > 0;
    if (power_w > 0 || !has_switch)
        gcode_put_power(file, laser, power_w);
    if (has_switch && (power_w > 0) != (before_w > 0)) {
        put_code(file, power_w > 0 ? &laser->on.patterns[0] : &laser->off.patterns[0]);
        fputc('\n', file);
    }
}

bool gcode_write(FILE *file, const struct path *path, const struct dialect *dialect,
                 struct error *err)
{
    struct laser laser;
    if (!laser_init(&laser, dialect, err))
        return false;
    fputs("; Moves and laser only. Add the machine's own start and end, for gas and powder.\nG21 "
          "G90\n",
          file);
    gcode_put_place(file, "G0", path->points[0].at, 4);
    fputc('\n', file);
    double power_w = 0;
    for (const struct waypoint *from = path->points; from < path->points + path->count; from++) {
        if (from->power_w != power_w)
            put_laser(file, &laser, power_w, from->power_w);
        power_w = from->power_w;
        if (from == path->points + path->count - 1)
            break;
        double duration_s = from[1].t_s - from->t_s;
        double distance_mm = vec3_distance(from->at, from[1].at);
        if (distance_mm > 1e-4) {
            gcode_put_place(file, "G1", from[1].at, 4);
            gcode_put_word(file, "F", 60 * lesser(distance_mm / duration_s, jump_mm_s), 4);
        } else {
            fputs("G4 ", file);
            gcode_put_word(file, "P",
                           duration_s / (isnan(dialect->dwell_unit_s) ? 1 : dialect->dwell_unit_s),
                           6);
        }
        fputc('\n', file);
    }
    return true;
}
