#!/usr/bin/env python3
"""Trains a small network in PyTorch on one run, and saves it so that meltwin can serve it.

usage: from_pytorch.py gru|lstm|bilstm RUN.csv MODEL.safetensors
"""

import sys
from typing import Any

import numpy
import torch
from safetensors.torch import save_file

INPUTS = ["power_w", "speed_mm_s"]
OUTPUTS = ["peak_temp_c", "length_mm", "width_mm", "depth_mm"]
WINDOW = 10
TICK_S = 0.01


class Network(torch.nn.Module):  # type: ignore[misc]
    """meltwin looks for modules called rnn and head."""

    def __init__(self, kind: str, units: int = 20) -> None:
        super().__init__()
        self.both_ways = kind == "bilstm"
        cell = torch.nn.GRU if kind == "gru" else torch.nn.LSTM
        self.rnn = cell(len(INPUTS), units, num_layers=2, bidirectional=self.both_ways)
        self.head = torch.nn.Linear(units * (1 + self.both_ways), len(OUTPUTS))

    def forward(self, ticks: torch.Tensor) -> torch.Tensor:
        """As it will be served: with carried state, or a Bi-LSTM on its trailing window."""
        if not self.both_ways:
            return self.head(self.rnn(ticks)[0])
        padded = torch.cat([ticks[:1].expand(WINDOW - 1, -1), ticks])
        return self.head(self.rnn(padded.unfold(0, WINDOW, 1).permute(2, 0, 1))[0][-1])


def read_run(path: str) -> tuple[torch.Tensor, torch.Tensor]:
    """A tick's inputs are those in force while it ran: the row before's, and zero when dark."""
    rows: Any = numpy.genfromtxt(path, delimiter=",", names=True)
    if not {*INPUTS, *OUTPUTS} <= {*rows.dtype.names}:
        sys.exit(f"{path} needs the columns {', '.join(INPUTS + OUTPUTS)}")
    if not numpy.allclose(numpy.diff(rows["t_s"]), TICK_S, atol=1e-5):
        sys.exit(f"{path} needs a row every {TICK_S} s, which is how often meltwin steps a network")
    inputs, outputs = (
        torch.tensor(numpy.column_stack([rows[name] for name in names]), dtype=torch.float32)
        for names in (INPUTS, OUTPUTS)
    )
    inputs = inputs * (inputs[:, :1] > 0)
    return torch.cat([torch.zeros_like(inputs[:1]), inputs[:-1]]), outputs


def train(kind: str, run: str, path: str, steps: int = 300) -> torch.Tensor:
    """Saves the model, and returns what it predicts for the run."""
    torch.manual_seed(1)
    inputs, outputs = read_run(run)
    lit = inputs[inputs[:, 0] > 0]
    scaling = {
        "input.mean": inputs.mean(0),
        "input.scale": inputs.std(0),
        "input.low": lit.amin(0),
        "input.high": lit.amax(0),
        "output.mean": outputs.mean(0),
        "output.scale": outputs.std(0),
    }
    x = (inputs - scaling["input.mean"]) / scaling["input.scale"]
    y = (outputs - scaling["output.mean"]) / scaling["output.scale"]

    network = Network(kind)
    adam = torch.optim.Adam(network.parameters(), lr=0.01)
    for _ in range(steps):
        adam.zero_grad()
        torch.nn.functional.mse_loss(network(x), y).backward()
        adam.step()

    metadata = {
        "format": "meltwin-network",
        "version": "1",
        "features": "1",
        "inputs": ",".join(INPUTS),
        "outputs": ",".join(OUTPUTS),
        "serving": "window" if network.both_ways else "carried",
        "window": str(WINDOW),
    }
    save_file({**network.state_dict(), **scaling}, path, metadata)
    return network(x).detach() * scaling["output.scale"] + scaling["output.mean"]


if __name__ == "__main__":
    train(sys.argv[1], sys.argv[2], sys.argv[3])
