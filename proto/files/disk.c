#include "proto/files/disk.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/memory.h"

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
    bool exists = lstat(file->path, &status) == 0;
    if (!exists || S_ISREG(status.st_mode))
        file->draft_path = allocate_text("%s.part", file->path);
    file->stream = fopen(file->draft_path ? file->draft_path : path, "we");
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
