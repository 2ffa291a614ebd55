"""Telemetry in; predictions, alerts and setpoints out."""

import json
import math
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BIN, EXAMPLES, IS_SANITIZED, OUTPUTS, Client, eventually, meltwin, rows, track

INPUTS = ("t_s", "x_mm", "y_mm", "z_mm", "power_w", "speed_mm_s")


def make_run(name, power_w):
    Path("path.gcode").write_text(f"G0 Z0.5\nM3 S{power_w}\nG1 X8 F300\nY4\nM5\nG4 P0.2")
    meltwin("predict", "path.gcode", "-o", name)
    return rows(meltwin("predict", name).stdout)


def assert_same_outputs(published, written):
    """A run's file rounds its numbers."""
    assert len(published) == len(written)
    for message, row in zip(published, written):
        assert [message[o] for o in OUTPUTS] == pytest.approx([row[o] for o in OUTPUTS], rel=1e-6)


def test_interleaved_machines_each_equal_predict(client):
    runs = {name: make_run("run.csv", w) for name, w in (("m1", 400), ("m10", 700), ("b", 1000))}
    answers = {name: [] for name in runs}
    for tick in range(len(runs["m1"])):
        for name, run in runs.items():
            answers[name].append(client.ask(name, {key: run[tick][key] for key in INPUTS}))
    for name, run in runs.items():
        assert_same_outputs(answers[name], run)
        for answer in answers[name]:
            assert all(answer[f"{o}_low"] <= answer[o] <= answer[f"{o}_high"] for o in OUTPUTS)


def test_the_example_client_equals_predict(daemon):
    run = make_run("run.csv", 600)
    command = [sys.executable, EXAMPLES / "client.py", "run.csv", "m1"]
    printed = subprocess.check_output([*command, daemon.telemetry, daemon.publish], text=True)
    assert_same_outputs([json.loads(line) for line in printed.splitlines()], run)


@pytest.mark.parametrize("transport", ["tcp", "ipc"])
def test_replay_loses_nothing_at_full_speed(unstarted, transport):
    if transport == "ipc":
        unstarted.endpoints = ["--telemetry", "ipc://in", "--publish", "ipc://out"]
    daemon = unstarted.start()
    meltwin("predict", EXAMPLES / "wall.gcode", "-o", "run.csv")
    daemon.replay("run.csv")
    if IS_SANITIZED:  # it would not get through its socket's queue in the time that a stop allows
        count = len(rows(Path("run.csv").read_text()))
        eventually(lambda: daemon.status()["samples"] == count, 300)
    daemon.stop()
    recorded = rows(daemon.builds("export", "last").stdout)
    assert_same_outputs(recorded, rows(meltwin("predict", "run.csv").stdout))


def test_replay_without_a_daemon_says_so(unstarted):
    failed = meltwin("replay", EXAMPLES / "wall.gcode", *unstarted.endpoints, status=1)
    assert unstarted.telemetry in failed.stderr


def true_depth_mm(later_w):
    Path("step.gcode").write_text(f"G0 Z0.5\nM3 S600\nG1 X15 F300\nX20 S{later_w}")
    return rows(meltwin("simulate", "step.gcode", "--threads", 1).stdout)[-1]["depth_mm"]


@pytest.mark.parametrize("share", [0.8, 1.2])
def test_an_advisory_setpoint_halves_the_error_in_the_solver(daemon, client, share):
    unchanged_mm = true_depth_mm(600)
    wanted_mm = share * unchanged_mm
    for tick in range(280):
        client.ask("m1", track(tick))
    daemon.ctl("target", "m1", f"depth_mm={wanted_mm}")
    for tick in range(280, 301):
        client.ask("m1", track(tick))
    said = [message for topic, message in client.heard if topic == "setpoint/m1/"]
    setpoint = said[-1] if said else client.receive("setpoint", "m1")
    assert setpoint["mode"] == "advisory"
    errors = abs(unchanged_mm - wanted_mm), abs(true_depth_mm(setpoint["power_w"]) - wanted_mm)
    print("error before and after, mm:", errors)
    assert errors[1] < errors[0] / 2


def test_an_alert_is_raised_acknowledged_shelved_and_watched(daemon, client):
    daemon.ctl("set", "m1", "depth_mm_band=2.5:3")
    for tick in range(200):
        client.send("m1", track(tick))
    alert = client.receive("alert", "m1", name="depth_mm_low", state="raised")
    assert "2.5" in alert["text"] and "z 0.50 mm" in alert["text"]
    daemon.ctl("ack", "m1", "depth_mm_low")
    client.receive("alert", "m1", name="depth_mm_low", state="acknowledged")
    daemon.ctl("shelve", "m1", "depth_mm_low", 60)
    client.receive("alert", "m1", name="depth_mm_low", state="shelved")

    command = [BIN / "meltwin", "watch", "--publish", daemon.publish, "--machine", "m2"]
    with subprocess.Popen([*command, "--json", "-n", "1"], stdout=subprocess.PIPE) as watch:
        ticks = iter(range(10**6))
        eventually(lambda: client.send("m2", track(next(ticks))) or watch.poll() is not None)
        assert json.load(watch.stdout)["quality"] == "good"


def test_the_plant_obeys_an_armed_machine_and_repeats_in_lockstep(daemon):
    Path("line.gcode").write_text("G0 Z0.5\nM3 S900\nG1 X15 F300")
    runs = []
    for machine in ("a", "b"):
        daemon.arm(machine)
        plant = ["plant", "line.gcode", "--machine", machine, "--lockstep", *daemon.endpoints]
        runs.append(rows(meltwin(*plant).stdout))
    assert runs[0] == runs[1]
    assert math.isclose(runs[0][-2]["depth_mm"], 1.2, abs_tol=0.06)


def test_a_wrong_command_names_the_cause(daemon):
    assert "depht_mm" in daemon.ctl("target", "m1", "depht_mm=1", status=2).stderr
    with Client(daemon) as client:
        assert client.ask("m1", track(0))["quality"] == "good"
