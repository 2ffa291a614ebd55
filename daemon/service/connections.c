#include "daemon/service/connections.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>

enum { DESCRIPTOR_BITS = 16, MOST_DESCRIPTORS = 1 << DESCRIPTOR_BITS };

/* ZMTP 3: a greeting, and then frames, each with a byte of flags and a size of one or eight. */
enum { SIGNATURE = 0xff, GREETING_BYTES = 64, FLAG_LONG = 2 };

/* What libzmq keeps for a frame besides its bytes, and the buffer that one read may leave in use.
 */
enum { FRAME_COST = 128, BUFFER_COST = 16 << 10 };

static struct meter {
    _Atomic uint64_t cookie; /* the kernel's number for the socket */
    _Atomic uint64_t stamp;  /* ours, from its first read */
    _Atomic uint64_t held;
    /* Only the thread that reads it uses these. */
    bool is_zmtp;
    uint64_t to_skip, size;
    int size_bytes_left;
} meters[MOST_DESCRIPTORS];

static _Atomic uint64_t latest_stamp, ended;

static uint64_t cookie_of(int descriptor)
{
    uint64_t cookie = 0;
    getsockopt(descriptor, SOL_SOCKET, SO_COOKIE, &cookie, &(socklen_t){sizeof cookie});
    return cookie;
}

uint64_t connection_stamp(void)
{
    return ++latest_stamp;
}

static uint64_t count_frames(struct meter *meter, const unsigned char *bytes, size_t size)
{
    uint64_t frames = 0;
    for (size_t at = 0; at < size;) {
        if (meter->to_skip > 0) {
            size_t skipped = meter->to_skip < size - at ? meter->to_skip : size - at;
            meter->to_skip -= skipped;
            at += skipped;
        } else if (meter->size_bytes_left > 0) {
            meter->size = meter->size << 8 | bytes[at++];
            meter->to_skip = --meter->size_bytes_left == 0 ? meter->size : 0;
        } else {
            meter->size_bytes_left = bytes[at++] & FLAG_LONG ? 8 : 1;
            meter->size = 0;
            frames++;
        }
    }
    return frames;
}

/* The dashboard's connections come here too, and are told apart by their first byte. */
static bool is_within_limit(int descriptor, const unsigned char *bytes, size_t size)
{
    if (descriptor >= MOST_DESCRIPTORS)
        return false;
    struct meter *meter = &meters[descriptor];
    uint64_t cookie = cookie_of(descriptor);
    if (meter->cookie != cookie) {
        meter->stamp = connection_stamp();
        meter->cookie = cookie;
        meter->held = 0;
        meter->is_zmtp = bytes[0] == SIGNATURE;
        meter->to_skip = GREETING_BYTES;
        meter->size_bytes_left = 0;
    }
    if (!meter->is_zmtp)
        return true;
    uint64_t cost =
        (size > BUFFER_COST ? size : BUFFER_COST) + FRAME_COST * count_frames(meter, bytes, size);
    return atomic_fetch_add(&meter->held, cost) + cost <= MOST_HELD_BYTES;
}

ssize_t metered_recv(int descriptor, void *bytes, size_t size, int flags) __asm__("recv");
ssize_t metered_recv(int descriptor, void *bytes, size_t size, int flags)
{
    ssize_t got = recvfrom(descriptor, bytes, size, flags, NULL, NULL);
    if (got <= 0 || flags != 0 || is_within_limit(descriptor, bytes, (size_t)got))
        return got;
    ended++;
    errno = ECONNRESET;
    return -1;
}

uint64_t connection_note_message(const zmq_msg_t *message)
{
    const char *stamp = zmq_msg_gets(message, STAMP_PROPERTY);
    int descriptor = zmq_msg_get(message, ZMQ_SRCFD);
    if (!stamp || descriptor < 0 || descriptor >= MOST_DESCRIPTORS)
        return 0;
    meters[descriptor].held = 0;
    return strtoull(stamp, NULL, 10) << DESCRIPTOR_BITS | (unsigned)descriptor;
}

/* A connection is first read before its handshake, so a later one has a later stamp. */
int connection_descriptor(uint64_t connection)
{
    int descriptor = (int)(connection % MOST_DESCRIPTORS);
    const struct meter *meter = &meters[descriptor];
    bool is_open = connection != 0 && meter->cookie == cookie_of(descriptor) &&
                   meter->stamp < connection >> DESCRIPTOR_BITS;
    return is_open ? descriptor : -1;
}

uint64_t connections_ended(void)
{
    return ended;
}
