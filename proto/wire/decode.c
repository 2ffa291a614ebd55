#include <jansson.h>
#include <string.h>

#include "proto/wire/messages.h"

/* Each key's bit, to notice one that comes twice. */
enum {
    KEY_READINGS = INPUT_COUNT,
    KEY_SEQ = KEY_READINGS + READING_COUNT,
    KEY_BUILD,
    KEY_FINISHED
};

struct decoding {
    struct telemetry *telemetry;
    unsigned seen;
};

/* -1 for a key that is not ours. */
static int key_of(struct value key)
{
    for (int i = 0; i < INPUT_COUNT; i++)
        if (value_is(key, input_quantities[i].name))
            return i;
    for (int i = 0; i < READING_COUNT; i++)
        if (value_is(key, reading_quantities[i].name))
            return KEY_READINGS + i;
    if (value_is(key, "finished"))
        return KEY_FINISHED;
    if (value_is(key, "seq"))
        return KEY_SEQ;
    return value_is(key, "build") ? KEY_BUILD : -1;
}

bool build_name_check(const char *name, size_t length, struct error *err)
{
    bool is_ascii = true;
    for (size_t i = 0; i < length; i++)
        is_ascii &= (unsigned char)name[i] < 0x80;
    json_t *checked = is_ascii ? NULL : json_stringn(name, length);
    bool ok = length < BUILD_SIZE && (is_ascii || checked) && !memchr(name, 0, length);
    json_decref(checked);
    return ok || refuse(err, "build is not UTF-8 text of at most %d bytes", BUILD_SIZE - 1);
}

static bool take_build(struct telemetry *telemetry, struct value value, struct error *err)
{
    telemetry->has_build = true;
    if (value.kind == VALUE_WHOLE)
        return snprintf(telemetry->build, BUILD_SIZE, "%ju", (uintmax_t)value.whole) > 0;
    if (value.kind != VALUE_TEXT)
        return refuse(err, "build is not text");
    if (!build_name_check(value.text, value.length, err))
        return false;
    memcpy(telemetry->build, value.text, value.length);
    return true;
}

static bool take_seq(struct telemetry *telemetry, struct value value, struct error *err)
{
    if (value.kind == VALUE_REAL && value.number >= 0 && value.number < 0x1p63 &&
        value.number == floor(value.number))
        value = (struct value){VALUE_WHOLE, .whole = (uint64_t)value.number};
    telemetry->has_seq = true;
    telemetry->seq = value.whole;
    return value.kind == VALUE_WHOLE || refuse(err, "seq is not a whole number from 0 up");
}

static bool take_field(void *context, struct value name, struct value value, struct error *err)
{
    struct decoding *decoding = context;
    struct telemetry *telemetry = decoding->telemetry;
    int key = key_of(name);
    if (key < 0)
        return true;
    if (decoding->seen & 1U << key)
        return refuse(err, "%.*s comes twice", (int)name.length, name.text);
    decoding->seen |= 1U << key;
    if (value.kind == VALUE_NIL)
        return true;
    if (key == KEY_BUILD)
        return take_build(telemetry, value, err);
    if (key == KEY_FINISHED) {
        bool is_flag = value.kind == VALUE_BOOL || (value.kind == VALUE_WHOLE && value.whole <= 1);
        telemetry->is_last = is_flag && value.number != 0;
        return is_flag || refuse(err, "finished is not true or false");
    }
    if (key == KEY_SEQ)
        return take_seq(telemetry, value, err);
    if (value.kind != VALUE_WHOLE && value.kind != VALUE_REAL)
        return refuse(err, "%.*s is not a number", (int)name.length, name.text);

    if (key < KEY_READINGS)
        telemetry->sample.input[key] = value.number;
    else if (isfinite(value.number))
        telemetry->sample.reading[key - KEY_READINGS] = value.number;
    return true;
}

bool telemetry_decode(const void *bytes, size_t size, struct telemetry *telemetry,
                      struct error *err)
{
    *telemetry = (struct telemetry){.sample = row_unknown().sample};
    return message_size_check(size, err) &&
           fields_read(bytes, size, take_field, &(struct decoding){telemetry, 0}, err) &&
           sample_check(&telemetry->sample, err);
}
