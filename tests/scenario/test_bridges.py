"""meltwin-bridge between the real daemon and a real broker or Modbus server."""

import itertools
import json
import math
import signal
import socket
import ssl
import subprocess
import time
from pathlib import Path

import pytest

from harness import BIN, EXAMPLES, OUTPUTS, eventually, meltwin, reserved_port, track
from plant_floor import Bridge, Peer, arm, configure, join, run_armed

WORD_ORDERS = ("abcd", "cdab", "badc", "dcba")


def check(path):
    return subprocess.run([BIN / "meltwin-bridge", "--check", path], capture_output=True, text=True)


def outputs(prediction):
    return [prediction[name] for name in OUTPUTS]


def ask(peer, sample):
    peer.send("m1", sample)
    return eventually(lambda: peer.messages("prediction", "m1", seq=sample["seq"]))[0]


@pytest.mark.parametrize("example", ["mqtt.conf", "modbus.conf"])
def test_the_examples_are_sound(example):
    done = check(EXAMPLES / example)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    "example, sections, cause",
    [
        ("mqtt.conf", {"mqtt": {"host": None}}, "either [mqtt] or [modbus]"),
        ("mqtt.conf", {"mqtt": {"prefix": "a/+"}}, "prefix"),
        ("mqtt.conf", {"mqtt": {"ca_file": "missing.pem"}}, "ca_file"),
        ("mqtt.conf", {"mqtt": {"host": "broker.invalid", "password_file": "p"}}, "in the clear"),
        ("mqtt.conf", {"mapping": {"x_mm": "x in kW"}}, "not a unit for it"),
        ("modbus.conf", {"modbus": {"word_order": None}}, "word_order"),
        ("modbus.conf", {"modbus": {"machine": None}}, "machine under [modbus]"),
        ("modbus.conf", {"mapping": {"x_mm": None}}, "where x_mm is"),
        ("modbus.conf", {"mapping": {"x_mm": "input 65535 float32"}}, "x_mm under [mapping]"),
        ("modbus.conf", {"write": {"heartbeat": None}}, "needs valid and heartbeat"),
        ("modbus.conf", {"write": {"power_w": "input 0 uint16"}}, "must be a holding register"),
    ],
)
def test_a_wrong_configuration_is_refused_with_its_cause(example, sections, cause):
    done = check(configure(example, **sections))
    assert done.returncode == 2 and cause in done.stderr, done.stderr


def test_a_build_goes_on_across_a_restart_of_the_broker(daemon, client, broker, bridge):
    samples = [track(tick, build="b") for tick in range(60)]
    direct = [outputs(client.ask("direct", sample)) for sample in samples]
    bridge.start_mqtt(broker.start())
    with Peer(broker) as peer:
        join(peer)
        bridged = [outputs(ask(peer, sample)) for sample in samples[:30]]
    broker.kill()
    bridge.await_log("lost the broker")
    restarted_s = time.monotonic()
    with Peer(broker.start()) as peer:
        join(peer)
        print(f"answering {time.monotonic() - restarted_s:.2f} s after the broker's restart")
        bridged += [outputs(ask(peer, sample)) for sample in samples[30:]]
    assert bridged == direct and direct[-1][-1] > 0


def test_an_alert_from_while_the_broker_was_away_comes_late(client, broker, bridge):
    lasting = ["allow_anonymous true", "persistence true", "persistence_location ./"]
    keeps_session = {"client_id": "historian", "clean_session": False}
    bridge.start_mqtt(broker.start(*lasting))
    with Peer(broker, **keeps_session) as peer:
        join(peer)
    broker.process.terminate()
    broker.process.wait()
    bridge.await_log("lost the broker")
    client.ask("m1", track(0))
    client.receive("alert", "m1", name="telemetry_stale")
    with Peer(broker.start(*lasting), **keeps_session) as peer:
        eventually(lambda: peer.messages("alert", "m1", name="telemetry_stale", state="raised"))


def test_a_machines_own_json_is_mapped_and_bad_json_is_dropped(client, broker, bridge):
    def theirs(tick):
        axes = {"x": tick * 0.002, "y": 0, "z": 0.02}
        return {"stamp": 10 * tick, "axes": axes, "laser": {"kw": 0.6, "on": tick < 45}}

    bridge.start_mqtt(broker.start(), mapping={}, prediction_period_s=0.1)
    with Peer(broker) as peer:
        join(peer, theirs)
        peer.send("m1", "{not json")
        bridge.await_log("dropped a message from m1: it is not a JSON object")
        for tick in range(51):
            peer.send("m1", theirs(tick))
        eventually(lambda: peer.messages("prediction", "m1", t_s=0.5))
        bridged = [outputs(prediction) for prediction in peer.messages("prediction", "m1")]
    ours = [
        track(tick, 600.0 * (tick < 45), x_mm=round(tick * 0.0508, 4), z_mm=0.508)
        for tick in range(51)
    ]
    assert bridged == [outputs(client.ask("direct", sample)) for sample in ours][::10]


@pytest.mark.parametrize("end", [Bridge.kill, Bridge.stop])
def test_the_last_will_says_offline(broker, bridge, end):
    bridge.start_mqtt(broker.start())
    with Peer(broker) as peer:
        peer.await_status("online")
        end(bridge)
        peer.await_status("offline")
    with Peer(broker) as latecomer:
        latecomer.await_status("offline")


def test_setpoints_are_never_retained_and_retained_telemetry_is_ignored(daemon, broker, bridge):
    daemon.ctl("target", "m1", "depth_mm=1.0")
    with Peer(broker.start()) as peer:
        peer.send("old", track(0), retain=True, qos=1)
        bridge.start_mqtt(broker)
        join(peer)
        ticks = itertools.count()
        eventually(lambda: ask(peer, track(next(ticks))) and peer.messages("setpoint", "m1"))
    assert {m.qos for m in peer.heard if "/setpoint/" in m.topic} == {0}
    assert "old" not in daemon.status()["machines"]
    with Peer(broker) as latecomer:
        join(latecomer)
    retained = {m.topic for m in latecomer.heard if m.retain}
    assert retained == {"meltwin/status", "meltwin/telemetry/old"}


def test_odd_but_honest_json_is_taken(client, broker, bridge):
    extras = '"build": 7.0, "seq": 3.0, "a": NaN, "b": [-Infinity, 1e999], "c": 1' + 30 * "0"
    bridge.start_mqtt(broker.start())
    with Peer(broker) as peer:
        join(peer)
        text = json.dumps(track(0, seq=None)).replace('"seq": null', extras + ', "d": "NaN \xb0"')
        peer.client.publish("meltwin/telemetry/m1", text.encode("latin-1"))
        answer = client.receive("prediction", "m1")
    assert (answer["build"], answer["seq"]) == ("7", 3)
    assert client.ask("m2", track(0, build=7.0))["build"] == "7"


def test_whole_second_stamps_are_refined_by_the_bridges_clock(client, broker, bridge):
    bridge.start_mqtt(broker.start())
    with Peer(broker) as peer:
        join(peer)
        started_s = time.monotonic()
        while (elapsed_s := time.monotonic() - started_s) < 2.2:
            peer.send("m1", track(100 * elapsed_s, t_s=int(elapsed_s), seq=None))
            time.sleep(0.02)
        eventually(lambda: peer.messages("prediction", "m1", t_s=2))
        answers = peer.messages("prediction", "m1")
    assert len(answers) > 20
    late = sorted(answer["depth_mm"] for answer in answers if answer["t_s"] > 1)
    expected = [client.ask("direct", track(tick)) for tick in range(150)][-1]
    assert late[len(late) // 2] == pytest.approx(expected["depth_mm"], rel=0.05)


def test_a_key_that_was_refused_is_tried_again_and_is_offline_meanwhile(unstarted, broker):
    for name in ("daemon", "bridge", "other"):
        meltwin("keygen", name)
    keys = "[daemon]\nsecret_key = daemon.key\n[key k]\nmay_send = *\nmay_read = yes\npublic_key = "
    Path("meltwind.conf").write_text(keys + "other.pub")
    bridge = Bridge(unstarted.start("--config", "meltwind.conf"))
    bridge.endpoints |= {"key": "bridge.key", "server_key": "daemon.pub"}
    bridge.start_mqtt(broker.start())
    try:
        bridge.await_log("refuses the connection")
        with Peer(broker) as peer:
            eventually(lambda: "online" not in peer.statuses()[-1:] and "connected" in bridge.log())
            Path("meltwind.conf").write_text(keys + "bridge.pub")
            unstarted.process.send_signal(signal.SIGHUP)
            join(peer)
    finally:
        bridge.stop()


def test_a_refused_subscription_is_noticed_and_the_client_has_a_lasting_id(broker, bridge):
    """Mosquitto grants what it will not deliver, so this stands in for a broker that refuses."""

    def packet(connection):
        kind, size = connection.recv(2, socket.MSG_WAITALL)
        return kind >> 4, connection.recv(size, socket.MSG_WAITALL)

    ids = []
    for _ in range(2):
        with socket.create_server(("127.0.0.1", port := reserved_port())) as listener:
            listener.settimeout(30)
            bridge.start_mqtt(broker, port=port)
            with listener.accept()[0] as connection:
                hello = packet(connection)[1]
                ids.append(hello[12 : 12 + hello[11]])
                connection.sendall(b"\x20\2\0\0")
                for _ in range(2):
                    kind, body = packet(connection)
                    assert kind == 8, "it said that it was online"
                    connection.sendall(b"\x90\3" + body[:2] + b"\x80")
                bridge.await_log("refused the subscription to meltwin/telemetry/+")
                bridge.stop()
    assert ids[0] == ids[1] and 0 < len(ids[0]) <= 23 and ids[0].isalnum()


def make_certificate(name, *options):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2".split()
    command += ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem", *options]
    subprocess.run(command, check=True, capture_output=True)


@pytest.fixture
def guarded_broker(broker):
    """It wants TLS, a client's certificate, and a password."""
    make_certificate("ca")
    make_certificate("stranger")
    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    make_certificate("broker", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    make_certificate("client", *signed)
    subprocess.run(["mosquitto_passwd", "-b", "-c", "users", "twin", "open sesame"], check=True)
    Path("password").write_text("open sesame\n")
    Path("wrong").write_text("open barley\n")
    broker.settings = ["cafile ca.pem", "certfile broker.pem", "keyfile broker.key"]
    broker.settings += ["require_certificate true", "password_file users"]
    return broker.start(*broker.settings)


CREDENTIALS = {
    "ca_file": "ca.pem",
    "certificate_file": "client.pem",
    "key_file": "client.key",
    "username": "twin",
    "password_file": "password",
}


def sign_in(mqtt_client):
    context = ssl.create_default_context(cafile="ca.pem")
    context.load_cert_chain("client.pem", "client.key")
    mqtt_client.tls_set_context(context)
    mqtt_client.username_pw_set("twin", "open sesame")


def test_tls_and_credentials_last_through_a_restart(guarded_broker, bridge):
    bridge.start_mqtt(guarded_broker, **CREDENTIALS)
    with Peer(guarded_broker, sign_in) as peer:
        join(peer)
    guarded_broker.kill()
    bridge.await_log("lost the broker")
    bridge.await_log("refused")
    with Peer(guarded_broker.start(*guarded_broker.settings), sign_in) as peer:
        join(peer)
    assert "sesame" not in bridge.log()


@pytest.mark.parametrize(
    "wrong, cause",
    [
        ({"password_file": "wrong"}, "not authorised"),
        ({"ca_file": "stranger.pem"}, "certificate verify failed"),
        ({"host": "localhost"}, "host name verification failed"),
    ],
)
def test_wrong_credentials_are_named(guarded_broker, bridge, wrong, cause):
    # Across a network the broker answers later than the bridge's call to connect returns.
    guarded_broker.process.send_signal(signal.SIGSTOP)
    bridge.start_mqtt(guarded_broker, **CREDENTIALS | wrong)
    time.sleep(0.5)
    guarded_broker.process.send_signal(signal.SIGCONT)
    bridge.await_log("\n")
    assert cause in bridge.log().splitlines()[0]
    assert "connected to" not in bridge.log()


@pytest.mark.parametrize("controller", WORD_ORDERS, indirect=True)
def test_a_round_trip_in_each_word_order(daemon, client, controller, bridge):
    bridge.start_modbus(controller)
    client.receive("prediction", "m1", build="7")
    controller.last_tick = 40
    last = controller.sample(40)
    while (bridged := client.receive("prediction", "m1"))["t_s"] < last["t_s"] - 0.005:
        pass
    direct = [client.ask("direct", controller.sample(tick)) for tick in range(41)][-1]
    assert bridged["t_s"] == direct["t_s"]
    assert outputs(bridged) == pytest.approx(outputs(direct), rel=0.01) and direct["depth_mm"] > 0
    shown = daemon.status("m1")["machines"]["m1"]["prediction"]
    assert [shown[name] for name in last] == pytest.approx(list(last.values()), abs=1e-3)

    run_armed(daemon, controller)
    written = eventually(lambda: controller.values("power"))[0]
    while client.receive("setpoint", "m1", mode="armed")["power_w"] != pytest.approx(written):
        pass


def test_the_laser_flag_the_build_and_a_reading_are_polled(daemon, client, controller, bridge):
    controller.last_tick = math.inf
    bridge.start_modbus(controller, mapping={"t_s": None}, write=None)
    assert client.receive("prediction", "m1")["t_s"] == pytest.approx(time.time(), abs=60)
    eventually(lambda: daemon.status()["machines"]["m1"]["measured"] == {"peak_temp_c": -5})
    controller.is_laser_on = False
    controller.build = 40000
    client.receive("prediction", "m1", build="40000")
    eventually(lambda: daemon.status()["machines"]["m1"]["prediction"]["power_w"] == 0)
    assert {kind for kind, _, _ in controller.events[:]} == {"poll"}


def test_setpoints_are_written_only_while_armed(daemon, client, controller, bridge):
    controller.last_tick = math.inf
    daemon.ctl("target", "m1", "depth_mm=1.0")
    bridge.start_modbus(controller)
    for _ in range(4):
        client.receive("setpoint", "m1", mode="advisory")
    eventually(lambda: len(set(controller.values("heartbeat"))) > 2)
    assert controller.values("power") == [] and set(controller.values("valid")) == {0}

    run_armed(daemon, controller)
    writes = [kind for kind, _, value in controller.events[:] if value and kind != "heartbeat"]
    assert writes[0] == "power", "the flag went up before there was a value"

    client.receive("setpoint", "m1", mode="armed")
    daemon.ctl("disarm", "m1")
    for _ in range(4):
        client.receive("setpoint", "m1", mode="advisory")
    eventually(lambda: controller.values("valid")[-3:] == [0, 0, 0])
    controller.events.clear()
    for _ in range(4):
        client.receive("setpoint", "m1", mode="advisory")
    assert controller.values("power") == [] and 1 not in controller.values("valid")


def test_the_flag_drops_within_a_setpoints_life_of_the_daemons_death(
    daemon, client, controller, bridge
):
    bridge.start_modbus(controller)
    client.receive("prediction", "m1")
    run_armed(daemon, controller)
    life_s = client.receive("setpoint", "m1", mode="armed")["valid_for_s"]
    daemon.kill()
    killed_s = time.monotonic()

    # A busy host can delay the bridge, so this counts its turns and not the clock's: of the polls
    # that were answered after the life had ended, only the first may still find the flag up.
    def flags_after_life():
        events = controller.events[:]
        ended_s = max(at for kind, at, _ in events if kind == "power") + life_s
        flags = [flag for kind, at, flag in events if kind == "poll" and at > ended_s]
        return len(flags) > 10 and flags

    assert not any(eventually(flags_after_life)[1:])
    up_s = max(at for kind, at, flag in controller.events[:] if kind == "valid" and flag)
    down_s = min(at for kind, at, _ in controller.events[:] if kind == "valid" and at > up_s)
    print(f"the flag dropped {down_s - killed_s:.3f} s after the kill, of a life of {life_s} s")

    beats = len(controller.values("heartbeat"))
    eventually(lambda: len(controller.values("heartbeat")) > beats)
    daemon.start()
    polled_t_s = controller.sample(controller.tick)["t_s"]
    while client.receive("prediction", "m1")["t_s"] <= polled_t_s:
        pass
    assert not controller.is_valid(), "a daemon that comes back is not armed"


def test_a_controller_may_go_away_and_a_stopped_bridge_leaves_the_flag_down(
    daemon, client, controller, bridge
):
    bridge.start_modbus(controller)
    client.receive("prediction", "m1")
    controller.stop()
    bridge.await_log("the controller")
    controller.last_tick = math.inf
    controller.start()
    client.receive("prediction", "m1")
    run_armed(daemon, controller)
    bridge.stop()
    eventually(lambda: not controller.is_valid())


def test_a_setpoint_that_does_not_fit_its_register_is_not_written(
    daemon, client, controller, bridge
):
    controller.last_tick = math.inf
    bridge.start_modbus(controller, write={"power_w": "holding 0 int16 in 0.001 W"})
    client.receive("prediction", "m1")
    daemon.ctl("target", "m1", "depth_mm=1.0")
    eventually(lambda: arm(daemon) or "does not fit the register" in bridge.log())
    assert controller.values("power") == [] and 1 not in controller.values("valid")
