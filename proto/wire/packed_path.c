#include "proto/wire/packed_path.h"

#include <string.h>

_Static_assert(sizeof(struct waypoint) == 5 * sizeof(double), "a waypoint is its own packed form");

bool path_unpack(const void *bytes, size_t size, struct path *path, struct error *err)
{
    *path = (struct path){0};
    struct waypoint before = {0};
    size_t count = size / sizeof before;
    if (count > MOST_PACKED_POINTS || size % sizeof before != 0)
        return refuse(err, "a toolpath is five doubles for each of at most %d points",
                      MOST_PACKED_POINTS);
    for (size_t i = 0; i < count; i++) {
        struct waypoint point;
        memcpy(&point, (const char *)bytes + i * sizeof point, sizeof point);
        struct sample sample = sample_at(point.t_s, point.at, point.power_w, NAN);
        if (!sample_check(&sample, err)) {
            path_release(path);
            return failed_at(err, "point %zu of the toolpath", i + 1);
        }
        path_move(path, point.at, i > 0 ? greater(point.t_s - before.t_s, 0) : 0, before.power_w);
        before = point;
    }
    return true;
}
