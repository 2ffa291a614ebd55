/* The requests of `meltwin ctl`. docs/protocol.md describes them. */
#pragma once

#include "daemon/service/endpoints.h"
#include "daemon/service/fleet.h"

/* Always answers: a refusal is {"error": text}. The caller releases the reply. */
json_t *command_answer(struct fleet *fleet, const struct asker *asker, struct frames *frames,
                       double host_s);
