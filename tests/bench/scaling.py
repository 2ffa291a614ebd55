"""Each command on a small input, and on a usual one and one ten times its size."""

import random
from pathlib import Path

from harness import EXAMPLES, meltwin
from service import serving
from timing import meltwin_cost, write_wall


def write_beads(count):
    chance = random.Random(1)
    lines = ["power_kw,speed_mm_s,wire_feed_cm_min,height_mm,width_mm"]
    for _ in range(count):
        power, speed, feed = (chance.randrange(6) + low for low in (2, 3, 12))
        height, width = feed / speed + chance.gauss(0, 0.1), power + chance.gauss(3, 0.1)
        lines.append(f"{power},{speed},{10 * feed},{height:.2f},{width:.2f}")
    Path("beads.csv").write_text("\n".join(lines))


def costs(size):
    write_wall("wall.gcode", 3 * size, length_mm=60, power_w=350)
    write_beads(30 * size)
    spent = {"simulate": meltwin_cost("simulate", "wall.gcode", "-o", "run.csv")}
    for command in ("info", "predict", "report"):
        spent[command] = meltwin_cost(command, "run.csv", "-o", "out")
    spent["train"] = meltwin_cost("train", "run.csv", "run.csv", "--epochs", 2, "-o", "out")
    with serving() as daemon:
        spent["replay"] = meltwin_cost("replay", "run.csv", "--speed", 0, *daemon.endpoints)
    spent["export"] = meltwin_cost("builds", "export", "last", "--state-dir", "state", "-o", "out")
    spent["beads fit"] = meltwin_cost("beads", "fit", "beads.csv", "-o", "out")
    return spent


def tenfold():
    usual, large = costs(1), costs(10)
    for command, small in usual.items():
        big = large[command]
        print(f"{command:10} {small.seconds:6.2f} to {big.seconds:6.2f} s,"
              f" {small.peak_mb:4.0f} to {big.peak_mb:4.0f} MB")


def startup():
    track = EXAMPLES / "bare_plate.gcode"
    with serving() as daemon:
        status = ["ctl", "--control", daemon.control, "status"]
        meltwin(*status)
        for words in (["--help"], ["info", track], ["predict", track], status):
            print(f"{words[0]:8} {1000 * meltwin_cost(*words, repeats=10).seconds:.1f} ms")
