"""Control and alerts against the plant. These measure quality, not time."""

from itertools import groupby

from harness import BUILD
from timing import BENCH, cost


def control():
    plot = BUILD / "control.svg"
    print("RMS depth error, mm; the twin's is its worst seed's")
    for row in cost(BENCH, "control", plot).json:
        figures = ", ".join(f"{k} {row[k]:.3f}" for k in ("constant", "pi", "twin", "planned"))
        print(f"{row['part']:5} absorptivity x {row['scale']}: {figures}")
    print(f"the plot is {plot}")


def mismatch():
    for scale, rows in groupby(cost(BENCH, "mismatch").json, lambda row: row["scale"]):
        rows = list(rows)
        disarmed_s = [row["disarmed_s"] for row in rows if row["disarmed_s"] is not None]
        print(f"absorptivity x {scale}: RMS at most {max(row['rms_mm'] for row in rows):.3f} mm;"
              f" {len(disarmed_s)} of {len(rows)} disarmed, by {max(disarmed_s, default=0):.2f} s")


def alerts():
    result = cost(BENCH, "alerts").json
    timely = sum(0 <= delay_s <= 0.5 for delay_s in result["loss_s"])
    print(f"a loss of 15 %: alerted within 0.5 s in {timely} of {len(result['loss_s'])} trials")
    losses = " and ".join(f"{seconds / 60:.1f} %" for seconds in result["fouling_s"])
    print(f"fouling at 1 % a minute: alerted at a loss of {losses}")
    print(f"{result['false_alerts']} false alerts in {result['clean_s']:.0f} s of clean builds")
    print(f"{result['doubted']} of those builds were ever doubtful")
