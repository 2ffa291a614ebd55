/* The field alone against the simulator, on random machines. */
#include "tests/bench/bench.h"
#include "tests/bench/machines.h"

/* The arguments are the first seed and the count. */
json_t *measure_field(char **arguments)
{
    json_t *results = json_array();
    for (long i = 0; i < strtol(arguments[1], NULL, 10); i++) {
        struct field_trial trial =
            try_field_alone(strtoull(arguments[0], NULL, 10) + (uint64_t)i, (struct range){0.6, 4});
        json_t *result = json_pack("{sf sf}", "spot_mm", trial.spot_mm, "times_real_time",
                                   trial.times_real_time);
        for (int k = 0; k < POOL_OUTPUTS; k++)
            json_object_set_new(result, output_quantities[k].name,
                                json_pack("{sf sf}", "error",
                                          trial.difference.error[k] / trial.difference.truth[k],
                                          "inside", trial.inside[k]));
        json_array_append_new(results, result);
    }
    return results;
}
