#include "base/archive.h"

#include <string.h>

#include "base/memory.h"

static const double largest = 1e30;

struct archive archive_to_restore(void *bytes, size_t size)
{
    return (struct archive){.bytes = bytes, .size = size, .is_restoring = true};
}

bool archive_require(struct archive *archive, bool condition)
{
    archive->is_damaged |= archive->is_restoring && !condition;
    return !archive->is_damaged;
}

void archive_bytes(struct archive *archive, void *bytes, size_t size)
{
    if (!archive->is_restoring) {
        archive->bytes = make_room(archive->bytes, &archive->capacity, archive->size + size, 1);
        memcpy(archive->bytes + archive->size, bytes, size);
        archive->size += size;
    } else if (archive_require(archive, size <= archive->size - archive->read)) {
        memcpy(bytes, archive->bytes + archive->read, size);
        archive->read += size;
    } else {
        memset(bytes, 0, size);
    }
}

void archive_bool(struct archive *archive, bool *value)
{
    unsigned char byte = *value;
    archive_bytes(archive, &byte, 1);
    *value = byte != 0;
}

void archive_int(struct archive *archive, int *value, int lowest, int highest)
{
    _Static_assert(sizeof *value == 4, "it is stored in four bytes");
    archive_bytes(archive, value, sizeof *value);
    if (!archive_require(archive, *value >= lowest && *value <= highest))
        *value = lowest;
}

void archive_int64(struct archive *archive, int64_t *value)
{
    archive_bytes(archive, value, sizeof *value);
}

void archive_optionals(struct archive *archive, double *values, size_t count)
{
    archive_bytes(archive, values, count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        archive_require(archive, isnan(values[i]) || fabs(values[i]) < largest);
}

void archive_doubles(struct archive *archive, double *values, size_t count)
{
    archive_optionals(archive, values, count);
    for (size_t i = 0; i < count; i++)
        archive_require(archive, !isnan(values[i]));
}

void archive_double(struct archive *archive, double *value)
{
    archive_doubles(archive, value, 1);
}

void archive_floats(struct archive *archive, float *values, size_t count)
{
    archive_bytes(archive, values, count * sizeof *values);
    for (size_t i = 0; archive->is_restoring && i < count; i++)
        archive_require(archive, fabsf(values[i]) < largest);
}

void archive_vec3(struct archive *archive, struct vec3 *value)
{
    archive_double(archive, &value->x);
    archive_double(archive, &value->y);
    archive_double(archive, &value->z);
    archive_require(archive, vec3_distance(*value, (struct vec3){0}) < 1e8);
}

void archive_text(struct archive *archive, char *text, size_t size)
{
    int length = (int)strlen(text);
    archive_int(archive, &length, 0, (int)size - 1);
    archive_bytes(archive, text, (size_t)length);
    text[length] = '\0';
}

void archive_each(struct archive *archive, double *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        archive_double(archive, values[i]);
}
