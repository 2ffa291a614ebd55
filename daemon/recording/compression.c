#include "daemon/recording/compression.h"

#include <zstd.h>

#include "base/memory.h"

enum { LARGEST_BYTES = 1 << 30 };

void *frame_compress(const void *bytes, size_t *size)
{
    size_t room = ZSTD_compressBound(*size);
    void *frame = allocate_aligned(room);
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    *size = ZSTD_compress2(context, frame, room, bytes, *size);
    *size = ZSTD_isError(*size) ? 0 : *size;
    ZSTD_freeCCtx(context);
    return frame;
}

void *frame_decompress(const void *frame, size_t *size)
{
    size_t whole = ZSTD_getFrameContentSize(frame, *size);
    whole = whole <= LARGEST_BYTES ? whole : 0;
    void *bytes = allocate(whole, 1);
    *size = ZSTD_decompress(bytes, whole, frame, *size) == whole ? whole : 0;
    return bytes;
}
