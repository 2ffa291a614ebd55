/* Integers in as few bytes as they need. daemon/recording/block.h says how. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { LONGEST_VARINT = 10 };

struct byte_span {
    const unsigned char *next, *end;
};

static inline uint64_t zigzag(uint64_t difference)
{
    return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t unzigzag(uint64_t code)
{
    return code >> 1 ^ -(code & 1);
}

/* Returns the byte after it. */
static inline unsigned char *varint_put(unsigned char *to, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *to++ = (unsigned char)(number | 0x80);
    *to++ = (unsigned char)number;
    return to;
}

static inline bool varint_get(struct byte_span *from, uint64_t *number)
{
    *number = 0;
    for (int shift = 0; shift < 64 && from->next < from->end; shift += 7) {
        unsigned char byte = *from->next++;
        *number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}
