/* One zstd frame, with a checksum. The caller frees what these return. */
#pragma once

#include <stddef.h>

/* Each replaces the size with that of its result. That is 0 for a frame that is damaged. */
void *frame_compress(const void *bytes, size_t *size);
void *frame_decompress(const void *frame, size_t *size);
