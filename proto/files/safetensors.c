#include "proto/files/safetensors.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"
#include "proto/files/disk.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the format is little-endian");

enum { LARGEST_DIMENSION = 1 << 26 };

static const char metadata_key[] = "__metadata__";

static void append(struct safetensors *file, const void *bytes, size_t size)
{
    file->data = make_room(file->data, &file->capacity, file->size + size, 1);
    memcpy(file->data + file->size, bytes, size);
    file->size += size;
}

bool safetensors_parse(const void *bytes, size_t size, struct safetensors *file, struct error *err)
{
    *file = (struct safetensors){0};
    uint64_t header_size = UINT64_MAX;
    if (size >= sizeof header_size)
        memcpy(&header_size, bytes, sizeof header_size);
    if (size < sizeof header_size || header_size > size - sizeof header_size)
        return refuse(err, "it is not a safetensors file, or it is cut short");

    const char *header = (const char *)bytes + sizeof header_size;
    json_error_t fault;
    file->header = json_loadb(header, header_size, JSON_REJECT_DUPLICATES, &fault);
    if (!json_is_object(file->header))
        return refuse(err, "its safetensors header is damaged: %s", fault.text);
    append(file, header + header_size, size - sizeof header_size - header_size);
    return true;
}

bool safetensors_write(const struct safetensors *file, const char *path, struct error *err)
{
    struct output_file output;
    if (!output_open(&output, path, err))
        return false;
    char *header = json_dumps(file->header, JSON_COMPACT);
    uint64_t header_size = round_up(strlen(header), sizeof header_size);
    fwrite(&header_size, sizeof header_size, 1, output.stream);
    fprintf(output.stream, "%-*s", (int)header_size, header);
    fwrite(file->data, 1, file->size, output.stream);
    free(header);
    return output_close(&output, true, err);
}

void safetensors_release(struct safetensors *file)
{
    json_decref(file->header);
    free(file->data);
}

const char *safetensors_text(const struct safetensors *file, const char *key)
{
    return json_string_value(json_object_get(json_object_get(file->header, metadata_key), key));
}

bool safetensors_check_format(const struct safetensors *file, const char *format,
                              const char *version, struct error *err)
{
    const char *its_format = safetensors_text(file, "format");
    const char *its_version = safetensors_text(file, "version");
    if (!its_format || strcmp(its_format, format) != 0)
        return refuse(err, "its format is \"%s\"; expected \"%s\"", its_format ? its_format : "",
                      format);
    if (!its_version || strcmp(its_version, version) != 0)
        return refuse(err, "its format version is \"%s\", and this release reads %s",
                      its_version ? its_version : "", version);
    return true;
}

static int dimension(const json_t *shape, size_t index)
{
    json_int_t value = json_integer_value(json_array_get(shape, index));
    return value > 0 && value <= LARGEST_DIMENSION && json_array_size(shape) <= 2 ? (int)value : 0;
}

struct tensor_shape safetensors_shape(const struct safetensors *file, const char *name)
{
    const json_t *shape = json_object_get(json_object_get(file->header, name), "shape");
    return (struct tensor_shape){dimension(shape, 0), dimension(shape, 1)};
}

static size_t value_count(struct tensor_shape shape)
{
    return (size_t)shape.rows * (size_t)(shape.columns ? shape.columns : 1);
}

bool safetensors_get(const struct safetensors *file, const char *name, struct tensor_shape shape,
                     float *values, struct error *err)
{
    const char *type = NULL;
    json_int_t start = 0;
    json_int_t end = 0;
    if (json_unpack(json_object_get(file->header, name), "{ss s[II]}", "dtype", &type,
                    "data_offsets", &start, &end) != 0)
        return refuse(err, "it has no tensor %s", name);
    if (strcmp(type, "F32") != 0)
        return refuse(err, "tensor %s is %s; expected F32", name, type);
    struct tensor_shape found = safetensors_shape(file, name);
    if (found.rows != shape.rows || found.columns != shape.columns)
        return refuse(err, "tensor %s is %d by %d; expected %d by %d", name, found.rows,
                      found.columns ? found.columns : 1, shape.rows,
                      shape.columns ? shape.columns : 1);
    size_t bytes = value_count(shape) * sizeof *values;
    if (start < 0 || end < start || (size_t)(end - start) != bytes || (size_t)end > file->size)
        return refuse(err, "tensor %s lies outside the file, which may be cut short", name);

    memcpy(values, file->data + start, bytes);
    for (size_t i = 0; i < value_count(shape); i++)
        if (!isfinite(values[i]))
            return refuse(err, "tensor %s holds %g", name, values[i]);
    return true;
}

static json_t *header_of(struct safetensors *file)
{
    if (!file->header)
        file->header = json_pack("{s{}}", metadata_key);
    return file->header;
}

void safetensors_set_text(struct safetensors *file, const char *key, const char *text)
{
    json_object_set_new(json_object_get(header_of(file), metadata_key), key, json_string(text));
}

void safetensors_add(struct safetensors *file, const char *name, struct tensor_shape shape,
                     const float *values)
{
    json_int_t start = (json_int_t)file->size;
    append(file, values, value_count(shape) * sizeof *values);
    json_t *dimensions = json_pack(shape.columns ? "[ii]" : "[i]", shape.rows, shape.columns);
    json_object_set_new(header_of(file), name,
                        json_pack("{ss so s[II]}", "dtype", "F32", "shape", dimensions,
                                  "data_offsets", start, (json_int_t)file->size));
}
