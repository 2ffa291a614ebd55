"""Bad messages, floods and long runs."""

import os
import re
import subprocess
import time
import urllib.request
from pathlib import Path

import msgpack
import pytest
import zmq

from harness import BIN, IS_SANITIZED, Client, descriptors, eventually, memory_mb, run_track, track

SOAK_S = int(os.environ.get("MELTWIN_SOAK_S", 10 if IS_SANITIZED else 60))


def metric(daemon, name):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://{daemon.http}/metrics", timeout=30) as reply:
        found = re.search(rf"^meltwin_{re.escape(name)} (\S+)", reply.read().decode(), re.M)
    return float(found[1]) if found else None


def body(**changes):
    return msgpack.packb(track(20) | changes)


def nested(depth):
    return [nested(depth - 1)] if depth else 0


TOPIC = b"telemetry/m1/"
MALFORMED = [
    [TOPIC],
    [TOPIC, body(), b"more"],
    [b"telemetry/m1", body()],
    [b"telemetry/m 1/", body()],
    [b"telemetry/" + 65 * b"m" + b"/", body()],
    [b"prediction/m1/", body()],
    [TOPIC, b""],
    [TOPIC, b'{"t_s": 0.2}'],
    [TOPIC, body()[:-1]],
    [TOPIC, body() + b"\0"],
    [TOPIC, msgpack.packb([0.2, 1, 0, 0.5, 600])],
    [TOPIC, msgpack.Packer().pack_map_pairs([*track(20).items(), ("t_s", 0.3)])],
    [TOPIC, body(t_s=None)],
    [TOPIC, body(x_mm="1")],
    [TOPIC, body(y_mm=float("nan"))],
    [TOPIC, body(z_mm=float("inf"))],
    [TOPIC, body(power_w=-100)],
    [TOPIC, body(seq=-1)],
    [TOPIC, body(finished="true")],
    [TOPIC, body(build=257 * "b")],
    [TOPIC, body(build=b"\xff")],
    [TOPIC, body(build="next", power_w=1e6)],
    [TOPIC, body(note=nested(16))],
    [b"telemetry/newcomer/", body(t_s=None)],
]


def test_malformed_messages_are_counted_and_change_nothing(daemon, client):
    expected = run_track(client, "undisturbed", range(40))
    run_track(client, "m1", range(20))
    started = time.monotonic()
    for frames in 50 * MALFORMED:
        client.sender.send_multipart(frames)
    assert run_track(client, "m1", range(20, 40)) == expected[20:]

    status = daemon.status()
    assert status["dropped"] == 50 * len(MALFORMED)
    assert status["machines"].keys() == {"probe", "undisturbed", "m1"}
    assert status["machines"]["m1"]["samples"] == 40
    logged = daemon.log().count("dropped a message")
    assert 1 <= logged <= 11 + (time.monotonic() - started) / 10


def test_unknown_keys_are_ignored_up_to_the_limits(client):
    extras = {"note": nested(15), "padding": 65000 * "x", 7: "not text"}
    assert client.ask("m1", track(0) | extras) == client.ask("m2", track(0))


@pytest.mark.parametrize(
    "frames",
    [
        [TOPIC, b"\xdd\xff\xff\xff\xff"],
        [TOPIC, b"\xdf\xff\xff\xff\xff"],
        [TOPIC, b"\xdb\xff\xff\xff\xff"],
        [TOPIC] + 999 * [body()],
    ],
    ids=["four billion elements", "four billion keys", "four billion bytes", "a thousand frames"],
)
def test_an_enormous_claim_costs_no_memory(daemon, client, frames):
    run_track(client, "good", range(10))
    before_mb = memory_mb(daemon, "VmHWM")
    for tick in range(10, 30):
        client.sender.send_multipart(frames)
        assert client.ask("good", track(tick))["seq"] == tick
    assert daemon.status()["dropped"] == 20
    assert IS_SANITIZED or memory_mb(daemon, "VmHWM") < before_mb + 10


def test_an_oversize_body_is_dropped_with_its_size(daemon, client):
    before_mb = memory_mb(daemon, "VmHWM")
    for tick in range(50):
        client.send("m1", track(tick, image=bytes(3_000_000)))
        assert client.ask("good", track(tick))["seq"] == tick
    assert re.search(r"from m1: the message has 3000\d+ bytes, .* is 64 KiB", daemon.log())
    assert IS_SANITIZED or memory_mb(daemon, "VmHWM") < before_mb + 20


def test_an_oversize_frame_cuts_off_only_its_sender(daemon, client):
    run_track(client, "good", range(10))
    before_mb = memory_mb(daemon, "VmHWM")
    sender = client.context.socket(zmq.XPUB)
    sender.immediate = True
    sender.connect(daemon.telemetry)
    assert sender.recv() == b"\1"
    sender.send_multipart([TOPIC, body(padding=bytes(50_000_000))])
    assert sender.recv() == b"\0"
    assert client.ask("good", track(10))["seq"] == 10
    assert "m1" not in daemon.status()["machines"]
    assert IS_SANITIZED or memory_mb(daemon, "VmHWM") < before_mb + 10


def test_an_oversize_request_is_refused_unread(daemon, client):
    before_mb = memory_mb(daemon, "VmHWM")
    asker = client.context.socket(zmq.REQ)
    asker.connect(daemon.control)
    asker.send_json({"words": ["status"], "padding": 2_000_000 * [{}]})
    assert "the limit is 64 KiB" in asker.recv_json()["error"]
    assert IS_SANITIZED or memory_mb(daemon, "VmHWM") < before_mb + 20


@pytest.mark.parametrize(
    "extra, cause", [({"toolpath": "G1 X1"}, 'no key "toolpath"'), ({"job": 1}, "job must be text")]
)
def test_no_part_of_a_request_is_passed_over(daemon, client, extra, cause):
    asker = client.context.socket(zmq.REQ)
    asker.connect(daemon.control)
    asker.send_json({"words": ["load", "m1"], **extra})
    assert cause in asker.recv_json()["error"]


def test_an_idle_machines_metrics_stay_fresh(unstarted):
    Path("meltwind.conf").write_text("[daemon]\nidle_after_s = 1\n")
    daemon = unstarted.start("--config", "meltwind.conf")
    daemon.arm("m1")
    for armed in (1, 0):
        eventually(lambda: metric(daemon, 'armed{machine="m1"}') == armed)


def test_100000_machine_names_fill_only_the_stated_places(unstarted):
    Path("meltwind.conf").write_text("[machine listed]\n")
    daemon = unstarted.start("--config", "meltwind.conf")
    with Client(daemon) as client:
        expected = run_track(client, "undisturbed", range(100))
        for tick in range(100):
            assert client.ask("good", track(tick)) == expected[tick]
            for name in range(1000):
                client.send(f"n{tick}.{name}", track(0))
        client.ask("listed", track(0))
    assert len(daemon.status()["machines"]) <= 256 + 1
    assert "most_machines" in daemon.log()
    print(f"peak memory {memory_mb(daemon, 'VmHWM'):.0f} MB")
    assert IS_SANITIZED or memory_mb(daemon, "VmHWM") < 400


def write_wall(path, seconds):
    """At 10 Hz: layers of 50 mm, each lit for 10 s and then left to cool for 10 s."""
    with path.open("w") as run:
        print("t_s,x_mm,y_mm,z_mm,power_w", file=run)
        for sample in range(10 * seconds):
            layer, step = divmod(sample, 200)
            x_mm = min(step, 100) / 2
            x_mm = 50 - x_mm if layer % 2 else x_mm
            print(sample / 10, x_mm, 0, (layer + 1) / 2, 600 * (step < 100), sep=",", file=run)


def test_soak_with_a_subscriber_that_never_reads(daemon, tmp_path):
    write_wall(tmp_path / "wall.csv", SOAK_S)
    with Client(daemon) as client:
        client.reader.close()
        deaf = client.context.socket(zmq.SUB)
        deaf.rcvhwm, deaf.rcvbuf = 1, 4096
        deaf.subscribe("")
        deaf.connect(daemon.publish)
        # Its backlog is filled first, with dark samples, which are cheap.
        backlog = "".join(f"{tick / 100},0,0,0,0\n" for tick in range(80_000))
        Path("dark.csv").write_text("t_s,x_mm,y_mm,z_mm,power_w\n" + backlog)
        already = daemon.status()["samples"] + (0 if IS_SANITIZED else 80_000)
        if not IS_SANITIZED:
            daemon.replay("dark.csv")
            eventually(lambda: metric(daemon, "samples_total") >= already, 120)
        assert IS_SANITIZED or deaf.poll(0)
        idle_descriptors = descriptors(daemon)

        command = [BIN / "meltwin", "replay", "wall.csv", *daemon.endpoints, "--speed", "0"]
        senders = [subprocess.Popen([*command, "--machine", f"m{i}"]) for i in range(20)]
        history = [(0, memory_mb(daemon), descriptors(daemon))]
        try:
            while history[-1][0] < SOAK_S:
                assert not any(sender.poll() for sender in senders)
                assert metric(daemon, "dropped_messages_total") == 0
                done_s = (metric(daemon, "samples_total") - already) / 200
                if done_s >= min(history[-1][0] + SOAK_S / 24, SOAK_S):
                    history.append((done_s, memory_mb(daemon), descriptors(daemon)))
                    print("%6.0f s of build: %6.1f MB, %d descriptors" % history[-1], flush=True)
                time.sleep(max(0.05, SOAK_S / 7200))
            assert [sender.wait(60) for sender in senders] == 20 * [0]
        finally:
            for sender in senders:
                sender.kill()
                sender.wait()
        eventually(lambda: descriptors(daemon) <= idle_descriptors)
        halfway_mb = next(mb for done_s, mb, _ in history if done_s >= SOAK_S / 2)
        assert IS_SANITIZED or memory_mb(daemon) < 1.1 * halfway_mb + 20
        assert max(count for _, _, count in history) <= idle_descriptors + 20 + 5
