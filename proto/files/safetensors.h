/* The safetensors format: a length, a JSON header, then the tensors' bytes. Here all are float32.
 */
#pragma once

#include <jansson.h>

#include "base/error.h"

/* A matrix, or a vector if it has no columns. */
struct tensor_shape {
    int rows, columns;
};

/* All zero is an empty set, ready to be added to. */
struct safetensors {
    json_t *header;
    unsigned char *data;
    size_t size, capacity;
};

/* Release it whether or not this succeeds. */
bool safetensors_parse(const void *bytes, size_t size, struct safetensors *file, struct error *err);
bool safetensors_write(const struct safetensors *file, const char *path, struct error *err);
void safetensors_release(struct safetensors *file);

/* NULL if there is no such key in the metadata. */
const char *safetensors_text(const struct safetensors *file, const char *key);

bool safetensors_check_format(const struct safetensors *file, const char *format,
                              const char *version, struct error *err);

/* No rows if there is no such tensor. */
struct tensor_shape safetensors_shape(const struct safetensors *file, const char *name);

/* Refuses a tensor that is missing, of another shape or type, or not all finite. */
bool safetensors_get(const struct safetensors *file, const char *name, struct tensor_shape shape,
                     float *values, struct error *err);

void safetensors_set_text(struct safetensors *file, const char *key, const char *text);
void safetensors_add(struct safetensors *file, const char *name, struct tensor_shape shape,
                     const float *values);
