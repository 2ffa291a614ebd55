#include "daemon/recording/block.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "daemon/recording/varint.h"

enum { HIGHEST_ORDER = 2, UNKNOWN = 1 };

/* A few damaged bytes could otherwise ask for any amount of memory. */
enum { MOST_VALUES = 1 << 23 };

double *sheet_add_rows(struct sheet *sheet, size_t count)
{
    size_t width = (size_t)sheet->columns;
    sheet->values = make_room(sheet->values, &sheet->capacity, (sheet->rows + count) * width + 1,
                              sizeof(double));
    sheet->rows += count;
    return sheet->values + (sheet->rows - count) * width;
}

/* By multiplying, which is exact, so that every host has the same. */
static double scale_of(int decimals)
{
    double scale = 1;
    while (decimals-- > 0)
        scale *= 10;
    return scale;
}

static uint64_t bits_of(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Where there is no value the units stay as they were, which costs least. */
static void split_column(const struct sheet *sheet, int column, uint64_t *units,
                         uint64_t *remainders)
{
    double scale = scale_of(sheet->decimals[column]);
    int64_t whole = 0;
    for (size_t row = 0; row < sheet->rows; row++) {
        double value = sheet->values[row * (size_t)sheet->columns + (size_t)column];
        if (!isnan(value))
            whole =
                fabs(value * scale) < 0x1p62 ? (int64_t)(value * scale + copysign(0.5, value)) : 0;
        uint64_t remainder = bits_of(value) - bits_of((double)whole / scale);
        units[row] = (uint64_t)whole;
        remainders[row] = isnan(value) ? UNKNOWN : remainder + ((int64_t)remainder > 0);
    }
}

static double joined(uint64_t units, uint64_t remainder, double scale)
{
    uint64_t bits = bits_of((double)(int64_t)units / scale) + remainder - ((int64_t)remainder > 0);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return remainder == UNKNOWN ? NAN : value;
}

/* The order whose terms have the fewest significant bits. */
static int best_order(const uint64_t *series, size_t count)
{
    size_t bits[HIGHEST_ORDER + 1] = {0};
    uint64_t before[HIGHEST_ORDER + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t term = series[i];
        for (int order = 0; order <= HIGHEST_ORDER; order++) {
            uint64_t difference = term - before[order];
            bits[order] += term ? (size_t)(66 - __builtin_clzll(zigzag(term))) : 0;
            before[order] = term;
            term = difference;
        }
    }
    int best = 0;
    for (int order = 1; order <= HIGHEST_ORDER; order++)
        best = bits[order] < bits[best] ? order : best;
    return best;
}

/* It differences the series in place. */
static unsigned char *put_series(unsigned char *to, uint64_t *series, size_t count,
                                 enum packing packing)
{
    int order = packing == PACK_TIGHTLY ? best_order(series, count) : 1;
    to = varint_put(to, (uint64_t)order);
    while (order-- > 0)
        for (size_t i = count; i-- > 1;)
            series[i] -= series[i - 1];
    for (size_t i = 0; i < count;) {
        size_t first = i++;
        to = varint_put(to, zigzag(series[first]));
        if (series[first] != 0)
            continue;
        while (i < count && series[i] == 0)
            i++;
        to = varint_put(to, i - first - 1);
    }
    return to;
}

static bool get_series(struct byte_span *from, uint64_t *series, size_t count)
{
    uint64_t order = 0;
    if (!varint_get(from, &order) || order > HIGHEST_ORDER)
        return false;
    uint64_t step = 0;
    uint64_t term = 0;
    for (size_t i = 0; i < count;) {
        uint64_t code = 0;
        uint64_t zeros = 0;
        if (!varint_get(from, &code) || (code == 0 && !varint_get(from, &zeros)) ||
            zeros >= count - i)
            return false;
        step = unzigzag(code) + (order == 2 ? step : 0);
        term = order == 0 ? 0 : term;
        for (size_t end = i + zeros + 1; i < end; i++)
            series[i] = term += step;
    }
    return true;
}

void *block_pack(const struct sheet *sheet, enum packing packing, size_t *size)
{
    size_t rows = sheet->rows;
    unsigned char *bytes =
        allocate_aligned(LONGEST_VARINT * (1 + 2 * (size_t)sheet->columns * (rows + 1)));
    uint64_t *series = allocate(2 * rows + 1, sizeof *series);
    unsigned char *end = varint_put(bytes, rows);
    for (int column = 0; column < sheet->columns; column++) {
        split_column(sheet, column, series, series + rows);
        end = put_series(end, series, rows, packing);
        end = put_series(end, series + rows, rows, packing);
    }
    *size = (size_t)(end - bytes);
    void *block = allocate_copy(bytes, *size);
    free(series);
    free(bytes);
    return block;
}

bool block_unpack(const void *bytes, size_t size, struct sheet *sheet)
{
    struct byte_span from = {bytes, size ? (const unsigned char *)bytes + size : bytes};
    size_t width = (size_t)sheet->columns;
    uint64_t rows = 0;
    if (!varint_get(&from, &rows) || rows > MOST_VALUES / (width + 1))
        return false;
    double *values = sheet_add_rows(sheet, rows);
    uint64_t *series = allocate(2 * rows + 1, sizeof *series);
    bool ok = true;
    for (size_t column = 0; ok && column < width; column++) {
        double scale = scale_of(sheet->decimals[column]);
        ok = get_series(&from, series, rows) && get_series(&from, series + rows, rows);
        const uint64_t *remainders = series + rows;
        double value = 0;
        for (size_t row = 0; ok && row < rows; row++) {
            if (row == 0 || series[row] != series[row - 1] ||
                remainders[row] != remainders[row - 1])
                value = joined(series[row], remainders[row], scale);
            values[row * width + column] = value;
        }
    }
    free(series);
    ok = ok && from.next == from.end;
    sheet->rows -= ok ? 0 : rows;
    return ok;
}
