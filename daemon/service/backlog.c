#include "daemon/service/backlog.h"

#include "base/memory.h"

struct waiting {
    struct telemetry telemetry;
    struct waiting *next;
};

void backlog_add(struct backlog *backlog, const struct telemetry *telemetry)
{
    struct waiting *added = allocate_copy(&(struct waiting){*telemetry}, sizeof *added);
    *(backlog->count++ > 0 ? &backlog->last->next : &backlog->first) = added;
    backlog->last = added;
}

bool backlog_take(struct backlog *backlog, struct telemetry *telemetry)
{
    if (backlog->count == 0)
        return false;
    struct waiting *taken = backlog->first;
    *telemetry = taken->telemetry;
    backlog->first = taken->next;
    backlog->count--;
    free(taken);
    return true;
}
