"""Runs a program and says what it cost."""

import json
import os
import subprocess
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from harness import BIN, BUILD

BENCH = BUILD / "tests" / "bench"
PEERS = Path(__file__).parent / "peers"
PEER_PYTHON = Path(os.environ["PEERS"]) / "bin" / "python"


class Cost(NamedTuple):
    seconds: float
    cpu_s: float
    peak_mb: float
    output: str

    @property
    def json(self):
        return json.loads(self.output)


def cost(*command, **environment):
    # A child of this process would count the interpreter's memory as its own.
    measured = ["/usr/bin/time", "-f", "%M", "-o", "peak", *map(str, command)]
    started = perf_counter()
    process = subprocess.Popen(
        measured, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=os.environ | environment
    )
    output = process.stdout.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = perf_counter() - started
    assert status == 0, command
    peak_mb = int(Path("peak").read_text()) / 1024
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak_mb, output)


def meltwin_cost(*words, repeats=1):
    return min(cost(BIN / "meltwin", *words) for _ in range(repeats))


def peer(script, *arguments):
    return cost(PEER_PYTHON, "-B", PEERS / script, *arguments)


def write_wall(name, layers, length_mm=20, power_w=450):
    moves = (f"G0 Z{(n + 1) / 2}\nG1 X{(1 - n % 2) * length_mm} F300\n" for n in range(layers))
    Path(name).write_text(f"G0 Z0.5\nM3 S{power_w}\n" + "".join(moves))
    return name
