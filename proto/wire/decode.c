#include <jansson.h>
#include <string.h>

#include "proto/wire/messages.h"

/* Each key's bit, to notice one that comes twice. */
enum {
    KEY_READINGS = INPUT_COUNT,
    KEY_SEQ = KEY_READINGS + READING_COUNT,
    KEY_BUILD,
    KEY_FINISHED,
    KEY_LOCKSTEP
};

_Static_assert(KEY_LOCKSTEP < 64, "each key has a bit");

struct decoding {
    struct telemetry *telemetry;
    uint64_t seen;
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
    if (value_is(key, "lockstep"))
        return KEY_LOCKSTEP;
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

/* Some senders have only one kind of number, and write 7.0 for 7. */
static bool is_whole(struct value *value)
{
    if (value->kind == VALUE_REAL && value->number >= 0 && value->number < 0x1p63 &&
        value->number == floor(value->number))
        *value =
            (struct value){VALUE_WHOLE, .number = value->number, .whole = (uint64_t)value->number};
    return value->kind == VALUE_WHOLE;
}

static bool take_build(struct telemetry *telemetry, struct value value, struct error *err)
{
    telemetry->has_build = true;
    if (is_whole(&value))
        return snprintf(telemetry->build, BUILD_SIZE, "%ju", (uintmax_t)value.whole) > 0;
    if (value.kind == VALUE_REAL && isfinite(value.number))
        return snprintf(telemetry->build, BUILD_SIZE, "%.17g", value.number) > 0;
    if (value.kind != VALUE_TEXT)
        return refuse(err, "build is neither text nor a number");
    if (!build_name_check(value.text, value.length, err))
        return false;
    memcpy(telemetry->build, value.text, value.length);
    return true;
}

static bool take_label(struct telemetry *telemetry, int key, struct value name, struct value value,
                       struct error *err)
{
    if (key == KEY_BUILD)
        return take_build(telemetry, value, err);
    if (key == KEY_SEQ) {
        telemetry->has_seq = is_whole(&value);
        telemetry->seq = value.whole;
        return telemetry->has_seq || refuse(err, "seq is not a whole number from 0 up");
    }
    bool is_flag = value.kind == VALUE_BOOL || (is_whole(&value) && value.whole <= 1);
    *(key == KEY_FINISHED ? &telemetry->is_last : &telemetry->is_lockstep) = value.number != 0;
    return is_flag || refuse(err, "%.*s is not true or false", (int)name.length, name.text);
}

bool telemetry_take_label(struct telemetry *telemetry, struct value name, struct value value,
                          struct error *err)
{
    int key = key_of(name);
    return key < KEY_SEQ || value.kind == VALUE_NIL || take_label(telemetry, key, name, value, err);
}

static bool take_field(void *context, struct value name, struct value value, struct error *err)
{
    struct decoding *decoding = context;
    struct telemetry *telemetry = decoding->telemetry;
    int key = key_of(name);
    if (key < 0)
        return true;
    if (decoding->seen & UINT64_C(1) << key)
        return refuse(err, "%.*s comes twice", (int)name.length, name.text);
    decoding->seen |= UINT64_C(1) << key;
    if (value.kind == VALUE_NIL)
        return true;
    if (key >= KEY_SEQ)
        return take_label(telemetry, key, name, value, err);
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
    if (!message_size_check(size, err) ||
        !fields_read(bytes, size, take_field, &(struct decoding){telemetry, 0}, err))
        return false;
    sample_zero_dark_power(&telemetry->sample);
    return sample_check(&telemetry->sample, err);
}
