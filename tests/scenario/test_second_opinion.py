"""LinuxCNC must find the same program in a plan as in its source, and the path that we find."""

import os
import random
import re
from pathlib import Path

import numpy as np
import pytest

from harness import IS_SANITIZED, meltwin, rows
from linuxcnc import Author, Move, acts_of

PROGRAMS = int(os.environ.get("MELTWIN_PROGRAMS", 6 if IS_SANITIZED else 40))
PILOT_W, RAPID_MM_S = 75, 50
SLACK_MM = 0.006  # rs274 prints inches to four places, so each of two places may be 0.0022 mm off


def assert_pieces_make(move, planned):
    """Takes them from the planned acts. Returns how many there were."""
    done, count = 0, 0
    while count == 0 or done < 1 - 0.02 / max(move.length(), 0.02):
        piece = next(planned)
        assert isinstance(piece, Move), f"{piece} comes in the middle of a move"
        assert piece.feed_mm_s == move.feed_mm_s and piece.axes == move.axes
        assert piece.power_w == move.power_w or min(piece.power_w, move.power_w) > PILOT_W
        first, count = done, count + 1
        if move.axes:
            turned = move.polar(piece.end)[1] - move.polar(move.at(done))[1] - piece.sweep
            done += (piece.sweep + (turned + np.pi) % (2 * np.pi) - np.pi) / move.sweep
        else:
            done = np.linalg.norm(piece.end - move.start) / move.length() if move.length() else 1
        for share in (0.5, 1):
            expected = move.at(first + share * (done - first))
            assert np.linalg.norm(piece.at(share) - expected) < SLACK_MM
    assert piece.end == pytest.approx(move.end, abs=1e-9)
    return count


def assert_same_program(deletes_blocks):
    source, has_ended = acts_of("source.ngc", deletes_blocks)
    planned, has_ended_too = acts_of("planned.ngc", deletes_blocks)
    assert has_ended == has_ended_too and (has_ended or deletes_blocks)
    planned, cuts = iter(planned), 0
    for act in source:
        if isinstance(act, Move):
            cuts += assert_pieces_make(act, planned) - 1
        else:
            assert next(planned) == act
    assert not list(planned)
    return cuts


def assert_we_read_it_alike(path):
    """Each lit row of ours lies where the control is at that time, at its power."""
    times_s, spans, is_first = [0], [], True
    for act in acts_of(path)[0]:
        if isinstance(act, Move):
            spans.append(act)
            duration_s = 0 if is_first else act.length() / (act.feed_mm_s or RAPID_MM_S)
            times_s.append(times_s[-1] + duration_s)
            is_first = False
        elif act.startswith("DWELL"):
            spans.append(act)
            times_s.append(times_s[-1] + float(re.search(r"[\d.]+", act)[0]))
    ours = rows(meltwin("predict", path, "--job", "job.ini").stdout)
    assert ours[-1]["t_s"] == pytest.approx(times_s[-1], abs=0.015)
    for row in ours[:-2:3]:
        index = np.searchsorted(times_s, row["t_s"], side="right") - 1
        span, (start_s, end_s) = spans[index], times_s[index : index + 2]
        if min(row["t_s"] - start_s, end_s - row["t_s"]) < 0.011:
            continue
        if not isinstance(span, Move):
            assert (row["power_w"] > 0, row["speed_mm_s"]) == (span.endswith("lit"), 0)
            continue
        assert row["power_w"] == span.power_w
        place = span.at((row["t_s"] - start_s) / (end_s - start_s))
        slack_mm = SLACK_MM + 0.003 * (span.feed_mm_s or RAPID_MM_S)
        assert np.linalg.norm(place - [row["x_mm"], row["y_mm"], row["z_mm"]]) < slack_mm


TRACK = "M3 S900\nG1 X6 Y2 Z0.5 F300\nG1 X12\n"


@pytest.mark.parametrize(
    "before",
    [
        "G0 Z0.5",
        "G28\nG0 Z0.5",
        "G0 X0 Y0\nG43 H1 Z0.5",
        "G0 X0 Y0 Z0.5\nG52 X1",
        "G0 X0 Y0 Z0.5\nG92.1",
        "G0 X0 Y0 Z0.5\nG10 L20 P1 X-1",
    ],
)
def test_a_plan_is_the_same_program_wherever_the_machine_stood(before):
    source = f"G21 G90\n{before}\n{TRACK}M2\n"
    planned = meltwin("plan", "/dev/stdin", "--target", "depth_mm=1.2", input=source).stdout
    earlier = "G21 G0 X-7 Y3 Z9\nG28.1\nG92 X2\n"
    Path("source.ngc").write_text(earlier + source)
    Path("planned.ngc").write_text(earlier + planned)
    assert assert_same_program(deletes_blocks=False) > 0


@pytest.mark.parametrize(
    "rest",
    [
        "M70\nG91\nG1 X2 S400 F600\nM5\nM72\nG1 X20\nM2",
        "M73\nG91\nG1 X2\nM72\nG1 X20\nM2",
        "M5\nG10 L20 P1 X0\nM3\nG1 X12\nM2",
        "M5\n%\nM3\nG1 X50",
    ],
)
def test_saved_modes_a_new_zero_and_the_closing_percent(rest):
    Path("job.ini").write_text(f"[toolpath]\nrapid_mm_s = {RAPID_MM_S}\n")
    Path("source.ngc").write_text(f"%\nG21 G90\nG0 X0 Y0 Z0.5\n{TRACK}{rest}\n")
    meltwin("plan", "source.ngc", "--target", "depth_mm=1.2", "-o", "planned.ngc")
    assert assert_same_program(deletes_blocks=False) > 0
    for path in ("source.ngc", "planned.ngc"):
        assert_we_read_it_alike(path)


def bare_powers(text):
    return len(re.findall(r"^/?(n\d+ ?)?s[\d.]+$", text, re.M | re.I))


def test_random_programs():
    Path("job.ini").write_text(f"[toolpath]\nrapid_mm_s = {RAPID_MM_S}\n")
    cuts = 0
    for seed in range(PROGRAMS):
        source = Author(random.Random(seed)).program()
        Path("source.ngc").write_text(source)
        plan = ["plan", "source.ngc", "--job", "job.ini", "--target", "depth_mm=1.2"]
        try:
            Path("planned.ngc").write_text(planned := meltwin(*plan).stdout)
            cuts += assert_same_program(deletes_blocks=False)
            assert_same_program(deletes_blocks=True)
            assert bare_powers(planned) == bare_powers(source)
            for path in ("source.ngc", "planned.ngc"):
                assert_we_read_it_alike(path)
        except AssertionError:
            print(f"seed {seed}:\n{source}")
            raise
    print(f"{PROGRAMS} programs, with {cuts} cuts")
    assert cuts > 10 * PROGRAMS
