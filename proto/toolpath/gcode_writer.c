#include "proto/toolpath/gcode_writer.h"

#include <stdlib.h>

#include "base/text.h"
#include "proto/toolpath/gcode_check.h"
#include "proto/toolpath/style.h"

enum { DECIMALS = 4 };

/* G-code has no move that takes no time. This is a thousand times any machine's rapid. */
static const double jump_mm_s = 1e6;

static const struct style plain = {0};

struct writer {
    FILE *file;
    struct laser_codes codes;
    struct vec3 at;
    double power_w; /* as last written */
    bool is_on;
};

static void put_code(FILE *file, const struct block *code)
{
    FOR_EACH_WORD (word, code) {
        if (word > code->words || word->name[1]) {
            style_put_word(file, &plain, word->name, word->value);
        } else {
            fputs(word->name, file);
            style_put_number(file, word->value);
        }
    }
}

static void put_power(struct writer *writer, double power_w)
{
    double written = power_w / dialect_watts(writer->codes.dialect, 1);
    style_put_word(writer->file, &plain, writer->codes.power_name, written);
    writer->power_w = power_w;
}

static struct vec3 rounded(struct vec3 at)
{
    return (struct vec3){round_to_decimals(at.x, DECIMALS), round_to_decimals(at.y, DECIMALS),
                         round_to_decimals(at.z, DECIMALS)};
}

static void put_place(struct writer *writer, const char *code, struct vec3 at)
{
    writer->at = at;
    fputs(code, writer->file);
    style_put_length(writer->file, &plain, 'X', at.x);
    style_put_length(writer->file, &plain, 'Y', at.y);
    style_put_length(writer->file, &plain, 'Z', at.z);
}

static bool needs_power(const struct writer *writer, double power_w)
{
    return power_w != writer->power_w && (power_w > 0 || writer->codes.on.count == 0);
}

/* The power comes before the switch, or the laser would light at the one before. Otherwise it waits
 * for the move's line, if there is one. */
static void put_laser(struct writer *writer, double power_w, bool moves)
{
    const struct laser_codes *codes = &writer->codes;
    const struct block *on = codes->on.count > 0 ? &codes->on.at[0] : NULL;
    bool switches = on && writer->is_on != (power_w > 0);
    bool is_coded = codes->power_code.count > 0;
    bool joins_switch = on && !is_coded && isnan(block_value(on, codes->power_name));
    if (needs_power(writer, power_w) && (is_coded || switches || !moves)) {
        if (is_coded || joins_switch)
            put_code(writer->file, is_coded ? &codes->power_code : on);
        else
            fputs("G1", writer->file);
        put_power(writer, power_w);
        fputc('\n', writer->file);
        switches &= !joins_switch;
    }
    if (switches) {
        put_code(writer->file, power_w > 0 ? on : &codes->off.at[0]);
        fputc('\n', writer->file);
    }
    writer->is_on = power_w > 0;
}

/* A point says seconds to the controls that take both, and a Fanuc allows none. */
static void put_dwell(struct writer *writer, double duration_s)
{
    double unit_s = fmin(writer->codes.dialect->dwell_unit_s, 1);
    fputs("G4", writer->file);
    if (unit_s < 1)
        style_put_word(writer->file, &plain, "P", round_to_decimals(duration_s / unit_s, 3));
    else
        style_put_length(writer->file, &plain, 'P', duration_s);
}

static void put_segment(struct writer *writer, const struct waypoint *from)
{
    double duration_s = from[1].t_s - from->t_s;
    struct vec3 to = rounded(from[1].at);
    double distance_mm = vec3_distance(writer->at, to);
    put_laser(writer, from->power_w, distance_mm > 0);
    if (distance_mm > 0) {
        double feed = 60 * lesser(distance_mm / duration_s, jump_mm_s);
        put_place(writer, "G1", to);
        style_put_length(writer->file, &plain, 'F',
                         round_to_decimals(feed, feed < 1 ? 6 : DECIMALS));
        if (needs_power(writer, from->power_w))
            put_power(writer, from->power_w);
    } else {
        put_dwell(writer, duration_s);
    }
    fputc('\n', writer->file);
}

char *gcode_write(const struct path *path, const struct dialect *dialect, struct error *err)
{
    struct writer writer = {0};
    if (!laser_codes_parse(dialect, &writer.codes, err))
        return NULL;
    char *text = NULL;
    size_t size = 0;
    writer.file = open_memstream(&text, &size);
    fputs("; Moves and laser only. Add the machine's own start and end, for gas and powder.\n"
          "G21 G90\n",
          writer.file);
    put_place(&writer, "G0", rounded(path->points[0].at));
    fputc('\n', writer.file);
    for (size_t i = 0; i + 1 < path->count; i++)
        put_segment(&writer, &path->points[i]);
    put_laser(&writer, 0, false);
    fclose(writer.file);
    if (gcode_check_path(path, dialect, text, err))
        return text;
    free(text);
    return NULL;
}
