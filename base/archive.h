/* Saves or restores values. One function describes both directions of a format, so they cannot
 * drift apart. Values are little-endian and of fixed size. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/vec3.h"

/* All zero is ready for saving, and the caller frees its bytes. */
struct archive {
    unsigned char *bytes;
    size_t size, capacity, read;
    bool is_restoring, is_damaged; /* once damaged, it restores zeros */
};

struct archive archive_to_restore(void *bytes, size_t size);

void archive_bytes(struct archive *archive, void *bytes, size_t size);

/* Marks it as damaged unless a condition on what was restored holds. Returns whether it is whole.
 */
bool archive_require(struct archive *archive, bool condition);

void archive_bool(struct archive *archive, bool *value);
void archive_int(struct archive *archive, int *value, int lowest, int highest);
void archive_int64(struct archive *archive, int64_t *value);

/* These must be finite. */
void archive_double(struct archive *archive, double *value);
void archive_doubles(struct archive *archive, double *values, size_t count);
void archive_floats(struct archive *archive, float *values, size_t count);
void archive_vec3(struct archive *archive, struct vec3 *value);
void archive_each(struct archive *archive, double *const *values, size_t count);
#define ARCHIVE_EACH(archive, ...)                   \
    archive_each(archive, (double *[]){__VA_ARGS__}, \
                 sizeof((double *[]){__VA_ARGS__}) / sizeof(double *))

/* These may be NAN. */
void archive_optionals(struct archive *archive, double *values, size_t count);

void archive_text(struct archive *archive, char *text, size_t size);
