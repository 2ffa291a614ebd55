#include "sim/toolpath/laser_codes.h"

#include <string.h>

#include "sim/toolpath/readers.h"

bool codes_parse(const char *text, const char *key, struct codes *codes, struct error *err)
{
    codes->count = 0;
    for (const char *rest = text; *rest; codes->count++)
        if (codes->count == MOST_CODES ||
            !(rest = pattern_parse(rest, &codes->patterns[codes->count])))
            return refuse(err,
                          "the job's %s is \"%s\"; expected up to %d codes, as in M3, M42 P4 S0",
                          key, text, MOST_CODES);
    return true;
}

static const char *or_default(const char *text, const char *fallback)
{
    return *text ? text : fallback;
}

bool laser_init(struct laser *laser, const struct dialect *dialect, struct error *err)
{
    *laser = (struct laser){.dialect = dialect,
                            .is_on = strcasecmp(dialect->on, "always") == 0,
                            .power_w = dialect->full_power_w};
    if (laser->is_on)
        laser->power_w = 0;
    else if (!codes_parse(or_default(dialect->on, "M3, M4"), "on", &laser->on, err) ||
             !codes_parse(or_default(dialect->off, "M5"), "off", &laser->off, err))
        return false;

    struct block *code = &laser->power_code;
    if (!pattern_parse(or_default(dialect->power_word, "S"), code) || code->count == 0 ||
        !isnan(code->words[--code->count].value))
        return refuse(err, "the job's power_word is \"%s\"; expected a name, as in S or M68 Q",
                      dialect->power_word);
    memcpy(laser->power_name, code->words[code->count].name, sizeof laser->power_name);
    return true;
}

static const struct block *matching(const struct codes *codes, const struct block *block)
{
    for (int i = 0; i < codes->count; i++)
        if (block_matches(block, &codes->patterns[i]))
            return &codes->patterns[i];
    return NULL;
}

/* S also gives a dwell's seconds, a fan's speed or a pin's level. */
static bool gives_power(const struct laser *laser, const struct block *block,
                        const struct block *laser_code)
{
    static const struct block dwell = {1, {{"G", 4}}};
    if (laser->power_code.count > 0)
        return block_matches(block, &laser->power_code);
    if (laser_code)
        return isnan(block_value(laser_code, laser->power_name));
    return laser->power_name[1] ||
           (isnan(block_value(block, "M")) && !block_matches(block, &dwell));
}

void laser_obey(struct laser *laser, const struct block *block)
{
    const struct block *on = matching(&laser->on, block);
    const struct block *off = matching(&laser->off, block);
    if (on || off)
        laser->is_on = !off;
    double written = block_value(block, laser->power_name);
    if (!isnan(written) && gives_power(laser, block, off ? off : on))
        laser->power_w = dialect_watts(laser->dialect, written);
}

bool laser_power(const struct laser *laser, double *power_w, struct error *err)
{
    *power_w = laser->is_on ? laser->power_w : 0;
    return !isnan(*power_w) ||
           refuse(err,
                  "the laser is on but no %s word has set its power; give power_word or "
                  "full_power_w under [toolpath] in the job file",
                  laser->power_name);
}
