/* Prometheus's text format. */
#pragma once

#include "daemon/web/board.h"

/* The caller frees it. */
char *metrics_text(const struct board_copy *board);
