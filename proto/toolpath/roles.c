#include "proto/toolpath/roles.h"

#include <string.h>

#include "proto/toolpath/codes.h"

/* From here up, an M code that is not known may be a setting with words of its own. */
enum { FIRST_M_WITH_OWN_S = 100, FIRST_M_WITH_OWN_AXES = 200 };

struct line {
    struct block *block;
    const struct laser_codes *codes;
    struct context context;
    const struct word *unknown_g, *leading_m; /* the latter if it is not known either */
    bool has_g, has_motion, has_code_with_words;
};

static bool is_code(const struct word *word)
{
    return word_is(word, "GM");
}

static bool is_free(const struct word *word, const char *letters)
{
    return word->role == ROLE_NONE && word_is(word, letters);
}

static void claim_laser_words(struct line *line)
{
    const struct laser_codes *codes = line->codes;
    const struct block *on = patterns_match(&codes->on, line->block);
    const struct block *off = patterns_match(&codes->off, line->block);
    bool has_power_code = block_matches(line->block, &codes->power_code);
    bool follows_power_code = false;
    FOR_EACH_WORD (word, line->block) {
        bool is_power_code = has_power_code && pattern_names(&codes->power_code, word);
        follows_power_code = is_power_code || (follows_power_code && !is_code(word));
        if (has_power_code && strcmp(word->name, codes->power_name) == 0)
            word->role = ROLE_POWER;
        else if (is_power_code || (follows_power_code && !word_is(word, "XYZIJKRF")))
            word->role = ROLE_POWER_CODE;
        else if (((on && pattern_names(on, word)) || (off && pattern_names(off, word))) &&
                 !word_is(word, "XYZF"))
            word->role = word_is(word, "EABCUVW") ? ROLE_WITH_MOVE : ROLE_BEFORE_MOVE;
    }
}

/* Its own words are those that follow it, up to the next code. */
static bool claim_own_words(struct line *line, struct word *owner, const struct code *code,
                            struct error *err)
{
    struct word *end = line->block->words + line->block->count;
    for (struct word *word = owner + 1; code->letters && word < end && !is_code(word); word++) {
        if (!is_free(word, code->letters) || (line->has_g && word_is(word, "XYZIJKRF")))
            continue;
        bool is_open = word_is(word, "XYZ") || (strcmp(word->name, line->codes->power_name) == 0 &&
                                                !is_ignored(line->codes, owner));
        if (is_open && code->is_reprap && line->context.looks_iso)
            return refuse(err,
                          "%s%g would be a setting of M%g under Marlin, but this looks like a "
                          "program for another control; give the two a line each",
                          word->name, word->value, owner->value);
        word->role = owner->role;
    }
    return true;
}

static bool claim_code(struct line *line, struct word *word, struct error *err)
{
    const struct code *code = code_of(word);
    if (code->effect == EFFECT_REFUSED)
        return refuse(err, "%s%g %s, which is not supported", word->name, word->value,
                      code->meaning);
    bool is_for_laser = word->role != ROLE_NONE && code->effect != EFFECT_MOTION;
    word->role = is_for_laser ? word->role : code->role;
    line->has_motion |= code->effect == EFFECT_MOTION;
    line->has_code_with_words |= code->effect == EFFECT_UNKNOWN ||
                                 code->effect == EFFECT_CHANGE_OFFSETS ||
                                 code->effect == EFFECT_WORK_OFFSET;
    if (is_for_laser || code->effect != EFFECT_UNKNOWN)
        return is_for_laser || claim_own_words(line, word, code, err);
    if (word_is(word, "G"))
        line->unknown_g = word;
    else if (!line->has_g && word == line->block->words + word_is(line->block->words, "N"))
        line->leading_m = word;
    return true;
}

/* With P there, an X or an S beside G4 has its usual meaning. */
static void claim_dwell(struct block *block)
{
    for (const char *letter = "PSXUF"; *letter; letter++)
        FOR_EACH_WORD (word, block)
            if (is_free(word, (char[]){*letter, 0})) {
                word->role = ROLE_DWELL;
                return;
            }
}

static bool has_free(const struct line *line, const char *letters)
{
    return block_find(line->block, ROLE_NONE, letters) != NULL;
}

static bool names_a_place(const struct line *line)
{
    return has_free(line, "XYZ") || block_find(line->block, ROLE_AXIS, NULL);
}

static bool check_unknown_codes(const struct line *line, struct error *err)
{
    const struct word *g = line->unknown_g;
    const struct word *m = line->leading_m;
    bool has_place = has_free(line, line->context.is_in_arc ? "XYZIJK" : "XYZ");
    if (g && has_place && !(line->has_motion && is_ignored(line->codes, g)))
        return refuse(err,
                      "G%g is not supported, so what it does with the place beside it is not "
                      "known",
                      g->value);
    if (g && !is_ignored(line->codes, g))
        return refuse(err,
                      "G%g is not supported; if it changes neither the path nor its units, list "
                      "it in ignore under [toolpath] in the job file",
                      g->value);
    if (m && has_place && m->value >= FIRST_M_WITH_OWN_AXES && !line->context.looks_iso)
        return refuse(err,
                      "the place beside M%g may be a move, or that code's setting; write the "
                      "move's G code on the line, or make the line a comment",
                      m->value);
    return true;
}

static bool claim_power(const struct line *line, struct word *word, struct error *err)
{
    const struct word *m = line->leading_m;
    bool may_be_own = m && !word->name[1] && !names_a_place(line);
    word->role = may_be_own && is_ignored(line->codes, m) ? ROLE_WITH_MOVE : ROLE_POWER;
    return word->role != ROLE_POWER || !may_be_own || m->value < FIRST_M_WITH_OWN_S ||
           refuse(err,
                  "%s%g may be the laser's power, or a setting of M%g; if it is the code's own, "
                  "list M%g in ignore under [toolpath] in the job file, and else give the power a "
                  "line of its own",
                  word->name, word->value, m->value, m->value);
}

static bool claim_rest(const struct line *line, struct word *word, bool is_arc, struct error *err)
{
    if (line->codes->power_code.count == 0 && strcmp(word->name, line->codes->power_name) == 0)
        return claim_power(line, word, err);
    const struct word *m = line->leading_m;
    bool is_setting =
        m && m->value >= FIRST_M_WITH_OWN_S && !names_a_place(line) && !line->context.looks_iso;
    if (word_is(word, "XYZ"))
        word->role = ROLE_AXIS;
    else if (word_is(word, "F"))
        word->role = ROLE_FEED;
    else if (word_is(word, "NO"))
        word->role = ROLE_LABEL;
    else if (is_arc && word_is(word, "IJKRP"))
        word->role = ROLE_ARC;
    else if (word_is(word, "L") && !line->has_code_with_words)
        return refuse(err, "L%g calls a subprogram or repeats a line, which is not supported",
                      word->value);
    else if (word_is(word, "IJKR") && word->value != 0 && !line->has_code_with_words)
        return refuse(err, "%s%g is not on an arc; rounded and chamfered corners are not supported",
                      word->name, word->value);
    else if (word_is(word, "ABCUVW") && word->value != 0 && !is_ignored(line->codes, word) &&
             !is_setting)
        return refuse(err, "%s%g moves a fourth or fifth axis, and the beam can only point down",
                      word->name, word->value);
    else
        word->role = word_is(word, "DHST") ? ROLE_BEFORE_MOVE : ROLE_WITH_MOVE;
    return true;
}

static bool check_repeats(const struct block *block, struct error *err)
{
    unsigned seen = 0;
    FOR_EACH_WORD (word, block) {
        unsigned bit =
            word->role >= ROLE_MOTION && word->role <= ROLE_POWER ? 1U << (word->name[0] - 'A') : 0;
        if (seen & bit)
            return refuse(err, "the line has a second %s, %s%g",
                          word->role == ROLE_MOTION ? "motion code" : word->name, word->name,
                          word->value);
        seen |= bit;
    }
    return true;
}

bool roles_assign(struct block *block, const struct laser_codes *codes, struct context context,
                  struct error *err)
{
    struct line line = {block, codes, context, .has_g = !isnan(block_value(block, "G"))};
    FOR_EACH_WORD (word, block)
        word->role = ROLE_NONE;
    claim_laser_words(&line);
    FOR_EACH_WORD (word, block)
        if (is_code(word) && !claim_code(&line, word, err))
            return false;
    if (block_has_code(block, 'G', 4))
        claim_dwell(block);
    if (!check_unknown_codes(&line, err))
        return false;

    const struct word *motion = block_find(block, ROLE_MOTION, NULL);
    bool is_arc = motion ? motion->value >= 2 : context.is_in_arc;
    FOR_EACH_WORD (word, block)
        if (word->role == ROLE_NONE && !claim_rest(&line, word, is_arc, err))
            return false;
    return check_repeats(block, err);
}
