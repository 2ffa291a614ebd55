"""Writes one message of each form into a folder, for the fuzzer to start from."""

import json
import struct
import sys
from pathlib import Path

import msgpack

folder = Path(sys.argv[1])
sample = {"t_s": 1.5, "x_mm": 2, "y_mm": 0.0, "z_mm": 0.5, "power_w": 600, "seq": 7, "build": "a"}
sample |= {"measured_peak_temp_c": None, "other": [{"key": b"bytes"}]}
(folder / "msgpack").write_bytes(msgpack.packb(sample))
(folder / "json").write_text(json.dumps(sample | {"t_s": "2027-01-02T08:00:00Z", "other": []}))
(folder / "path").write_bytes(struct.pack("<10d", 0, 0, 0, 0, 600, 1, 5, 0, 0, 0))
(folder / "topic").write_text("telemetry/m1/")
