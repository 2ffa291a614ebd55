#include "proto/files/lines.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "proto/files/disk.h"

enum { LONGEST_LINE = 256 << 10 };

static const char byte_order_mark[] = "\xef\xbb\xbf";

bool lines_open(struct lines *lines, const char *path, struct error *err)
{
    *lines = (struct lines){.name = path, .file = disk_open(path, err)};
    if (lines->file)
        lines->text = allocate(LONGEST_LINE + 2, 1);
    return lines->file != NULL;
}

void lines_open_text(struct lines *lines, const char *name, char *text)
{
    *lines = (struct lines){name, allocate(LONGEST_LINE + 2, 1),
                            .file = fmemopen(text, strlen(text), "r")};
}

void lines_close(struct lines *lines)
{
    if (lines->file)
        fclose(lines->file);
    free(lines->text);
    free(lines->kept);
    *lines = (struct lines){0};
}

/* Up to an LF, a CR or both. Returns the line's length, or -1 at the end of the file. */
static long read_line(struct lines *lines)
{
    FILE *file = lines->file;
    char *text = lines->text;
    long length = 0;
    int c = getc_unlocked(file);
    if (c == '\n' && lines->follows_return)
        c = getc_unlocked(file);
    for (; c != EOF && c != '\n' && c != '\r' && length <= LONGEST_LINE; c = getc_unlocked(file))
        text[length++] = (char)c;
    text[length] = '\0';
    lines->follows_return = c == '\r';
    lines->has_returns |= lines->follows_return;
    return c == EOF && (length == 0 || ferror(file)) ? -1 : length;
}

static bool check_line(char *text, size_t length, struct error *err)
{
    if (strlen(text) != length)
        return refuse(err, "this is not plain text; save the file as UTF-8");
    if (length > LONGEST_LINE)
        return refuse(err, "the line is longer than %d KiB", LONGEST_LINE >> 10);
    size_t mark = strlen(byte_order_mark);
    if (strncmp(text, byte_order_mark, mark) == 0)
        memmove(text, text + mark, length - mark + 1);
    return true;
}

static void keep_line(struct lines *lines)
{
    size_t size = strlen(lines->text) + 1;
    lines->kept = make_room(lines->kept, &lines->kept_capacity, lines->kept_size + size, 1);
    memcpy(lines->kept + lines->kept_size, lines->text, size);
    lines->replayed = lines->kept_size += size;
}

enum read_result lines_next(struct lines *lines, struct error *err)
{
    if (lines->is_put_back) {
        lines->is_put_back = false;
        lines->number++;
        return READ_ONE;
    }
    if (lines->replayed < lines->kept_size) {
        size_t size = strlen(lines->kept + lines->replayed) + 1;
        memcpy(lines->text, lines->kept + lines->replayed, size);
        lines->replayed += size;
        lines->number++;
        return READ_ONE;
    }
    long length = read_line(lines);
    if (length < 0) {
        if (!ferror(lines->file))
            return READ_END;
        error_set(err, false, "cannot read %s: %s", lines->name, strerror(errno));
        return READ_FAILED;
    }
    lines->number++;
    if (!check_line(lines->text, (size_t)length, err))
        return lines_fault(lines, err);
    if (lines->is_keeping)
        keep_line(lines);
    return READ_ONE;
}

void lines_put_back(struct lines *lines)
{
    lines->is_put_back = true;
    lines->number--;
}

void lines_rewind(struct lines *lines, bool is_keeping)
{
    lines->is_keeping = is_keeping;
    lines->is_put_back = false;
    lines->replayed = 0;
    lines->number = 0;
}

enum read_result lines_fault(const struct lines *lines, struct error *err)
{
    error_prefix(err, "%s:%ld", lines->name, lines->number);
    return READ_FAILED;
}
