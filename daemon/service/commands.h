/* The requests of `meltwin ctl`. docs/protocol.md describes them. */
#pragma once

#include "daemon/service/gate.h"
#include "daemon/service/roster.h"

/* Always answers: a refusal is {"error": text}. The caller releases the reply. */
json_t *command_answer(struct roster *roster, const struct asker *asker, struct frames *frames,
                       double host_s);
