"""Telemetry at 100 Hz, and the room that a day of it takes in the recordings."""

import math
import random

from harness import Client

UNIX_TIME = 1.8e9


def standing(tick):
    return {"t_s": UNIX_TIME + tick / 100, "x_mm": 12.5, "y_mm": 3.0, "z_mm": 40.0, "power_w": 0.0}


def building(tick):
    """A wall, with every digit that the arithmetic gives, and a new power on each layer."""
    layer, step = divmod(tick, 800)
    x_mm = 0.05 * step
    place = {"x_mm": 40 - x_mm if layer % 2 else x_mm, "y_mm": 0.0, "z_mm": 0.5 * (layer + 1)}
    power_w = 450 + 50 * math.sin(layer)
    return {"t_s": tick * 0.01, **place, "power_w": power_w, "speed_mm_s": 5.0}


def noisy(sample_of, decimals):
    """With jitter of 1 ms, 5 µm on each axis, a power meter and a pyrometer."""
    chance = random.Random(1)
    spreads = {"t_s": 1e-3, "x_mm": 5e-3, "y_mm": 5e-3, "z_mm": 5e-3, "power_w": 1.0}

    def sample(tick):
        exact = sample_of(tick)
        seen = {key: chance.gauss(exact[key], spread) for key, spread in spreads.items()}
        seen["measured_peak_temp_c"] = chance.gauss(2000 if exact["power_w"] else 25, 15)
        return exact | {key: round(value, decimals) for key, value in seen.items()}

    return sample


def record(daemon, sample_of, ticks):
    """Returns the samples and the predictions. A new name then finishes the build."""
    samples = [sample_of(tick) | {"seq": tick, "build": "day"} for tick in range(ticks)]
    with Client(daemon) as client:
        for sample in samples:
            client.send("m1", sample)
        client.send("m1", standing(0) | {"build": "next"})
        client.receive("prediction", "m1", build="next")
    predictions = [body for topic, body in client.heard if topic == "prediction/m1/"]
    return samples, predictions[:-1]


def megabytes_a_day(daemon, sample_of, ticks):
    """By how much the state folder grows, over what one sample leaves in it."""
    sizes = []
    for count in (1, ticks):
        recorded = record(daemon.start(), sample_of, count)
        daemon.stop()
        sizes.append(sum(file.stat().st_size for file in daemon.state.iterdir()))
    return (sizes[1] - sizes[0]) / ticks * 8.64, recorded
