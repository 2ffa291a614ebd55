"""LinuxCNC's rs274 as a second opinion on G-code, and random programs to ask it about."""

import math
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

PLANES = {"XY": (0, 1, 2), "XZ": (2, 0, 1), "YZ": (1, 2, 0)}

# Where X stands among each call's numbers.
OFFSETS = {"SET_G92_OFFSET": 0, "SET_G5X_OFFSET": 1, "USE_TOOL_LENGTH_OFFSET": 0}


@dataclass
class Move:
    """In millimetres. An arc has a centre in its plane's order of axes, and a signed sweep."""

    start: np.ndarray
    end: np.ndarray
    feed_mm_s: float | None
    power_w: float
    axes: tuple = ()
    centre: tuple = ()
    sweep: float = 0

    def polar(self, place):
        offset = complex(place[self.axes[0]], place[self.axes[1]]) - complex(*self.centre)
        return abs(offset), np.angle(offset)

    def length(self):
        if not self.axes:
            return np.linalg.norm(self.end - self.start)
        rise = (self.end - self.start)[self.axes[2]]
        return math.hypot(self.polar(self.start)[0] * self.sweep, rise)

    def at(self, share):
        place = self.start + share * (self.end - self.start)
        if self.axes:
            (first_mm, angle), (last_mm, _) = self.polar(self.start), self.polar(self.end)
            offset = np.interp(share, [0, 1], [first_mm, last_mm])
            offset *= np.exp(1j * (angle + share * self.sweep))
            place[list(self.axes[:2])] = np.add(self.centre, (offset.real, offset.imag))
        return place


class Control:
    """Follows rs274's canonical calls. self.acts gets each Move, and every other call as text."""

    def __init__(self):
        self.acts = []
        self.at, self.offset, self.offsets = np.zeros(3), np.zeros(3), {}
        self.unit_mm, self.feed_mm_s, self.speed, self.is_on = 1, 0, 0, False
        self.axes = PLANES["XY"]

    def move(self, end, feed_mm_s, **arc):
        end = np.array(end) * self.unit_mm + self.offset
        self.acts.append(Move(self.at, end, feed_mm_s, self.speed * self.is_on, **arc))
        self.at = end

    def arc(self, first, second, centre_first, centre_second, turns, third, *_):
        end = np.zeros(3)
        end[list(self.axes)] = first, second, third
        centre = np.array([centre_first, centre_second]) * self.unit_mm
        centre += self.offset[[*self.axes[:2]]]
        self.move(end, self.feed_mm_s, axes=self.axes, centre=centre)
        arc = self.acts[-1]
        sense = np.sign(turns)
        angle = (sense * (arc.polar(arc.end)[1] - arc.polar(arc.start)[1])) % math.tau
        arc.sweep = sense * ((angle if angle > 1e-4 else math.tau) + math.tau * (abs(turns) - 1))

    def obey(self, name, text):
        numbers = [float(number) for number in re.findall(r"-?\d+\.?\d*", text)]
        if name in ("STRAIGHT_TRAVERSE", "STRAIGHT_FEED"):
            return self.move(numbers[:3], self.feed_mm_s if name == "STRAIGHT_FEED" else None)
        if name == "ARC_FEED":
            return self.arc(*numbers)
        if name == "SET_SPINDLE_SPEED":
            self.speed = numbers[1]
            return None
        if name == "SET_FEED_RATE":
            self.feed_mm_s = numbers[0] * self.unit_mm / 60
        elif name == "USE_LENGTH_UNITS":
            self.unit_mm = 25.4 if "INCH" in text else 1
        elif name == "SELECT_PLANE":
            self.axes = PLANES[text[-2:]]
        elif name in OFFSETS:
            self.offsets[name] = np.array(numbers[OFFSETS[name] :][:3]) * self.unit_mm
            self.offset = sum(self.offsets.values())
        elif "SPINDLE" in name:
            self.is_on = name.startswith("START")
        is_lit = name == "DWELL" and self.speed * self.is_on > 0
        return self.acts.append(f"{name}({text}){' lit' * is_lit}")


def acts_of(path, deletes_blocks=False):
    """What the control does, and whether it got to the end."""
    Path("tools").write_text("T1 P1 X1 Z3 D0\n")
    command = ["rs274", "-g", "-t", "tools", *["-b"] * deletes_blocks, path]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"HOME": "."})
    control = Control()
    for name, text in re.findall(r"^ *\d+ N\S* +(\w+)\((.*)\)$", done.stdout, re.M):
        control.obey(name, text)
    return control.acts, done.returncode == 0


class Author:
    """Writes a random program of a few short layers, in one random style."""

    EVENTS = ["M8", "M9", "M7", "M64 P1", "M65 P1", "M62 P2", "M0", "M1", "M68 E1 Q5", "(note)"]

    def __init__(self, chance):
        self.chance = chance
        self.unit_mm = chance.choice([1, 1, 25.4])
        self.whole = chance.choice(["", ".", ".0"])
        self.gap = chance.choice([" ", " ", ""])
        self.zeros = chance.choice(["", "0"])
        self.is_numbered, self.is_lower = chance.random() < 0.3, chance.random() < 0.2
        self.slash_share = chance.choice([0, 0.1, 0.3])
        self.at, self.motion, self.is_relative, self.plane = np.zeros(3), None, False, "XY"
        self.lines = []

    def length(self, letter, value):
        text = f"{value:.6f}".rstrip("0")
        return letter + (text[:-1] + self.whole if text.endswith(".") else text)

    def some(self, low_mm, high_mm):
        size = self.chance.uniform(low_mm, high_mm) / self.unit_mm
        decimals = self.chance.choice([0, 1, 3]) if self.unit_mm == 1 else 4
        return self.chance.choice([-1, 1]) * round(size, decimals)

    def line(self, *words, may_skip=True):
        words = [f"N{10 * len(self.lines)}"] * self.is_numbered + " ".join(words).split()
        text = "/" * (may_skip and self.chance.random() < self.slash_share) + self.gap.join(words)
        self.lines.append(text.lower() if self.is_lower else text)

    def move(self, motion, change, *more, may_skip=True):
        words = [f"G{self.zeros}{motion}"] * (motion != self.motion or self.chance.random() < 0.6)
        self.at = self.at + change
        for letter, step, place in zip("XYZ", change, self.at):
            if step or self.chance.random() < 0.2 or not any(change):
                words.append(self.length(letter, step if self.is_relative else place))
        self.line(*words, *more, may_skip=may_skip and motion == self.motion)
        self.motion = motion

    def extras(self):
        feed = self.length("F", round(self.chance.uniform(240, 600) / self.unit_mm))
        options = [feed, f"S{self.chance.choice([400, 600, 900, 20])}"]
        options += [self.chance.choice(self.EVENTS)]
        return [option for option in options if self.chance.random() < 0.25]

    def arc(self):
        plane = self.chance.choice(["XY"] * 4 + ["XZ", "YZ"])
        if plane != self.plane:
            self.line({"XY": "G17", "XZ": "G18", "YZ": "G19"}[plane], may_skip=False)
        self.plane, (first, second, third) = plane, PLANES[plane]
        radius = abs(self.some(1, 2))
        centre = self.chance.choice([1, -1, 1j, -1j]) * radius
        quarters = self.chance.randint(1, 4)
        end = centre - centre * 1j**quarters
        change = np.zeros(3)
        change[[first, second]] = np.round([end.real, end.imag], 6)
        change[third] = self.chance.choice([0, 0, round(0.2 / self.unit_mm, 4)])
        motion = self.chance.choice([2, 3])
        words = [self.length("IJK"[first], centre.real), self.length("IJK"[second], centre.imag)]
        if quarters % 2 and self.chance.random() < 0.5:
            words = [self.length("R", self.chance.choice([-1, 1]) * radius)]
        extras = [word for word in self.extras() if "P" not in word]
        self.move(motion, change, *words, *extras)

    def lit_line(self):
        kind = self.chance.random()
        if kind < 0.55:
            change = [self.some(1, 5), self.chance.choice([0, self.some(1, 3)]), 0]
            self.move(1, np.array([*self.chance.sample(change[:2], 2), 0]), *self.extras())
        elif kind < 0.75:
            self.arc()
        elif kind < 0.83:
            self.is_relative = not self.is_relative
            self.line("G91" if self.is_relative else "G90", may_skip=False)
        elif kind < 0.88:
            self.line("G4 P0.3")
        elif kind < 0.92:
            self.at[0] = 0
            self.line("G92", self.length("X", 0))
        else:
            self.line(self.chance.choice([*self.EVENTS, "S500"]))

    def program(self):
        self.line("G21" if self.unit_mm == 1 else "G20", "G90 G17", may_skip=False)
        self.line(self.length("F", round(300 / self.unit_mm)), may_skip=False)
        for layer in range(self.chance.randint(1, 3)):
            rise = np.array([0, 0, round(0.5 / self.unit_mm, 4)])
            self.move(0, rise, may_skip=False)
            self.line(f"M{self.zeros}3", *["S600"] * (layer == 0 or self.chance.random() < 0.5))
            self.move(1, np.array([self.some(2, 5), 0, 0]), "S700" * (self.chance.random() < 0.3))
            for _ in range(self.chance.randint(1, 5)):
                self.lit_line()
            if self.chance.random() < 0.15:
                self.move(1, np.array([self.some(2, 5), 0, 0]), "M30", may_skip=False)
            self.line(self.chance.choice([f"M{self.zeros}5"] * 3 + ["S0"]))
            self.line("S600" * self.lines[-1].endswith("0"), "M5 G4 P0.5")
        self.line("M30", may_skip=False)
        return "\n".join(self.lines) + "\n"
