"""From a table of trial beads to machine settings, on the wire-laser paper's own beads."""

import csv
import itertools
import json
import math
from collections import Counter
from pathlib import Path

import pytest

from harness import DATA, EXAMPLES, IS_SANITIZED, Client, eventually, meltwin, rows, track

TRAINING = EXAMPLES / "wire_beads.csv"
TEST = DATA / "wire_beads_test.csv"
BOUNDS = {"power_kw": (2.2, 3.2), "speed_mm_s": (2.3, 3.3), "wire_feed_cm_min": (120, 220)}
OUTPUTS = ("height_mm", "width_mm")
WANTED = ("--target", "height_mm=2.5", "--target", "width_mm=7")


def beads(*words, **options):
    return meltwin("beads", *words, **options)


def saved(table, name="table.csv"):
    with open(name, "w", newline="") as file:
        writer = csv.DictWriter(file, table[0])
        writer.writeheader()
        writer.writerows(table)
    return name


def predict(model, table):
    return rows(beads("predict", model, saved(table, "settings.csv")).stdout)


def mape(predicted, measured, output):
    errors = [abs(p[output] / m[output] - 1) for p, m in zip(predicted, measured, strict=True)]
    return 100 * sum(errors) / len(errors)


def is_within_bounds(row):
    return all(low <= row[name] <= high for name, (low, high) in BOUNDS.items())


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("beads") / "beads.safetensors"
    beads("fit", TRAINING, "--outputs", "height_mm,width_mm", "-o", path)
    return path


def test_the_papers_recipe_gives_the_papers_errors():
    beads("fit", TRAINING, "--recipe", "paper", "-o", "paper.safetensors")
    measured = rows(TEST.read_text())
    errors = [mape(predict("paper.safetensors", measured), measured, name) for name in OUTPUTS]
    print("MAPE", errors)
    assert errors[0] <= 4.16 + 0.2 and errors[1] <= 1.76 + 0.2


@pytest.mark.skipif(IS_SANITIZED, reason="six full fits are slow, and reach no other code")
def test_the_default_predicts_a_wire_feed_that_it_has_not_seen():
    every = rows(TRAINING.read_text()) + rows(TEST.read_text())
    predicted, measured = [], []
    for level in sorted({bead["wire_feed_cm_min"] for bead in every}):
        left_out = [bead for bead in every if bead["wire_feed_cm_min"] == level]
        beads("fit", saved([bead for bead in every if bead not in left_out]))
        predicted += predict("beads.safetensors", left_out)
        measured += left_out
    errors = [mape(predicted, measured, name) for name in OUTPUTS]
    print("MAPE", errors)
    assert len(measured) == 38 and errors[0] <= 5.5 and errors[1] <= 4


def test_height_rises_steadily_between_the_levels_that_were_tried(model):
    table = [dict(zip(BOUNDS, (2.6, 2.8, feed))) for feed in range(120, 141)]
    heights = [row["height_mm"] for row in predict(model, table)]
    steps = [after - before for before, after in itertools.pairwise(heights)]
    assert 0 < max(steps) < 1.5 * min(steps)


def test_predictions_have_intervals_and_a_flag_outside_the_trials(model):
    inside, outside = predict(model, [dict(zip(BOUNDS, (kw, 2.8, 170))) for kw in (2.7, 4)])
    assert (inside["in_range"], outside["in_range"]) == (1, 0)
    for name in OUTPUTS:
        assert inside[f"{name}_low"] < inside[name] < inside[f"{name}_high"]


@pytest.mark.parametrize("kind", ["ridge", "lasso", "gp", "forest", "xgboost", "svr"])
def test_each_kind_is_saved_and_loaded(kind):
    report = json.loads(beads("fit", TRAINING, "--kind", kind, "--json").stdout)
    measured = rows(TRAINING.read_text())
    predicted = predict("beads.safetensors", measured)
    for name in OUTPUTS:
        assert report[name]["chosen"].startswith(kind)
        assert mape(predicted, measured, name) < report[name]["unseen"]["mape_percent"] < 20


@pytest.mark.parametrize("target", rows((DATA / "wire_beads_targets.csv").read_text()))
def test_each_of_the_papers_targets_is_met_or_marked_out_of_reach(model, target):
    def miss(row):
        return max(abs(row[name] / target[name] - 1) for name in OUTPUTS)

    done = beads("solve", model, *[f"--target={name}={target[name]}" for name in OUTPUTS])
    solutions = rows(done.stdout)
    for solution, again in zip(solutions, predict(model, solutions), strict=True):
        assert is_within_bounds(solution)
        assert solution["feasible"] == (miss(again) <= 0.01)
    if not solutions[0]["feasible"]:
        assert "out of reach" in done.stderr
        axes = [[low + (high - low) * i / 20 for i in range(21)] for low, high in BOUNDS.values()]
        grid = [dict(zip(BOUNDS, point)) for point in itertools.product(*axes)]
        assert min(map(miss, predict(model, grid))) > miss(solutions[0]) - 0.001


def test_solutions_are_spread_out_and_can_be_drawn(model):
    solutions = rows(beads("solve", model, *WANTED, "--plot", "plot.svg").stdout)
    points = [[row[name] / (high - low) for name, (low, high) in BOUNDS.items()]
              for row in solutions]
    distances = [math.dist(a, b) for a, b in itertools.combinations(points, 2)]
    assert len(points) >= 10 and min(distances) > 0.015 and max(distances) > 0.3
    assert Path("plot.svg").read_text().count("<circle") >= len(points)


def test_bounds_fixed_settings_and_extremes_are_obeyed(model):
    question = ["--target", "height_mm=2.5", "--fix", "speed_mm_s=2.8", "--bound", "power_kw=2.4:3"]
    for goal, power_kw in (("--min", 2.4), ("--max", 3)):
        best = rows(beads("solve", model, *question, goal, "width_mm").stdout)[0]
        assert (best["feasible"], best["speed_mm_s"]) == (1, 2.8)
        assert best["power_kw"] == pytest.approx(power_kw, abs=0.01)


def test_an_unreachable_target_gives_the_nearest_settings_and_says_so(model):
    done = beads("solve", model, "--target", "height_mm=9")
    (nearest,) = rows(done.stdout)
    assert nearest["feasible"] == 0 and is_within_bounds(nearest) and nearest["height_mm"] > 3.2
    assert "out of reach" in done.stderr


def test_the_same_seed_gives_the_same_answer(model):
    first, again, other = (beads("solve", model, *WANTED, "--seed", s).stdout for s in (7, 7, 8))
    assert first == again != other
    beads("fit", TRAINING)
    assert Path("beads.safetensors").read_bytes() == model.read_bytes()


@pytest.mark.parametrize(
    "levels, trials", [((6, 6, 6), 36), ((3, 3, 3, 3), 9), ((4,) * 5, 16), ((2,) * 7, 8)]
)
def test_a_design_has_every_pair_of_levels_equally_often(levels, trials):
    settings = [f"s{i}=1:{count}:{count}" for i, count in enumerate(levels)]
    plan = rows(beads("design", *settings).stdout)
    assert len(plan) == trials and all(row[name] == "" for row in plan for name in OUTPUTS)
    for a, b in itertools.combinations(range(len(levels)), 2):
        pairs = Counter((row[f"s{a}"], row[f"s{b}"]) for row in plan)
        assert len(pairs) == levels[a] * levels[b] and len(set(pairs.values())) == 1


@pytest.mark.parametrize(
    "spoil, message",
    [
        (lambda table: table[:5], "column 4 (height_mm) has only 5 values, from row 2"),
        (
            lambda table: [row | {"speed_mm_s": 2.8} for row in table],
            "column 2 (speed_mm_s) is 2.8 in every row from 2 to 31",
        ),
        (
            lambda table: [*table[:3], table[3] | {"width_mm": "wide"}, *table[4:]],
            'row 5, column 5 (width_mm): "wide" is not a number',
        ),
        (
            lambda table: [table[0] | {"power_kw": "high"}, *table[1:]],
            'row 2, column 1 (power_kw): "high" is not a number',
        ),
    ],
)
def test_a_bad_table_is_refused_with_its_row_and_column(spoil, message):
    assert message in beads("fit", saved(spoil(rows(TRAINING.read_text()))), status=2).stderr
    assert not Path("beads.safetensors").exists()


def test_a_wire_machine_gets_bead_sizes_and_setpoints_with_wire_feed(model, unstarted):
    Path("meltwind.conf").write_text(f"[machine wire]\nmodel = {model}\n")
    daemon = unstarted.start("--config", "meltwind.conf")
    (expected,) = predict(model, [dict(zip(BOUNDS, (2.6, 2.8, 150)))])
    with Client(daemon) as client:

        def step(tick, **settings):
            return client.ask("wire", track(tick, **settings) | {"x_mm": tick * 0.028})

        settings = {"power_w": 2600.0, "speed_mm_s": 2.8, "wire_feed_mm_s": 25.0}
        prediction = step(0, **settings)
        assert "depth_mm" not in prediction and prediction["quality"] == "good"
        for name in OUTPUTS:
            assert prediction[f"bead_{name}"] == pytest.approx(expected[name], abs=0.001)

        daemon.ctl("target", "wire", "bead_height_mm=2.5", "bead_width_mm=7")
        ticks = itertools.count(1)

        def obeys_until_on_target():
            reached = [step(next(ticks), **settings) for _ in range(10)][-1]
            for topic, setpoint in client.heard:
                if topic == "setpoint/wire/":
                    assert setpoint["mode"] == "advisory"
                    settings.update({name: setpoint[name] for name in settings})
            client.heard.clear()
            sizes = (reached["bead_height_mm"], reached["bead_width_mm"])
            return sizes == pytest.approx((2.5, 7), rel=0.02)

        eventually(obeys_until_on_target)
    assert 25 < settings["wire_feed_mm_s"] <= 220 / 6
