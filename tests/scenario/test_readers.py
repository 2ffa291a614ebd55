"""A program or a log is read as its machine means it, or refused with the cause."""

import json
from pathlib import Path

import pytest

from harness import DATA, meltwin, rows

START = "G0 X0 Y0 Z0.5\nM3 S600\nG1 X10 F300\n"
LASER = "T1 M6\nG43 H1\n"
MILL = "T2 M6\nG0 X30 Y0 Z0.4\nS8000 M3\nG1 X0 F600\nM5\n"
OWN_CODES = "on = M64 P1\noff = M65 P1"
OWN_CODES_START = "G0 X0 Y0 Z0.5\nM68 E0 Q600\nS600\nM64 P1\nG1 X10 F300\nM65 P1\n"


def case(name):
    return (DATA / "cases" / name).read_text()


def read(command, text, dialect="", name="part", **options):
    Path(name).write_text(text)
    Path("job.ini").write_text(f"[toolpath]\n{dialect}")
    return meltwin(*command.split(), name, "--job", "job.ini", **options)


def summary(text, dialect="", name="part"):
    return json.loads(read("info --json", text, dialect, name).stdout)


FLAGS = "units = mm\nfull_power_w = 600\n"


@pytest.mark.parametrize(
    "text, dialect, lit_mm, lit_s",
    [
        (case("move_with_m.nc"), "", 20, 4),
        (case("dwell_ms.nc"), "dwell_unit = ms", 20, 4.5),
        (case("rapid_lit.gcode"), "", 20, 4),
        (case("tcp_ignored.nc"), "", 10, 2),
        (case("tcp_ignored.nc"), "ignore = G43.4", 10, 2),
        (case("g70_inch.nc"), "ignore = G70", 25.4, 5),
        (case("marlin_loop.gcode"), "", 200, 20),
        (case("end_state.crs"), FLAGS, 20, 4),
        (case("whole_second_stamps.csv"), "", 10, 2),
        (START + "M110 X20", "", 20, 4),
        (START + "M64 P1 X20", "", 20, 4),
        (START + "M110 F600\nX20", "", 20, 3),
        (START + "G92 X0 F600\nX10", "", 20, 3),
        (START + "G4 P1 X20", "", 20, 5),
        (START + "M203 X500 Y500\nM104 S200\nM207 F2400\nX20", "", 20, 4),
        (START + "M220 S50\nX20", "", 20, 6),
        (START + "G52 X5\nX10", "", 15, 3),
        (START + "G20\nX1", "ignore = G20, X", 25.4, 5.08),
        (START + "G91\nX10", "ignore = G91", 20, 4),
        (START + "M5\nG53 G0 Z0\nG0 Z1\nM3\nG1 X0", "", 20, 4),
        (START + "M808 L2\nM808 L3\nG91 Y1\nM808\nX1\nM808", "", 18, 3.6),
        (START.replace("M3", "M4") + "G4 P2", "", 10, 2),
        (START.replace("M3", "M4") + "G4 P2", "on = M4", 10, 4),
        (START + "M5\nG10 L20 P1 X0\nM3\nG1 X10", "", 20, 4),
        (START + "G10 L20 P0 X5\nG92 X0\nG92.1\nX10", "", 15, 3),
        (START + "M5\nG91 G28 Z0\nG90 G0 Z1\nM3\nG1 X0", "", 20, 4),
        ("G28\nG91\nM3 S600\nG1 X10 F300", "", 10, 2),
        (START + "M70\nG91\nX2 F600\nM5\nM72\nX20", "", 20, 3.8),
        (START + "M73\nG91\nM73 P50\nM72\nX20", "", 20, 4),
        (START + "M70\nG91\nM71\nM72\nX20", "", 30, 6),
        (START + "M70\nG91\nM72\nX20", "ignore = M72", 30, 6),
        (START.replace("M3", "M70") + "M72\nX20", "on = M70\noff = M72", 10, 2),
        (LASER + START + "M5\nG49\nT2 M6\n" + LASER + START, "", 20, 4),
        (LASER + START + "T2\nX20", "", 20, 4),
        (OWN_CODES_START + MILL, OWN_CODES + "\npower_word = M68 Q", 10, 2),
        (START + "X20 ;Z:0.5\nX30 ; layer 2\n;G1 X99\nX40; (X9);\nM5 ; X10 is next", "", 40, 8),
        ("%\n" + START + "M5\n%\nM3\nG1 X50", "", 10, 2),
        (START + "%\n(the end)", "", 10, 2),
        ("G10 L2 P1 X5 Y5\nG55\n" + START, "", 10, 2),
        (case("end_state.crs") + "10 0 0 1 0", FLAGS + "row_power = before", 20, 4),
        ("0,0,0,0.5,0\n1,0,0,0.5,1\n3,10,0,0.5,1\n", FLAGS, 10, 2),
    ],
)
def test_the_lit_length_and_time(text, dialect, lit_mm, lit_s):
    found = summary(text, dialect)
    assert (found["on_length_mm"], found["on_time_s"]) == pytest.approx((lit_mm, lit_s))


def test_what_else_the_cases_get_right():
    assert summary(case("dwell_ms.nc"), "dwell_unit = ms")["duration_s"] == pytest.approx(6.6)
    assert summary(case("tcp_ignored.nc"))["bounds_mm"]["z"] == [0.5, 0.5]
    assert summary(case("end_state.crs") + "10 0 0 1 0", FLAGS, "part.crs")["on_length_mm"] == 20
    powers = [row["power_w"] for row in rows(read("predict", case("power_with_m.nc")).stdout)]
    assert (powers[50], powers[150]) == (600, 900)


@pytest.mark.parametrize(
    "text, dialect, cause",
    [
        (case("dwell_ms.nc"), "", ":6: G4 P500 is seconds on some controls"),
        ("O1\n" + START + "M5\nG4 P50", "", "give dwell_unit"),
        (START + "M5\nG4 P50.0\nM400", "", "give dwell_unit"),
        (START + "M5\nG4 X2000", "", "give dwell_unit"),
        (case("siemens_call.mpf"), "ignore = L", ":5: L100 calls a subprogram"),
        (START + "M98 P2", "ignore = M98", "M98 calls"),
        (START + "G41 D1\nX20", "ignore = G41", "G41 offsets the path"),
        (START + "G68 R45\nX20", "ignore = G68", "G68 turns the coordinates"),
        (START + "G234 X20", "", "G234 is not supported, so what it does with the place"),
        (START + "G234 X20", "ignore = G234", "G234 is not supported"),
        (START + "X20 B30", "", "B30 moves a fourth or fifth axis"),
        (START + "M299 X20", "ignore = M299", "the place beside M299 may be a move"),
        ("O1\n" + START + "M201 X20", "", "would be a setting of M201"),
        (START + "M5\nG55\nG0 X0 Y0 Z0.5\nM3\nG1 X10", "ignore = G55", ":8: the laser is lit"),
        (START + "M5\nG53 G0 Z0\nM3\nG1 X0", "", "where Z is not known"),
        (START + "M5\nG91 G28 Z0\nG90 M3\nG1 X0 Z0.5", "", ":7: the laser is lit where Z is not"),
        (START + "M5\nG28\nG0 X0 Y3\nM3\nG1 X6", "", ":8: the laser is lit where Z is not"),
        (START + "G30", "", ":4: the laser is lit where X is not"),
        (LASER + START + "M5\nT1 M6\nM3\nG1 X0", "", ":9: the laser is lit where X is not"),
        (START + "G43 H1\nG1 X12 Z0.5", "", ":5: the laser is lit under a second tool length"),
        (LASER + START + "G49\nX12", "", "a second tool length"),
        (LASER + START + "H2 X12", "", "a second tool length"),
        ("G43.1 Z2\n" + START + "G49\nX12", "", "a second tool length"),
        (START + "G10 L2 P1 X10\nX10", "", ":5: the laser is lit under a second work"),
        (START + "G55\nX10", "", "a second work"),
        (START + "G92 X0\nG52 X1\nX10", "", "a second work"),
        (START + "M5\nG53 G0 Z0\nG92 Z9\nG0 Z1\nM3\nG1 X0", "", "a second work"),
        (START + "M5\n" + MILL, "", ":7: the laser's words drive T2 here"),
        (MILL + LASER + START, "", "put the laser's part in a file of its own"),
        (OWN_CODES_START + MILL, OWN_CODES, "may be a milling spindle"),
        (MILL + LASER + OWN_CODES_START, OWN_CODES, "may be a milling spindle"),
        (START + "X20.;Y10.;", "", ':4: ";Y10.;" is a comment on some controls'),
        (START + "X20.;N5;M5;", "", "a further block"),
        (START + "%\nX20", "", ":5: some controls end the program at the % on line 4"),
        (START + "X20 X30", "", "a second X"),
        (START + "X20 R2", "", "R2 is not on an arc"),
        (START + "M3 M5", "", "both on and off"),
        (START + "M808 L0\nX0\nM808", "", "never ends"),
        (START + "M808 L2\nX0", "", ":4: the loop that begins here has no M808"),
        (START + "M808 L999999\nM808 L999999\nM808\nM808", "", "the limit of 10000000 lines"),
        (case("end_state.crs") + "10 0 0 1 0", FLAGS, "give row_power"),
        ("t_s,x_mm,y_mm,z_mm,power_w\n1,0,0,0,600\n1,5,0,0,600", "", "every row has the time 1"),
    ],
)
def test_a_refusal_names_the_cause_and_never_suggests_hiding_a_move(text, dialect, cause):
    said = read("info", text, dialect, status=2).stderr
    assert cause in said and "ignore" not in said


def test_an_s_beside_an_unknown_code_is_refused_until_the_job_says_whose_it_is():
    text = START + "M160 S5\nX20"
    assert "list M160 in ignore" in read("info", text, status=2).stderr
    assert rows(read("predict", text, "ignore = M160").stdout)[300]["power_w"] == 600


@pytest.mark.parametrize("text", ["O1\n" + START + "M70\nM72", START + "M70\nM72 X20"])
def test_a_restoring_of_modes_that_may_be_something_else_is_refused(text):
    assert "M72 saves or restores modes" in read("info", text, status=2).stderr


def log(times_s, stamp):
    """At 5 mm/s, with the laser lit from 1.75 s on."""
    lines = [f"{stamp(t)},{5 * (t % 100)},0,0.5,{600 * (t % 100 >= 1.75)}" for t in times_s]
    return "\n".join(["t_s,x_mm,y_mm,z_mm,power_w", *lines])


def test_a_coarse_clock_gives_the_fine_ones_result():
    """It starts, pauses and ends part of the way through a second."""
    times_s = [step / 4 for step in [*range(2, 14), *range(401, 415)]]
    assert read("predict", log(times_s, int)).stdout == read("predict", log(times_s, float)).stdout


def test_two_rows_at_one_time_are_a_step_of_power():
    text = "t_s,x_mm,y_mm,z_mm,power_w\n0,0,0,0.5,600\n2,10,0,0.5,600\n2,10,0,0.5,0\n7,10,0,0.5,0"
    assert summary(text)["on_time_s"] == 2
