/* Which of this host's users is at the other end of a connection. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum { USER_NAME_SIZE = 65 };

struct user {
    uid_t id;
    char name[USER_NAME_SIZE]; /* its number, if it has none */
};

/* Of a connected ipc or loopback socket. False if the kernel cannot say. */
bool user_of_peer(int descriptor, struct user *user);

/* Root, the daemon's own user, or a member of a group, whose name may be empty. */
bool user_is_trusted(const struct user *user, const char *group);
