"""From a job to a model: simulate, campaign, train, evaluate and learn."""

import json
import os
import subprocess
from pathlib import Path

import meshio
import pytest

from harness import BIN, DATA, EXAMPLES, IS_SANITIZED, eventually, meltwin, rows

COARSE = "[mesh]\nelement_mm = 1\n"


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    """A small campaign's command, and the folder of its runs."""
    folder = tmp_path_factory.mktemp("campaign")
    (folder / "job.ini").write_text(COARSE)
    command = ["campaign", "--job", folder / "job.ini", "-n", "8", "--speed", "8:15"]
    meltwin(*command, "-o", folder / "runs")
    return command, folder / "runs"


def test_two_mpi_ranks_give_the_same_bytes(campaign):
    command, runs = campaign
    mpirun = ["mpirun", "-n", "2", "--oversubscribe", "--allow-run-as-root"]
    mpirun += ["--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]
    # Open MPI unloads its plug-ins, so what they leak cannot be told from a leak of ours.
    environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
    subprocess.run([*mpirun, BIN / "meltwin", *command, "-o", "mpi"], check=True, env=environment)
    assert files_in("mpi") == files_in(runs)


def test_a_killed_campaign_finishes_with_the_same_bytes(campaign):
    command, runs = campaign
    with subprocess.Popen([BIN / "meltwin", *command, "--threads", "1", "-o", "again"]) as first:
        eventually(lambda: len(list(Path("again").glob("*.csv"))) >= 3, seconds=120)
        first.kill()
    meltwin(*command, "-o", "again")
    assert files_in("again") == files_in(runs)


def test_training_repeats_and_improves_on_the_linear_fit():
    # Finer than the twin's own mesh, so that there is something to learn.
    Path("job.ini").write_text("[mesh]\nelement_mm = 0.5\n")
    meltwin("campaign", "--job", "job.ini", "-n", 3, "--speed", "8:15", "-o", "runs")
    runs = sorted(Path("runs").glob("*.csv"))
    settings = ["--units", 16, "--learning-rate", 0.01]
    for name, epochs in (("a", 20), ("b", 20), ("linear", 0)):
        # Twice over: three runs are too few to say anything of one that is unlike the rest.
        meltwin("train", *runs, *runs, *settings, "--epochs", epochs, "-o", name)
    assert Path("a").read_bytes() == Path("b").read_bytes()
    trained, linear = (
        json.loads(meltwin("evaluate", "--json", "--model", name, *runs).stdout)
        for name in ("a", "linear")
    )
    assert linear["peak_temp_c"]["r2"] > 0.9
    assert all(trained[output]["mae"] < linear[output]["mae"] for output in linear)


@pytest.mark.parametrize("network", ["lstm", "bilstm"])
def test_other_networks_train_on_runs_with_an_output_missing(campaign, network):
    for run in sorted(campaign[1].glob("*.csv"))[:3]:
        lines = run.read_text().splitlines()[:300]
        blanked = [line.rpartition(",")[0] + "," for line in lines[150:]]
        Path(run.name).write_text("\n".join(lines[:150] + blanked))
    options = ["--network", network, "--units", "8,12", "--epochs", 1, "-o", "model"]
    meltwin("train", *Path().glob("*.csv"), *options)
    predicted = rows(meltwin("predict", "--model", "model", EXAMPLES / "coupon.gcode").stdout)
    assert all(row["depth_mm"] >= 0 for row in predicted)
    assert predicted[200]["peak_temp_c"] > 1000


def write_own_run(name, outputs, job=None, rate_hz=100, labelled=lambda row: True):
    """A second of track, as a user's own sensors might log it."""
    values = {"peak_temp_c": 2000, "depth_mm": 1}
    lines = [",".join(["t_s,x_mm,y_mm,z_mm,power_w", *outputs])]
    for row in range(rate_hz):
        t_s = row / rate_hz
        cells = [values[output] * (1 + t_s) if labelled(row) else "" for output in outputs]
        lines.append(",".join(map(str, [t_s, 5 * t_s, 0, 0.5, 600, *cells])))
    Path(f"{name}.csv").write_text("\n".join(lines))
    if job:
        Path(f"{name}.ini").write_text(job)
    return f"{name}.csv"


def train(*arguments, **options):
    return meltwin("train", *arguments, "--units", 4, "--epochs", 1, "-o", "model", **options)


def scores_of(*runs):
    return json.loads(meltwin("evaluate", "--json", "--model", "model", *runs).stdout)


@pytest.mark.parametrize("seed", range(4))
def test_an_output_that_few_runs_give_is_learned_and_calibrated(seed):
    runs = [write_own_run(f"plain{i}", ["peak_temp_c"]) for i in range(3)]
    runs += [write_own_run("unlabelled", []), write_own_run("cut", ["peak_temp_c", "depth_mm"])]
    assert "only one run gives depth_mm" in train(*runs, status=2).stderr
    train(*runs, write_own_run("cut2", ["peak_temp_c", "depth_mm"]), "--seed", seed)
    scores = scores_of("cut.csv")["depth_mm"]
    last = rows(meltwin("predict", "--model", "model", "cut.csv").stdout)[-1]
    assert scores["coverage_percent"] > 90
    assert last["depth_mm_high"] - last["depth_mm_low"] < 10 * scores["rmse"]


def test_a_model_gives_only_the_outputs_that_it_learned():
    train(*(write_own_run(name, ["depth_mm"]) for name in "ab"))
    Path("part.gcode").write_text("G0 Z0.5\nM3 S600\nG1 X2 F300\nM5\nG4 P5")
    predicted = rows(meltwin("predict", "--model", "model", "part.gcode").stdout)
    assert {row["peak_temp_c"] for row in predicted} == {""}


def test_a_model_that_never_saw_the_laser_off_lets_the_pool_freeze():
    train(*(write_own_run(name, ["peak_temp_c", "depth_mm"]) for name in "ab"))
    Path("part.gcode").write_text("G0 Z0.5\nM3 S600\nG1 X5 F300\nM5\nG4 P1")
    last = rows(meltwin("predict", "--model", "model", "part.gcode").stdout)[-1]
    assert last["depth_mm"] == 0 and last["peak_temp_c"] < 700


@pytest.mark.parametrize("output", ["peak_temp_c", "depth_mm"])
def test_a_sensors_code_for_a_fault_is_not_trained_on(output):
    runs = [write_own_run(name, [output]) for name in "ab"]
    with open("b.csv", "a") as run:
        run.write("\n1,5,0,0.5,600,9999")
    assert f"b.csv:102: {output} is 9999, which no pool" in train(*runs, status=2).stderr


def test_an_interval_that_rests_on_one_reading_is_wide():
    runs = [write_own_run(name, ["depth_mm"], labelled=lambda row: row == 60) for name in "ab"]
    Path("b.csv").write_text(Path("b.csv").read_text().replace(",1.6", ",1.7"))
    train(*runs)
    row = rows(meltwin("predict", "--model", "model", "a.csv").stdout)[60]
    assert row["depth_mm_high"] - row["depth_mm"] == pytest.approx(0.65, abs=0.05)


def test_labels_between_ticks_are_used():
    sensor = {"rate_hz": 1000, "labelled": lambda row: row % 100 == 3}
    runs = [write_own_run(name, ["depth_mm"], **sensor) for name in "ab"]
    train(*runs)
    assert scores_of(*runs)["depth_mm"]["ticks"] == 14


def test_a_runs_own_job_keeps_the_material_of_the_command():
    Path("steel.ini").write_text("[material]\nalloy = 316L\n")
    runs = [write_own_run(name, ["depth_mm"], "[deposit]\nlayer_mm = 0.5\n") for name in "ab"]
    train(*runs, "--job", "steel.ini")
    meltwin("predict", "--model", "model", "--job", "steel.ini", "a.csv")
    other = write_own_run("c", ["depth_mm"], "[material]\nalloy = IN718\n")
    assert "density_kg_m3 = 8170" in train(*runs, other, "--job", "steel.ini", status=2).stderr


def test_without_a_job_a_model_has_its_runs_commonest_bead():
    beads = {"a": 0.3, "b": 0.8, "c": 0.8}
    train(*(write_own_run(n, ["depth_mm"], f"[deposit]\nlayer_mm = {beads[n]}") for n in beads))
    assert b"layer_mm = 0.8" in Path("model").read_bytes()


def test_a_rate_that_diverges_leaves_the_linear_fit():
    runs = [write_own_run(name, ["depth_mm"]) for name in "ab"]
    train(*runs, "--learning-rate", 1)
    assert scores_of(*runs)["depth_mm"]["mean_error_percent"] < 2


def test_a_failure_leaves_the_model_behind_a_link_whole():
    Path("first").write_text("the model in use")
    Path("first").chmod(0o600)
    Path("model").symlink_to("first")
    runs = [write_own_run(name, ["depth_mm"]) for name in "ab"]
    train(*runs, "mistyped.csv", status=2)
    assert Path("first").read_text() == "the model in use"
    train(*runs)
    assert Path("model").is_symlink() and scores_of(*runs)
    assert Path("first").stat().st_mode & 0o777 == 0o600


def test_a_run_whose_first_position_is_astray_is_scored():
    run = Path(write_own_run("a", ["depth_mm"]))
    run.write_text(run.read_text().replace("\n0.0,0.0,", "\n0.0,1e6,"))
    assert "depth_mm" in meltwin("evaluate", run).stdout


def test_a_rapid_move_is_no_part_of_the_speed_of_the_track_after_it():
    def sample(ms):
        x_mm = 0.2 * min(ms, 105) + 0.005 * max(ms - 105, 0)
        return f"{ms / 1000},{x_mm},0,0.5,{600 * (ms >= 105)}\n"

    Path("run.csv").write_text("t_s,x_mm,y_mm,z_mm,power_w\n" + "".join(map(sample, range(300))))
    lit = [row for row in rows(meltwin("predict", "run.csv").stdout) if row["power_w"]]
    assert {row["speed_mm_s"] for row in lit} == {5}


def test_learn_refuses_what_cannot_work():
    Path("job.ini").write_text(COARSE)
    learn = ["learn", "--job", "job.ini", "-n", 2, "--speed", "14:15"]
    assert "cannot write" in meltwin(*learn, "--runs", "r", "-o", "no/m", status=2).stderr
    assert not any(Path("r").iterdir())
    assert "whole number" in meltwin(*learn, "--units", "8.7", status=2).stderr
    assert "nothing ever melts" in meltwin(*learn, "--power", "11:12", status=2).stderr


@pytest.mark.skipif(IS_SANITIZED, reason="its parts are tested above")
def test_another_alloy_has_the_field_alone_until_it_is_learned():
    job = "[material]\nalloy = 316L\n[mapping]\npower_w = Cmd 7 in kW\n"
    Path("steel.ini").write_text(job + COARSE)
    predict = ["predict", "--job", "steel.ini", EXAMPLES / "coupon.gcode"]
    assert "serves alone; meltwin learn" in meltwin(*predict).stderr
    learned = meltwin("learn", "--job", "steel.ini", "-n", 6, "--epochs", 1, "--json", "-o", "m")
    assert json.loads(learned.stdout)["peak_temp_c"]["r2"] > 0.8
    assert rows(meltwin(*predict, "--model", "m").stdout)[200]["peak_temp_c"] > 1000


@pytest.mark.skipif(IS_SANITIZED, reason="its parts are tested above")
def test_the_built_in_model_holds_on_unseen_shapes():
    meltwin("campaign", "--design", "unseen", "-n", 1, "--seed", 77, "--speed", "8:15", "-o", "r")
    scores = json.loads(meltwin("evaluate", "--json", *Path("r").glob("*.csv")).stdout)
    assert all(score["r2"] > 0.95 for score in scores.values())


@pytest.mark.parametrize(
    "command, said",
    [("simulate", "inside the substrate, whose top is at 0"), ("predict", "first at t_s = 0.0")],
)
def test_a_beam_inside_the_substrate_is_remarked_on(command, said):
    Path("job.ini").write_text("[substrate]\nz_mm = -6 0\n")
    for z_mm, is_remarked in ((-2, True), (0.5, False)):
        Path("part.gcode").write_text(f"G0 Z{z_mm}\nM3 S600\nG1 X2 F360")
        assert (said in meltwin(command, "--job", "job.ini", "part.gcode").stderr) == is_remarked


def test_a_truth_that_never_changes_has_no_r2():
    samples = (f"{tick / 100},{tick / 20},0,0.5,600,2.1\n" for tick in range(200))
    Path("run.csv").write_text("t_s,x_mm,y_mm,z_mm,power_w,width_mm\n" + "".join(samples))
    assert meltwin("evaluate", "run.csv").stdout.splitlines()[1].split()[2] == "-"


def test_snapshots_open_in_a_vtk_reader():
    job = ["--job", EXAMPLES / "bare_plate.ini"]
    run = rows(meltwin("simulate", *job, EXAMPLES / "bare_plate.gcode", "--snapshots", "s").stdout)
    mesh = meshio.read("s/temperature-00001.vtu")
    assert mesh.cell_data["temp_c"][0].max() == pytest.approx(run[100]["peak_temp_c"], rel=0.05)
    assert "temperature-00001.vtu" in Path("s/temperature.pvd").read_text()


def test_info_describes_a_run():
    info = json.loads(meltwin("info", "--json", DATA / "calculix_600w_5mms.csv").stdout)
    assert info["duration_s"] == pytest.approx(2.3)
    assert info["on_length_mm"] == pytest.approx(10)
