#include "daemon/recording/tape.h"

#include <string.h>

#include "daemon/recording/varint.h"

#define OUTPUTS(X)     \
    X("peak_temp_c 2") \
    X("length_mm 4") X("width_mm 4") X("depth_mm 4") X("bead_height_mm 4") X("bead_width_mm 4")
#define READING(column) "measured_" column "\n"
#define PREDICTED(column) "predicted." column "\nlow." column "\nhigh." column "\n"
#define EXPECTED(column) "expected." column "\n"
#define SETTINGS "power_w 3\nspeed_mm_s 4\nwire_feed_mm_s 4\n"

// clang-format off
/* The values in a tape's order, and then what its flags hold. */
static const char *const columns[ENTRY_KINDS] = {
    [ENTRY_SAMPLE] = "t_s 6\nx_mm 5\ny_mm 5\nz_mm 5\n" SETTINGS OUTPUTS(READING)
                     "programmed_power_w 3\nclock_offset_s 6\n"
                     "predicted.t_s 6\n" OUTPUTS(PREDICTED)
                     "seq_high 0\nseq_low 0\nfinished 0\nwithdraws_previous 0\nsettled 0\n"
                     "quality 0 good out_of_range gap recovered doubtful\n",
    [ENTRY_SETPOINT] = "t_s 6\nvalid_for_s 6\n" SETTINGS OUTPUTS(EXPECTED) "armed 0\nfeasible 0\n",
};
// clang-format on

enum { CLOCK_OFFSET = 14, SAMPLE_VALUES = 15, PREDICTED_VALUES = 34, SETPOINT_VALUES = 11 };
enum { IS_SETPOINT = 1, HAS_SEQ = 2, IS_LAST = 4, HAS_PREDICTION = 8, IS_SETTLED = 16 };
enum { IS_ARMED = 2, IS_FEASIBLE = 4, QUALITY_SHIFT = 5, QUALITIES = 5 };
enum { CODE_UNKNOWN, CODE_WHOLE_DOUBLE, CODE_FIRST_CHANGE };

struct tape {
    struct byte_span from;
    uint64_t flags, seq;
    double values[ENTRY_KINDS][PREDICTED_VALUES];
    uint64_t units[PREDICTED_VALUES]; /* of the kind that is wanted */
};

struct layout *tape_layout(enum entry_kind kind)
{
    return layout_parse(kind, columns[kind]);
}

/* With no decimals, the entry is only passed over. */
static bool get_value(struct tape *tape, int column, const int *decimals, double *value)
{
    static const double scales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
    uint64_t code = 0;
    if (!varint_get(&tape->from, &code))
        return false;
    if (code == CODE_UNKNOWN) {
        *value = NAN;
    } else if (code == CODE_WHOLE_DOUBLE) {
        if ((size_t)(tape->from.end - tape->from.next) < sizeof *value)
            return false;
        memcpy(value, tape->from.next, sizeof *value);
        tape->from.next += sizeof *value;
    } else if (decimals) {
        tape->units[column] += unzigzag(code - CODE_FIRST_CHANGE);
        *value = (double)(int64_t)tape->units[column] / scales[decimals[column]];
    }
    return true;
}

static enum entry_kind kind_of(uint64_t flags)
{
    return flags & IS_SETPOINT ? ENTRY_SETPOINT : ENTRY_SAMPLE;
}

static int value_count(uint64_t flags)
{
    if (flags & IS_SETPOINT)
        return SETPOINT_VALUES;
    return flags & HAS_PREDICTION ? PREDICTED_VALUES : SAMPLE_VALUES;
}

static bool get_entry(struct tape *tape, enum entry_kind wanted, const int *decimals)
{
    uint64_t seq_change = 0;
    uint64_t changed = 0;
    bool ok = varint_get(&tape->from, &tape->flags) && tape->flags >> QUALITY_SHIFT < QUALITIES &&
              ((tape->flags & (IS_SETPOINT | HAS_SEQ)) != HAS_SEQ ||
               varint_get(&tape->from, &seq_change)) &&
              varint_get(&tape->from, &changed);
    enum entry_kind kind = kind_of(tape->flags);
    tape->seq += unzigzag(seq_change);
    for (int i = 0; ok && i < value_count(tape->flags); i++)
        if (changed >> i & 1)
            ok = get_value(tape, i, kind == wanted ? decimals : NULL, &tape->values[kind][i]);
    return ok;
}

/* The twin's time goes back only when it withdraws a sample. */
static void add_sample(const struct tape *tape, double *twin_t_s, double *row)
{
    uint64_t flags = tape->flags;
    for (int i = 0; i < PREDICTED_VALUES; i++)
        row[i] = i < value_count(flags) ? tape->values[ENTRY_SAMPLE][i] : NAN;
    const double rest[] = {flags & HAS_SEQ ? (double)(tape->seq >> 32) : NAN,
                           flags & HAS_SEQ ? (double)(uint32_t)tape->seq : NAN,
                           (flags & IS_LAST) != 0,
                           row[0] - row[CLOCK_OFFSET] < *twin_t_s,
                           (flags & IS_SETTLED) != 0,
                           flags & HAS_PREDICTION ? (double)(flags >> QUALITY_SHIFT) : NAN};
    memcpy(row + PREDICTED_VALUES, rest, sizeof rest);
    *twin_t_s = row[0] - row[CLOCK_OFFSET];
}

static void add_setpoint(const struct tape *tape, double *row)
{
    memcpy(row, tape->values[ENTRY_SETPOINT], sizeof(double[SETPOINT_VALUES]));
    row[SETPOINT_VALUES] = (tape->flags & IS_ARMED) != 0;
    row[SETPOINT_VALUES + 1] = (tape->flags & IS_FEASIBLE) != 0;
}

bool tape_unpack(const void *bytes, size_t size, enum entry_kind kind, double *twin_t_s,
                 struct sheet *sheet)
{
    struct tape tape = {{bytes, size ? (const unsigned char *)bytes + size : bytes}};
    while (tape.from.next < tape.from.end) {
        if (!get_entry(&tape, kind, sheet->decimals))
            return false;
        if (kind_of(tape.flags) != kind)
            continue;
        if (kind == ENTRY_SAMPLE)
            add_sample(&tape, twin_t_s, sheet_add_rows(sheet, 1));
        else
            add_setpoint(&tape, sheet_add_rows(sheet, 1));
    }
    return true;
}
