#!/usr/bin/env python3
"""A machine in a few lines: sends a run to meltwind, obeys armed setpoints, and prints each
prediction as JSON.

usage: client.py RUN.csv [MACHINE [TELEMETRY_ENDPOINT PUBLISH_ENDPOINT]]
"""

import csv
import json
import sys
import time
from typing import Any

import msgpack
import zmq

INPUTS = ("t_s", "x_mm", "y_mm", "z_mm", "power_w", "speed_mm_s")


def may_act_on(setpoint: dict[str, Any], build: str, t_s: float) -> bool:
    """Judged when it is read, by the machine's own clock, since it may have waited on the way."""
    is_in_time = 0 <= t_s - setpoint["t_s"] <= setpoint["valid_for_s"]
    return bool(setpoint["mode"] == "armed" and setpoint["build"] == build and is_in_time)


def main(
    run: str,
    machine: str = "m1",
    telemetry_endpoint: str = "tcp://127.0.0.1:7701",
    publish_endpoint: str = "tcp://127.0.0.1:7702",
) -> None:
    context = zmq.Context()
    context.setsockopt(zmq.LINGER, 0)
    context.setsockopt(zmq.RCVTIMEO, 5000)

    predictions = context.socket(zmq.SUB)
    predictions.subscribe(f"prediction/{machine}/")
    predictions.connect(publish_endpoint)
    setpoints = context.socket(zmq.SUB)
    setpoints.subscribe(f"setpoint/{machine}/")
    setpoints.connect(publish_endpoint)

    # A plain PUB socket drops what it sends before the daemon has subscribed. An XPUB can wait.
    telemetry = context.socket(zmq.XPUB)
    telemetry.connect(telemetry_endpoint)
    telemetry.recv()
    time.sleep(0.2)  # nothing says when our own subscription has arrived

    build = f"{run} {time.time()}"
    steered_w = None  # when setpoints stop, the power stays where the last one put it
    with open(run, newline="") as file:
        for seq, row in enumerate(csv.DictReader(file)):
            sample = {name: float(row[name]) for name in INPUTS}
            while setpoints.poll(0):
                setpoint = msgpack.unpackb(setpoints.recv_multipart()[1])
                if may_act_on(setpoint, build, sample["t_s"]):
                    steered_w = setpoint["power_w"]
            sample["programmed_power_w"] = sample["power_w"]
            if steered_w is not None and sample["power_w"] > 0:
                sample["power_w"] = steered_w
            body = msgpack.packb({**sample, "seq": seq, "build": build})
            telemetry.send_multipart([f"telemetry/{machine}/".encode(), body])
            # At 100 Hz or slower, every sample is answered.
            print(json.dumps(msgpack.unpackb(predictions.recv_multipart()[1])))


if __name__ == "__main__":
    main(*sys.argv[1:])
