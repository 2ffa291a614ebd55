#include <math.h>
#include <msgpack/pack.h>
#include <string.h>

#include "proto/wire/fields.h"

enum { MAP_16 = 0xde, MAP_HEADER_BYTES = 3 };

static int append(void *context, const char *bytes, size_t size)
{
    struct fields_writer *writer = context;
    if (size > sizeof writer->bytes - writer->size)
        abort();
    memcpy(writer->bytes + writer->size, bytes, size);
    writer->size += size;
    return 0;
}

/* The header is kept up to date, so the bytes are a whole message after every field. */
static msgpack_packer add_key(struct fields_writer *writer, const char *key)
{
    msgpack_packer packer = {writer, append};
    if (writer->count++ == 0)
        writer->size = MAP_HEADER_BYTES;
    memcpy(writer->bytes, (uint8_t[]){MAP_16, 0, (uint8_t)writer->count}, MAP_HEADER_BYTES);
    msgpack_pack_str_with_body(&packer, key, strlen(key));
    return packer;
}

void fields_add_real(struct fields_writer *writer, const char *key, double value)
{
    if (isnan(value))
        return;
    msgpack_packer packer = add_key(writer, key);
    msgpack_pack_double(&packer, value);
}

void fields_add_whole(struct fields_writer *writer, const char *key, uint64_t value)
{
    msgpack_packer packer = add_key(writer, key);
    msgpack_pack_uint64(&packer, value);
}

void fields_add_bool(struct fields_writer *writer, const char *key, bool value)
{
    msgpack_packer packer = add_key(writer, key);
    (value ? msgpack_pack_true : msgpack_pack_false)(&packer);
}

void fields_add_text(struct fields_writer *writer, const char *key, const char *value)
{
    msgpack_packer packer = add_key(writer, key);
    msgpack_pack_str_with_body(&packer, value, strlen(value));
}
