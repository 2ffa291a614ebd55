#include "proto/toolpath/laser_codes.h"

#include <string.h>

/* `key` is the setting that the text came from. */
static bool parse_patterns(const char *text, const char *key, struct patterns *patterns,
                           struct error *err)
{
    for (const char *rest = text; *rest; patterns->count++)
        if (patterns->count == MOST_PATTERNS ||
            !(rest = pattern_parse(rest, &patterns->at[patterns->count])))
            return refuse(err,
                          "the job's %s is \"%s\"; expected up to %d codes, as in M3, M42 P4 S0",
                          key, text, MOST_PATTERNS);
    return true;
}

static const char *or_default(const char *text, const char *fallback)
{
    return *text ? text : fallback;
}

bool laser_codes_parse(const struct dialect *dialect, struct laser_codes *codes, struct error *err)
{
    *codes = (struct laser_codes){dialect};
    if (strcasecmp(dialect->on, "always") != 0 &&
        !(parse_patterns(or_default(dialect->on, "M3, M4"), "on", &codes->on, err) &&
          parse_patterns(or_default(dialect->off, "M5"), "off", &codes->off, err)))
        return false;

    struct block *code = &codes->power_code;
    if (!pattern_parse(or_default(dialect->power_word, "S"), code) || code->count == 0 ||
        !isnan(code->words[--code->count].value))
        return refuse(err, "the job's power_word is \"%s\"; expected a name, as in S or M68 Q",
                      dialect->power_word);
    memcpy(codes->power_name, code->words[code->count].name, sizeof codes->power_name);
    return parse_patterns(dialect->ignore, "ignore", &codes->ignored, err);
}

const struct block *patterns_match(const struct patterns *patterns, const struct block *block)
{
    for (int i = 0; i < patterns->count; i++)
        if (block_matches(block, &patterns->at[i]))
            return &patterns->at[i];
    return NULL;
}

static bool patterns_name(const struct patterns *patterns, const struct word *word)
{
    for (int i = 0; i < patterns->count; i++)
        if (pattern_names(&patterns->at[i], word))
            return true;
    return false;
}

bool is_ignored(const struct laser_codes *codes, const struct word *word)
{
    return patterns_name(&codes->ignored, word);
}

bool power_is_spindle_speed(const struct laser_codes *codes)
{
    return codes->power_code.count == 0 && strcmp(codes->power_name, "S") == 0;
}

bool is_laser_code(const struct laser_codes *codes, const struct word *word)
{
    return patterns_name(&codes->on, word) || patterns_name(&codes->off, word) ||
           pattern_names(&codes->power_code, word);
}

struct laser laser_at_start(const struct laser_codes *codes)
{
    bool has_switch = codes->on.count > 0;
    return (struct laser){!has_switch, .power_w = has_switch ? codes->dialect->full_power_w : 0};
}

void laser_restore_spindle(struct laser *laser, const struct laser_codes *codes,
                           const struct laser *saved)
{
    double power_w = power_is_spindle_speed(codes) ? saved->power_w : laser->power_w;
    if (patterns_name(&codes->on, &(struct word){"M", 3}) ||
        patterns_name(&codes->on, &(struct word){"M", 4}))
        *laser = *saved;
    laser->power_w = power_w;
}

bool laser_obey(struct laser *laser, const struct laser_codes *codes, const struct block *block,
                struct error *err)
{
    const struct block *on = patterns_match(&codes->on, block);
    const struct block *off = patterns_match(&codes->off, block);
    /* An `on` of "M42 P4 S" also matches its `off` of "M42 P4 S0". */
    if (on && off && !block_matches(off, on))
        return refuse(err, "the line switches the laser both on and off");
    if (on || off) {
        laser->is_on = !off;
        laser->needs_feed = !*codes->dialect->on && block_has_code(block, 'M', 4);
    }
    const struct word *power = block_find(block, ROLE_POWER, NULL);
    if (power)
        laser->power_w = dialect_watts(codes->dialect, power->value);
    return true;
}
