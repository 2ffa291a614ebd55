"""Telemetry as networks and clocks deliver it."""

import signal
import time
from itertools import count
from pathlib import Path

import pytest

from harness import OUTPUTS, Client, eventually, meltwin, rows, run_track, track

YEAR_S = 365 * 86400


def outputs(prediction):
    return [prediction[name] for name in OUTPUTS]


def test_duplicates_and_late_samples_are_passed_over(daemon, client):
    ticks = [tick for tick in range(40) if tick != 20]
    expected = run_track(client, "in-order", ticks)
    answers = []
    for tick in ticks:
        answers.append(client.ask("m1", track(tick)))
        client.send("m1", track(20 if tick == 21 else tick))
    assert answers == expected
    client.ask("m1", track(40))
    assert daemon.status("m1")["machines"]["m1"]["late_samples"] == len(ticks)


def test_a_gap_is_bridged_and_marked(client):
    expected = run_track(client, "unbroken", range(152))
    run_track(client, "m1", range(50))
    client.send("m1", track(150))
    client.receive("alert", "m1", name="telemetry_gap", state="raised")
    bridged = client.receive("prediction", "m1")
    assert (bridged["t_s"], bridged["quality"]) == (1.5, "gap")
    assert outputs(bridged) == pytest.approx(outputs(expected[150]), rel=0.01)
    assert client.ask("m1", track(151))["quality"] == "good"


@pytest.mark.parametrize("power_w", [0, 600], ids=["dark", "lit"])
def test_a_jump_of_a_year_is_answered_and_cools_the_part(client, power_w):
    hot = run_track(client, "m1", range(100))[-1]
    client.ask("m1", track(100, power_w))
    cooled = client.ask("m1", track(101, 0, t_s=YEAR_S))
    assert cooled["t_s"] == YEAR_S
    assert hot["depth_mm"] > cooled["depth_mm"] == 0
    assert cooled["peak_temp_c"] < 50


def test_a_clock_that_goes_back_keeps_the_part(client):
    expected = run_track(client, "steady", range(100))
    for tick in range(100):
        t_s = tick / 100 + (YEAR_S if tick < 50 else 0)
        answer = client.ask("m1", track(tick, t_s=t_s))
        assert answer["t_s"] == pytest.approx(t_s, abs=1e-6, rel=0)
        assert answer["quality"] == ("gap" if tick == 50 else expected[tick]["quality"])
        assert outputs(answer) == pytest.approx(outputs(expected[tick]), rel=1e-3)


def test_a_position_a_kilometre_away_is_refused(client):
    expected = run_track(client, "undisturbed", range(40))
    run_track(client, "m1", range(20))
    client.send("m1", track(20, x_mm=1e6))
    client.receive("alert", "m1", name="telemetry_refused", state="raised")
    assert run_track(client, "m1", range(20, 40)) == expected[20:]


def test_an_idle_machine_is_announced_as_dropped(unstarted):
    Path("meltwind.conf").write_text("[daemon]\nidle_after_s = 1\n")
    daemon = unstarted.start("--config", "meltwind.conf")
    with Client(daemon) as client:
        client.send("m1", track(0))
        client.receive("alert", "m1", name="machine_dropped", state="raised")
    assert "m1" not in daemon.status()["machines"]
    eventually(lambda: "finished" in daemon.builds("--machine", "m1").stdout)


def test_a_straggler_from_the_build_before_leaves_this_one_alone(client):
    expected = run_track(client, "undisturbed", range(60), build="b")
    run_track(client, "m1", range(300), build="a")
    run_track(client, "m1", range(40), build="b")
    client.send("m1", track(299, build="a"))
    assert run_track(client, "m1", range(40, 60), build="b") == expected[40:]


@pytest.mark.parametrize("first_tick", [0, 40], ids=["its clock restarts", "its clock runs on"])
def test_a_name_that_is_used_again_starts_a_cold_part(client, first_tick):
    cold = run_track(client, "m1", range(30), build="a")
    run_track(client, "m1", range(30, 40), build="b")
    again = run_track(client, "m1", range(first_tick, first_tick + 30), build="a")
    assert outputs(again[-1]) == outputs(cold[-1])


def test_a_stray_first_lit_sample_does_not_anchor_the_part(client):
    run_track(client, "undisturbed", range(6), power_w=0.0)
    expected = run_track(client, "undisturbed", range(6, 60))
    run_track(client, "m1", range(5), power_w=0.0)
    client.ask("m1", track(5, x_mm=1e6))
    assert outputs(run_track(client, "m1", range(6, 60))[-1]) == outputs(expected[-1])


@pytest.mark.parametrize("wild_s", [0, 1.8e9 - 1])
def test_one_sample_with_an_early_time_changes_no_prediction(client, wild_s):
    expected = run_track(client, "steady", range(100))
    for tick in range(100):
        answer = client.ask("m1", track(tick, t_s=wild_s if tick == 50 else 1.8e9 + tick / 100))
        assert answer["quality"] == ("gap" if tick in (50, 51) else "good")
        assert outputs(answer) == pytest.approx(outputs(expected[tick]), rel=1e-3)


def test_a_pause_as_long_as_an_earlier_reset_still_cools_the_part(client):
    for tick in range(110):
        t_s = tick / 100 + 30 * (tick < 50)
        client.ask("m1", track(tick, 600 * (tick < 109), t_s=t_s, build="a"))
    assert client.ask("m1", track(110, 0.0, t_s=31.1))["peak_temp_c"] < 100


def test_a_resend_after_a_silence_is_no_restart(daemon, client):
    run_track(client, "m1", range(600))
    client.send("m1", track(150))
    time.sleep(3.3)
    for tick in range(200, 600):
        client.send("m1", track(tick))
    assert client.ask("m1", track(600))["seq"] == 600
    assert daemon.status("m1")["machines"]["m1"]["late_samples"] == 401


def test_a_speed_that_is_stuck_at_zero_is_taken_from_the_positions(daemon, client):
    advice = []
    for machine, speed in (("absent", None), ("stuck", 0)):
        last = run_track(client, machine, range(60), speed_mm_s=speed)[-1]
        daemon.ctl("target", machine, "depth_mm=1.4")
        advice.append((last, client.receive("setpoint", machine)))
    assert advice[0] == advice[1] and advice[1][1]["speed_mm_s"] == 5


@pytest.mark.parametrize("ahead_s", [5, YEAR_S])
@pytest.mark.parametrize("restarts", [False, True], ids=["running", "restarted"])
def test_one_sample_far_ahead_is_taken_back(daemon, ahead_s, restarts):
    with Client(daemon) as client:
        expected = run_track(client, "steady", [*range(60), *range(61, 90)])
        answers = run_track(client, "m1", range(60))
        client.ask("m1", track(60, t_s=ahead_s))
    if restarts:
        daemon.stop()
        daemon.start()
    with Client(daemon) as client:
        answers += run_track(client, "m1", range(61, 90))
    expected[60]["quality"] = "recovered" if restarts else "gap"
    assert answers == expected

    daemon.stop()
    daemon.builds("export", "last", "--machine", "m1", "-o", "run.csv")
    replayed = rows(meltwin("predict", "run.csv").stdout)
    assert [outputs(row) for row in replayed] == [outputs(answer) for answer in answers]


def test_one_sample_far_ahead_is_taken_back_from_slow_telemetry(client):
    expected = run_track(client, "steady", [0, 150, 450])
    run_track(client, "m1", [0, 150])
    client.ask("m1", track(300, t_s=YEAR_S))
    assert outputs(client.ask("m1", track(450))) == outputs(expected[-1])


@pytest.mark.parametrize("repeated", [40, 50])
def test_a_repeat_from_before_a_pause_does_not_take_the_pause_back(daemon, client, repeated):
    for tick in [*range(51), 1000, repeated, 1001]:
        client.send("m1", track(tick, 600 * (tick < 50), seq=None))
    assert client.receive("prediction", "m1", t_s=10.01)["quality"] == "good"
    assert daemon.status("m1")["machines"]["m1"]["late_samples"] == 1


def test_a_sender_whose_restart_was_missed_is_taken_up_again(daemon):
    def send_until_taken():
        for tick in count(120):
            client.send("m1", track(tick))
            time.sleep(0.01)
            if tick % 50 == 0 and daemon.status("m1")["machines"]["m1"]["samples"] > 20:
                return tick
            assert tick < 3000

    with Client(daemon) as client:
        run_track(client, "m1", range(5000, 5020))
        tick = send_until_taken()
        assert "earlier samples" in client.receive("alert", "m1", name="telemetry_stale")["text"]
        last = client.receive("prediction", "m1", seq=tick)
    daemon.await_recording("m1")
    daemon.kill()
    assert daemon.start().status("m1")["machines"]["m1"]["prediction"] == last


def test_a_stalled_daemon_does_not_blame_its_machines(daemon, client):
    for tick in range(300):
        client.send("m1", track(tick))
        time.sleep(0.01)
        if tick in (50, 250):
            daemon.process.send_signal(signal.SIGSTOP if tick == 50 else signal.SIGCONT)
    client.receive("prediction", "m1", seq=299)
    assert not [said for topic, said in client.heard if said.get("name") == "telemetry_stale"
                and topic == "alert/m1/"]


def test_cheap_gaps_are_not_held_against_a_machine(client):
    for tick in range(1000):
        client.ask("busy", track(tick, 0.0))
        assert client.ask("m1", track(tick, 0.0, t_s=3.0 * tick))["seq"] == tick
