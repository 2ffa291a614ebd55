/* A build's whole state, from which it continues exactly as if it had never stopped. */
#pragma once

#include "daemon/machine.h"

/* The caller frees its bytes. */
struct archive checkpoint_save(struct machine *machine);

/* Into a machine that has just begun the same build. After a failure, begin the build again. */
bool checkpoint_restore(struct machine *machine, void *bytes, size_t size, struct error *err);
