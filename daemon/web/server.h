/* HTTP on loopback: the dashboard, /metrics and /healthz. It only reads. */
#pragma once

#include "daemon/web/web_state.h"

struct web_server;

/* The address must have been checked. With "off", *server is NULL. `hosts` lists the names, besides
 * loopback's, that requests may use.
 */
bool web_server_start(struct web_server **server, const char *address, const char *hosts,
                      struct web_state *web_state, struct error *err);
void web_server_stop(struct web_server *server);
