"""The networks against ONNX Runtime and PyTorch, and the search against pagmo and pymoo."""

import subprocess

from harness import EXAMPLES
from timing import BENCH, PEERS, cost, peer


def ticks():
    theirs = peer("rnn_tick.py").json
    avx2 = {"MELTWIN_KERNELS": "avx2"}
    for weights, kernels in (("int16", {}), ("int16", avx2), ("float32", {})):
        ours = cost(BENCH, "ticks", weights, **kernels).json
        for name, peers in theirs.items():
            onnx = peers["onnxruntime"]
            print(f"{ours['kernels']:7} {ours['weights']:8} {name:11} {ours[name]:6.2f} us,"
                  f" ONNX Runtime {onnx:6.2f}: {onnx / ours[name]:.1f} times")


def epochs():
    ours = cost(BENCH, "epochs")
    theirs = [peer("rnn_train.py", threads).json for threads in (1, 2)]
    for kind, seconds in ours.json.items():
        best = min(run[kind] for run in theirs)
        print(f"{kind:7} {seconds:.2f} s, PyTorch {best:.2f}: {best / seconds:.1f} times")
    print(f"memory  {ours.peak_mb:.0f} MB, PyTorch {min(run['peak_mb'] for run in theirs)}")


def search():
    table = EXAMPLES / "wire_beads.csv"
    compile_ = ["g++", "-O3", "-march=native", "-std=c++17", PEERS / "nsga_pagmo.cpp"]
    subprocess.run([*compile_, "-lpagmo", "-lsvm", "-lboost_serialization", "-ltbb"], check=True)
    ours, pymoo = cost(BENCH, "search", table).json, peer("nsga_pymoo.py").json
    for name, theirs in (("pagmo", cost("./a.out", table).json), ("pymoo", pymoo)):
        our_ms, their_ms = (1000 * result["bead_search_s"] for result in (ours, theirs))
        print(f"{our_ms:.1f} ms, {name} {their_ms:.0f}: {their_ms / our_ms:.1f} times")
    for front in ("zdt1_igd", "zdt2_igd", "zdt3_igd"):
        print(f"{front} {ours[front]:.5f}, pymoo {pymoo[front]:.5f}")
