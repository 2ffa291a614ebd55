/* After a restart: brings back each machine's settings, and the build that it was in. */
#pragma once

#include "daemon/service/fleet.h"

/* What cannot be brought back is logged and passed over. */
void recover_machines(struct fleet *fleet, double host_s);
