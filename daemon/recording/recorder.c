#include "daemon/recording/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "daemon/recording/trim.h"
#include "proto/files/disk.h"

enum { MOST_QUEUED_BYTES = 64 << 20, BUSY_PERIOD_MS = 200, IDLE_PERIOD_MS = 2000 };

static const double nearly_full_bytes = 256e6, nearly_full_share = 0.1;

/* A checkpoint may be larger than all else that waits, and must not crowd samples out. */
enum budget { BUDGET_RECORDS, BUDGET_CHECKPOINTS, BUDGETS };

struct queued {
    struct record record;
    double unix_time;
    size_t weight;
    struct queued *next;
};

struct recorder {
    char *folder;
    int folder_lock;
    int64_t last_build;
    struct writer writer;
    struct queued *unwritten, **unwritten_end; /* the thread's own */

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    struct queued *queue, **queue_end;
    size_t queued_bytes[BUDGETS];
    struct retention retention;
    struct recorder_health health;
    bool is_stopping, is_idle;
};

static enum budget budget_of(const struct record *record)
{
    return record->kind == RECORD_CHECKPOINT ? BUDGET_CHECKPOINTS : BUDGET_RECORDS;
}

static void free_record(struct queued *queued)
{
    for (int i = 0; i < RECORD_TEXTS; i++)
        free((void *)queued->record.texts[i]);
    free(queued->record.bytes);
    free(queued);
}

/* Another daemon would overwrite this one's builds. */
static bool lock_folder(struct recorder *recorder, struct error *err)
{
    if (recorder->folder_lock < 0 && disk_make_folder(recorder->folder, err))
        recorder->folder_lock = open(recorder->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (recorder->folder_lock < 0)
        return fail(err, "cannot use the folder %s: %s", recorder->folder, strerror(errno));
    return flock(recorder->folder_lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           refuse(err, "another meltwind is using %s; give this one its own --state-dir",
                  recorder->folder);
}

static bool open_database(struct recorder *recorder, struct error *err)
{
    if (recorder->writer.database)
        return writer_check_file(&recorder->writer, err);
    return lock_folder(recorder, err) && writer_open(&recorder->writer, recorder->folder, err);
}

/* Records that cannot be written are kept, and written once the disk works again. */
static bool write_all(struct recorder *recorder, size_t freed_bytes[BUDGETS], struct error *err)
{
    struct writer *writer = &recorder->writer;
    if (!recorder->unwritten)
        return true;
    bool ok = writer_run(writer, "BEGIN", err);
    for (const struct queued *q = recorder->unwritten; ok && q; q = q->next)
        ok = writer_store(writer, &q->record, q->unix_time, err);
    if (!ok || !writer_run(writer, "COMMIT", err)) {
        writer_close(writer);
        return false;
    }
    for (struct queued *next = NULL; recorder->unwritten; recorder->unwritten = next) {
        next = recorder->unwritten->next;
        freed_bytes[budget_of(&recorder->unwritten->record)] += recorder->unwritten->weight;
        free_record(recorder->unwritten);
    }
    recorder->unwritten_end = &recorder->unwritten;
    return true;
}

/* Returns whether there were any. */
static bool drop_checkpoints(struct recorder *recorder, size_t *dropped_bytes)
{
    struct queued **link = &recorder->unwritten;
    while (*link) {
        struct queued *queued = *link;
        if (queued->record.kind == RECORD_CHECKPOINT) {
            *link = queued->next;
            *dropped_bytes += queued->weight;
            free_record(queued);
        } else {
            link = &queued->next;
        }
    }
    recorder->unwritten_end = link;
    return *dropped_bytes > 0;
}

/* A disk that has no room for a checkpoint may have it for the samples. */
static bool write_what_fits(struct recorder *recorder, size_t freed_bytes[BUDGETS],
                            struct error *err)
{
    do {
        *err = (struct error){0};
        if (open_database(recorder, err) && write_all(recorder, freed_bytes, err))
            return true;
    } while (!freed_bytes[BUDGET_CHECKPOINTS] &&
             drop_checkpoints(recorder, &freed_bytes[BUDGET_CHECKPOINTS]));
    return false;
}

static bool check_space(const char *folder, struct error *err)
{
    struct statvfs disk;
    if (statvfs(folder, &disk) != 0)
        return fail(err, "cannot use the folder %s: %s", folder, strerror(errno));
    double free_bytes = (double)disk.f_bavail * (double)disk.f_frsize;
    double all_bytes = (double)disk.f_blocks * (double)disk.f_frsize;
    return free_bytes >= fmin(nearly_full_bytes, nearly_full_share * all_bytes) ||
           fail(err, "the disk of %s is nearly full: %.1f MB are left", folder, free_bytes / 1e6);
}

static void wait_ms(struct recorder *recorder, long milliseconds)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    long nanoseconds = until.tv_nsec + milliseconds * 1000000;
    until = (struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    pthread_cond_clockwait(&recorder->wake, &recorder->lock, CLOCK_MONOTONIC, &until);
}

static void *write_until_stopped(void *argument)
{
    struct recorder *recorder = argument;
    pthread_mutex_lock(&recorder->lock);
    for (bool is_last = false; !is_last;) {
        is_last = recorder->is_stopping;
        struct retention retention = recorder->retention;
        if (recorder->queue) {
            *recorder->unwritten_end = recorder->queue;
            recorder->unwritten_end = recorder->queue_end;
        }
        bool was_idle = !recorder->queue;
        recorder->queue = NULL;
        recorder->queue_end = &recorder->queue;
        pthread_mutex_unlock(&recorder->lock);

        struct error trouble = {0};
        size_t freed_bytes[BUDGETS] = {0};
        bool works = write_what_fits(recorder, freed_bytes, &trouble);
        struct error why_not = {0};
        enum trim_result trimming =
            works || open_database(recorder, &why_not)
                ? trim_oldest(&recorder->writer, retention, unix_now_s(), &why_not)
                : TRIM_NEEDLESS;
        uint64_t database_bytes = works ? writer_bytes(&recorder->writer) : 0;
        if (works && trimming == TRIM_FAILED)
            trouble = why_not;
        else if (works)
            check_space(recorder->folder, &trouble);

        pthread_mutex_lock(&recorder->lock);
        for (int i = 0; i < BUDGETS; i++)
            recorder->queued_bytes[i] -= freed_bytes[i];
        recorder->health.trouble = trouble;
        recorder->health.database_bytes = database_bytes;
        recorder->is_idle = works && was_idle && !recorder->queue;
        if (!recorder->is_stopping && trimming != TRIM_PROGRESSED)
            wait_ms(recorder, works && !recorder->is_idle ? BUSY_PERIOD_MS : IDLE_PERIOD_MS);
    }
    pthread_mutex_unlock(&recorder->lock);
    return NULL;
}

static void release(struct recorder *recorder)
{
    for (struct queued *next = NULL; recorder->unwritten; recorder->unwritten = next) {
        next = recorder->unwritten->next;
        free_record(recorder->unwritten);
    }
    writer_close(&recorder->writer);
    if (recorder->folder_lock >= 0)
        close(recorder->folder_lock);
    free(recorder->folder);
    free(recorder);
}

struct recorder *recorder_create(const char *folder, struct error *err)
{
    struct recorder *recorder = allocate(1, sizeof *recorder);
    *recorder = (struct recorder){
        .folder = allocate_text("%s", folder),
        .folder_lock = -1,
        .unwritten_end = &recorder->unwritten,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .wake = PTHREAD_COND_INITIALIZER,
        .queue_end = &recorder->queue,
        .retention = {NAN, NAN},
    };
    struct error trouble = {0};
    if (open_database(recorder, &trouble)) {
        recorder->last_build = database_number(
            recorder->writer.database, "SELECT seq FROM sqlite_sequence WHERE name = 'builds'");
    } else if (trouble.bad_input) {
        *err = trouble;
        release(recorder);
        return NULL;
    } else {
        /* The database may turn up later, with builds in it. None can have an id this high. */
        recorder->last_build = (int64_t)(1000 * unix_now_s());
        recorder->health.trouble = trouble;
    }
    pthread_create(&recorder->thread, NULL, write_until_stopped, recorder);
    return recorder;
}

static bool check_all_written(const struct recorder *recorder, struct error *err)
{
    double samples = 0;
    for (const struct queued *q = recorder->unwritten; q; q = q->next)
        samples +=
            q->record.kind == RECORD_SAMPLES ? q->record.numbers[1] - q->record.numbers[0] : 0;
    return !recorder->unwritten || fail(err, "the last records, with %.0f samples, are lost: %s",
                                        samples, recorder->health.trouble.text);
}

bool recorder_destroy(struct recorder *recorder, struct error *err)
{
    if (!recorder)
        return true;
    pthread_mutex_lock(&recorder->lock);
    recorder->is_stopping = true;
    pthread_cond_signal(&recorder->wake);
    pthread_mutex_unlock(&recorder->lock);
    pthread_join(recorder->thread, NULL);
    if (recorder->writer.database) /* to give back the room of the blocks that were sealed last */
        writer_run(&recorder->writer, "PRAGMA incremental_vacuum", &(struct error){0});
    bool ok = check_all_written(recorder, err);
    release(recorder);
    return ok;
}

void recorder_add(struct recorder *recorder, struct record record)
{
    struct queued *queued = allocate(1, sizeof *queued);
    *queued = (struct queued){record, unix_now_s(), sizeof *queued + record.size};
    for (int i = 0; i < RECORD_TEXTS; i++)
        if (record.texts[i]) {
            queued->record.texts[i] = allocate_text("%s", record.texts[i]);
            queued->weight += strlen(record.texts[i]);
        }
    /* What says which builds exist is the last to be given up. */
    bool is_plentiful = record.kind == RECORD_SAMPLES || record.kind == RECORD_SETPOINTS ||
                        record.kind == RECORD_SEAL || record.kind == RECORD_EVENT;
    size_t most_bytes = is_plentiful ? MOST_QUEUED_BYTES : 2 * MOST_QUEUED_BYTES;
    size_t *queued_bytes = &recorder->queued_bytes[budget_of(&record)];

    pthread_mutex_lock(&recorder->lock);
    bool fits = record.kind == RECORD_CHECKPOINT || *queued_bytes + queued->weight <= most_bytes;
    if (fits) {
        *recorder->queue_end = queued;
        recorder->queue_end = &queued->next;
        *queued_bytes += queued->weight;
    }
    recorder->health.dropped_records += !fits;
    if (recorder->is_idle)
        pthread_cond_signal(&recorder->wake);
    recorder->is_idle = false;
    pthread_mutex_unlock(&recorder->lock);
    if (!fits)
        free_record(queued);
}

bool recorder_has_room_for_checkpoint(struct recorder *recorder)
{
    pthread_mutex_lock(&recorder->lock);
    bool has_room = recorder->queued_bytes[BUDGET_CHECKPOINTS] < MOST_QUEUED_BYTES / 2;
    pthread_mutex_unlock(&recorder->lock);
    return has_room;
}

void recorder_retain(struct recorder *recorder, struct retention retention)
{
    pthread_mutex_lock(&recorder->lock);
    recorder->retention = retention;
    pthread_mutex_unlock(&recorder->lock);
}

struct recorder_health recorder_health(struct recorder *recorder)
{
    pthread_mutex_lock(&recorder->lock);
    struct recorder_health health = recorder->health;
    pthread_mutex_unlock(&recorder->lock);
    return health;
}

int64_t recorder_new_build(struct recorder *recorder)
{
    return ++recorder->last_build;
}
