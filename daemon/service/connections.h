/* The connections under the daemon's ZeroMQ sockets, which libzmq gives no hold on.
 *
 * libzmq keeps a message until its last frame has come, however many there are. So the daemon
 * supplies the recv() that libzmq reads with, counts there what each connection has sent since one
 * of its messages was last taken, and ends a connection that passes the limit. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <zmq.h>

enum { MOST_HELD_BYTES = 24 << 20 };

/* The property of a message that holds its connection's stamp. */
#define STAMP_PROPERTY "X-Stamp"

/* For a connection whose handshake is being answered. */
uint64_t connection_stamp(void);

/* Call it with each message that is taken. No other connection has the same number, though it may
 * come to have the same descriptor. */
uint64_t connection_note_message(const zmq_msg_t *message);

/* Its descriptor, or -1 if it has closed. */
int connection_descriptor(uint64_t connection);

/* How many have been ended for passing the limit. */
uint64_t connections_ended(void);
