/* The requests of `meltwin ctl`. docs/protocol.md describes them. */
#pragma once

#include "daemon/service/roster.h"

/* Always answers: a refusal is {"error": text}. The caller releases the reply. */
json_t *command_answer(struct roster *roster, const struct permission *asker, const void *bytes,
                       size_t size, double host_s);
