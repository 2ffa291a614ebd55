"""What another user, a careless command or an endless sender can and cannot do."""

import contextlib
import grp
import json
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import urllib.request
from pathlib import Path

import pytest
import zmq

from harness import BIN, EXAMPLES, IS_SANITIZED, PYROMETER, eventually, meltwin, rows
from harness import descriptors, memory_mb, reserved_port, run_track, track

NOBODY = pwd.getpwnam("nobody")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


@pytest.fixture
def public():
    """A folder that any user can read, with the command line in it."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        shutil.copy(BIN / "meltwin", folder)
        yield Path(folder)


def as_nobody(public, *words):
    identity = {"user": NOBODY.pw_uid, "group": NOBODY.pw_gid, "extra_groups": []}
    command = [public / "meltwin", *words]
    return subprocess.run(command, capture_output=True, text=True, cwd=public, **identity)


@needs_root
@pytest.mark.parametrize("transport", ["tcp", "tcp6", "ipc"])
def test_only_trusted_users_may_control_and_the_record_says_who(unstarted, public, transport):
    if transport == "ipc":
        unstarted.control = f"ipc://{public}/control"
    elif transport == "tcp6" and Path("/proc/net/if_inet6").exists():
        unstarted.control = f"tcp://[::1]:{reserved_port()}"
    Path("meltwind.conf").write_text("")
    daemon = unstarted.start("--config", "meltwind.conf", umask=0)
    daemon.ctl("set", "m1", *PYROMETER, "depth_mm_target=1.2")
    ctl = ["ctl", "--control", daemon.control]
    assert as_nobody(public, *ctl, "status").returncode == 0
    for words in ("arm m1", "set m1 power_w=200:300", "forget m1", "ack m1", "load m1"):
        assert "nobody may not control" in as_nobody(public, *ctl, *words.split()).stderr
    assert daemon.status()["machines"]["m1"]["mode"] == "advisory"

    group = grp.getgrgid(NOBODY.pw_gid).gr_name
    Path("meltwind.conf").write_text(f"[daemon]\ncontrol_group = {group}")
    subprocess.run([BIN / "meltwind", "--reload", str(daemon.process.pid)], check=True)
    assert as_nobody(public, *ctl, "arm", "m1").stdout == "m1 is armed\n"
    Path("path.gcode").write_text("M3 S600\nG1 X0.1 F300")
    daemon.replay("path.gcode")
    daemon.stop()
    events = map(json.loads, daemon.builds("events", "last").stdout.splitlines())
    users = {event["words"][0]: event["user"] for event in events if event["kind"] == "command"}
    assert users == {"set": "root", "arm": "nobody"}
    assert "m1 is armed, by the user nobody" in daemon.log()


def test_a_request_whose_sender_has_hung_up_changes_nothing(daemon, client):
    """Its socket then has no owner, and its descriptor may be another user's."""
    asker = client.context.socket(zmq.REQ)
    asker.connect(daemon.control)
    asker.send_json({"words": ["status"]})
    asker.recv()
    daemon.process.send_signal(signal.SIGSTOP)
    asker.send_json({"words": ["target", "m1", "depth_mm=1"]})
    asker.close(linger=5000)
    eventually(lambda: f":{int(daemon.control.split(':')[2]):04X} 0100007F" in "".join(
        line for line in open("/proc/net/tcp") if line.split()[3] == "08"
    ))
    daemon.process.send_signal(signal.SIGCONT)
    assert "m1" not in daemon.status()["machines"]


@pytest.mark.parametrize(
    "assignment, is_taken",
    [
        ("power_w=500:800", True),
        ("power_w=none", True),
        ("power_w=300:800", False),
        ("POWER_W=500:1000", False),
        ("power_slew_w_s=400", True),
        ("power_slew_w_s=none", False),
        ("may_exceed_program=yes", False),
        ("speed_mm_s=2:15", True),
    ],
)
def test_a_command_may_narrow_the_files_limits_but_not_widen_them(unstarted, assignment, is_taken):
    limits = "power_w = 400 900\n[machine m1]\npower_slew_w_s = 500"
    Path("meltwind.conf").write_text(f"[machine]\n{limits}")
    daemon = unstarted.start("--config", "meltwind.conf")
    done = daemon.ctl("set", "m1", assignment, status=0 if is_taken else 2)
    assert is_taken or "narrow but not widen" in done.stderr


def test_a_reload_says_whether_it_worked(unstarted):
    Path("meltwind.conf").write_text("")
    daemon = unstarted.start("--config", "meltwind.conf")
    for text, status in (("[machine]\nnonsense = 1", 2), ("[daemon]\nhttp_hosts = a", 2), ("", 0)):
        Path("meltwind.conf").write_text(text)
        command = [BIN / "meltwind", "--reload", str(daemon.process.pid)]
        assert subprocess.run(command).returncode == status


@pytest.mark.parametrize("victim", ["part.gcode", "job.ini", "link", "hard", "./folder/../job.ini"])
@pytest.mark.parametrize(
    "command", ["predict", "simulate", "info", "report", "plan --target depth_mm=1.2"]
)
def test_a_result_never_replaces_an_input(command, victim):
    texts = {"part.gcode": "G0 Z0.5\nM3 S600\nG1 X1 F300\n", "job.ini": "[deposit]\n"}
    for name, text in texts.items():
        Path(name).write_text(text)
    Path("folder").mkdir()
    Path("link").symlink_to("part.gcode")
    os.link("job.ini", "hard")
    done = meltwin(*command.split(), "part.gcode", "--job", "job.ini", "-o", victim, status=2)
    assert "own inputs" in done.stderr
    assert {name: Path(name).read_text() for name in texts} == texts


def test_a_result_replaces_neither_a_table_nor_a_file_that_looks_like_a_draft():
    shutil.copy(EXAMPLES / "wire_beads.csv", "beads.csv")
    meltwin("beads", "fit", "beads.csv", "--kind", "ridge", "-o", "beads.csv", status=2)
    Path("run.csv.part").write_text("mine")
    meltwin("info", EXAMPLES / "wall.gcode", "-o", "run.csv")
    assert Path("run.csv.part").read_text() == "mine"
    assert Path("beads.csv").read_bytes() == (EXAMPLES / "wire_beads.csv").read_bytes()
    assert sorted(os.listdir()) == ["beads.csv", "run.csv", "run.csv.part"]


def test_a_result_never_replaces_the_recordings(daemon, client):
    run_track(client, "m1", range(10))
    daemon.await_recording("m1")
    Path("link").symlink_to(daemon.state / "meltwin.db")
    for victim in ("state/meltwin.db", "state/meltwin.db-wal", "link"):
        assert "holds recordings" in daemon.builds("export", "last", "-o", victim, status=2).stderr
        meltwin("info", EXAMPLES / "wall.gcode", "-o", victim, status=2)
    assert len(rows(daemon.builds("export", "last").stdout)) == 10


@needs_root
@pytest.mark.parametrize("was_killed", [False, True])
def test_recordings_in_a_read_only_folder_are_read(daemon, client, public, was_killed):
    run_track(client, "m1", range(10))
    daemon.await_recording("m1")
    (daemon.kill if was_killed else daemon.stop)()
    folder = shutil.copytree(daemon.state, public / "a?b#c", ignore=lambda *_: ["meltwin.db-shm"])
    subprocess.run(["chmod", "-R", "a=rX", folder], check=True)
    done = as_nobody(public, "builds", "--state-dir", folder, "export", "last")
    assert len(rows(done.stdout)) == 10, done.stderr


def test_a_job_with_a_latin_1_byte_is_loaded(daemon, client):
    job = "[substrate]\npreheat_c = 200\n[mapping]\nmeasured_peak_temp_c = Pyro (\xb0C)"
    name = os.fsdecode(b"gr\xfcn.ini")
    Path(name).write_bytes(job.encode("latin-1"))
    daemon.ctl("load", "m1", "--job", name)
    assert client.ask("m1", track(0, 0))["peak_temp_c"] > 190


@pytest.mark.parametrize(
    "value", ["Laser #1 in kW", '"Laser #1" in kW # the first', "Laser #1 in kW ; the first"]
)
def test_a_name_in_a_mapping_may_be_numbered(value):
    Path("log.csv").write_text("t_s,x_mm,y_mm,z_mm,Laser,Laser #1\n0,0,0,0,1,0.6\n1,5,0,0,1,0")
    job = f"[deposit]\nwidth_mm = 2 #3 was too wide\n[mapping]\npower_w = {value}"
    Path("job.ini").write_text(job)
    said = meltwin("info", "log.csv", "--job", "job.ini", "--json").stdout
    assert json.loads(said)["highest_power_w"] == 600


def test_tasks_of_a_plain_srun_do_not_each_run_the_campaign():
    task = os.environ | {"SLURM_STEP_NUM_TASKS": "2", "SLURM_PROCID": "0"}
    assert "--mpi=pmix" in meltwin("campaign", "-n", 1, env=task, status=2).stderr
    assert not Path("runs").exists()


def zmtp_connection(endpoint, kind):
    """By hand, since libzmq would itself hold back a message that never ends."""
    family, address = socket.AF_UNIX, endpoint[len("ipc://") :]
    if endpoint.startswith("tcp"):
        family, address = socket.AF_INET, ("127.0.0.1", int(endpoint.split(":")[2]))
    connection = socket.socket(family)
    connection.settimeout(30)
    connection.connect(address)
    ready = b"\5READY\x0bSocket-Type\0\0\0\3" + kind
    connection.sendall(b"\xff" + bytes(8) + b"\x7f\3\0" + b"NULL".ljust(52, b"\0"))
    connection.sendall(bytes([4, len(ready)]) + ready)
    heard = b""
    while b"READY" not in heard:
        heard += connection.recv(4096)
    return connection


@pytest.mark.parametrize("size", [0, 40, 60000])
@pytest.mark.parametrize("name", ["telemetry", "ipc", "control", "publish"])
def test_a_message_that_never_ends_ends_its_connection(unstarted, name, size):
    if name == "ipc":
        unstarted.telemetry = unstarted.endpoints[1] = "ipc://in"
    daemon = unstarted.start()
    before_mb = memory_mb(daemon, "VmHWM")
    frame = (b"\3" + size.to_bytes(8, "big") if size > 255 else bytes([1, size])) + bytes(size)
    kind = {"control": b"REQ", "publish": b"SUB"}.get(name, b"PUB")
    with zmtp_connection(getattr(daemon, name, daemon.telemetry), kind) as connection:
        with pytest.raises(ConnectionError):
            for _ in range(200):
                connection.sendall(frame * (1_000_000 // len(frame)))
    print(f"it took {memory_mb(daemon, 'VmHWM') - before_mb:.0f} MB")
    assert IS_SANITIZED or memory_mb(daemon, "VmHWM") < before_mb + 40
    eventually(lambda: "ended a connection" in daemon.log())


def test_open_streams_leave_room_for_the_health_check(daemon):
    host, port = daemon.http.split(":")
    with contextlib.ExitStack() as stack:
        answers = []
        for _ in range(140):
            stream = stack.enter_context(socket.create_connection((host, int(port)), 30))
            stream.sendall(b"GET /events HTTP/1.1\r\nHost: localhost\r\n\r\n")
            answers.append(stream.recv(12, socket.MSG_WAITALL)[-3:])
        assert answers == 128 * [b"200"] + 12 * [b"503"]
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert opener.open(f"http://{daemon.http}/healthz", timeout=30).read() == b"ok\n"


def test_an_idle_daemon_lets_go_of_readers_that_have_left(daemon):
    def visit(times):
        for _ in range(times):
            with zmtp_connection(daemon.publish, b"SUB") as reader:
                reader.sendall(b"\0\1\1")
        eventually(lambda: descriptors(daemon) <= idle)

    idle = descriptors(daemon)
    for _ in range(3):
        visit(300)
        eventually(lambda: daemon.notices.get(timeout=30) and daemon.notices.empty())
        before_mb = memory_mb(daemon)
    for _ in range(3):
        visit(300)
        eventually(lambda: daemon.notices.get(timeout=30) and daemon.notices.empty())
    assert IS_SANITIZED or memory_mb(daemon) < before_mb + 8
