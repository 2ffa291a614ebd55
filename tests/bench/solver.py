"""The fine solver and the twin, on one core."""

import json
import math
import sys
from pathlib import Path

from harness import EXAMPLES, meltwin
from timing import PEERS, cost, meltwin_cost, write_wall


def simulate(*words, repeats=1):
    return meltwin_cost("simulate", "--threads", 1, *words, "-o", "run.csv", repeats=repeats)


def duration_s(path):
    return json.loads(meltwin("info", "--json", path).stdout)["duration_s"]


def against_calculix():
    theirs = cost(sys.executable, PEERS / "calculix_track.py", 600, 5).cpu_s
    ours = simulate("--job", EXAMPLES / "bare_plate.ini", EXAMPLES / "bare_plate.gcode", repeats=5)
    print(f"bare plate: {ours.cpu_s:.3f} CPU s, CalculiX {theirs:.1f}:"
          f" {theirs / ours.cpu_s:.0f} times")
    meltwin("campaign", "--design", "paper", "-o", "paper")
    rates = [
        duration_s(run) / simulate("--job", run.with_suffix(".ini"), run).seconds
        for run in sorted(Path("paper").glob("*.csv"))[::4]
    ]
    print(f"runs of the paper: {min(rates):.0f} to {max(rates):.0f} times real time")


def volume():
    write_wall("wall.gcode", 3)
    for name, side_mm in (("one", 40), ("ten", 40 * math.sqrt(10))):
        half = side_mm / 2
        Path("job.ini").write_text(
            f"[substrate]\nx_mm = {10 - half} {10 + half}\ny_mm = {-half} {half}\nz_mm = -10 0"
        )
        spent = simulate("--job", "job.ini", "wall.gcode", repeats=3)
        print(f"substrate of volume {name}: {spent.cpu_s:.2f} CPU s, {spent.peak_mb:.0f} MB")
    for layers in (4, 40):
        spent = simulate(write_wall("wall.gcode", layers, power_w=350))
        print(f"wall of {layers} layers: {1e4 * spent.cpu_s / duration_s('wall.gcode'):.0f} us"
              f" a tick, {spent.peak_mb:.0f} MB")


def twin():
    """A square tube, 100 mm each way."""
    ring = "G1 X100 F600\nY100\nX0\nY0\n"
    layers = "".join(f"G0 Z{(n + 1) / 2}\n{ring}" for n in range(200))
    Path("tube.gcode").write_text("G0 Z0.5\nM3 S600\n" + layers)
    spent = meltwin_cost("predict", "tube.gcode", "-o", "run.csv")
    built_s = duration_s("tube.gcode")
    print(f"{built_s:.0f} s of build in {spent.cpu_s:.1f} CPU s:"
          f" {built_s / spent.cpu_s:.0f} times real time, {spent.peak_mb:.1f} MB")
