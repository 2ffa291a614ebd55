#include "proto/wire/keys.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

#include "base/memory.h"
#include "base/text.h"
#include "proto/files/disk.h"

bool key_check(const char *text, struct error *err)
{
    uint8_t bytes[32];
    bool is_printable = strlen(text) == KEY_SIZE - 1;
    for (const char *c = text; *c; c++)
        is_printable &= *c > ' ' && *c <= '~';
    return (is_printable && zmq_z85_decode(bytes, text)) ||
           refuse(err, "expected a key of 40 characters, as `meltwin keygen` makes");
}

static bool read_key(const char *path, char key[KEY_SIZE], struct error *err)
{
    char *text = disk_read_text(path, 1 << 20, err);
    bool ok = text && (key_check(text_trim(text), err) || failed_at(err, "%s", path));
    if (ok)
        memcpy(key, text_trim(text), KEY_SIZE);
    free(text);
    return ok;
}

bool key_pair_read(const char *path, struct key_pair *pair, struct error *err)
{
    return read_key(path, pair->secret_key, err) &&
           (zmq_curve_public(pair->public_key, pair->secret_key) == 0 ||
            fail(err, "this libzmq was built without CURVE"));
}

bool public_key_read(const char *key_or_path, char key[KEY_SIZE], struct error *err)
{
    if (access(key_or_path, F_OK) == 0 || !key_check(key_or_path, err))
        return read_key(key_or_path, key, err);
    memcpy(key, key_or_path, KEY_SIZE);
    return true;
}

static bool write_key(const char *path, const char *key, mode_t mode, struct error *err)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file < 0)
        return refuse(err, "cannot make %s: %s", path, strerror(errno));
    bool ok = dprintf(file, "%s\n", key) == KEY_SIZE;
    return (close(file) == 0 && ok) || fail(err, "cannot write %s: %s", path, strerror(errno));
}

bool key_pair_create(const char *name, struct key_pair *pair, struct error *err)
{
    /* In a configuration file, a value that began with # would be a comment. */
    do {
        if (zmq_curve_keypair(pair->public_key, pair->secret_key) != 0)
            return fail(err, "this libzmq was built without CURVE");
    } while (pair->public_key[0] == '#');
    char *secret_path = allocate_text("%s.key", name);
    char *public_path = allocate_text("%s.pub", name);
    bool ok = write_key(secret_path, pair->secret_key, 0600, err);
    if (ok && !write_key(public_path, pair->public_key, 0644, err)) {
        unlink(secret_path);
        ok = false;
    }
    free(secret_path);
    free(public_path);
    return ok;
}
