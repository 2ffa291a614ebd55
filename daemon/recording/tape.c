#include "daemon/recording/tape.h"

#include <string.h>

#include "base/memory.h"

/* An entry begins with these flags. A sample's quality is above them. */
enum {
    IS_SETPOINT = 1,
    HAS_SEQ = 2,
    IS_LAST = 4,
    HAS_PREDICTION = 8,
    IS_SETTLED = 16,
    QUALITY_SHIFT = 5
};
enum { IS_ARMED = 2, IS_FEASIBLE = 4 };

/* Then come a bit for each value that has changed, and for each of those one of these codes. */
enum { CODE_UNKNOWN, CODE_WHOLE_DOUBLE, CODE_FIRST_CHANGE };

enum { LONGEST_ENTRY_BYTES = 32 + 10 * MOST_TAPE_VALUES };

static const double scales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};

struct slots {
    int count;
    double *value[MOST_TAPE_VALUES];
    double scale[MOST_TAPE_VALUES];
};

static void add_slot(struct slots *slots, double *value, const struct quantity *quantity)
{
    slots->value[slots->count] = value;
    slots->scale[slots->count++] = scales[quantity->decimals];
}

static void list_slots(struct slots *slots, struct tape_entry *entry)
{
    const struct quantity *time = &input_quantities[T_S];
    slots->count = 0;
    if (entry->is_setpoint) {
        add_slot(slots, &entry->setpoint.t_s, time);
        add_slot(slots, &entry->setpoint.valid_for_s, time);
        for (int i = 0; i < SETTING_COUNT; i++)
            add_slot(slots, &entry->setpoint.setting[i], &input_quantities[FIRST_SETTING + i]);
        for (int i = 0; i < OUTPUT_COUNT; i++)
            add_slot(slots, &entry->setpoint.expected[i], &output_quantities[i]);
        return;
    }
    struct prediction *prediction = &entry->prediction;
    for (int i = 0; i < INPUT_COUNT; i++)
        add_slot(slots, &entry->telemetry.sample.input[i], &input_quantities[i]);
    for (int i = 0; i < READING_COUNT; i++)
        add_slot(slots, &entry->telemetry.sample.reading[i], &reading_quantities[i]);
    add_slot(slots, &entry->clock_offset_s, time);
    if (!entry->has_prediction)
        return;
    add_slot(slots, &prediction->row.sample.input[T_S], time);
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        add_slot(slots, &prediction->row.output[i], &output_quantities[i]);
        add_slot(slots, &prediction->interval[i].low, &output_quantities[i]);
        add_slot(slots, &prediction->interval[i].high, &output_quantities[i]);
    }
}

static uint64_t zigzag(uint64_t difference)
{
    return difference << 1 ^ -(difference >> 63);
}

static uint64_t unzigzag(uint64_t code)
{
    return code >> 1 ^ -(code & 1);
}

static void put(struct tape *tape, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        tape->bytes[tape->size++] = (unsigned char)(number | 0x80);
    tape->bytes[tape->size++] = (unsigned char)number;
}

static bool get(const struct tape *tape, size_t *at, uint64_t *number)
{
    *number = 0;
    for (int shift = 0; shift < 64 && *at < tape->size; shift += 7) {
        unsigned char byte = tape->bytes[(*at)++];
        *number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static void put_value(struct tape *tape, struct tape_memory *last, double value, double scale)
{
    double scaled = rint(value * scale);
    last->value = value;
    if (isnan(value)) {
        put(tape, CODE_UNKNOWN);
    } else if (fabs(scaled) < 0x1p53 && scaled / scale == value) {
        put(tape, CODE_FIRST_CHANGE + zigzag((uint64_t)((int64_t)scaled - last->scaled)));
        last->scaled = (int64_t)scaled;
    } else {
        put(tape, CODE_WHOLE_DOUBLE);
        memcpy(tape->bytes + tape->size, &value, sizeof value);
        tape->size += sizeof value;
    }
}

static bool get_value(const struct tape *tape, size_t *at, struct tape_memory *last, double scale)
{
    uint64_t code = 0;
    if (!get(tape, at, &code) || (code == CODE_WHOLE_DOUBLE && tape->size - *at < sizeof(double)))
        return false;
    if (code == CODE_UNKNOWN) {
        last->value = NAN;
    } else if (code == CODE_WHOLE_DOUBLE) {
        memcpy(&last->value, tape->bytes + *at, sizeof(double));
        *at += sizeof(double);
    } else {
        last->scaled = (int64_t)((uint64_t)last->scaled + unzigzag(code - CODE_FIRST_CHANGE));
        last->value = (double)last->scaled / scale;
    }
    return true;
}

static unsigned flags_of(const struct tape_entry *entry)
{
    if (entry->is_setpoint)
        return IS_SETPOINT | IS_ARMED * entry->setpoint.is_armed |
               IS_FEASIBLE * entry->setpoint.is_feasible;
    unsigned flags = HAS_SEQ * entry->telemetry.has_seq | IS_LAST * entry->telemetry.is_last;
    if (entry->has_prediction)
        flags |= HAS_PREDICTION | IS_SETTLED * entry->prediction.is_settled |
                 entry->prediction.quality << QUALITY_SHIFT;
    return flags;
}

void tape_write(struct tape *tape, const struct tape_entry *original)
{
    struct tape_entry entry = *original;
    struct tape_memory *last = tape->last[entry.is_setpoint];
    struct slots slots;
    list_slots(&slots, &entry);
    uint64_t changed = 0;
    for (int i = 0; i < slots.count; i++) {
        double value = *slots.value[i];
        changed |= (uint64_t)(value != last[i].value && !(isnan(value) && isnan(last[i].value)))
                   << i;
    }

    tape->bytes = make_room(tape->bytes, &tape->capacity, tape->size + LONGEST_ENTRY_BYTES, 1);
    put(tape, flags_of(&entry));
    if (!entry.is_setpoint && entry.telemetry.has_seq) {
        put(tape, zigzag(entry.telemetry.seq - tape->seq));
        tape->seq = entry.telemetry.seq;
    }
    put(tape, changed);
    for (int i = 0; i < slots.count; i++)
        if (changed >> i & 1)
            put_value(tape, &last[i], *slots.value[i], slots.scale[i]);
    tape->sample_count += !entry.is_setpoint;
}

bool tape_read(struct tape *tape, struct tape_entry *entry)
{
    size_t at = tape->read;
    uint64_t flags = 0;
    uint64_t seq_change = 0;
    uint64_t changed = 0;
    if (!get(tape, &at, &flags) || flags >> QUALITY_SHIFT >= QUALITY_COUNT ||
        ((flags & (IS_SETPOINT | HAS_SEQ)) == HAS_SEQ && !get(tape, &at, &seq_change)) ||
        !get(tape, &at, &changed))
        return false;
    tape->seq += unzigzag(seq_change);
    *entry = (struct tape_entry){
        .is_setpoint = flags & IS_SETPOINT,
        .setpoint = {.is_armed = flags & IS_ARMED, .is_feasible = flags & IS_FEASIBLE},
        .telemetry = {.has_seq = flags & HAS_SEQ, .is_last = flags & IS_LAST, .seq = tape->seq},
        .has_prediction = flags & HAS_PREDICTION,
        .prediction = {.row = row_unknown(),
                       .quality = flags >> QUALITY_SHIFT,
                       .is_settled = flags & IS_SETTLED},
    };

    struct tape_memory *last = tape->last[entry->is_setpoint];
    struct slots slots;
    list_slots(&slots, entry);
    for (int i = 0; i < slots.count; i++) {
        if (changed >> i & 1 && !get_value(tape, &at, &last[i], slots.scale[i]))
            return false;
        *slots.value[i] = last[i].value;
    }
    double t_s = entry->prediction.row.sample.input[T_S];
    entry->prediction.row.sample = entry->telemetry.sample;
    entry->prediction.row.sample.input[T_S] = t_s;
    tape->read = at;
    return true;
}
