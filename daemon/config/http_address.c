#include "daemon/config/http_address.h"

#include <stdio.h>
#include <string.h>

#include "proto/wire/sockets.h"

const char *http_address_split(const char *address, char host[ENDPOINT_SIZE])
{
    bool is_bracketed = *address == '[';
    size_t length = strcspn(address + is_bracketed, is_bracketed ? "]" : ":");
    const char *end = address + is_bracketed + length;
    snprintf(host, ENDPOINT_SIZE, "%.*s", (int)length, address + is_bracketed);
    return end + strspn(end, "]:");
}

bool http_address_check(const char *address, struct error *err)
{
    char host[ENDPOINT_SIZE];
    const char *port = http_address_split(address, host);
    if (strcmp(address, "off") == 0 || (host_is_local(host) && is_port(port)))
        return true;
    return refuse(err,
                  "\"%s\" is not off, or a loopback address such as 127.0.0.1:7780. "
                  "To share the dashboard, put a reverse proxy in front of it",
                  address);
}
