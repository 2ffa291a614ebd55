#include "proto/toolpath/readers.h"

static const double longest_s = 1e7, most_watts = 3e4;
static const size_t most_moves = 30000000;

bool add_move(struct path *path, struct vec3 to, double duration_s, double power_w,
              struct error *err)
{
    if (power_w > most_watts)
        return refuse(err,
                      "a power of %g W is more than any beam has; give full_power_w and "
                      "full_power_value under [toolpath] in the job file",
                      power_w);
    if (!(path_end(path).t_s + duration_s <= longest_s))
        return refuse(err, "the path runs for more than the limit of %g s", longest_s);
    if (path->count >= most_moves)
        return refuse(err, "the path has more than the limit of %zu moves", most_moves);
    struct sample end = sample_at(0, to, power_w, 0);
    if (!sample_check(&end, err))
        return false;
    path_move(path, to, duration_s, power_w);
    return true;
}
