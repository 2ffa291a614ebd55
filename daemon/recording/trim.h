/* Deletes the builds that the retention no longer keeps. */
#pragma once

#include "daemon/recording/writes.h"

enum trim_result { TRIM_NEEDLESS, TRIM_PROGRESSED, TRIM_FAILED };

/* One small step. It holds up no recording, and needs little room on a disk that is filling. */
enum trim_result trim_oldest(struct writer *writer, struct retention retention, double unix_time,
                             struct error *err);
