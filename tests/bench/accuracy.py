"""The twin against the fine solver. These measure quality, not time."""

import math
import random
from itertools import count
from pathlib import Path

from harness import OUTPUTS, meltwin, rows
from timing import BENCH, cost


def unseen():
    meltwin("campaign", "--design", "unseen", "-n", 40, "--seed", 2, "-o", "runs")
    print(meltwin("evaluate", *Path("runs").glob("*.csv")).stdout, end="")


def tube_corners():
    """A hexagonal tube: it begins on a cold plate and ends as a hot, thin wall."""
    for side in count():
        angle = side * math.pi / 3
        yield 25 * math.cos(angle), 25 * math.sin(angle), 0.5 + side // 6 / 2


def pad_corners():
    """One wide layer: its end is like its beginning, so only drift could set them apart."""
    for turn in count():
        yield 100 * ((turn + 1) // 2 % 2), 1.4 * (turn // 2), 0.5


def write_long_build(name, corners):
    """21 minutes, with a new power and speed on every side."""
    chance = random.Random(1)
    at = next(corners)
    lines, seconds = ["G0 X{:.3f} Y{:.3f} Z{}".format(*at), "M3"], 0
    while seconds < 1260:
        to, speed, power = next(corners), chance.uniform(4, 10), chance.uniform(450, 800)
        lines += [f"G1 X{to[0]:.3f} Y{to[1]:.3f} F{60 * speed:.0f} S{power:.0f}", f"G0 Z{to[2]}"]
        seconds, at = seconds + math.dist(at, to) / speed, to
    Path(name).write_text("\n".join(lines))


def drift():
    print("mean error, %:", *OUTPUTS)
    for name, corners in (("pad", pad_corners()), ("tube", tube_corners())):
        write_long_build("long.gcode", corners)
        truth, twin = (rows(meltwin(how, "long.gcode").stdout) for how in ("simulate", "predict"))
        for minute in (1, 3, 6, 11, 16, 21):
            pairs = list(zip(truth, twin))[max(30, 6000 * (minute - 1)) : 6000 * minute - 100]
            errors = (
                sum(abs(a[o] - b[o]) for a, b in pairs) / sum(a[o] for a, _ in pairs)
                for o in OUTPUTS
            )
            print(f"{name:4} minute {minute:2}:", *(f"{100 * error:.2f}" for error in errors))


def field():
    trials = cost(BENCH, "field", 1, 40).json
    for name in OUTPUTS:
        errors = [100 * trial[name]["error"] for trial in trials]
        inside = 100 * sum(trial[name]["inside"] for trial in trials) / len(trials)
        print(f"{name:12} {sum(errors) / len(errors):.1f} %, at worst {max(errors):.1f};"
              f" {inside:.0f} % inside the interval")
    paces = sorted(t["times_real_time"] for t in trials if 0.8 < t["spot_mm"] < 1.25)
    print(f"spots near 1 mm: {paces[0]:.0f} to {paces[-1]:.0f} times real time")
    print(f"the slowest of all: {min(t['times_real_time'] for t in trials):.0f} times")
