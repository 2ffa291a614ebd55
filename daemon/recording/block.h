/* A sheet of numbers, packed column by column without the loss of a bit.
 *
 * Every integer is a varint: seven bits to a byte, lowest first, with the top bit set on all but
 * the last. A signed n is first made 2n, or -2n - 1 if it is negative. A block is the count of
 * rows, and then two series for each column, with a term for each row:
 *
 *   units      the value in units of the column's last decimal, rounded
 *   remainder  the value's 64 bits less those of units / 10^decimals, as integers that wrap round.
 *              1 stands for a value that is not known, and a positive remainder is one more.
 *
 * A series is its order (0, 1 or 2), and then its terms, differenced that many times from zero.
 * After a 0 comes the count of the zeros that follow it. So a steady value, or a steady rate such
 * as a clock's, takes a few bytes however long it lasts. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* All zero but for its columns is empty. Free its values. */
struct sheet {
    int columns;
    const int *decimals; /* of each column */
    size_t rows, capacity;
    double *values; /* row after row; NAN where there is none */
};

/* Returns the first of them. */
double *sheet_add_rows(struct sheet *sheet, size_t count);

enum packing { PACK_QUICKLY, PACK_TIGHTLY };

/* The caller frees the bytes. */
void *block_pack(const struct sheet *sheet, enum packing packing, size_t *size);

/* Adds its rows to the sheet. False, with none added, if it is damaged. */
bool block_unpack(const void *bytes, size_t size, struct sheet *sheet);
