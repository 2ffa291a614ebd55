"""Who may send, read and control once the daemon has CURVE keys."""

import contextlib
import signal
import subprocess
from pathlib import Path

import msgpack
import pytest
import zmq
from zmq.utils.monitor import recv_monitor_message

from harness import BIN, PYROMETER, Client, eventually, meltwin, track

CONFIGURATION = """
[daemon]
secret_key = daemon.key

[key tester]
public_key = tester.pub
may_send = *
may_read = yes

[key cell]
public_key = cell.pub
may_send = m1, m2

[key operator]
public_key = operator.pub
may_control = yes

[key viewer]
public_key = viewer.pub
may_read = yes
"""

# Reserved for documentation. They are only ever given to --check, which opens no socket.
OUTSIDE = ["tcp://192.0.2.1:7701", "tcp://[2001:db8::1]:7701", "tcp://printer.invalid:7701"]
EXPOSED = OUTSIDE + ["tcp://*:7701", "tcp://0.0.0.0:7701", "tcp://127.0.0.1:0;192.0.2.1:7701"]


@pytest.fixture
def keys():
    for name in ("daemon", "tester", "cell", "operator", "viewer", "stranger"):
        meltwin("keygen", name)
    Path("meltwind.conf").write_text(CONFIGURATION)


@pytest.fixture
def daemon(keys, unstarted):
    return unstarted.start("--config", "meltwind.conf")


@pytest.fixture
def client(daemon):
    with Client(daemon, lambda socket: use_key(socket, "tester")) as client:
        yield client


def use_key(socket, name):
    socket.curve_serverkey = Path("daemon.pub").read_bytes().strip()
    socket.curve_secretkey = Path(f"{name}.key").read_bytes().strip()
    socket.curve_publickey = Path(f"{name}.pub").read_bytes().strip()


def ctl(daemon, key, *words, **options):
    return daemon.ctl("--key", f"{key}.key", "--server-key", "daemon.pub", *words, **options)


def is_let_in(client, kind, endpoint, key):
    socket = client.context.socket(kind)
    if key:
        use_key(socket, key)
    monitor = socket.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED)
    socket.connect(endpoint)
    event = recv_monitor_message(monitor)["event"]
    socket.disable_monitor()
    monitor.close()
    socket.close()
    return event == zmq.EVENT_HANDSHAKE_SUCCEEDED


@pytest.mark.parametrize(
    "key, allowed",
    [
        (None, set()),
        ("stranger", set()),
        ("cell", {"telemetry"}),
        ("viewer", {"publish", "control"}),
        ("operator", {"control"}),
    ],
)
def test_a_key_is_let_in_only_where_it_has_a_right(daemon, client, key, allowed):
    kinds = {"telemetry": zmq.PUB, "publish": zmq.SUB, "control": zmq.REQ}
    assert allowed == {
        name for name, kind in kinds.items() if is_let_in(client, kind, getattr(daemon, name), key)
    }


def test_an_unlisted_key_can_neither_send_read_nor_control(daemon, client):
    sender, reader, asker = ends = [client.context.socket(k) for k in (zmq.PUB, zmq.SUB, zmq.REQ)]
    reader.subscribe("")
    for end, endpoint in zip(ends, (daemon.telemetry, daemon.publish, daemon.control)):
        use_key(end, "stranger")
        end.connect(endpoint)
    with contextlib.suppress(zmq.Again):
        asker.send_json({"words": ["target", "intruder", "depth_mm=1"]}, zmq.DONTWAIT)
    eventually(lambda: daemon.log().count("refused the key") >= 3)
    for tick in range(50):
        sender.send_multipart([b"telemetry/intruder/", msgpack.packb(track(tick))])
        client.ask("m1", track(tick))
    assert "intruder" not in ctl(daemon, "viewer", "status").stdout
    assert not reader.poll(100) and not asker.poll(0)


@pytest.mark.parametrize("words", ["arm m1", "disarm m1", "target m1 depth_mm=2", "ack m1"])
def test_a_read_key_cannot_control(daemon, words):
    ctl(daemon, "operator", "target", "m1", "depth_mm=1.2")
    ctl(daemon, "operator", "set", "m1", *PYROMETER)
    before = ctl(daemon, "viewer", "--json", "status").stdout
    assert "viewer may not control" in ctl(daemon, "viewer", *words.split(), status=2).stderr
    assert ctl(daemon, "viewer", "--json", "status").stdout == before
    ctl(daemon, "operator", "arm", "m1")
    assert "m1 is armed, by the key of operator" in daemon.log()


def test_a_key_sends_only_for_its_machines(daemon, client):
    cell = client.context.socket(zmq.XPUB)
    use_key(cell, "cell")
    cell.connect(daemon.telemetry)
    cell.recv()
    for machine in ("m10", "m", "m1", "m2"):
        cell.send_multipart([f"telemetry/{machine}/".encode(), msgpack.packb(track(0))])
    client.receive("prediction", "m2")
    assert {topic.split("/")[1] for topic, _ in client.heard} - {"probe"} == {"m1", "m2"}
    assert "from m10: the key of cell may not send for it" in daemon.log()


def test_a_reload_shuts_out_a_reader_whose_key_was_removed(daemon, client):
    viewer = client.context.socket(zmq.SUB)
    use_key(viewer, "viewer")
    monitor = viewer.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED)
    viewer.connect(daemon.publish)
    monitor.recv_multipart()
    Path("meltwind.conf").write_text(CONFIGURATION.partition("[key viewer]")[0])
    daemon.process.send_signal(signal.SIGHUP)
    assert recv_monitor_message(monitor)["event"] == zmq.EVENT_DISCONNECTED
    eventually(lambda: "on the publish socket" in daemon.log())
    viewer.disable_monitor()
    with Client(daemon, lambda socket: use_key(socket, "tester")) as allowed:
        allowed.ask("m1", track(0))


def check(*options):
    return subprocess.run([BIN / "meltwind", "--check", *options], capture_output=True, text=True)


@pytest.mark.parametrize("option", ["--telemetry", "--connect", "--publish", "--control"])
def test_an_endpoint_beyond_loopback_needs_curve(keys, option):
    for endpoint in EXPOSED:
        refused = check(option, endpoint)
        assert refused.returncode == 2 and "needs CURVE" in refused.stderr, endpoint
    assert check(option, OUTSIDE[0], "--config", "meltwind.conf").returncode == 0
    for endpoint in ("tcp://localhost:7701", "tcp://[::1]:7701", "ipc://meltwin.socket"):
        assert check(option, endpoint).returncode == 0


def test_a_secret_key_needs_a_list_of_allowed_keys(keys):
    Path("meltwind.conf").write_text("[daemon]\nsecret_key = daemon.key\n")
    refused = check("--config", "meltwind.conf")
    assert refused.returncode == 2 and "no [key NAME] section" in refused.stderr


def test_a_secret_key_is_private_and_never_overwritten(keys):
    secret = Path("daemon.key").read_text()
    assert Path("daemon.key").stat().st_mode & 0o077 == 0
    meltwin("keygen", "daemon", status=2)
    assert Path("daemon.key").read_text() == secret
