#include "daemon/leap.h"

#include "proto/base/memory.h"

struct leap *leap_create(const struct machine *machine)
{
    struct leap leap = {twin_duplicate(machine->twin), twin_duplicate(machine->shadow),
                        twin_duplicate(machine->uncorrected), machine->now};
    return allocate_copy(&leap, sizeof leap);
}

void leap_destroy(struct leap *leap)
{
    if (!leap)
        return;
    twin_destroy(leap->twin);
    twin_destroy(leap->shadow);
    twin_destroy(leap->uncorrected);
    free(leap);
}

void leap_undo(struct leap *leap, struct machine *machine)
{
    struct leap undone = {machine->twin, machine->shadow, machine->uncorrected, machine->now};
    machine->twin = leap->twin;
    machine->shadow = leap->shadow;
    machine->uncorrected = leap->uncorrected;
    machine->now = leap->before;
    machine->now.samples = undone.before.samples;
    *leap = undone;
}
