"""Measures a small, a default and a large build of each core, and writes the manual's tables of them."""

import argparse
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from manual import PERFORMANCE, ROOT, replace_measured
from numpy.typing import NDArray
from skimage import data

from earlyvision import Core, FlowRecipe, StereoRecipe, SurfaceRecipe
from earlyvision.choices import DEFAULT_BOARD
from earlyvision.testbenches import run_frames
from earlyvision_firmware.boards import find_board
from earlyvision_firmware.export.harness import route_core
from earlyvision_firmware.export.synthesis import synthesise
from earlyvision_hdl.spec.colours import luma
from earlyvision_hdl.spec.video.shape import BANKS

LATENCIES = 20, 100
HD = {"width": 1280, "height": 720}
SURFACE, FLOW = SurfaceRecipe("quick", nearest=300, farthest=8191), FlowRecipe("quick")
EVERYTHING = {"confidence": True, "lines": True}
MEMORY_BITS = 64
build = partial(Core, memory_bits=MEMORY_BITS, base=0)
BUILDS = {
    "surface, small": build(replace(SURFACE, guided=False), stages=6, **HD),
    "surface, default": build(SURFACE, **HD),
    "surface, 32-bit port": build(SURFACE, memory_bits=32, **HD),
    "surface, large": build(replace(SURFACE, **EVERYTHING), line_width=1920, **HD),
    "flow, small": build(FLOW, stages=4),
    "flow, default": build(FLOW),
    "flow, 32-bit port": build(FLOW, memory_bits=32),
    "flow, large": build(replace(FLOW, **EVERYTHING), line_width=1920),
    "stereo, small": build(StereoRecipe(disparities=64), stages=4, **HD),
    "stereo, default": build(StereoRecipe(disparities=64), **HD),
    "stereo, 32-bit port": build(StereoRecipe(disparities=64), memory_bits=32, **HD),
    "stereo, large": build(StereoRecipe(disparities=128), line_width=1920, **HD),
}
ROUTING: dict[str, dict[str, Any]] = {
    "surface": {"seed": 3, "synth_opts": "-nowidelut"},
    "stereo": {"seed": 3},
}
"""An engine's seed or options, if they are not the usual ones. The surface has no room for wide LUTs."""
CELLS = {
    "ecp5": [
        {"LUT4": 1, "CCU2C": 2, "TRELLIS_DPR16X4": 6},
        {"TRELLIS_FF": 1},
        {"DP16KD": 1},
        {"MULT18X18D": 1},
    ],
    "xc7": [
        {r"LUT\d|SRL.*": 1, "RAM(32|64)M": 4},
        {"FD.E": 1},
        {"RAMB18E1": 1, "RAMB36E1": 2},
        {"DSP48E1": 1},
    ],
}
"""The cells that count as LUTs, flip-flops, 18 kbit RAMs and multipliers, and how many each is worth."""


def exported(core: Core, multipliers: str = "inferred") -> Path:
    limits = core.shape.limits
    folder = (
        ROOT / "build" / "cores" / f"{core.recipe.engine}-{limits.stages}-{limits.line_width}-{multipliers}"
    )
    core.export(folder, multipliers=multipliers)
    return folder / f"{core.shape.name}.v"


def scene(core: Core, number: int) -> list[NDArray]:
    """Return a frame of a pan over the Motorcycle. Every pair's exposures differ, which takes longest."""
    left, right, disparity = data.stereo_motorcycle()
    depth = np.where(np.isfinite(disparity), 200_000 / (disparity + 31), 0).astype(np.uint16)
    pictures = {
        "depth": depth,
        "guide": left,
        "frame": luma(left) >> number % 2,
        "left": left,
        "right": right // 2,
    }
    rows, columns = np.ogrid[: core.height, 3 * number : core.width + 3 * number]
    return [pictures[each.name][rows % len(left), columns % left.shape[1]] for each in core.shape.inputs]


def rates(core: Core) -> list[list[str]]:
    """One more frame comes in while the engine works on the second, since the first has left its bank."""
    frames = [scene(core, n) for n in range(BANKS + 1)]
    runs = run_frames(core, exported(core).parent, frames, results=2, latencies=LATENCIES)
    periods = [run.began[1] - run.began[0] for run in runs]
    intake = (runs[-1].ended[1] - runs[-1].ended[0]) / (core.width * core.height)
    sizes = [f"{core.width}×{core.height}", core.shape.limits.stages, f"{core.shape.memory_bytes >> 20} MB"]
    return [[*sizes, *(f"{each:,} ({100e6 / each:.1f})" for each in periods), f"{intake:.1f}"]]


def cells(core: Core) -> list[list[str]]:
    """A default build's cells for the ECP5 are in the table of routed cores."""
    if core.memory_bits != MEMORY_BITS:
        return []
    rows = []
    for family in (each for each in arguments.families if each != "ecp5" or not is_default(core)):
        found = synthesise(exported(core), family).items()
        totals = (
            sum(worth * n for name, worth in kind.items() for cell, n in found if re.fullmatch(name, cell))
            for kind in CELLS[family]
        )
        rows.append([family, *(f"{total:,}" for total in totals)])
    return rows


def routed(core: Core) -> list[list[str]]:
    if not is_default(core):
        return []
    verilog, options = exported(core, "ecp5"), ROUTING.get(core.recipe.engine, {})
    fmax_hz, used = route_core(
        core.component(), verilog, find_board(DEFAULT_BOARD), verilog.parent, **options
    )
    usages = (used[name] for name in ("TRELLIS_COMB", "TRELLIS_FF", "DP16KD", "MULT18X18D"))
    return [[f"{fmax_hz / 1e6:.1f}", *(f"{it.used:,} ({100 * it.used // it.available}%)" for it in usages)]]


def is_default(core: Core) -> bool:
    return core is BUILDS[f"{core.recipe.engine}, default"]


TABLES: dict[str, tuple[Callable[[Core], list[list[str]]], list[str]]] = {
    "rates": (
        rates,
        [
            "Frame",
            "Stages or lanes",
            "Frame store",
            *(f"Memory after {latency} clocks" for latency in LATENCIES),
            "Clocks an input pixel",
        ],
    ),
    "cells": (cells, ["Family", "LUTs", "Flip-flops", "18 kbit RAMs", "Multipliers"]),
    "routed": (routed, ["Fmax, MHz", "LUTs", "Flip-flops", "Block RAMs", "Multipliers"]),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES, help="keep the other tables")
parser.add_argument("--only", nargs="+", choices=BUILDS, default=BUILDS, help="keep the other builds' rows")
parser.add_argument("--families", nargs="+", choices=CELLS, default=["ecp5"], help="whose cells to count")
arguments = parser.parse_args()
for name in arguments.tables:
    measure, titles = TABLES[name]
    for chosen in arguments.only:
        fresh = [[chosen, *row] for row in measure(BUILDS[chosen])]
        replace_measured(PERFORMANCE, f"core {name}", ["Build", *titles], chosen, fresh, [*BUILDS])
