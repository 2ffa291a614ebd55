/* msgpack_unpack() allocates for as many elements as a header claims, so five bytes can ask for
 * gigabytes. The same parser, instantiated with these callbacks, allocates nothing. */
#include <string.h>

#include "proto/wire/fields.h"

#define MSGPACK_EMBED_STACK_SIZE DEEPEST_NESTING
#include <msgpack/unpack.h>
#include <msgpack/unpack_define.h>

struct reading {
    field_reader *read;
    void *context;
    struct error *err;
    int containers;
    bool was_stopped;
};

/* Only the outermost container, when it is a map, has this length. */
enum { IS_THE_BODY = 1 };

static int set(struct value *out, struct value value)
{
    *out = value;
    return 0;
}

static struct value on_root(struct reading *reading)
{
    return (struct value){VALUE_NIL};
}

#define ON_UNSIGNED(name, type)                                                        \
    static int on##name(struct reading *reading, type n, struct value *out)            \
    {                                                                                  \
        return set(out, (struct value){VALUE_WHOLE, .number = (double)n, .whole = n}); \
    }
#define ON_SIGNED(name, type)                                                                 \
    static int on##name(struct reading *reading, type n, struct value *out)                   \
    {                                                                                         \
        return set(out, (struct value){n < 0 ? VALUE_REAL : VALUE_WHOLE, .number = (double)n, \
                                       .whole = (uint64_t)n});                                \
    }
#define ON_REAL(name, type)                                                 \
    static int on##name(struct reading *reading, type n, struct value *out) \
    {                                                                       \
        return set(out, (struct value){VALUE_REAL, .number = n});           \
    }
#define ON_CONSTANT(name, kind, n)                                  \
    static int on##name(struct reading *reading, struct value *out) \
    {                                                               \
        return set(out, (struct value){kind, .number = (n)});       \
    }
#define ON_BYTES(name, kind)                                                          \
    static int on##name(struct reading *reading, const char *base, const char *bytes, \
                        unsigned length, struct value *out)                           \
    {                                                                                 \
        return set(out, (struct value){kind, length, .text = bytes});                 \
    }

ON_UNSIGNED(_uint8, uint8_t)
ON_UNSIGNED(_uint16, uint16_t)
ON_UNSIGNED(_uint32, uint32_t)
ON_UNSIGNED(_uint64, uint64_t)
ON_SIGNED(_int8, int8_t)
ON_SIGNED(_int16, int16_t)
ON_SIGNED(_int32, int32_t)
ON_SIGNED(_int64, int64_t)
ON_REAL(_float, float)
ON_REAL(_double, double)
ON_CONSTANT(_nil, VALUE_NIL, 0)
ON_CONSTANT(_true, VALUE_BOOL, 1)
ON_CONSTANT(_false, VALUE_BOOL, 0)
ON_BYTES(_str, VALUE_TEXT)
ON_BYTES(_bin, VALUE_TEXT)
ON_BYTES(_ext, VALUE_OTHER)

static int on_array(struct reading *reading, unsigned count, struct value *out)
{
    reading->containers++;
    return set(out, (struct value){VALUE_OTHER});
}

static int on_array_item(struct reading *reading, struct value *array, struct value item)
{
    return 0;
}

static int on_map(struct reading *reading, unsigned count, struct value *out)
{
    return set(out, (struct value){VALUE_OTHER, reading->containers++ ? 0 : IS_THE_BODY});
}

static int on_map_item(struct reading *reading, struct value *map, struct value key,
                       struct value value)
{
    if (map->length == IS_THE_BODY && key.kind == VALUE_TEXT)
        reading->was_stopped = !reading->read(reading->context, key, value, reading->err);
    return reading->was_stopped ? -1 : 0;
}

#define msgpack_unpack_struct(name) struct parser##name
#define msgpack_unpack_func(type, name) static inline type parser##name
#define msgpack_unpack_callback(name) on##name
#define msgpack_unpack_object struct value
#define msgpack_unpack_user struct reading
#include <msgpack/unpack_template.h>

bool fields_read(const void *bytes, size_t size, field_reader *read, void *context,
                 struct error *err)
{
    struct parser_context parser;
    parser_init(&parser);
    parser.user = (struct reading){read, context, err, 0, false};
    size_t used = 0;
    int result = size > 0 ? parser_execute(&parser, bytes, size, &used) : 0;
    if (parser.user.was_stopped)
        return false;
    if (result == MSGPACK_UNPACK_NOMEM_ERROR)
        return refuse(err, "it nests deeper than the limit of %d", DEEPEST_NESTING);
    if (result <= 0 || used < size)
        return refuse(err, "it is not one whole MessagePack value%s",
                      size > 0 && *(const char *)bytes == '{' ? ", and looks like JSON" : "");
    struct value body = parser_data(&parser);
    return (parser.user.containers > 0 && body.length == IS_THE_BODY) ||
           refuse(err, "it is not a map");
}

bool value_is(struct value value, const char *text)
{
    return value.kind == VALUE_TEXT && value.length > 0 && value.text[0] == text[0] &&
           strlen(text) == value.length && memcmp(value.text, text, value.length) == 0;
}

bool message_size_check(size_t size, struct error *err)
{
    return size <= LARGEST_MESSAGE_BYTES ||
           refuse(err, "the message has %zu bytes, and the limit is %d KiB", size,
                  LARGEST_MESSAGE_BYTES >> 10);
}
