#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { CACHE_LINE = 64 };

static void *or_die(void *memory)
{
    if (!memory) {
        fputs("meltwin: out of memory\n", stderr);
        _Exit(EXIT_FAILURE);
    }
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return or_die(calloc(count ? count : 1, size));
}

void *allocate_aligned(size_t bytes)
{
    return or_die(aligned_alloc(CACHE_LINE, round_up(bytes + 1, CACHE_LINE)));
}

void *make_room(void *array, size_t *capacity, size_t needed, size_t size)
{
    if (array && needed <= *capacity)
        return array;
    *capacity = needed > 2 * *capacity ? needed : 2 * *capacity + 1;
    return or_die(reallocarray(array, *capacity, size));
}

void *allocate_copy(const void *bytes, size_t size)
{
    void *copy = or_die(malloc(size + 1));
    return size > 0 ? memcpy(copy, bytes, size) : copy;
}

char *allocate_text(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return or_die(length < 0 ? NULL : text);
}

uint64_t bytes_hash(const void *bytes, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3U;
    return hash;
}
