"""What is recorded, and what comes back after a stop or a crash."""

import contextlib
import json
import os
import random
import resource
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest

from harness import BIN, EXAMPLES, IS_SANITIZED, OUTPUTS, Client, eventually, meltwin, rows
from harness import run_track, track

KILLS = int(os.environ.get("MELTWIN_KILLS", 8))
NUMBERS = ["t_s"] + [name + suffix for name in OUTPUTS for suffix in ("", "_low", "_high")]


def numbers(predictions):
    return [[prediction[name] for name in NUMBERS] for prediction in predictions]


def builds(daemon, machine="m1"):
    return json.loads(daemon.builds("--json", "--machine", machine).stdout)


def recorded_samples(daemon):
    return sum(build["samples"] for build in builds(daemon))


def export(daemon, machine="m1", build="last"):
    return daemon.builds("export", build, "--machine", machine).stdout


def query(daemon, sql):
    address = f"file:{daemon.state}/meltwin.db?mode=ro"
    with contextlib.closing(sqlite3.connect(address, uri=True, timeout=30)) as database:
        return database.execute(sql).fetchall()


def wall(seq):
    """Layers of 5 mm at 100 Hz. A minute's pause after every second one brings a checkpoint."""
    layer, step = divmod(seq, 120)
    x_mm = min(step, 100) * 0.05
    return track(
        seq,
        power_w=600.0 * (step < 100),
        t_s=seq / 100 + 61 * (layer // 2),
        x_mm=5 - x_mm if layer % 2 else x_mm,
        z_mm=(layer + 1) / 2,
        build="wall",
    )


def test_kills_at_random_moments_lose_under_a_second_and_change_no_prediction(daemon):
    chance = random.Random(7)
    answers, resume_at, most_lost_s = [], 0, 0
    for _ in range(KILLS):
        answered_at = {}
        with Client(daemon) as client:
            until = time.monotonic() + chance.uniform(0.1, 1.6)
            seq = resume_at
            while seq == resume_at or time.monotonic() < until:
                answers.append(client.ask("m1", wall(seq)))
                answered_at[seq] = time.monotonic()
                assert (answers[-1]["quality"] == "recovered") == (0 < resume_at == seq)
                seq += 1
                time.sleep(0.005)
            client.send("m1", wall(seq))
            time.sleep(chance.uniform(0, 0.002))
            daemon.kill()

        assert query(daemon, "PRAGMA integrity_check") == [("ok",)]
        before, resume_at = resume_at, recorded_samples(daemon)
        assert before <= resume_at <= seq + 1
        # Up to the last answer: a host that stalls just before the kill is not the daemon's fault.
        if resume_at < seq:
            most_lost_s = max(most_lost_s, answered_at[seq - 1] - answered_at[resume_at])
        daemon.start()

    print(f"{KILLS} kills, {resume_at} samples; at most {most_lost_s:.2f} s was lost")
    assert IS_SANITIZED or most_lost_s <= 1
    count = max(resume_at, *(answer["seq"] for answer in answers)) + 50
    with Client(daemon) as client:
        answers += [client.ask("m1", wall(seq)) for seq in range(resume_at, count)]
        expected = [client.ask("uninterrupted", wall(seq)) for seq in range(count)]
    daemon.stop()
    assert numbers(answers) == numbers(expected[answer["seq"]] for answer in answers)
    assert numbers(rows(export(daemon))) == numbers(expected)
    assert len(builds(daemon)) == 1
    assert "its checkpoint" not in daemon.log()


def test_a_clean_stop_loses_nothing(daemon):
    with Client(daemon) as client:
        expected = [client.ask("uninterrupted", wall(seq)) for seq in range(300)]
        answers = [client.ask("m1", wall(seq)) for seq in range(150)]
        daemon.stop()
    assert numbers(rows(export(daemon))) == numbers(answers)
    with Client(daemon.start()) as client:
        answers += [client.ask("m1", wall(seq)) for seq in range(150, 300)]
    expected[150]["quality"] = "recovered"
    assert answers == expected


def test_a_damaged_checkpoint_is_made_again_from_the_samples(daemon):
    with Client(daemon) as client:
        expected = [client.ask("uninterrupted", wall(seq)) for seq in range(51)]
        for seq in range(50):
            client.ask("m1", wall(seq))
    daemon.stop()
    with contextlib.closing(sqlite3.connect(daemon.state / "meltwin.db")) as database, database:
        assert database.execute("UPDATE checkpoints SET state = substr(state, 1, 99)").rowcount
    with Client(daemon.start()) as client:
        assert client.ask("m1", wall(50)) == expected[50] | {"quality": "recovered"}


def test_a_restart_disarms_and_keeps_the_target(daemon):
    daemon.arm("m1")
    eventually(lambda: query(daemon, "SELECT name FROM machines WHERE armed"))
    daemon.kill()
    status = daemon.start().status("m1")["machines"]["m1"]
    assert (status["mode"], status["targets"]) == ("advisory", {"depth_mm": 1.2})
    with Client(daemon) as client:
        client.send("m1", track(0))
        assert "restarted" in client.receive("alert", "m1", name="disarmed")["text"]


def test_a_crash_after_arming_again_is_announced(daemon):
    daemon.arm("m1")
    with Client(daemon) as client:
        client.send("m1", track(0))
        client.receive("alert", "m1", name="disarmed")
        eventually(lambda: query(daemon, "SELECT build FROM checkpoints"))
        client.ask("m1", track(1, finished=True))
        daemon.ctl("arm", "m1")
    daemon.await_recording("m1")
    eventually(lambda: query(daemon, "SELECT name FROM machines WHERE armed"))
    daemon.kill()
    with Client(daemon.start()) as client:
        client.send("m1", track(2))
        assert "restarted" in client.receive("alert", "m1", name="disarmed")["text"]


def test_a_recovered_build_keeps_its_own_toolpath(daemon):
    def load(machine, moves):
        Path("path.gcode").write_text("G0 Z0.5\nM3 S600\nG1 X3 F300\n" + moves)
        daemon.ctl("load", machine, "--toolpath", "path.gcode")

    with Client(daemon) as client:
        for machine, moves in (("m1", "X0"), ("alike", "X0"), ("straight", "X9")):
            load(machine, moves)
            run_track(client, machine, range(50))
    load("m1", "X9")
    daemon.stop()
    daemon.start()
    powers = []
    for machine in ("m1", "alike", "straight"):
        with Client(daemon) as client:
            run_track(client, machine, range(50, 52))
            daemon.ctl("target", machine, "depth_mm=1.2")
            powers.append(client.receive("setpoint", machine)["power_w"])
    assert powers[0] == powers[1] != powers[2]


def test_a_restart_keeps_every_open_build_whatever_the_limit_on_machines(unstarted):
    Path("meltwind.conf").write_text("[daemon]\nmost_machines = 2\n[machine listed]\n")
    daemon = unstarted.start("--config", "meltwind.conf")
    with Client(daemon) as client:
        for machine in ("m1", "listed"):
            client.ask(machine, track(0))
    daemon.stop()
    machines = daemon.start("--config", "meltwind.conf").status()["machines"]
    assert machines.keys() == {"probe", "m1", "listed"}


def test_time_spent_stopped_counts_towards_a_machines_idleness(daemon, client):
    client.ask("m1", track(0))
    daemon.stop()
    with contextlib.closing(sqlite3.connect(daemon.state / "meltwin.db")) as database, database:
        database.execute("UPDATE builds SET updated = updated - 7 * 86400 WHERE machine = 'm1'")
    assert daemon.start().status()["machines"].keys() == {"probe"}
    eventually(lambda: builds(daemon)[0]["state"] == "finished")


def test_an_alert_that_stood_before_a_restart_is_cleared_after_it(daemon):
    with Client(daemon) as client:
        client.send("m1", track(0))
        client.receive("alert", "m1", name="telemetry_stale", state="raised")
    daemon.stop()
    with Client(daemon.start()) as client:
        client.send("m1", track(1))
        assert client.receive("alert", "m1", name="telemetry_stale")["state"] == "cleared"


def test_an_exported_build_gives_the_recorded_predictions_exactly(daemon):
    daemon.replay(EXAMPLES / "wall.gcode", "--machine", "m1")
    eventually(lambda: daemon.status()["machines"].get("m1", {}).get("finished"), 300)
    count = daemon.status()["machines"]["m1"]["samples"]
    eventually(lambda: recorded_samples(daemon) == count)
    Path("run.csv").write_text(export(daemon))
    recorded = rows(Path("run.csv").read_text())
    assert len(recorded) == count > 6000

    daemon.replay("run.csv", "--machine", "again")
    for kind in ("job", "model"):
        daemon.builds(kind, "last", "--machine", "m1", "-o", kind)
    predicted = meltwin("predict", "run.csv", "--job", "job", "--model", "model").stdout
    assert numbers(rows(predicted)) == numbers(recorded)
    eventually(lambda: [build["samples"] for build in builds(daemon, "again")] == [count], 300)
    assert rows(export(daemon, "again")) == recorded


def test_unrounded_samples_at_an_uneven_rate_are_exported_exactly(daemon, client):
    chance = random.Random(7)
    ticks = [3 * seq + chance.random() for seq in range(100)]
    samples = [
        track(tick, chance.uniform(500, 700), t_s=1.8e9 + tick / 100, seq=seq)
        for seq, tick in enumerate(ticks)
    ]
    answers = [client.ask("m1", sample) for sample in samples]
    eventually(lambda: recorded_samples(daemon) == len(samples))
    daemon.builds("export", "last", "--machine", "m1", "-o", "run.csv")
    daemon.replay("run.csv", "--machine", "again")
    assert numbers(client.receive("prediction", "again") for _ in samples) == numbers(answers)


def test_commands_alerts_and_setpoints_are_recorded(daemon, client):
    daemon.ctl("set", "m1", "power_w=200:900")
    run_track(client, "m1", range(2))
    daemon.ctl("target", "m1", "depth_mm=1.2")
    client.send("m1", track(2, x_mm=1e6))
    setpoint = client.receive("setpoint", "m1")
    setpoint["power_w"] = pytest.approx(setpoint["power_w"], rel=1e-15)
    setpoint["speed_mm_s"] = pytest.approx(setpoint["speed_mm_s"], rel=1e-15)
    daemon.stop()
    lines = daemon.builds("events", "last", "--machine", "m1").stdout.splitlines()
    events = [json.loads(line) for line in lines]
    for wanted in (
        {"kind": "command", "words": ["set", "m1", "power_w=200:900"]},
        {"kind": "command", "words": ["target", "m1", "depth_mm=1.2"]},
        {"kind": "alert", "name": "telemetry_refused", "state": "raised"},
        {"kind": "setpoint", **setpoint},
    ):
        assert any(wanted.items() <= event.items() for event in events), wanted


def record_builds(daemon):
    """An open build, and then five finished ones and an open one from another machine."""
    with Client(daemon) as client:
        client.ask("older", track(0))
        for build in range(6):
            for tick in range(2000):
                client.send("m1", track(tick, 0.0, x_mm=1 / (tick + 3), build=f"b{build}"))
            client.receive("prediction", "m1", build=f"b{build}", seq=1999)
    daemon.stop()


@pytest.mark.parametrize("limit", ["retention_mb", "retention_days"])
def test_retention_removes_whole_finished_builds_oldest_first(daemon, limit):
    record_builds(daemon)
    before = {build["build"]: export(daemon, build=build["id"]) for build in builds(daemon)}
    assert len(before) == 6
    if limit == "retention_mb":
        value = ((daemon.state / "meltwin.db").stat().st_size - 25_000) / 1e6
    else:
        value = 1
        with contextlib.closing(sqlite3.connect(daemon.state / "meltwin.db")) as database, database:
            database.execute("UPDATE builds SET updated = 0 WHERE name IN ('b0', 'b1', 'b2')")
    Path("meltwind.conf").write_text(f"[daemon]\n{limit} = {value}\n")
    daemon.start("--config", "meltwind.conf")
    eventually(lambda: len(builds(daemon)) <= (3 if limit == "retention_days" else 5))
    daemon.stop()

    kept = {build["build"]: export(daemon, build=build["id"]) for build in builds(daemon)}
    assert 2 <= len(kept) and list(kept.items()) == list(before.items())[-len(kept):]
    assert len(builds(daemon, "older")) == 1
    for table in ("blocks", "fresh_blocks", "events", "checkpoints"):
        orphans = f"SELECT * FROM {table} WHERE build NOT IN (SELECT id FROM builds)"
        assert not query(daemon, orphans)


def test_a_full_disk_raises_an_alert_and_predictions_go_on(daemon, client):
    def run_until(state):
        def is_announced():
            answers.append(client.ask("m1", wall(len(answers))))
            return any(
                (topic, said.get("name"), said.get("state")) == ("alert/m1/", "recording", state)
                for topic, said in client.heard
            )

        eventually(is_announced)

    answers = []
    usual = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (4096, usual[1]))
    try:
        run_until("raised")
        assert not daemon.status()["recording"]
    finally:
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, usual)
    run_until("cleared")
    daemon.stop()
    assert numbers(rows(export(daemon))) == numbers(answers)


def test_a_deleted_database_raises_an_alert_and_the_stop_says_what_is_lost(daemon, client):
    run_track(client, "m1", range(10))
    daemon.await_recording("m1")
    for file in daemon.state.iterdir():
        file.unlink()
    run_track(client, "m1", range(10, 40))
    assert "deleted" in client.receive("alert", "m1", name="recording")["text"]
    daemon.process.terminate()
    assert daemon.process.wait(60) == 1
    assert "with 30 samples, are lost" in daemon.log()


def test_a_builds_duration_runs_through_a_reset_of_its_clock(daemon, client):
    for tick in range(101):
        client.ask("m1", track(tick, t_s=tick / 100 + 500 * (tick < 50), build="part"))
    daemon.stop()
    (build,) = builds(daemon)
    assert build["last_t_s"] - build["first_t_s"] == pytest.approx(1)


def test_a_later_schema_is_refused(daemon):
    daemon.stop()
    with contextlib.closing(sqlite3.connect(daemon.state / "meltwin.db")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "schema version 99" in daemon.builds(status=2).stderr


def test_a_start_on_a_full_disk_still_recovers(daemon):
    daemon.ctl("set", "m1", "depth_mm_target=1.2")
    with Client(daemon) as client:
        expected = run_track(client, "uninterrupted", range(51))
        run_track(client, "m1", range(50))
    daemon.stop()
    daemon.log_file.unlink()
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    daemon.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, usual[1])))
    status = daemon.status()
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, usual)
    assert not status["recording"]
    assert status["machines"]["m1"]["targets"] == {"depth_mm": 1.2}
    with Client(daemon) as client:
        assert numbers([client.ask("m1", track(50))]) == numbers(expected[50:])
    eventually(lambda: [build["samples"] for build in builds(daemon)] == [51])


def test_a_part_with_a_wide_footprint_is_saved_at_a_stop(daemon, client):
    places = [(20 * (25 - k if row % 2 else k), 8 * row) for row in range(36) for k in range(26)]
    for seq, (x_mm, y_mm) in enumerate(places):
        client.ask("m1", track(seq, t_s=seq / 9, x_mm=x_mm, y_mm=y_mm))
    daemon.stop()
    assert (len(places),) in query(daemon, "SELECT samples FROM checkpoints")


def test_a_stalled_export_does_not_hold_the_daemons_log_back(daemon, client):
    for tick in range(3000):
        client.send("m1", track(tick, 0.0))
    client.receive("prediction", "m1", seq=2999)
    daemon.await_recording("m1")
    words = ["builds", "--state-dir", daemon.state, "export", "last", "--machine", "m1"]
    with subprocess.Popen([BIN / "meltwin", *words], stdout=subprocess.PIPE, text=True) as reader:
        header = reader.stdout.readline()
        client.ask("m1", track(3000, 0.0))
        daemon.await_recording("m1")
        with contextlib.closing(sqlite3.connect(daemon.state / "meltwin.db")) as database:
            restart_log = "PRAGMA wal_checkpoint(RESTART)"
            eventually(lambda: database.execute(restart_log).fetchone()[0] == 0)
        assert len(rows(header + reader.stdout.read())) == 3000


def test_retention_deletes_a_long_build_in_steps(daemon):
    record_builds(daemon)
    with contextlib.closing(sqlite3.connect(daemon.state / "meltwin.db")) as database, database:
        oldest = builds(daemon)[0]["id"]
        blocks = [(oldest, 0, 2000, 2001, 0, bytes(400))] * 5000
        database.executemany("INSERT INTO blocks VALUES (?, ?, ?, ?, ?, ?)", blocks)
    size = (daemon.state / "meltwin.db").stat().st_size
    Path("meltwind.conf").write_text(f"[daemon]\nretention_mb = {size / 2e6}\n")
    daemon.start("--config", "meltwind.conf")
    eventually(lambda: f"deleted build {oldest}," in daemon.log())
    assert [build["build"] for build in builds(daemon)] == ["b1", "b2", "b3", "b4", "b5"]
    assert not query(daemon, f"SELECT 1 FROM blocks WHERE build = {oldest}")


def test_a_build_that_is_half_deleted_is_hidden_and_then_removed(daemon):
    record_builds(daemon)
    with contextlib.closing(sqlite3.connect(daemon.state / "meltwin.db")) as database, database:
        database.execute("UPDATE builds SET finished = 2 WHERE name = 'b0'")
    assert "no recorded build" in daemon.builds("export", "b0", status=2).stderr
    daemon.start()
    eventually(lambda: not query(daemon, "SELECT id FROM builds WHERE name = 'b0'"))


def test_a_sensor_declared_anew_while_stopped_is_calibrated_anew(unstarted):
    def start(gain):
        keys = {"gain": gain, "offset": 0, "delay_s": 0, "valid": "0.1 10"}
        lines = [f"width_mm_{key} = {value}" for key, value in keys.items()]
        Path("meltwind.conf").write_text("\n".join(["[machine]", *lines]))
        return unstarted.start("--config", "meltwind.conf")

    def calibration():
        return unstarted.status("m1")["machines"]["m1"]["calibration"]

    chance = random.Random(1)
    with Client(start(1)) as client:
        for tick, truth in enumerate(run_track(client, "truth", range(400))):
            reading = chance.gauss(1.05 * truth["width_mm"], 0.01)
            client.ask("m1", track(tick, measured_width_mm=reading))
    learned = calibration()
    assert learned["absorptivity"] > 0.605
    unstarted.stop()
    start(1)
    assert calibration() == learned
    unstarted.stop()
    start(1.05)
    assert calibration()["absorptivity"] == 0.6


def test_a_restart_keeps_the_alert_that_says_why_a_machine_was_disarmed(daemon, client):
    daemon.arm("m1")
    run_track(client, "m1", range(2))
    client.receive("alert", "m1", name="disarmed")
    before = daemon.status("m1")["machines"]["m1"]["alerts"]
    daemon.stop()
    assert daemon.start().status("m1")["machines"]["m1"]["alerts"] == before


def test_an_alert_after_a_restart_has_the_builds_time_and_place(daemon, client):
    run_track(client, "m1", range(500, 502))
    daemon.stop()
    with Client(daemon.start()) as again:
        again.send("m1", track(502, x_mm=1e6))
        alert = again.receive("alert", "m1", name="telemetry_refused")
    assert alert["t_s"] == 5.01 and "at x 25." in alert["text"]
