/* A message's body: one MessagePack map with string keys. Neither direction allocates. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum { LARGEST_MESSAGE_BYTES = 64 << 10, DEEPEST_NESTING = 16 };

bool message_size_check(size_t size, struct error *err);

enum value_kind { VALUE_NIL, VALUE_BOOL, VALUE_WHOLE, VALUE_REAL, VALUE_TEXT, VALUE_OTHER };

/* Text, which may have come as bin, points into the message and has no closing zero. */
struct value {
    enum value_kind kind;
    uint32_t length;
    double number; /* of a bool or a whole number too */
    union {
        uint64_t whole;
        const char *text;
    };
};

/* Returning false, with an error, stops the reading. */
typedef bool field_reader(void *context, struct value key, struct value value, struct error *err);

bool fields_read(const void *bytes, size_t size, field_reader *read, void *context,
                 struct error *err);

bool value_is(struct value value, const char *text);

/* Start it as {0}. It has room for any message of ours. */
struct fields_writer {
    size_t size;
    int count;
    char bytes[2048];
};

/* NAN is left out. */
void fields_add_real(struct fields_writer *writer, const char *key, double value);
void fields_add_whole(struct fields_writer *writer, const char *key, uint64_t value);
void fields_add_bool(struct fields_writer *writer, const char *key, bool value);
void fields_add_text(struct fields_writer *writer, const char *key, const char *value);
