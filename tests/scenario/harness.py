"""The real programs, started on loopback for a test."""

import atexit
import contextlib
import csv
import io
import json
import os
import queue
import re
import socket
import subprocess
import threading
import time
from pathlib import Path

import msgpack
import zmq

PROJECT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MELTWIN_BUILD", PROJECT / "build"))
BIN = BUILD / "bin"
EXAMPLES = PROJECT / "examples"
DATA = PROJECT / "tests" / "data"
IS_SANITIZED = bool(os.environ.get("MELTWIN_SANITIZE"))
OUTPUTS = ("peak_temp_c", "length_mm", "width_mm", "depth_mm")
PYROMETER = [
    f"peak_temp_c_{key}" for key in ("gain=1", "offset=0", "delay_s=0.03", "valid=800:4000")
]


def meltwin(*words, status=0, **options):
    done = subprocess.run(
        [BIN / "meltwin", *map(str, words)], capture_output=True, text=True, **options
    )
    assert done.returncode == status, done.stderr
    return done


def rows(text):
    """The rows of a CSV, with numbers as numbers."""

    def value(cell):
        try:
            return float(cell)
        except ValueError:
            return cell

    return [{k: value(v) for k, v in row.items()} for row in csv.DictReader(io.StringIO(text))]


def reserved_port():
    """It stays bound, or the system might hand it out again before its server has started.

    A server that asks to reuse the address can listen on it all the same.
    """
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    atexit.register(holder.close)
    return holder.getsockname()[1]


def eventually(condition, seconds=30):
    """Waits for a condition to give something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def track(tick, power_w=600.0, **extra):
    """A 100 Hz sample of a straight track at 5 mm/s."""
    position = {"x_mm": tick * 0.05, "y_mm": 0.0, "z_mm": 0.5}
    return {"t_s": tick / 100, **position, "power_w": power_w, "seq": tick, **extra}


def run_track(client, machine, ticks, **extra):
    return [client.ask(machine, track(tick, **extra)) for tick in ticks]


def memory_mb(daemon, kind="VmRSS"):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.search(rf"{kind}:\s+(\d+)", status)[1]) / 1000


def descriptors(daemon):
    return len(os.listdir(f"/proc/{daemon.process.pid}/fd"))


def listen_as_systemd(notices):
    """Returns the socket's address. It is read all the time, or its short queue would block."""
    systemd = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    systemd.bind("")
    systemd.settimeout(120)

    def listen():
        with systemd, contextlib.suppress(TimeoutError):
            while "STOPPING=1" not in (notice := systemd.recv(4096).decode()):
                notices.put(notice)
            notices.put(notice)

    threading.Thread(target=listen, daemon=True).start()
    return "@" + systemd.getsockname()[1:].decode()


class Daemon:
    """One meltwind, which keeps its ports and its state folder when it is started again."""

    def __init__(self, folder):
        self.state = folder / "state"
        self.log_file = folder / "meltwind.log"
        self.telemetry, self.publish, self.control = (
            f"tcp://127.0.0.1:{reserved_port()}" for _ in range(3)
        )
        self.http = f"127.0.0.1:{reserved_port()}"
        self.endpoints = ["--telemetry", self.telemetry, "--publish", self.publish]
        self.process = None

    def start(self, *options, under=(), **popen_options):
        """Returns once the daemon has told systemd's socket that it is ready."""
        self.notices = queue.SimpleQueue()
        environment = os.environ | popen_options.pop("env", {})
        environment["NOTIFY_SOCKET"] = listen_as_systemd(self.notices)
        command = [*under, BIN / "meltwind", *self.endpoints, "--control", self.control]
        command += ["--http", self.http, "--state-dir", self.state, *map(str, options)]
        with self.log_file.open("a") as log:
            self.process = subprocess.Popen(command, stderr=log, env=environment, **popen_options)
        self.await_notice("READY=1")
        return self

    def await_notice(self, text):
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            has_ended = self.process.poll() is not None
            try:
                if text in self.notices.get(timeout=0.1):
                    return
            except queue.Empty:
                assert not has_ended, f"it ended with {self.process.returncode}:\n{self.log()}"
        raise AssertionError(f"{text} never came:\n{self.log()}")

    def stop(self):
        self.process.terminate()
        self.await_notice("STOPPING=1")
        assert self.process.wait(60) == 0, self.log()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def log(self):
        return self.log_file.read_text()

    def ctl(self, *words, **options):
        return meltwin("ctl", "--control", self.control, *words, **options)

    def arm(self, machine, *targets, **options):
        """With the declared pyrometer that arming needs, which is the plant's."""
        self.ctl("set", machine, *PYROMETER)
        self.ctl("target", machine, *(targets or ["depth_mm=1.2"]))
        return self.ctl("arm", machine, **options)

    def status(self, *machine):
        return json.loads(self.ctl("--json", "status", *machine).stdout)

    def replay(self, run, *options):
        return meltwin("replay", run, *self.endpoints, "--speed", 0, *options)

    def await_recording(self, machine):
        """Until all of its build's samples are on the disk."""
        taken = self.status(machine)["machines"][machine]["samples"]

        def recorded():
            return json.loads(self.builds("--json", "--machine", machine).stdout)[-1:]

        eventually(lambda: [build["samples"] for build in recorded()] == [taken], 300)

    def builds(self, *words, **options):
        return meltwin("builds", "--state-dir", self.state, *words, **options)


class Client:
    """A machine and a reader. It is joined to the daemon both ways by the time that it exists."""

    def __init__(self, daemon, prepare=lambda socket: None):
        self.context = zmq.Context()
        self.context.setsockopt(zmq.LINGER, 0)
        self.context.setsockopt(zmq.RCVTIMEO, 30000)
        self.context.setsockopt(zmq.SNDHWM, 0)
        self.context.setsockopt(zmq.RCVHWM, 0)
        self.reader, self.sender = self.context.socket(zmq.SUB), self.context.socket(zmq.XPUB)
        self.reader.subscribe("")
        for end, endpoint in ((self.reader, daemon.publish), (self.sender, daemon.telemetry)):
            prepare(end)
            end.connect(endpoint)
        self.sender.recv()
        self.heard = []

        def is_answered():
            self.send("probe", track(0, power_w=0.0, build=str(time.time())))
            return self.reader.poll(100)

        eventually(is_answered)

    def send(self, machine, sample):
        self.sender.send_multipart([f"telemetry/{machine}/".encode(), msgpack.packb(sample)])

    def receive(self, kind, machine, **wanted):
        """The next such message. Every message on the way to it is kept in self.heard."""
        while True:
            topic, body = self.reader.recv_multipart()
            message = msgpack.unpackb(body)
            self.heard.append((topic.decode(), message))
            if topic.decode() == f"{kind}/{machine}/" and wanted.items() <= message.items():
                return message

    def ask(self, machine, sample):
        self.send(machine, sample)
        return self.receive("prediction", machine)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.context.destroy()
