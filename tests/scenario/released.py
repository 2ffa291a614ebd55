"""What a user of a release has stored, and the builds that it holds.

To write a release's folder under tests/data/released, build that release, and then:
    MELTWIN_BUILD=ITS_BUILD python3 released.py FOLDER
"""

import gzip
import json
import math
import os
import shutil
import sys
import tempfile
from pathlib import Path

from harness import EXAMPLES, Client, Daemon, eventually, meltwin, track

RECORDED, CONTINUED = range(200), range(200, 260)
PATH = "G0 Z0.5\nM3 S600\nG1 X6 F300\nM5\nG0 Z1\nM3\nG1 X0\n"
CONFIGURATION = """
[machine]
model = network.safetensors
[machine wire]
model = beads.safetensors
"""


def odd_build():
    """With a reading, a time that leaps ahead for one sample, and a clock that is reset."""
    for tick in range(150):
        t_s = 900.0 if tick == 60 else tick / 100 + 500 * (tick < 100)
        reading = {"measured_peak_temp_c": 1900 + 20 * math.sin(tick)}
        yield track(tick, 600.0 * (tick < 140), t_s=t_s, build="odd", **reading)


def open_sample(machine, tick):
    if machine == "wire":
        return track(tick, 2600.0, speed_mm_s=2.8, wire_feed_mm_s=20 + tick / 100, build="bead")
    return track(tick, 500.0 + tick, build="open")


def save(path, text):
    path.write_bytes(gzip.compress(text.encode(), mtime=0))


def load(path):
    return gzip.decompress(path.read_bytes()).decode()


def make_models():
    meltwin("campaign", "-n", 12, "-o", "runs")
    runs = sorted(Path("runs").glob("*.csv"))
    meltwin("train", *runs, "--units", 8, "--layers", 1, "--epochs", 2, "-o", "network.safetensors")
    meltwin("beads", "fit", EXAMPLES / "wire_beads.csv", "-o", "beads.safetensors")


def record(daemon):
    daemon.ctl("target", "m1", "depth_mm=1.2")
    daemon.ctl("set", "m1", "power_w=200:900", "depth_mm_band=2.5:3")
    daemon.ctl("load", "m1", "--job", EXAMPLES / "plate.ini", "--toolpath", "path.gcode")
    with Client(daemon) as client:
        for sample in odd_build():
            client.ask("m1", sample)
        for tick in RECORDED:
            for machine in ("m1", "wire"):
                client.ask(machine, open_sample(machine, tick))
        eventually(lambda: daemon.status("m1")["machines"]["m1"]["setpoint"])
    daemon.stop()


def make(folder):
    Path("meltwind.conf").write_text(CONFIGURATION)
    Path("path.gcode").write_text(PATH)
    make_models()
    daemon = Daemon(Path.cwd())
    record(daemon.start("--config", "meltwind.conf"))
    for file in (daemon.state / "meltwin.db", "network.safetensors", "beads.safetensors"):
        shutil.copy(file, folder)

    listed = json.loads(daemon.builds("--json").stdout)
    answers = {"list": listed, "continued": {}}
    for action in ("export", "events", "job"):
        answers[action] = [daemon.builds(action, build["id"]).stdout for build in listed]
    answers["network"] = meltwin("predict", "path.gcode", "--model", "network.safetensors").stdout
    beads = ["beads", "predict", "beads.safetensors", EXAMPLES / "wire_beads.csv"]
    answers["beads"] = meltwin(*beads).stdout
    with Client(daemon.start("--config", "meltwind.conf")) as client:
        for machine in ("m1", "wire"):
            samples = (open_sample(machine, tick) for tick in CONTINUED)
            answers["continued"][machine] = [client.ask(machine, sample) for sample in samples]
    daemon.stop()
    save(folder / "answers.json.gz", json.dumps(answers))


if __name__ == "__main__":
    destination = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        make(destination)
