#!/usr/bin/env python3
"""Remakes pytorch_*.safetensors, and pytorch_*.csv, which is what PyTorch predicts with each."""

import sys
from pathlib import Path

import numpy

HERE = Path(__file__).parent
sys.path.append(str(HERE.parents[1] / "examples"))

from from_pytorch import INPUTS, OUTPUTS, read_run, train  # noqa: E402

RUN = HERE / "calculix_600w_5mms.csv"

for kind in ("gru", "lstm", "bilstm"):
    predicted = train(kind, RUN, HERE / f"pytorch_{kind}.safetensors", steps=100)
    table = numpy.hstack([read_run(RUN)[0], predicted])
    header = ",".join(INPUTS + OUTPUTS)
    numpy.savetxt(HERE / f"pytorch_{kind}.csv", table, "%.8g", ",", header=header, comments="")
