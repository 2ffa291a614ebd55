/* Allocation that cannot fail: sizes are bounded where input is read, so running out is fatal. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Zeroed. Release all of these with free(). */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);

/* On a cache line, for the vector kernels. Not zeroed, so untouched pages cost nothing. */
__attribute__((returns_nonnull)) void *allocate_aligned(size_t bytes);

/* Returns the array with room for `needed` items, at least doubling *capacity when it is short. */
__attribute__((returns_nonnull)) void *make_room(void *array, size_t *capacity, size_t needed,
                                                 size_t size);

__attribute__((returns_nonnull)) void *allocate_copy(const void *bytes, size_t size);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *allocate_text(const char *format, ...);

/* FNV-1a. It tells things apart, and is no defence against a forger. */
uint64_t bytes_hash(const void *bytes, size_t size);

static inline size_t round_up(size_t n, size_t multiple)
{
    return (n + multiple - 1) / multiple * multiple;
}
