"""What `plan` and armed setpoints must leave alone."""

from pathlib import Path

import pytest

from harness import meltwin, rows, track


def plan(program, job=""):
    Path("part.gcode").write_text(program)
    Path("job.ini").write_text(job)
    done = meltwin("plan", "part.gcode", "--job", "job.ini", "--target", "depth_mm=1.2")
    Path("planned.gcode").write_text(done.stdout)
    return done, rows(meltwin("predict", "planned.gcode", "--job", "job.ini").stdout)


def test_every_line_but_the_lit_moves_and_the_power_is_kept():
    before = ["%", "G55 (the second vice)", "G0 Z20", "G0 X50 Y50", "G0 Z0.5", "M64 P1 ; powder"]
    between = ["M5", "M65 P1", "G0 Z30", "M0", "G0 Z1", "G91"]
    after = ["M5", "M30", "%"]
    lines = [*before, "M3 S900", "G2 X56 I3 F360", *between, "M3", "G1 X-5", *after]
    done, run = plan("\n".join(lines), "[toolpath]\nignore = G55")
    kept = before + between + after
    assert [line for line in done.stdout.splitlines() if line in kept] == kept
    assert "S900" not in done.stdout
    assert run[120]["depth_mm"] == pytest.approx(1.2, abs=0.05)
    assert [run[-1][axis] for axis in ("x_mm", "y_mm", "z_mm")] == pytest.approx([51, 50, 1])


def test_a_program_from_a_pipe_is_planned_like_a_file():
    program = "G0 Z0.5\nM3 S900\n" + "".join(f"G1 X{x / 50} F360\n" for x in range(1, 300))
    piped = meltwin("plan", "/dev/stdin", "--target", "depth_mm=1.2", input=program)
    assert piped.stdout == plan(program)[0].stdout


def test_a_pilot_beam_is_not_planned_into_a_bead():
    _, run = plan("G0 Z0.5\nM3 S20\nG1 X3 F360\nX9 S600\nX12 S20")
    assert [run[tick]["power_w"] for tick in (25, 175)] == [20, 20]
    assert 300 < run[120]["power_w"] < 600


def test_a_plan_stays_within_the_lasers_full_power():
    job = "[toolpath]\nfull_power_w = 400\nfull_power_value = 100"
    done, run = plan("G0 Z0.5\nM3 S80\nG1 X9 F360", job)
    assert max(row["power_w"] for row in run) == 400
    assert "no allowed power meets" in done.stderr


@pytest.mark.parametrize("z_mm", [10, -2], ids=["in the air", "buried"])
def test_a_plan_outside_the_models_range_says_so_and_adds_no_power(z_mm):
    done, run = plan(f"G0 Z{z_mm}\nM3 S600\nG1 X9 F360", "[substrate]\nz_mm = -6 0")
    assert "outside what the model was trained on" in done.stderr
    assert max(row["power_w"] for row in run[25:]) <= 600


@pytest.mark.parametrize(
    "sample",
    [{"power_w": 5}, {"power_w": 400, "programmed_power_w": 20}, {"power_w": 100}],
    ids=["a pilot", "a pilot that is being overridden", "out of range"],
)
def test_an_armed_machine_raises_no_power_that_it_cannot_judge(daemon, client, sample):
    for machine in ("m1", "witness"):
        daemon.ctl("target", machine, "depth_mm=1.2")
        daemon.ctl("arm", machine)
    for tick in range(45):
        for machine, extra in (("m1", sample), ("witness", {})):
            client.send(machine, track(tick, **extra))
            follows = client.receive("prediction", machine).get("setpoint_follows")
            if follows and machine == "witness":
                client.receive("setpoint", machine)
    topics = {topic for topic, _ in client.heard}
    assert "setpoint/witness/" in topics and "setpoint/m1/" not in topics


def test_a_pulsed_laser_is_reported_by_its_mean_and_not_planned():
    moves = (f"G1 X{step / 40} F300 S{1000 * (step % 2)}" for step in range(1, 200))
    Path("part.gcode").write_text("\n".join(["G0 Z0.5", "M3", *moves]))
    assert {row["power_w"] for row in rows(meltwin("predict", "part.gcode").stdout)[:90]} == {500}
    assert "pulses" in meltwin("plan", "part.gcode", "--target", "depth_mm=1.2", status=2).stderr
