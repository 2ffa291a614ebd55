"""What a release stored opens whole, and gives the answers that the release gave."""

import contextlib
import itertools
import json
import shutil
import sqlite3
from pathlib import Path

import pytest

import released
from harness import DATA, EXAMPLES, Client, meltwin, rows


@pytest.fixture(params=sorted((DATA / "released").iterdir()), ids=lambda folder: folder.name)
def answers(request, unstarted):
    """Lays the release's files out as its user has them."""
    unstarted.state.mkdir()
    shutil.copy(request.param / "meltwin.db", unstarted.state)
    for model in request.param.glob("*.safetensors"):
        shutil.copy(model, ".")
    Path("path.gcode").write_text(released.PATH)
    # However long ago they were recorded, its builds are still under way.
    Path("meltwind.conf").write_text(released.CONFIGURATION + "[daemon]\nidle_after_s = 1e9\n")
    return json.loads(released.load(request.param / "answers.json.gz"))


def assert_recordings_are_whole(daemon, answers):
    assert json.loads(daemon.builds("--json").stdout) == answers["list"]
    for action in ("export", "events", "job"):
        taken = [daemon.builds(action, build["id"]).stdout for build in answers["list"]]
        assert taken == answers[action]


def assert_alike(ours, theirs):
    """A network's last digits depend on the processor's instructions."""
    for row, expected in zip(ours, theirs, strict=True):
        assert {key: row[key] for key in expected} == pytest.approx(expected, rel=2e-3, abs=2e-3)


def test_its_recordings_list_and_export(unstarted, answers):
    assert_recordings_are_whole(unstarted, answers)


def schema_version(daemon):
    with contextlib.closing(sqlite3.connect(daemon.state / "meltwin.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return database.execute("PRAGMA user_version").fetchone()[0]


def test_its_migration_survives_a_kill_at_any_write(unstarted, answers):
    database = unstarted.state / "meltwin.db"
    original, first_version = database.read_bytes(), schema_version(unstarted)
    for write in itertools.count(1):
        shutil.rmtree(unstarted.state)
        unstarted.state.mkdir()
        database.write_bytes(original)
        killer = ["strace", "-Dfo/dev/null", f"-einject=pwrite64:signal=KILL:when={write}"]
        with pytest.raises(AssertionError, match="it ended with -9"):
            unstarted.start("--config", "meltwind.conf", under=killer)
        assert json.loads(unstarted.builds("--json").stdout) == answers["list"]
        if schema_version(unstarted) > first_version:
            break
    assert write > 5
    assert_recordings_are_whole(unstarted, answers)


def test_its_open_builds_go_on(unstarted, answers):
    daemon = unstarted.start("--config", "meltwind.conf")
    status = daemon.status("m1")["machines"]["m1"]
    assert (status["targets"], status["bands"]) == ({"depth_mm": 1.2}, {"depth_mm": [2.5, 3]})
    assert "depth_mm_low" in [alert["name"] for alert in status["alerts"]]
    with Client(daemon) as client:
        for machine, expected in answers["continued"].items():
            samples = (released.open_sample(machine, tick) for tick in released.CONTINUED)
            for answer in expected:
                answer.pop("setpoint_follows", None)
            assert_alike([client.ask(machine, sample) for sample in samples], expected)
    daemon.stop()
    for build, recorded in zip(answers["list"], answers["export"]):
        assert daemon.builds("export", build["id"]).stdout.startswith(recorded)


def test_its_models_predict(answers):
    predicted = meltwin("predict", "path.gcode", "--model", "network.safetensors").stdout
    assert_alike(rows(predicted), rows(answers["network"]))
    beads = meltwin("beads", "predict", "beads.safetensors", EXAMPLES / "wire_beads.csv").stdout
    assert beads == answers["beads"]
