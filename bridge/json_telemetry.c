#include "bridge/json_telemetry.h"

#include <jansson.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

// NOLINTNEXTLINE(misc-no-recursion): it stops at DEEPEST_NESTING
static void flatten(json_t *flat, const char *prefix, json_t *object, int depth)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (object, key, value) {
        char *name = allocate_text("%.*s%s%s", PLAIN_NAME_SIZE, prefix, *prefix ? "." : "", key);
        if (json_is_object(value) && depth < DEEPEST_NESTING)
            flatten(flat, name, value, depth + 1);
        else
            json_object_set(flat, name, value);
        free(name);
    }
}

static bool read_value(const json_t *json, int signal, struct clock_reader *clock,
                       struct binding *binding, double *value, struct error *err)
{
    const char *text = json_string_value(json);
    *value = json_is_number(json) ? json_number_value(json) : NAN;
    if (signal == T_S && text && strchr(text, ':')) {
        binding->unit[T_S] = (struct unit){DIMENSION_TIME, 1};
        return clock_read(clock, text, value, err);
    }
    if (signal == LASER_ON_SIGNAL && json_is_boolean(json))
        *value = json_is_true(json);
    else if (text && !text_to_number(text, value) &&
             !(signal == LASER_ON_SIGNAL && flag_read(text, value)))
        return refuse(err, "%s is \"%s\"; expected a number", signal_quantity(signal)->name, text);
    return signal != T_S || !json || binding->unit[T_S].dimension == DIMENSION_TIME ||
           refuse(err,
                  "its time has no unit; give one under [mapping], as in t_s = timestamp in ms");
}

static bool read_sample(json_t *flat, const struct mapping *mapping, double now_s,
                        struct clock_reader *clock, struct sample *sample, struct error *err)
{
    const char **names = allocate(json_object_size(flat), sizeof *names);
    int count = 0;
    for (void *field = json_object_iter(flat); field; field = json_object_iter_next(flat, field))
        names[count++] = json_object_iter_key(field);
    struct binding binding;
    double values[SIGNAL_COUNT];
    unsigned needed = ESSENTIAL_SIGNALS & ~(*mapping->sources[T_S] ? 0 : 1U << T_S);
    bool ok = mapping_bind(mapping, names, count, needed, &binding, err);
    for (int signal = 0; ok && signal < SIGNAL_COUNT; signal++)
        ok = read_value(
            binding.place[signal] < 0 ? NULL : json_object_get(flat, names[binding.place[signal]]),
            signal, clock, &binding, &values[signal], err);
    free(names);
    if (!ok)
        return false;
    *sample = binding_row(&binding, values).sample;
    if (binding.place[T_S] < 0)
        sample->input[T_S] = round_to_decimals(now_s, input_quantities[T_S].decimals);
    return sample_check(sample, err);
}

static struct value value_of(const json_t *json)
{
    if (json_is_string(json))
        return (struct value){VALUE_TEXT, (uint32_t)json_string_length(json),
                              .text = json_string_value(json)};
    if (json_is_integer(json) && json_integer_value(json) >= 0)
        return (struct value){VALUE_WHOLE, .number = json_number_value(json),
                              .whole = (uint64_t)json_integer_value(json)};
    if (json_is_number(json))
        return (struct value){VALUE_REAL, .number = json_number_value(json)};
    if (json_is_boolean(json))
        return (struct value){VALUE_BOOL, .number = json_is_true(json)};
    return (struct value){json_is_null(json) ? VALUE_NIL : VALUE_OTHER};
}

static bool read_labels(json_t *whole, struct telemetry *telemetry, struct error *err)
{
    const char *key = NULL;
    json_t *json = NULL;
    json_object_foreach (whole, key, json)
        if (!telemetry_take_label(telemetry,
                                  (struct value){VALUE_TEXT, (uint32_t)strlen(key), .text = key},
                                  value_of(json), err))
            return false;
    return true;
}

/* Returns the end of the token. Python and others write NaN and Infinity, which JSON has not. */
static const char *put_bare_token(FILE *file, const char *token)
{
    size_t length = strcspn(token, ",:[]{}\" \t\r\n");
    char *end = NULL;
    double number = strtod(token, &end);
    if (length == 0 || end != token + length)
        fwrite(token, 1, length += length == 0, file);
    else if (!isfinite(number))
        fputs("null", file);
    else
        fprintf(file, fabs(number) < 0x1p63 || strcspn(token, ".eE") < length ? "%.*s" : "%.*s.0",
                (int)length, token);
    return token + length;
}

/* One value that jansson cannot hold would cost the whole sample, even under a key that is not
 * used. The caller frees the text. */
static char *as_strict_json(const char *text)
{
    char *strict = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&strict, &size);
    while (*text) {
        if (*text != '"') {
            text = put_bare_token(file, text);
            continue;
        }
        size_t length = 1;
        while (text[length] && text[length] != '"')
            length += 1 + (text[length] == '\\' && text[length + 1]);
        char *string = allocate_text("%.*s", (int)(length += text[length] != '\0'), text);
        text_make_printable(string);
        fputs(string, file);
        free(string);
        text += length;
    }
    fclose(file);
    return strict;
}

bool telemetry_from_json(const void *bytes, size_t size, const struct mapping *mapping,
                         double now_s, struct clock_reader *clock, struct telemetry *telemetry,
                         struct error *err)
{
    if (!message_size_check(size, err))
        return false;
    json_error_t fault = {.text = "expected an object"};
    char *text = allocate_text("%.*s", (int)size, size ? (const char *)bytes : "");
    char *strict = as_strict_json(text);
    json_t *whole = json_loads(strict, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &fault);
    free(strict);
    free(text);
    json_t *flat = json_object();
    flatten(flat, "", whole, 1);
    *telemetry = (struct telemetry){0};
    bool ok = (json_is_object(whole) || refuse(err, "it is not a JSON object: %s", fault.text)) &&
              read_sample(flat, mapping, now_s, clock, &telemetry->sample, err) &&
              read_labels(whole, telemetry, err);
    json_decref(flat);
    json_decref(whole);
    return ok;
}
