/* Prometheus's text format. */
#pragma once

#include "daemon/web/web_state.h"

/* The caller frees it. */
char *metrics_text(const struct web_state_copy *web_state);
