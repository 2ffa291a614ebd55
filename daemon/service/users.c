#include "daemon/service/users.h"

#include <grp.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union address {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
};

static void take_address(const union address *address, __be16 *port, __be32 host[4])
{
    bool is_six = address->any.sa_family == AF_INET6;
    *port = is_six ? address->six.sin6_port : address->four.sin_port;
    if (is_six)
        memcpy(host, &address->six.sin6_addr, sizeof address->six.sin6_addr);
    else
        host[0] = address->four.sin_addr.s_addr;
}

/* Asks the kernel about the socket at the far end. One that has been closed has no owner, and would
 * pass for root's. */
static bool owner_of_tcp_peer(const union address *ours, const union address *theirs, uid_t *owner)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } request = {{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
                 {(__u8)ours->any.sa_family, IPPROTO_TCP, .idiag_states = 1U << TCP_ESTABLISHED,
                  .id.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}};
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } reply = {0};
    take_address(theirs, &request.body.id.idiag_sport, request.body.id.idiag_src);
    take_address(ours, &request.body.id.idiag_dport, request.body.id.idiag_dst);
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
    bool ok = write(kernel, &request, sizeof request) == sizeof request &&
              read(kernel, &reply, sizeof reply) == sizeof reply &&
              reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
              reply.body.idiag_state == TCP_ESTABLISHED && reply.body.idiag_inode != 0;
    close(kernel);
    *owner = reply.body.idiag_uid;
    return ok;
}

static bool owner_of_peer(int descriptor, uid_t *owner)
{
    union address ours = {0};
    union address theirs = {0};
    struct ucred peer = {0};
    if (getsockname(descriptor, &ours.any, &(socklen_t){sizeof ours}) != 0)
        return false;
    if (ours.any.sa_family != AF_UNIX)
        return getpeername(descriptor, &theirs.any, &(socklen_t){sizeof theirs}) == 0 &&
               owner_of_tcp_peer(&ours, &theirs, owner);
    bool ok =
        getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0;
    *owner = peer.uid;
    return ok;
}

bool user_of_peer(int descriptor, struct user *user)
{
    if (!owner_of_peer(descriptor, &user->id))
        return false;
    const struct passwd *entry = getpwuid(user->id);
    if (entry)
        snprintf(user->name, sizeof user->name, "%s", entry->pw_name);
    else
        snprintf(user->name, sizeof user->name, "%u", user->id);
    return true;
}

bool user_is_trusted(const struct user *user, const char *group)
{
    enum { MOST_GROUPS = 1024 };
    if (user->id == 0 || user->id == geteuid())
        return true;
    const struct group *trusted = *group ? getgrnam(group) : NULL;
    gid_t trusted_id = trusted ? trusted->gr_gid : 0;
    const struct passwd *entry = trusted ? getpwuid(user->id) : NULL;
    gid_t groups[MOST_GROUPS];
    int count = MOST_GROUPS;
    if (!entry || getgrouplist(user->name, entry->pw_gid, groups, &count) < 0)
        return false;
    for (int i = 0; i < count; i++)
        if (groups[i] == trusted_id)
            return true;
    return false;
}
