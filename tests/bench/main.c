#include <string.h>

#include "base/memory.h"
#include "tests/bench/bench.h"

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        measure *run;
        int arguments;
    } measures[] = {{"ticks", measure_ticks, 1},       {"epochs", measure_epochs, 0},
                    {"search", measure_search, 1},     {"control", measure_control, 1},
                    {"mismatch", measure_mismatch, 0}, {"alerts", measure_alerts, 0},
                    {"latency", measure_latency, 2},   {"throughput", measure_throughput, 3},
                    {"fleet", measure_fleet, 4},       {"proxy", run_proxy, 2},
                    {"field", measure_field, 2}};
    for (int i = 0; i < COUNT_OF(measures); i++)
        if (argc == 2 + measures[i].arguments && strcmp(argv[1], measures[i].name) == 0)
            return json_dumpf(measures[i].run(argv + 2), stdout, JSON_REAL_PRECISION(6));
    fputs("This is run by scripts/bench.\n", stderr);
    return 2;
}
