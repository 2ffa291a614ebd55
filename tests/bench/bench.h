/* The parts of the benchmarks that must be in C. Each prints one JSON object; run.py reads it. */
#pragma once

#include <jansson.h>

typedef json_t *measure(char **arguments);

measure measure_ticks, measure_epochs, measure_search, measure_control, measure_mismatch,
    measure_alerts, measure_field;
measure measure_latency, measure_throughput, measure_fleet, run_proxy;
