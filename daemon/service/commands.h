/* The requests of `meltwin ctl`. docs/protocol.md describes them. */
#pragma once

#include "daemon/service/roster.h"
#include "proto/wire/sockets.h"

/* Always answers: a refusal is {"error": text}. The caller releases the reply. */
json_t *command_answer(struct roster *roster, const struct permission *asker, struct frames *frames,
                       double host_s);
