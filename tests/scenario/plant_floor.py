"""What a bridge talks to: a real Mosquitto broker, and a controller served by libmodbus."""

import ctypes
import getpass
import json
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

from harness import eventually, reserved_port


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

    def await_status(self, status):
        eventually(
            lambda: [m.payload for m in self.heard[:] if m.topic == "meltwin/status"][-1:]
            == [status.encode()]
        )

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
    """The machine of examples/modbus.conf. Each poll moves it a tick on, up to last_tick.

    self.events holds (kind, host time, value): "poll" with the valid flag as the poll found it,
    and "power", "valid" and "heartbeat" with what was written.
    """

    READ_INPUTS, WRITE_COIL, WRITE_REGISTERS = 4, 5, 16

    def __init__(self, order):
        self.order = order
        self.tick = self.last_tick = 0
        self.build = 7
        self.is_laser_on = True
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
        self.tick += self.tick < self.last_tick
        s = self.sample(self.tick)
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
