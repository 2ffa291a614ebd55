"""Logs, tables, jobs and G-code as machines and spreadsheets write them."""

import csv
import datetime
from pathlib import Path

import pytest

from harness import EXAMPLES, meltwin, rows

RUN = "t_s,x_mm,y_mm,z_mm,power_w\n0,0,0,0.5,600\n0.5,2.5,0,0.5,1070\n1,5,0,0.5,0\n"
BEADS = (EXAMPLES / "wire_beads.csv").read_text()


def saved(text, name="input.csv"):
    Path(name).write_bytes(text.encode())
    return name


def predicted(text, **options):
    return meltwin("predict", saved(text), **options)


def fitted(text, **options):
    return meltwin("beads", "fit", saved(text), "--kind", "ridge", "--json", **options)


@pytest.mark.parametrize("stamp", ["%Y-%m-%d %H:%M:%S", "%m/%d/%Y %I:%M:%S %p", "%H:%M:%S"])
def test_a_machine_log_in_inches_predicts_as_its_clean_equivalent(stamp):
    start = datetime.datetime(2024, 3, 4, 23, 59, 55)
    others = [f"Channel {number} (V)" for number in range(260)]
    ours = ["Pos X(inch)", "Pos Y(inch)", "Pos Z(inch)", "Feed Rate(inch/min)"]
    ours += ["Laser Power Setpoint(W)", "Laser On"]
    clean = ["t_s,x_mm,y_mm,z_mm,speed_mm_s,power_w"]
    with open("log.csv", "w", encoding="utf-8-sig", newline="") as file:
        log = csv.writer(file)
        log.writerows([["Build log"], [], ["Time", *others[:130], *ours, *others[130:]]])
        for second in range(10):
            is_on = second not in (0, 5, 6)
            time = (start + datetime.timedelta(seconds=second)).strftime(stamp)
            values = [second / 5, 0.1, 0.02, 12, 1070, int(is_on)]
            log.writerow([time, *range(130), *values, *["OK"] * 130])
            clean.append(f"{second},{second * 5.08:.2f},2.54,0.508,5.08,{1070 * is_on}")

    found = rows(meltwin("predict", "log.csv").stdout)
    expected = rows(predicted("\n".join(clean)).stdout)
    assert max(row["depth_mm"] for row in expected) > 0.5
    origin_s = found[0]["t_s"]
    for row in found:
        row["t_s"] = round(row["t_s"] - origin_s, 3)
    assert found == expected


@pytest.mark.parametrize("ending", ["\r", "\r\n", "\r\r\n"])
def test_every_kind_of_file_is_read_with_any_line_ending(ending):
    assert predicted(RUN.replace("\n", ending)).stdout == predicted(RUN).stdout
    assert fitted(BEADS.replace("\n", ending)).stdout == fitted(BEADS).stdout

    gcode = saved("; a track\nM3 S600\nG1 X1 F60\nM5\n".replace("\n", ending), "track.gcode")
    job = saved("; in inches\n[toolpath]\nunits = inch\n".replace("\n", ending), "job.ini")
    assert '"on_length_mm": 25.4' in meltwin("info", "--job", job, gcode, "--json").stdout


@pytest.mark.parametrize("error", ["#DIV/0!", "#VALUE!", "#NAME?", "########"])
def test_a_spreadsheet_error_in_the_first_column_is_not_taken_for_a_comment(error):
    message = predicted(RUN.replace("\n0.5,", f"\n{error},"), status=2).stderr
    assert f':3: column 1 (t_s): "{error}" is not a number' in message


def test_comments_are_skipped():
    commented = RUN.replace("\n0.5,", "\n# paused, then resumed!\n####\n#0.2,9,9,9,9\n0.5,")
    assert predicted(commented).stdout == predicted(RUN).stdout


def test_quoted_decimal_commas_are_read_between_commas():
    quoted = RUN.replace("0.5", '"0,5"').replace("2.5", '"2,500"')
    assert predicted(quoted).stdout == predicted(RUN).stdout


@pytest.mark.parametrize("power", ['"1,070"', '"1,070.0"', "1\u00a0070"])
def test_grouped_thousands_are_refused_with_the_cause(power):
    assert "thousands separators" in predicted(RUN.replace("1070", power), status=2).stderr


def test_a_bead_table_may_have_columns_of_labels_and_text():
    header, *trials = BEADS.splitlines()
    lines = [f"Trial No.,{header},Appearance,Porosity"]
    lines += [f"{number},{trial},smooth," for number, trial in enumerate(trials)]
    done = fitted("\n".join(lines))
    assert done.stdout == fitted(BEADS).stdout
    assert '"Trial No." "Appearance" "Porosity"' in done.stderr
