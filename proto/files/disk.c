#include "proto/files/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

/* Every file that this process has read, by what it is and not by its name, so that no link hides
 * it. */
static void *inputs;
static pthread_mutex_t inputs_lock = PTHREAD_MUTEX_INITIALIZER;

struct identity {
    dev_t device;
    ino_t inode;
};

static int compare_identities(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct identity));
}

static bool is_input(const struct stat *status, bool becomes_one)
{
    struct identity identity = {status->st_dev, status->st_ino};
    pthread_mutex_lock(&inputs_lock);
    bool is_known = tfind(&identity, &inputs, compare_identities) != NULL;
    if (!is_known && becomes_one)
        tsearch(allocate_copy(&identity, sizeof identity), &inputs, compare_identities);
    pthread_mutex_unlock(&inputs_lock);
    return is_known;
}

FILE *disk_open(const char *path, struct error *err)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        error_set(err, true, "%s is a folder; expected a file", path);
        return NULL;
    }
    FILE *file = strcmp(path, "-") == 0 ? fdopen(dup(STDIN_FILENO), "r") : fopen(path, "re");
    if (!file)
        error_set(err, true, "cannot read %s: %s", path, strerror(errno));
    else if (fstat(fileno(file), &status) == 0)
        is_input(&status, true);
    return file;
}

char *disk_read(const char *path, size_t largest, size_t *size, struct error *err)
{
    FILE *file = disk_open(path, err);
    if (!file)
        return NULL;
    char *bytes = NULL;
    size_t capacity = 0;
    *size = 0;
    do {
        bytes = make_room(bytes, &capacity, *size + BUFSIZ, 1);
        *size += fread(bytes + *size, 1, capacity - *size - 1, file);
    } while (*size <= largest && !feof(file) && !ferror(file));
    bytes[*size] = '\0';

    bool ok = (!ferror(file) || fail(err, "cannot read %s: %s", path, strerror(errno))) &&
              (*size <= largest || refuse(err, "%s is larger than %zu MiB", path, largest >> 20));
    fclose(file);
    if (ok)
        return bytes;
    free(bytes);
    return NULL;
}

char *disk_read_text(const char *path, size_t largest, struct error *err)
{
    size_t size = 0;
    char *text = disk_read(path, largest, &size, err);
    if (!text || strlen(text) == size)
        return text;
    error_set(err, true, "%s is not plain text; save it as UTF-8", path);
    free(text);
    return NULL;
}

void disk_resolve(char *path, size_t size, const char *written_in)
{
    const char *slash = strrchr(written_in, '/');
    if (!*path || *path == '/' || !slash)
        return;
    char *resolved = allocate_text("%.*s/%s", (int)(slash - written_in), written_in, path);
    snprintf(path, size, "%s", resolved);
    free(resolved);
}

bool disk_make_folder(const char *path, struct error *err)
{
    char *partial = allocate_text("%s/", *path ? path : ".");
    bool ok = true;
    for (char *slash = strchr(partial + 1, '/'); ok && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        ok = mkdir(partial, 0777) == 0 || errno == EEXIST ||
             refuse(err, "cannot make the folder %s: %s", partial, strerror(errno));
        *slash = '/';
    }
    free(partial);
    return ok;
}

static void forget_paths(struct output_file *file)
{
    free(file->path);
    free(file->draft_path);
    *file = (struct output_file){0};
}

static bool is_database(const char *path, size_t length)
{
    static const char mark[] = "SQLite format 3";
    char start[sizeof mark] = "";
    char *name = allocate_text("%.*s", (int)length, path);
    int file = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_one = pread(file, start, sizeof start, 0) == sizeof start &&
                  memcmp(start, mark, sizeof mark) == 0;
    close(file);
    free(name);
    return is_one;
}

/* A database has files beside it, which may not be there yet. */
static bool check_harmless(const char *path, const char *real_path, struct error *err)
{
    struct stat status;
    const char *dash = strrchr(real_path, '-');
    bool is_beside = dash && text_find(dash, (const char *[]){"-wal", "-shm", "-journal"}, 3) >= 0;
    bool is_file = stat(real_path, &status) == 0 && S_ISREG(status.st_mode);
    if (is_file && is_input(&status, false))
        return refuse(err,
                      "%s is one of this command's own inputs; choose another name for the result",
                      path);
    return !((is_file && is_database(real_path, strlen(real_path))) ||
             (is_beside && is_database(real_path, (size_t)(dash - real_path)))) ||
           refuse(err, "%s holds recordings; choose another name for the result", path);
}

/* Under a name that no file has yet. */
static FILE *open_draft(struct output_file *file)
{
    unsigned chance = 0;
    if (getrandom(&chance, sizeof chance, 0) < 0)
        return NULL;
    file->draft_path = allocate_text("%s.%08x.part", file->path, chance);
    return fopen(file->draft_path, "wxe");
}

bool output_open(struct output_file *file, const char *path, struct error *err)
{
    *file = (struct output_file){.stream = stdout};
    if (!path || strcmp(path, "-") == 0)
        return true;

    /* Renaming a draft would replace a device, pipe or link instead of writing through it. A link
     * under /dev, such as stdout, stands for a file that someone else has open. */
    struct stat status;
    file->path = strncmp(path, "/dev/", strlen("/dev/")) != 0 ? realpath(path, NULL) : NULL;
    if (!file->path)
        file->path = allocate_text("%s", path);
    if (!check_harmless(path, file->path, err)) {
        forget_paths(file);
        return false;
    }
    bool exists = lstat(file->path, &status) == 0;
    file->stream = !exists || S_ISREG(status.st_mode) ? open_draft(file) : fopen(path, "we");
    if (file->stream && file->draft_path && exists)
        fchmod(fileno(file->stream), status.st_mode & ACCESSPERMS);
    if (file->stream)
        return true;
    error_set(err, true, "cannot write %s: %s", path, strerror(errno));
    forget_paths(file);
    return false;
}

bool output_close(struct output_file *file, bool keep, struct error *err)
{
    bool written = fflush(file->stream) == 0 && !ferror(file->stream);
    if (file->path)
        written = fclose(file->stream) == 0 && written;
    /* It may have been read since it was opened. */
    keep = keep && (!file->draft_path || check_harmless(file->path, file->path, err));
    if (keep && written && file->draft_path)
        written = rename(file->draft_path, file->path) == 0;
    if (keep && !written)
        keep = fail(err, "cannot write %s: %s", file->path ? file->path : "standard output",
                    strerror(errno));
    if (!keep && file->draft_path)
        unlink(file->draft_path);
    forget_paths(file);
    return keep;
}

bool output_check(const char *path, struct error *err)
{
    struct output_file trial;
    if (!output_open(&trial, path, err))
        return false;
    output_close(&trial, false, err);
    return true;
}

bool disk_write_text(const char *path, const char *text, struct error *err)
{
    struct output_file file;
    if (!output_open(&file, path, err))
        return false;
    fputs(text, file.stream);
    return output_close(&file, true, err);
}
