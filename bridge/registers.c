#include "bridge/registers.h"

#include <string.h>

#include "base/text.h"

static const char *const area_names[AREA_COUNT] = {"holding", "input", "coil", "discrete"};
static const char *const type_names[TYPE_COUNT] = {"",       "int16",   "uint16", "int32",
                                                   "uint32", "float32", "float64"};
static const int type_words[TYPE_COUNT] = {1, 1, 1, 2, 2, 2, 4};
static const struct range type_ranges[TYPE_COUNT] = {
    {0, 1},          {INT16_MIN, INT16_MAX}, {0, UINT16_MAX}, {INT32_MIN, INT32_MAX},
    {0, UINT32_MAX}, {-3e38, 3e38},          {-1e308, 1e308}};

bool point_parse(const struct origin *origin, enum word_order order, struct point *point,
                 struct error *err)
{
    char area[16] = "";
    char address_text[16] = "";
    char type[16] = "";
    char extra = 0;
    double address = -1;
    *point = (struct point){0};
    if (!*origin->name)
        return true;
    int fields = sscanf(origin->name, "%15s %15s %15s %c", area, address_text, type, &extra);
    int found_area = text_find(area, area_names, AREA_COUNT);
    int found_type = text_find(type, type_names, TYPE_COUNT);
    if (fields > 3 || found_area < 0 || found_type < 0 ||
        (found_area >= AREA_COIL) != (found_type == TYPE_BIT) ||
        !text_to_number(address_text, &address) || address < 0 ||
        address + type_words[found_type] > UINT16_MAX + 1 || address != floor(address))
        return refuse(err,
                      "\"%s\" should be holding or input, an address from 0, and one of int16, "
                      "uint16, int32, "
                      "uint32, float32 and float64; or coil or discrete, and an address",
                      origin->name);
    *point = (struct point){
        type_words[found_type], found_area, (int)address, found_type, order, origin->unit};
    return point->words == 1 || order != 0 ||
           refuse(err,
                  "\"%s\" takes several registers; give word_order (abcd, cdab, badc or dcba) "
                  "under [modbus]",
                  origin->name);
}

/* Where the word of a significance, from the highest, lies; and that word with its bytes in order.
 * A value of one word is always as the protocol has it. */
static int place_of(const struct point *point, int significance)
{
    return point->order == ORDER_CDAB || point->order == ORDER_DCBA
               ? point->words - 1 - significance
               : significance;
}

static uint16_t in_byte_order(const struct point *point, uint16_t word)
{
    return point->words > 1 && (point->order == ORDER_BADC || point->order == ORDER_DCBA)
               ? __builtin_bswap16(word)
               : word;
}

union bits {
    uint64_t whole;
    uint32_t half;
    double float64;
    float float32;
};

double point_decode(const struct point *point, const uint16_t *words)
{
    union bits bits = {0};
    for (int i = 0; i < point->words; i++)
        bits.whole = bits.whole << 16 | in_byte_order(point, words[place_of(point, i)]);
    switch (point->type) {
    case TYPE_INT16:
        return (int16_t)bits.half;
    case TYPE_INT32:
        return (int32_t)bits.half;
    case TYPE_FLOAT32:
        return bits.float32;
    case TYPE_FLOAT64:
        return bits.float64;
    default:
        return bits.half;
    }
}

bool point_encode(const struct point *point, double value, uint16_t *words)
{
    union bits bits = {0};
    if (!range_holds(type_ranges[point->type], value))
        return false;
    if (point->type == TYPE_FLOAT64)
        bits.float64 = value;
    else if (point->type == TYPE_FLOAT32)
        bits.float32 = (float)value;
    else
        bits.whole = (uint64_t)llround(value);
    for (int i = point->words - 1; i >= 0; i--, bits.whole >>= 16)
        words[place_of(point, i)] = in_byte_order(point, (uint16_t)bits.whole);
    return true;
}
