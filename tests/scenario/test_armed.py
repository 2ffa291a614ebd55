"""An armed machine, when its links stall, its clock stops, or others crowd it."""

import itertools
import json
import math
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import msgpack
import pytest
import zmq

from harness import EXAMPLES, IS_SANITIZED, PYROMETER, Client, eventually, meltwin, rows
from harness import run_track, track
from plant_floor import Peer, Stall, join, run_armed

sys.path.append(str(EXAMPLES))
from client import may_act_on  # noqa: E402

LIFE_S = 0.5
STALL_S = 1.5
keeps_real_time = pytest.mark.skipif(IS_SANITIZED, reason="the daemon must keep up with a clock")


def state(daemon, machine="m1"):
    return daemon.status(machine)["machines"][machine]


def alerts(daemon, machine="m1"):
    return {alert["name"]: alert["text"] for alert in state(daemon, machine)["alerts"]}


def port_of(endpoint):
    return int(endpoint.rpartition(":")[2])


@pytest.fixture
def stall_before():
    stalls = []
    yield lambda port: stalls.append(Stall(port)) or stalls[-1]
    for stall in stalls:
        stall.close()


class Machine:
    """It keeps real time, and follows the guide. `take` gives the setpoints that have come."""

    def __init__(self, send, take):
        self.send, self.take = send, take
        self.started_s, self.tick = time.monotonic(), 0
        self.obeyed_ages_s, self.refused = [], 0

    def run(self, seconds, pace=1, each_tick=lambda: None):
        for _ in range(round(100 * seconds * pace)):
            time.sleep(max(0, self.started_s + self.tick / 100 / pace - time.monotonic()))
            self.send(track(self.tick, build="b"))
            each_tick()
            self.tick += 1
            t_s = time.monotonic() - self.started_s
            for setpoint in self.take():
                if may_act_on(setpoint, "b", t_s):
                    self.obeyed_ages_s.append(t_s - setpoint["t_s"])
                else:
                    self.refused += setpoint["mode"] == "armed"


def direct_machine(client):
    def take():
        while client.reader.poll(0):
            topic, body = client.reader.recv_multipart()
            if topic == b"setpoint/m1/":
                yield msgpack.unpackb(body)

    return Machine(lambda sample: client.send("m1", sample), take)


def mqtt_machine(peer):
    def take():
        while peer.heard:
            if (message := peer.heard.pop(0)).topic == "meltwin/setpoint/m1":
                yield json.loads(message.payload)

    return Machine(lambda s: peer.client.publish("meltwin/telemetry/m1", json.dumps(s)), take)


def run_through_a_stall(daemon, machine, stop, go):
    """The operator disarms it as the stall ends. Returns how many old armed setpoints then came."""
    machine.run(0.6)
    assert machine.obeyed_ages_s
    stop()
    machine.run(STALL_S)
    go()
    obeyed = len(machine.obeyed_ages_s)
    daemon.ctl("disarm", "m1")
    machine.run(0.6)
    assert max(machine.obeyed_ages_s) <= LIFE_S
    assert len(machine.obeyed_ages_s) - obeyed <= 10, "more than the last half second's"
    print(f"{machine.refused} refused; the oldest obeyed was {max(machine.obeyed_ages_s):.2f} s")
    return machine.refused


@keeps_real_time
@pytest.mark.parametrize("link", ["telemetry", "publish", "daemon"])
def test_no_old_setpoint_is_obeyed_over_zeromq(daemon, stall_before, link):
    ends = {"telemetry": daemon.telemetry, "publish": daemon.publish}
    if link == "daemon":
        signals = (signal.SIGSTOP, signal.SIGCONT)
        stop, go = (lambda s=s: daemon.process.send_signal(s) for s in signals)
    else:
        stall = stall_before(port_of(ends[link]))
        ends[link], stop, go = f"tcp://127.0.0.1:{stall.port}", stall.flows.clear, stall.flows.set
    daemon.arm("m1")
    with Client(SimpleNamespace(**ends)) as client:
        refused = run_through_a_stall(daemon, direct_machine(client), stop, go)
    assert refused > 5 if link == "publish" else refused <= 1


@keeps_real_time
@pytest.mark.parametrize("link", ["telemetry", "publish", "broker", "machine"])
def test_no_old_setpoint_is_obeyed_over_mqtt(daemon, broker, bridge, stall_before, link):
    broker.start()
    stall = stall_before(port_of(bridge.endpoints.get(link, f":{broker.port}")))
    if link in bridge.endpoints:
        bridge.endpoints[link] = f"tcp://127.0.0.1:{stall.port}"
    bridge.start_mqtt(stall if link == "broker" else broker)
    daemon.arm("m1")
    with Peer(stall if link == "machine" else broker) as peer:
        join(peer)
        machine = mqtt_machine(peer)
        refused = run_through_a_stall(daemon, machine, stall.flows.clear, stall.flows.set)
    assert refused <= 2, "the bridge passed on setpoints that it knew to be old"


def flags_from(controller, since_s):
    return [flag for kind, at, flag in controller.events[:] if kind == "poll" and at > since_s]


@keeps_real_time
@pytest.mark.parametrize("link", ["telemetry", "publish", "controller"])
def test_no_old_setpoint_is_written_over_modbus(
    daemon, client, controller, bridge, stall_before, link
):
    stall = stall_before(port_of(bridge.endpoints.get(link, f":{controller.port}")))
    if link in bridge.endpoints:
        bridge.endpoints[link] = f"tcp://127.0.0.1:{stall.port}"
    port = stall.port if link == "controller" else controller.port
    bridge.start_modbus(SimpleNamespace(port=port, order=controller.order))
    client.receive("prediction", "m1")
    run_armed(daemon, controller)
    stall.flows.clear()
    time.sleep(LIFE_S + 0.2)
    stalled_s = time.monotonic()
    daemon.ctl("disarm", "m1")
    time.sleep(STALL_S - LIFE_S)
    stall.flows.set()
    eventually(lambda: len(flags_from(controller, stalled_s + STALL_S)) > 10)
    # A controller takes a power only if the flag is up when the heartbeat changes.
    is_up = True
    for kind, at, value in controller.events[:]:
        is_up = value if kind == "valid" else is_up
        assert not (kind == "heartbeat" and at > stalled_s and is_up)


def test_a_modbus_controller_whose_clock_has_frozen_is_stale(daemon, client, controller, bridge):
    bridge.start_modbus(controller)
    client.receive("prediction", "m1")
    run_armed(daemon, controller)
    frozen_t_s = controller.sample(controller.tick)["t_s"]
    controller.clock = lambda t_s: frozen_t_s
    assert "clock has stood still" in eventually(lambda: alerts(daemon).get("telemetry_stale"))
    assert state(daemon)["mode"] == "advisory" and not controller.is_valid()


def test_a_modbus_controller_with_whole_seconds_is_refined(daemon, client, controller, bridge):
    controller.clock, controller.last_tick = math.floor, math.inf
    bridge.start_modbus(controller)
    times_s = [client.receive("prediction", "m1")["t_s"] for _ in range(60)]
    assert times_s[-1] - times_s[0] < 30


def test_telemetry_that_lags_disarms_and_cannot_be_armed(daemon, client):
    daemon.arm("m1")
    machine = direct_machine(client)
    machine.run(2.5, pace=0.5)
    assert {"telemetry_lag", "disarmed"} <= alerts(daemon).keys()
    client.ask("m1", track(machine.tick))
    assert "lags by" in daemon.ctl("arm", "m1", status=2).stderr
    assert max(machine.obeyed_ages_s, default=0) <= LIFE_S and machine.refused <= 1
    daemon.ctl("confirm", "m1")
    assert "telemetry_lag" not in alerts(daemon)


@keeps_real_time
def test_the_example_client_obeys_an_armed_setpoint(daemon):
    meltwin("predict", EXAMPLES / "coupon.gcode", "-o", "run.csv")
    daemon.arm("m1", "depth_mm=0.9")
    command = [sys.executable, EXAMPLES / "client.py", "run.csv", "m1"]
    printed = subprocess.check_output([*command, daemon.telemetry, daemon.publish], text=True)
    powers = {json.loads(line)["power_w"] for line in printed.splitlines()}
    assert powers - {row["power_w"] for row in rows(Path("run.csv").read_text())}


def test_arming_needs_evidence(daemon):
    daemon.ctl("target", "m1", "depth_mm=1.2")
    assert "needs a declared sensor" in daemon.ctl("arm", "m1", status=2).stderr
    daemon.arm("m1")
    daemon.ctl("set", "m1", *(key.partition("=")[0] + "=none" for key in PYROMETER))
    assert "no sensor is declared" in alerts(daemon)["disarmed"]


def test_a_doubt_disarms_outlasts_a_restart_and_is_confirmed_away(daemon):
    daemon.arm("m1")
    with Client(daemon) as client:
        assert run_track(client, "m1", range(5000, 5010))[-1]["quality"] == "doubtful"
    assert "seq shows" in alerts(daemon)["doubtful"] and state(daemon)["mode"] == "advisory"
    daemon.stop()
    with Client(daemon.start()) as client:
        assert run_track(client, "m1", range(5010, 5020))[-1]["quality"] == "doubtful"
        daemon.ctl("confirm", "m1")
        assert client.ask("m1", track(5020))["quality"] == "good"


@pytest.mark.parametrize("dark_w", [0.5, -1])
def test_a_dark_laser_that_reads_a_little_is_dark(client, dark_w):
    def run(machine, dark_w):
        return [client.ask(machine, track(t, 600 if t % 200 < 60 else dark_w)) for t in range(260)]

    assert run("m1", dark_w) == run("exact", 0)
    assert not [said for topic, said in client.heard if topic == "alert/m1/" and said["t_s"] < 2]


def backlog():
    return [track(200 * n, x_mm=10 * (n % 2), z_mm=0.5 + n // 40 / 2, seq=n) for n in range(1000)]


def assert_undisturbed(daemon, machine, crowd, names):
    machine.run(0.5)
    crowd()
    before = len(machine.obeyed_ages_s)
    machine.run(2)
    assert state(daemon)["mode"] == "armed" and not machine.refused
    assert len(machine.obeyed_ages_s) - before > 10
    print(f"the oldest setpoint was {max(machine.obeyed_ages_s):.3f} s old")
    for name in names:
        eventually(lambda: state(daemon, name)["samples"] == 1000, 120)


@keeps_real_time
def test_a_backlog_behind_the_same_bridge_delays_no_neighbour(daemon, broker, bridge):
    def crowd():
        for sample in backlog():
            other.client.publish("meltwin/telemetry/slow", json.dumps(sample))

    bridge.start_mqtt(broker.start(), prediction_period_s=10)
    daemon.arm("m1")
    with Peer(broker) as peer, Peer(broker) as other:
        join(peer)
        assert_undisturbed(daemon, mqtt_machine(peer), crowd, ["slow"])


@keeps_real_time
def test_the_backlogs_of_eight_senders_delay_no_neighbour(daemon, client):
    def crowd():
        for (name, sender), body in itertools.product(senders.items(), bodies):
            sender.send_multipart([f"telemetry/{name}/".encode(), body])

    bodies = [msgpack.packb(sample) for sample in backlog()[:250]]
    senders = {f"slow{n}": client.context.socket(zmq.XPUB) for n in range(8)}
    for sender in senders.values():
        sender.connect(daemon.telemetry)
        sender.recv()
    daemon.arm("m1")
    assert_undisturbed(daemon, direct_machine(client), crowd, [])
    daemon.stop()
    listed = json.loads(daemon.builds("--json").stdout)
    assert [build["samples"] for build in listed if build["machine"] in senders] == 8 * [250]


RIVALS = {
    "another build": {"build": "other", "y_mm": 50},
    "another clock": {"build": "b", "t_s": 900},
    "an earlier clock": {"build": "b", "t_s": -900},
    "another place": {"build": "b", "y_mm": 50},
}


@pytest.mark.parametrize(
    "rival, shares_connection, is_armed",
    [(rival, True, True) for rival in RIVALS]
    + [("another build", shares, not shares) for shares in (True, False)]
    + [("the same sample", False, False)],
)
def test_a_second_sender_is_alerted_and_steers_nothing(
    daemon, client, rival, shares_connection, is_armed
):
    def send_rival():
        sample = track(machine.tick, 1100.0, seq=next(counts)) | RIVALS.get(rival, {"build": "b"})
        sample["t_s"] += machine.tick / 100 * ("clock" in rival) + 0.004
        other.send("m1", sample)

    if is_armed:
        daemon.arm("m1")
    counts = itertools.count()
    with Client(daemon) as own:
        other = client if shares_connection else own
        machine = direct_machine(client)
        machine.run(0.3)
        machine.run(0.1, each_tick=send_rival)
        eventually(
            lambda: machine.run(0.1, each_tick=send_rival) or "second_sender" in alerts(daemon)
        )
        obeyed = len(machine.obeyed_ages_s)
        machine.run(0.3, each_tick=send_rival)
    assert state(daemon)["mode"] == "advisory" and len(machine.obeyed_ages_s) <= obeyed + 1
    assert "two senders" in daemon.arm("m1", status=2).stderr
    daemon.stop()
    builds = json.loads(daemon.builds("--json", "--machine", "m1").stdout)
    assert len(builds) <= 5
    said = "".join(daemon.builds("events", build["id"]).stdout for build in builds)
    armed = [event for event in map(json.loads, said.splitlines()) if event.get("mode") == "armed"]
    assert all(setpoint["build"] == "b" and setpoint["t_s"] < 0.4 for setpoint in armed)
