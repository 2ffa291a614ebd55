"""What `plan` and armed setpoints must leave alone."""

import re
from functools import reduce
from operator import xor
from pathlib import Path

import pytest

from harness import DATA, meltwin, rows, track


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


def planned_lines(program, job=""):
    return plan(program, job)[0].stdout.splitlines()


def test_a_fanuc_program_keeps_its_points_slashes_and_codes_in_their_places():
    lines = planned_lines((DATA / "cases/fanuc_plan.nc").read_text())
    assert not [line for line in lines if re.search(r"[XYZ]-?\d+( |$)|^S|S\d*\.|G1 ", line)]
    assert re.fullmatch(r"G01 X10\.( S\d+)? M30", lines[-2]) and lines[-1] == "%"
    (powder,) = [at for at, line in enumerate(lines) if "M64" in line]
    assert lines[powder].endswith("M64 P1") and lines[powder - 1].startswith("G01 Y2.")
    skipped = [line for line in lines if line.startswith("/")]
    assert len(skipped) > 1
    assert lines[lines.index("M05") - len(skipped) :][: len(skipped)] == skipped


@pytest.mark.parametrize(
    "program",
    [
        (DATA / "cases/block_delete.nc").read_text(),
        "G0 X0 Y0 Z0.5\nM3\n/S600\nG1 X5 F300\nM5",
        "G0 X0 Y0 Z0.5\nM3 S20\n/S600\nG1 X5 F300\nM5",
        "G0 X0 Y0 Z0.5\n/M3 S600\nG1 X5 F300\nM5\nM3\nG1 X0",
    ],
)
def test_a_dry_run_stays_dry(program):
    def dry_powers(lines):
        kept = " ".join(line for line in lines if not line.startswith("/"))
        return re.findall(r"S\d+", kept) if "M3 " in kept else []

    assert dry_powers(planned_lines(program)) == dry_powers(program.splitlines())


def test_a_dialects_own_power_code_is_written_whole():
    program = "G0 X0 Y0 Z0.5\nM68 E1 Q60\nG1 X5 F300\nM68 E1 Q0"
    job = "[toolpath]\non = always\npower_word = M68 Q\nfull_power_w = 1000\nfull_power_value = 100"
    lines = planned_lines(program, job)[1:]
    assert len(lines) > 6 and all(re.fullmatch(r"M68 E1 Q\d+", line) for line in lines[::2])
    assert all(re.fullmatch(r"G1 X[\d.]+( F300)?", line) for line in lines[1::2])


def test_the_sources_case_spacing_line_ends_and_checksums_are_kept():
    Path("part.gcode").write_bytes(b"g0x0y0z0.5\r\nm3s600\r\nn3g1x5f300*7 ; go\r\nm5\r\n")
    meltwin("plan", "part.gcode", "--target", "depth_mm=1.2", "-o", "planned.gcode")
    lines = Path("planned.gcode").read_bytes().split(b"\r\n")
    line, checksum = re.fullmatch(rb"(n3g1x0\.5f300)\*(\d+) ; go", lines[2]).groups()
    assert reduce(xor, line) == int(checksum)
    assert all(re.fullmatch(rb"g1x\d\.\d+s\d+", line) for line in lines[3:-2]) and len(lines) > 7


@pytest.mark.parametrize(
    "moves",
    ["G1 X9 E3", "G1 X9 M110", "G61 G1 X9", "/G1 X1\nG1 X9", "G1 X1.\nG1 X9"],
    ids=["an extruder", "an unknown code", "exact stop", "an open start", "an open unit"],
)
def test_a_move_that_cannot_safely_be_cut_takes_its_mean_power_and_says_so(moves):
    done, run = plan(f"G0 X0 Y0 Z0.5 F300\nM3 S900\n{moves}")
    assert re.sub(r" S\d+", "", done.stdout.splitlines()[-1]) == moves.splitlines()[-1]
    assert "cannot safely be cut" in done.stderr and 450 < run[150]["power_w"] < 520


@pytest.mark.parametrize(
    "start",
    [
        "G0 Z0.5",
        "G28\nG0 Z0.5",
        "G91 G0 X1 Y1 Z0.5\nG90",
        "/G0 X0 Y0\nG0 Z0.5",
        "G0 X0 Y0\nG43 H1 Z0.5",
        "G0 Z0.5\nG10 L20 P1 X0 Y0",
        *(f"G0 X0 Y0 Z0.5\n{code}" for code in ("G49", "G54", "G52 X1", "G92.1", "D1")),
    ],
)
def test_a_move_is_cut_only_once_its_start_has_been_stated(start):
    done, _ = plan(f"{start}\nM3 S900\nG1 X6 Y2 F300\nG1 X12")
    moves = [re.sub(r" S\d+", "", line) for line in done.stdout.splitlines() if "G1 " in line]
    assert moves[0] == "G1 X6 Y2 F300" and len(moves) > 2
    assert "cannot safely be cut" in done.stderr


@pytest.mark.parametrize("start", ["G91", "G92 X0", "G10 L20 P0 X0", "G54 X0\nG54"])
def test_a_move_is_cut_if_its_pieces_are_the_same_from_any_start(start):
    assert len(planned_lines(f"G0 Z0.5\n{start}\nM3 S900\nG1 X9 F300")) > 8


def test_the_first_track_starts_from_its_own_power():
    first = "G0 X0 Y0 Z0.5\nM3 S600\nG1 X6 F300\nM5\n"
    assert planned_lines(first + "G0 X0 Y20\nM3 S1200\nG1 X6")[:5] == planned_lines(first)[:5]


def test_what_follows_the_closing_percent_is_kept_as_it_is():
    lines = planned_lines("%\nG0 X0 Y0 Z0.5\nM3 S600\nG1 X6 F300\nM5\n%\nM3 S900\nG1 X50")
    assert lines[-4:] == ["M5", "%", "M3 S900", "G1 X50"]


def test_a_loop_is_unrolled():
    done, run = plan((DATA / "cases/marlin_loop.gcode").read_text().replace("L20", "L4"))
    assert "M808" not in done.stdout and done.stdout.count("M5") == 4
    assert run[-1]["z_mm"] == 2.5 and run[-150]["depth_mm"] == pytest.approx(1.2, abs=0.05)


def test_a_plan_that_would_read_back_as_another_program_is_not_written():
    """In this dialect a power, which is all that plan adds, would also switch the laser off."""
    Path("part.gcode").write_text("G0 X0 Y0 Z0.5\nM3 S600\nG1 X9 F300\nM5")
    Path("job.ini").write_text("[toolpath]\noff = M5, G1 S")
    words = ["part.gcode", "--job", "job.ini", "--target", "depth_mm=1.2", "-o", "planned.gcode"]
    assert "part.gcode:3: nothing was written" in meltwin("plan", *words, status=2).stderr
    assert not Path("planned.gcode").exists()


def test_a_log_is_planned_with_points_and_no_bare_powers():
    log = "t_s,x_mm,y_mm,z_mm,power_w\n0,0,0,1,600\n1,5,0,1,600\n1.5,5,0,1,0\n200,5,0,1,0"
    lines = planned_lines(log)[2:]
    assert not [line for line in lines if re.search(r"[XYZP]-?\d+( |$)|^S", line)]


def test_a_program_from_a_pipe_is_planned_like_a_file():
    program = "G0 X0 Y0 Z0.5\nM3 S900\n" + "".join(f"G1 X{x / 50} F360\n" for x in range(1, 300))
    piped = meltwin("plan", "/dev/stdin", "--target", "depth_mm=1.2", input=program)
    assert piped.stdout == plan(program)[0].stdout


def test_a_pilot_beam_is_not_planned_into_a_bead():
    _, run = plan("G0 X0 Y0 Z0.5\nM3 S20\nG1 X3 F360\nX9 S600\nX12 S20")
    assert [run[tick]["power_w"] for tick in (25, 175)] == [20, 20]
    assert 300 < run[120]["power_w"] < 600


def test_a_plan_stays_within_the_lasers_full_power():
    job = "[toolpath]\nfull_power_w = 400\nfull_power_value = 100"
    done, run = plan("G0 X0 Y0 Z0.5\nM3 S80\nG1 X9 F360", job)
    assert max(row["power_w"] for row in run) == 400
    assert "no allowed power meets" in done.stderr


@pytest.mark.parametrize("z_mm", [10, -2], ids=["in the air", "buried"])
def test_a_plan_outside_the_models_range_says_so_and_adds_no_power(z_mm):
    done, run = plan(f"G0 X0 Y0 Z{z_mm}\nM3 S600\nG1 X9 F360", "[substrate]\nz_mm = -6 0")
    assert "outside what the model was trained on" in done.stderr
    assert max(row["power_w"] for row in run[25:]) <= 600


@pytest.mark.parametrize(
    "sample",
    [{"power_w": 5}, {"power_w": 400, "programmed_power_w": 20}, {"power_w": 100}],
    ids=["a pilot", "a pilot that is being overridden", "out of range"],
)
def test_an_armed_machine_raises_no_power_that_it_cannot_judge(daemon, client, sample):
    for machine in ("m1", "witness"):
        daemon.arm(machine)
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
