"""A job that no network covers is served by the heat field."""

import statistics
from pathlib import Path

import pytest

from harness import DATA, EXAMPLES, IS_SANITIZED, OUTPUTS, Client, meltwin, rows
from harness import run_track

JOB = """[material]
alloy = IN625
[beam]
spot_mm = 2
profile = top_hat
absorptivity = 0.4
[deposit]
width_mm = 2.3
layer_mm = 0.6
"""
WALL = "G21 G90\nG0 X0 Y0 Z0.6\nM3 S700\nG1 X10 F480\nM5\nG0 Z1.2\nM3\nG1 X0\nM5\n"


@pytest.fixture(autouse=True)
def files():
    Path("job.ini").write_text(JOB)
    Path("wall.gcode").write_text(WALL)


def settled(run):
    """The rows that have been lit for 0.3 s."""
    return [row for i, row in enumerate(run) if i > 30 and all(
        earlier["power_w"] > 0 for earlier in run[i - 31:i + 1])]


def test_the_simulator_stays_inside_its_intervals():
    answer = meltwin("predict", "wall.gcode", "--job", "job.ini")
    assert "the heat field serves alone" in answer.stderr
    predicted = settled(rows(answer.stdout))
    truth = settled(rows(meltwin("simulate", "wall.gcode", "--job", "job.ini").stdout))
    for name in OUTPUTS:
        inside = [
            ours[f"{name}_low"] <= theirs[name] <= ours[f"{name}_high"] and theirs[name] > 0
            for ours, theirs in zip(predicted, truth, strict=True)
        ]
        assert statistics.mean(inside) >= 0.9, name
    assert {row["quality"] for row in predicted} == {"good"}


def test_it_matches_calculix_for_a_material_of_the_users_own():
    run, job = DATA / "calculix_600w_5mms.csv", EXAMPLES / "bare_plate.ini"
    predicted = rows(meltwin("predict", run, "--job", job).stdout)
    for name in OUTPUTS:
        assert predicted[190][name] == pytest.approx(rows(run.read_text())[190][name], rel=0.05)


def test_a_plan_holds_its_target_in_the_simulator():
    meltwin("plan", "wall.gcode", "--job", "job.ini", "-t", "depth_mm=1.1", "-o", "planned.gcode")
    truth = settled(rows(meltwin("simulate", "planned.gcode", "--job", "job.ini").stdout))
    assert statistics.mean(abs(row["depth_mm"] - 1.1) for row in truth) < 0.055


def test_bounds_below_its_defaults_are_steered_within():
    Path("low.gcode").write_text(WALL.replace("S700", "S80"))
    words = ["--job", "job.ini", "-t", "depth_mm=1.1", "--set", "power_w=60:120"]
    assert "S120" in meltwin("plan", "low.gcode", *words).stdout


def test_a_beam_too_fast_for_its_mesh_is_out_of_range():
    Path("fast.gcode").write_text("G21 G90\nG0 X0 Y0 Z0.6\nM3 S2000\nG1 X100 F12000\nM5\n")
    predicted = settled(rows(meltwin("predict", "fast.gcode", "--job", "job.ini").stdout))
    assert {row["quality"] for row in predicted} == {"out_of_range"}


@pytest.mark.parametrize("spot_mm, width_mm, layer_mm", [(6, 0.2, 0.5), (0.1, 10, 2)])
def test_a_job_that_it_could_not_keep_up_with_is_refused(daemon, spot_mm, width_mm, layer_mm):
    bead = f"[deposit]\nwidth_mm = {width_mm}\nlayer_mm = {layer_mm}"
    Path("odd.ini").write_text(f"[beam]\nspot_mm = {spot_mm}\n{bead}")
    refusal = daemon.ctl("load", "m1", "--job", "odd.ini", status=2).stderr
    assert "odd.ini" in refusal and "check the spot and the bead" in refusal


def test_a_run_is_scored_with_the_job_beside_it():
    meltwin("simulate", "wall.gcode", "--job", "job.ini", "-o", "job.csv")
    beside = meltwin("evaluate", "job.csv", "--json").stdout
    assert "depth_mm" in beside
    assert beside == meltwin("evaluate", "job.csv", "--job", "job.ini", "--json").stdout


def test_a_report_says_what_made_it():
    assert "the heat field alone" in meltwin("report", "wall.gcode", "--job", "job.ini").stdout


@pytest.mark.parametrize("command", ["predict", "simulate", "report"])
def test_with_no_job_the_machine_that_is_assumed_is_named_once(command):
    assert meltwin(command, "wall.gcode").stderr.count("assumes Ti-6Al-4V") == 1
    assert "assumes" not in meltwin(command, "wall.gcode", "--job", "job.ini").stderr


def test_the_daemon_chooses_it_records_it_and_recovers_it(daemon):
    daemon.ctl("load", "m1", "--job", "job.ini")
    with Client(daemon) as client:
        answers = run_track(client, "m1", range(50))
        run_track(client, "m2", range(1))
    twins = {name: status["twin"] for name, status in daemon.status()["machines"].items()}
    assert (twins["m1"], twins["m2"]) == ("field", "network")
    daemon.stop()
    with Client(daemon.start()) as client:
        answers += run_track(client, "m1", range(50, 100))
    daemon.stop()

    for action, name in (("export", "run.csv"), ("job", "its.ini"), ("model", "its.model")):
        daemon.builds(action, "last", "--machine", "m1", "-o", name)
    again = rows(meltwin("predict", "run.csv", "--job", "its.ini", "--model", "its.model").stdout)
    assert [row["depth_mm"] for row in again] == [answer["depth_mm"] for answer in answers]
    assert answers[-1]["depth_mm"] > 0.5

    # What a job leaves out is its model's, and what contradicts a model with a name is refused.
    Path("bead.ini").write_text(JOB[JOB.index("[deposit]"):])
    bare = meltwin("predict", "run.csv", "--job", "bead.ini", "--model", "its.model").stdout
    assert rows(bare) == again
    Path("other.ini").write_text("[beam]\nprofile = gaussian")
    refusal = meltwin("predict", "run.csv", "--job", "other.ini", "--model", "its.model", status=2)
    assert "the default instead of profile = top_hat" in refusal.stderr


def test_a_loaded_job_keeps_the_machines_alloy_and_beam(unstarted):
    Path("meltwind.conf").write_text("[machine]\njob = job.ini\n")
    Path("plate.ini").write_text("[substrate]\npreheat_c = 200\n")
    daemon = unstarted.start("--config", "meltwind.conf")
    daemon.ctl("load", "m1", "--job", "plate.ini")
    with Client(daemon) as client:
        run_track(client, "m1", range(2))
    daemon.await_recording("m1")
    job = daemon.builds("job", "last", "--machine", "m1").stdout
    assert all(line in job for line in ("8440", "profile = top_hat", "preheat_c = 200"))


@pytest.mark.skipif(IS_SANITIZED, reason="its searches are slow, and reach no other code")
def test_it_steers_a_machine_that_absorbs_less_than_its_job(daemon):
    daemon.ctl("load", "m1", "--job", "job.ini")
    daemon.arm("m1", "depth_mm=1.1")
    plant = ["plant", "wall.gcode", "--job", "job.ini", "--machine", "m1", "--lockstep"]
    meltwin(*plant, "--absorptivity-scale", 0.95, *daemon.endpoints, "-o", "truth.csv")
    truth = settled(rows(Path("truth.csv").read_text()))
    assert statistics.mean(abs(row["depth_mm"] - 1.1) for row in truth) < 0.1
