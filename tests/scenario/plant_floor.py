"""A bridge and what it talks to: a real Mosquitto broker, and a controller served by libmodbus."""

import configparser
import contextlib
import ctypes
import getpass
import itertools
import json
import math
import os
import select
import shutil
import socket
import struct
import subprocess
import threading
import time
from pathlib import Path

import paho.mqtt.client as paho

from harness import BIN, EXAMPLES, PYROMETER, eventually, reserved_port, track


class Broker:
    """Mosquitto on loopback, which keeps its port when it is started again."""

    def __init__(self):
        self.port = reserved_port()
        self.process = None

    def start(self, *settings):
        # As root it would otherwise become a user who cannot read the test's folder.
        lines = [f"user {getpass.getuser()}", "log_type error", f"listener {self.port} 127.0.0.1"]
        lines += settings or ["allow_anonymous true"]
        Path("broker.conf").write_text("\n".join(lines) + "\n")
        program = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
        self.process = subprocess.Popen([program, "-c", "broker.conf"])
        eventually(self.is_listening)
        return self

    def is_listening(self):
        assert self.process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()


class Peer:
    """An MQTT client that keeps all that it hears. It is subscribed by the time that it exists."""

    def __init__(self, broker, prepare=lambda client: None, **identity):
        self.heard = []
        subscribed = threading.Event()
        self.client = paho.Client(**identity)
        self.client.on_connect = lambda client, *_: client.subscribe("#", qos=1)
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.on_message = lambda _, __, message: self.heard.append(message)
        prepare(self.client)
        self.client.connect("127.0.0.1", broker.port)
        self.client.loop_start()
        assert subscribed.wait(30)

    def send(self, machine, sample, **options):
        text = sample if isinstance(sample, str) else json.dumps(sample)
        self.client.publish(f"meltwin/telemetry/{machine}", text, **options).wait_for_publish()

    def messages(self, kind, machine, **wanted):
        topic = f"meltwin/{kind}/{machine}"
        bodies = (json.loads(m.payload) for m in self.heard[:] if m.topic == topic)
        return [body for body in bodies if wanted.items() <= body.items()]

    def statuses(self):
        return [m.payload.decode() for m in self.heard[:] if m.topic == "meltwin/status"]

    def await_status(self, status):
        eventually(lambda: self.statuses()[-1:] == [status])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()


class Tables(ctypes.Structure):
    """modbus_mapping_t."""

    _fields_ = [
        ("sizes_and_starts", ctypes.c_int * 8),
        ("coil", ctypes.POINTER(ctypes.c_uint8)),
        ("discrete", ctypes.POINTER(ctypes.c_uint8)),
        ("input", ctypes.POINTER(ctypes.c_uint16)),
        ("holding", ctypes.POINTER(ctypes.c_uint16)),
    ]


def reordered(data, order):
    """From the highest byte first to a word order, or back."""
    words = [data[i : i + 2] for i in range(0, len(data), 2)]
    if len(words) > 1 and order in ("badc", "dcba"):
        words = [word[::-1] for word in words]
    return b"".join(words[::-1] if order in ("cdab", "dcba") else words)


class Controller:
    """The machine of examples/modbus.conf. It keeps real time, up to last_tick.

    self.events holds (kind, host time, value): "poll" with the valid flag as the poll found it,
    and "power", "valid" and "heartbeat" with what was written.
    """

    READ_INPUTS, WRITE_COIL, WRITE_REGISTERS = 4, 5, 16

    def __init__(self, order):
        self.order = order
        self.tick = self.last_tick = self.ticked_s = 0
        self.build = 7
        self.is_laser_on = True
        self.clock = lambda t_s: t_s
        self.events = []
        self.port = reserved_port()
        self.library = library = ctypes.CDLL("libmodbus.so.5")
        library.modbus_new_tcp.restype = ctypes.c_void_p
        library.modbus_mapping_new.restype = ctypes.POINTER(Tables)
        self.link = ctypes.c_void_p(library.modbus_new_tcp(b"127.0.0.1", self.port))
        self.tables = library.modbus_mapping_new(1, 1, 3, 14)
        self.thread = None

    @staticmethod
    def sample(tick):
        """Every byte of a value differs from the others, so that no wrong order reads right."""
        (x_mm,) = struct.unpack("f", struct.pack("f", 1.2345 + tick * 0.05))
        position = {"x_mm": x_mm, "y_mm": -70.123, "z_mm": 0.5}
        return {"t_s": 1767225600.123 + tick / 100, **position, "power_w": 612.3}

    def start(self):
        self.listener = socket.create_server(("127.0.0.1", self.port))
        self.is_stopping = False
        self.thread = threading.Thread(target=self.serve)
        self.thread.start()
        return self

    def stop(self):
        self.is_stopping = True
        self.thread.join()
        self.listener.close()

    def is_readable(self, end):
        while not self.is_stopping:
            if select.select([end], [], [], 0.05)[0]:
                return True
        return False

    def serve(self):
        while self.is_readable(self.listener):
            with self.listener.accept()[0] as connection:
                self.library.modbus_set_socket(self.link, connection.fileno())
                while self.is_readable(connection) and self.answer():
                    pass

    def answer(self):
        request = ctypes.create_string_buffer(260)
        size = self.library.modbus_receive(self.link, request)
        if size <= 0:
            return False
        function, address = struct.unpack_from(">BH", request.raw, 7)
        tables = self.tables.contents
        if function == self.READ_INPUTS:
            self.advance(tables)
            self.note("poll", tables.coil[0])
        is_sent = self.library.modbus_reply(self.link, request, size, self.tables) > 0
        if function == self.WRITE_COIL:
            self.note("valid", tables.coil[0])
        elif function == self.WRITE_REGISTERS and address == 0:
            data = reordered(struct.pack(">2H", *tables.holding[:2]), self.order)
            self.note("power", struct.unpack(">f", data)[0])
        elif function == self.WRITE_REGISTERS:
            self.note("heartbeat", tables.holding[2])
        return is_sent

    def advance(self, tables):
        now_s = time.monotonic()
        ticks = int(100 * (now_s - (self.ticked_s or now_s)))
        self.ticked_s = (self.ticked_s or now_s) + ticks / 100
        self.tick = min(self.tick + ticks, self.last_tick)
        s = self.sample(self.tick)
        s["t_s"] = self.clock(s["t_s"])
        values = [s["t_s"], s["x_mm"], round(s["y_mm"] * 1000), s["z_mm"], round(s["power_w"] * 10)]
        data = b"".join(
            reordered(struct.pack(">" + kind, value), self.order)
            for kind, value in zip("dfifIhH", [*values, -5, self.build])
        )
        for address, word in enumerate(struct.unpack(">14H", data)):
            tables.input[address] = word
        tables.discrete[0] = self.is_laser_on

    def note(self, kind, value):
        self.events.append((kind, time.monotonic(), value))

    def values(self, kind):
        return [value for its_kind, _, value in self.events[:] if its_kind == kind]

    def is_valid(self):
        return self.tables.contents.coil[0] == 1


def configure(example, **sections):
    """Writes an example with some keys changed. None removes a key or a section."""
    config = configparser.ConfigParser()
    config.read(EXAMPLES / example)
    for section, keys in sections.items():
        if keys is None:
            config.remove_section(section)
        for key, value in (keys or {}).items():
            if value is None:
                config.remove_option(section, key)
            else:
                config.read_dict({section: {key: value}})
    with open("bridge.conf", "w") as file:
        config.write(file)
    return "bridge.conf"


class Bridge:
    def __init__(self, daemon):
        self.endpoints = {"telemetry": daemon.telemetry, "publish": daemon.publish}
        self.process = None

    def start(self, example, **sections):
        path = configure(example, daemon=self.endpoints, **sections)
        with open("bridge.log", "w") as log:
            self.process = subprocess.Popen([BIN / "meltwin-bridge", path], stderr=log)

    def start_mqtt(self, broker, mapping=None, **keys):
        keys = {"host": "127.0.0.1", "port": broker.port, "prediction_period_s": None} | keys
        self.start("mqtt.conf", mqtt=keys, mapping=mapping)

    def start_modbus(self, controller, **sections):
        # The controller's -5 °C is there for its sign, and would only upset the calibration.
        sections.setdefault("mapping", {"measured_peak_temp_c": None})
        keys = {"port": controller.port, "word_order": controller.order}
        self.start("modbus.conf", modbus=keys, **sections)

    def stop(self):
        self.process.terminate()
        assert self.process.wait(30) == 0, self.log()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def log(self):
        return Path("bridge.log").read_text()

    def await_log(self, text):
        eventually(lambda: text in self.log())


class Stall:
    """A link to a loopback port, which holds back what passes either way while it is stalled."""

    def __init__(self, port):
        self.far_port, self.port = port, reserved_port()
        self.listener = socket.create_server(("127.0.0.1", self.port))
        self.flows = threading.Event()
        self.flows.set()
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                near = self.listener.accept()[0]
                far = socket.create_connection(("127.0.0.1", self.far_port))
                for ends in ((near, far), (far, near)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self.carry, args=ends, daemon=True).start()

    def carry(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                self.flows.wait()
                sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.flows.set()
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()


def join(peer, sample_at=track):
    """Waits until the bridge carries messages both ways."""
    peer.await_status("online")
    ticks, build = itertools.count(), str(time.time())

    def is_answered():
        peer.send("probe", sample_at(next(ticks)) | {"build": build})
        return peer.messages("prediction", "probe")

    eventually(is_answered)


def arm(daemon):
    """It may be refused, or undone, when a busy host makes the telemetry stale."""
    for words in (["set", "m1", *PYROMETER], ["confirm", "m1"], ["arm", "m1"]):
        command = [BIN / "meltwin", "ctl", "--control", daemon.control, *words]
        subprocess.run(command, capture_output=True)


def run_armed(daemon, controller):
    controller.last_tick = math.inf
    daemon.ctl("target", "m1", "depth_mm=1.0")

    def is_obeyed():
        arm(daemon)
        return controller.is_valid()

    eventually(is_obeyed)
