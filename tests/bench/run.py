"""Times meltwin beside its peers, and prints the ratios. scripts/bench runs this."""

import sys
import tempfile
from contextlib import chdir

import accuracy
import loop
import models
import scaling
import service
import solver

BENCHMARKS = {
    "ticks": models.ticks,
    "epochs": models.epochs,
    "search": models.search,
    "solver": solver.against_calculix,
    "volume": solver.volume,
    "twin": solver.twin,
    "service": service.against_peers,
    "fleet": service.fleet,
    "disturbed": service.disturbed,
    "recordings": service.recordings,
    "scaling": scaling.tenfold,
    "startup": scaling.startup,
    "unseen": accuracy.unseen,
    "field": accuracy.field,
    "drift": accuracy.drift,
    "control": loop.control,
    "mismatch": loop.mismatch,
    "alerts": loop.alerts,
}

if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
    sys.exit(f"{', '.join(unknown)}: the benchmarks are {', '.join(BENCHMARKS)}")
for name in sys.argv[1:] or BENCHMARKS:
    print(f"\n== {name}", flush=True)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        BENCHMARKS[name]()
