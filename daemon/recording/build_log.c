#include "daemon/recording/build_log.h"

#include <assert.h>
#include <stdlib.h>

/* More rows to a block pack better, and hold the tick up for longer. */
enum { MOST_GATHERED_ROWS = 128 };

/* About a minute at 100 Hz. Sealing later saves little more room, and holds the recorder up. */
enum { MOST_FRESH_ROWS = 6000, FEWEST_FRESH_BLOCKS = 400, STAGGERED_BLOCKS = 199 };

struct build_log build_log_of(struct recorder *recorder, int64_t id, int64_t samples,
                              int64_t setpoints)
{
    return (struct build_log){recorder,
                              id,
                              {[ENTRY_SAMPLE] = samples, [ENTRY_SETPOINT] = setpoints},
                              {[ENTRY_SAMPLE] = layout_sheet(layout_of(ENTRY_SAMPLE)),
                               [ENTRY_SETPOINT] = layout_sheet(layout_of(ENTRY_SETPOINT))}};
}

void build_log_release(struct build_log *log)
{
    for (int kind = 0; kind < ENTRY_KINDS; kind++)
        free(log->gathered[kind].values);
    *log = (struct build_log){0};
}

static void send_gathered(struct build_log *log)
{
    log->fresh_blocks += log->gathered[ENTRY_SAMPLE].rows > 0;
    log->fresh_rows += (int)log->gathered[ENTRY_SAMPLE].rows;
    for (int kind = 0; kind < ENTRY_KINDS; kind++) {
        struct sheet *sheet = &log->gathered[kind];
        if (sheet->rows == 0)
            continue;
        double end_row = (double)log->rows[kind];
        struct record record = {kind == ENTRY_SAMPLE ? RECORD_SAMPLES : RECORD_SETPOINTS,
                                log->id,
                                {end_row - (double)sheet->rows, end_row,
                                 (double)layout_id(layout_of(kind)), log->first_t_s,
                                 log->latest_t_s}};
        record.bytes = block_pack(sheet, PACK_QUICKLY, &record.size);
        recorder_add(log->recorder, record);
        sheet->rows = 0;
    }
}

void build_log_seal(struct build_log *log)
{
    send_gathered(log);
    if (log->id)
        recorder_add(log->recorder, (struct record){RECORD_SEAL, log->id});
    log->fresh_blocks = log->fresh_rows = 0;
}

/* Builds that began together are not all sealed at once. */
void build_log_flush(struct build_log *log)
{
    send_gathered(log);
    if (log->fresh_rows >= MOST_FRESH_ROWS ||
        log->fresh_blocks >= FEWEST_FRESH_BLOCKS + log->id % STAGGERED_BLOCKS)
        build_log_seal(log);
}

void build_log_add(struct build_log *log, enum entry_kind kind, const struct entry *entry)
{
    assert(log->id);
    struct sheet *sheet = &log->gathered[kind];
    if (kind == ENTRY_SAMPLE) {
        log->latest_t_s = entry->telemetry.sample.input[T_S] - entry->clock_offset_s;
        log->first_t_s = sheet->rows == 0 ? log->latest_t_s : log->first_t_s;
    }
    layout_add_entry(kind, entry, sheet);
    log->rows[kind]++;
    if (sheet->rows >= MOST_GATHERED_ROWS)
        build_log_flush(log);
}

void build_log_finish(struct build_log *log)
{
    send_gathered(log);
    if (log->id)
        recorder_add(log->recorder, (struct record){RECORD_FINISH, log->id});
    build_log_release(log);
}
