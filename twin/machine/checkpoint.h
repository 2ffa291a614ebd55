/* A build's whole state, from which it continues exactly as if it had never stopped.
 *
 * It starts with "MTCK", a version of four bytes, and a hash of eight of the quantities' names,
 * since its values stand in their order. All is little-endian. The rest is whatever
 * machine_archive_build() describes. One that does not match is no loss: the build's samples make
 * the same state again. */
#pragma once

#include "twin/machine/machine.h"

/* The caller frees its bytes. */
struct archive checkpoint_save(struct machine *machine);

/* Resumes the build from it. After a failure the build is there, but cold. */
bool checkpoint_restore(struct machine *machine, const char *build, const struct setup *setup,
                        void *bytes, size_t size, struct error *err);
