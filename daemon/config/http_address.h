/* Where the dashboard listens. */
#pragma once

#include "base/error.h"

enum { ENDPOINT_SIZE = 256 };

/* Of "name:port" or "[address]:port". Returns the port's text, which may be empty. */
const char *http_address_split(const char *address, char host[ENDPOINT_SIZE]);

/* HOST:PORT on loopback, or "off". */
bool http_address_check(const char *address, struct error *err);
