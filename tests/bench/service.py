"""The daemon over loopback TCP, with recording on."""

import re
import socket
import statistics
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import machine_days as days
from harness import BIN, DATA, EXAMPLES, Daemon, meltwin
from timing import BENCH, PEER_PYTHON, PEERS, cost


@contextmanager
def running(*command):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def serving(*options):
    daemon = Daemon(Path.cwd()).start(*options)
    try:
        yield daemon
    finally:
        daemon.stop()


def measure(name, daemon, *arguments):
    return cost(BENCH, name, daemon.telemetry, daemon.publish, *arguments).json


def p99_us(daemon):
    return statistics.median(measure("latency", daemon)["p99_us"] for _ in range(3))


def resident_mb(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1024


def cpu_s(process):
    threads = Path(f"/proc/{process.pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def report(name, daemon):
    figures = p99_us(daemon), measure("throughput", daemon, 60000)["per_s"]
    print(f"{name:32} p99 {figures[0]:4.0f} us, {figures[1]:7.0f} samples a second")
    return figures


def against_peers():
    ends = Daemon(Path.cwd())
    with running(BENCH, "proxy", ends.telemetry, ends.publish):
        proxy = report("zmq_proxy", ends)
    with running(PEER_PYTHON, "-B", PEERS / "twin_service.py", ends.telemetry, ends.publish):
        time.sleep(5)
        python = report("Python service", ends)
    run = DATA / "calculix_600w_5mms.csv"
    meltwin("train", run, run, "--no-field", "--units", 100, "--epochs", 1, "-o", "gru")
    for name, options in (("a GRU of that size", ["--model", "gru"]), ("the built-in model", [])):
        with serving(*options) as daemon:
            ours = report(f"meltwind, {name}", daemon)
            print(f"  p99 is {ours[0] / proxy[0]:.2f} of the proxy's;"
                  f" {ours[1] / python[1]:.1f} times the Python service's samples")
    with serving("--state-dir", "empty") as daemon:
        before = cpu_s(daemon.process)
        time.sleep(3)
        share = (cpu_s(daemon.process) - before) / 3
        print(f"idle: {resident_mb(daemon.process):.1f} MB, {100 * share:.2f} % of a core")


def fleet():
    with serving() as daemon:
        result = measure("fleet", daemon, 200, 2000)
        print(f"200 machines at 100 Hz for 20 s: {result['lost']} lost, at most"
              f" {result['longest_lag_s']:.2f} s behind, {resident_mb(daemon.process):.0f} MB,"
              f" {cpu_s(daemon.process) / result['seconds']:.2f} cores")


def open_dashboard(daemon, is_stalled):
    host, port = daemon.http.split(":")
    page = socket.create_connection((host, int(port)))
    page.sendall(f"GET /events?machine=m0 HTTP/1.1\r\nHost: {daemon.http}\r\n\r\n".encode())
    assert b" 200 " in page.recv(64)

    def read():
        while page.recv(1 << 16):
            pass

    if not is_stalled:
        threading.Thread(target=read, daemon=True).start()
    return page


def disturbed():
    def compare(name, quiet, busy):
        print(f"{name}: p99 {quiet:.0f} us without, {busy:.0f} with: {busy / quiet:.2f} times")

    with serving() as daemon:
        quiet = p99_us(daemon)
        pages = [open_dashboard(daemon, is_stalled=n == 0) for n in range(20)]
        compare(f"{len(pages)} dashboards, one stalled", quiet, p99_us(daemon))

    # Sped up, two machines ask for more searches than the worker can do.
    other = [BIN / "meltwin", "replay", EXAMPLES / "wall.gcode", "--machine", "other"]
    with serving() as daemon:
        figures = []
        for target in ("none", 1.2):
            for machine in ("m0", "other"):
                daemon.ctl("target", machine, f"depth_mm={target}")
            with running(*other, "--speed", "8", *daemon.endpoints):
                before, started = cpu_s(daemon.process), time.monotonic()
                figures.append(p99_us(daemon))
                cores = (cpu_s(daemon.process) - before) / (time.monotonic() - started)
        compare(f"the worker searching ({cores:.2f} cores in all)", *figures)


def recordings():
    for state, exact in (("lit", days.building), ("standing", days.standing)):
        kinds = {"exact": exact, "noisy": days.noisy(exact, 3), "unrounded": days.noisy(exact, 30)}
        for kind, sample_of in kinds.items():
            folder = Path(f"{state}-{kind}").absolute()
            folder.mkdir()
            megabytes, _ = days.megabytes_a_day(Daemon(folder), sample_of, 60000)
            print(f"{state}, {kind}: {megabytes:.1f} MB a machine-day")
