"""Recordings are small, exact, and on the disk soon."""

import re
from pathlib import Path

import pytest

import machine_days as days
from harness import IS_SANITIZED, OUTPUTS, Client, eventually, rows, track

TICKS = 13000


def assert_export_is_exact(daemon, samples, predictions):
    exported = rows(daemon.builds("export", daemon_build(daemon)).stdout)
    for row, sample in zip(exported, samples, strict=True):
        assert all(row[key] == sample[key] for key in ("t_s", "x_mm", "y_mm", "z_mm"))
    for prediction in predictions:
        assert all(exported[prediction["seq"]][name] == prediction[name] for name in OUTPUTS)


def daemon_build(daemon):
    return re.findall(r"^ *(\d+) .* day$", daemon.builds().stdout, re.MULTILINE)[-1]


@pytest.mark.parametrize("sample_of, most_mb", [(days.building, 300), (days.standing, 10)])
def test_a_day_is_small_and_exact(unstarted, sample_of, most_mb):
    ticks = TICKS if sample_of is days.building else 5 * TICKS
    megabytes, (samples, predictions) = days.megabytes_a_day(unstarted, sample_of, ticks)
    assert megabytes < most_mb and len(predictions) > 1000
    assert_export_is_exact(unstarted, samples, predictions)


def test_noise_is_kept_to_the_last_bit(daemon):
    recorded = days.record(daemon, days.noisy(days.building, 30), 2000)
    daemon.stop()
    assert_export_is_exact(daemon, *recorded)


def last_call_on_log():
    return re.findall(r"(\w+)\(\d+<[^>]*-wal>", Path("calls").read_text())[-1]


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer cannot work under strace")
def test_what_is_recorded_has_been_synced(unstarted):
    """So a power cut loses no more than a kill does."""
    daemon = unstarted.start(under=["strace", "-Dfyocalls", "-etrace=pwrite64,fsync,fdatasync"])
    with Client(daemon) as client:
        for tick in range(3):
            client.ask("m1", track(tick))
            daemon.await_recording("m1")
            eventually(lambda: last_call_on_log() in ("fsync", "fdatasync"))
