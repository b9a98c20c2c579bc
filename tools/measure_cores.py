"""Exports each core for 640×480, and writes the manual's table of its clocks a frame and its cells."""

import argparse
import re
import tempfile
from pathlib import Path

import numpy as np
from manual import PERFORMANCE, read_measured, table, write_measured
from numpy.typing import NDArray
from skimage import data

from earlyvision.cli import main
from earlyvision_firmware.export.synthesis import synthesise
from earlyvision_hdl.spec.colours import luma
from earlyvision_hdl.spec.networks import find_core, load
from earlyvision_sim.benches.video.rig import run_core
from earlyvision_sim.model.video import output_data

EFFORT = "quick"
CELLS = {
    "ecp5": [{"LUT4": 1}, {"TRELLIS_FF": 1}, {"DP16KD": 1}, {"MULT18X18D": 1}],
    "xc7": [{r"LUT\d": 1}, {"FD.E": 1}, {"RAMB18E1": 1, "RAMB36E1": 2}, {"DSP48E1": 1}],
}
"""The cells that count as LUTs, flip-flops, 18 kbit RAMs and multipliers, and how many each is worth."""


def clocks(engine: str, verilog: Path, pictures: list[NDArray]) -> list[str]:
    """While the engine works on the second result, the first leaves and the last frame comes in."""
    core = find_core(engine)
    frames = [[each[:480, 3 * n :][:, :640] for each in pictures] for n in range(2 + core.frames_per_result)]
    output = run_core(verilog, frames, 2, verilog.parent, verilator=True)
    second = [picture for frame in frames[1:][: core.frames_per_result] for picture in frame]
    recipe = load(core.recipe)(EFFORT)
    expected = output_data(recipe.job(*second), getattr(recipe, "scaling", None))
    assert np.array_equal(output.results[1], expected), "the core differs from the model"
    period, intake = output.begun[1] - output.begun[0], output.taken[-1] - output.begun[0]
    return [f"{period:,}", f"{100e6 / period:.0f}", f"{intake / expected.size:.1f}"]


def cells(verilog: Path, family: str) -> list[str]:
    found = synthesise(verilog, family).items()
    totals = (
        sum(worth * n for pattern, worth in kind.items() for cell, n in found if re.fullmatch(pattern, cell))
        for kind in CELLS[family]
    )
    return [f"{total:,}" for total in totals]


left, right, disparity = data.stereo_motorcycle()
depth = np.where(np.isfinite(disparity), 64 * disparity, 0).astype(np.uint16)
PICTURES = {"surface": [depth, left], "flow": [luma(left)], "stereo": [left, right]}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", choices=PICTURES, help="measure this core alone, and keep the others' rows")
only = parser.parse_args().only

timed, counted = [], []
for engine, pictures in PICTURES.items():
    if only not in (None, engine):
        timed += [row for row in read_measured(PERFORMANCE, "core clocks") if row[0] == engine]
        counted += [row for row in read_measured(PERFORMANCE, "core cells") if row[0] == engine]
        continue
    with tempfile.TemporaryDirectory() as folder:
        if status := main(["export", engine, "-o", folder, "--base", "0", "--effort", EFFORT]):
            raise SystemExit(status)
        verilog = Path(folder, f"earlyvision_{engine}.v")
        [memory] = re.findall(r"MEMORY_BYTES (\w+)u", verilog.with_suffix(".h").read_text())
        timed.append([engine, f"{int(memory, 0) >> 20} MB", *clocks(engine, verilog, pictures)])
        counted += [[engine, family, *cells(verilog, family)] for family in CELLS]

titles = ["Core", "Frame store", "Clocks a frame", "Frames a second at 100 MHz", "Clocks an input pixel"]
write_measured(PERFORMANCE, "core clocks", table(titles, timed))
titles = ["Core", "Family", "LUTs", "Flip-flops", "18 kbit RAMs", "Multipliers"]
write_measured(PERFORMANCE, "core cells", table(titles, counted))
