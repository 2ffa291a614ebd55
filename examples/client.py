#!/usr/bin/env python3
"""A machine in a few lines: sends a run to meltwind, and prints each prediction as JSON.

usage: client.py RUN.csv [MACHINE [TELEMETRY_ENDPOINT PUBLISH_ENDPOINT]]
"""

import csv
import json
import sys
import time

import msgpack
import zmq

INPUTS = ("t_s", "x_mm", "y_mm", "z_mm", "power_w", "speed_mm_s")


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

    # A plain PUB socket drops what it sends before the daemon has subscribed. An XPUB can wait.
    telemetry = context.socket(zmq.XPUB)
    telemetry.connect(telemetry_endpoint)
    telemetry.recv()
    time.sleep(0.2)  # nothing says when our own subscription has arrived

    build = f"{run} {time.time()}"
    with open(run, newline="") as file:
        for seq, row in enumerate(csv.DictReader(file)):
            sample = {name: float(row[name]) for name in INPUTS}
            body = msgpack.packb({**sample, "seq": seq, "build": build})
            telemetry.send_multipart([f"telemetry/{machine}/".encode(), body])
            # At 100 Hz or slower, every sample is answered.
            print(json.dumps(msgpack.unpackb(predictions.recv_multipart()[1])))


if __name__ == "__main__":
    main(*sys.argv[1:])
