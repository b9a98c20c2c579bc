"""Exports a core for 640×480, and prints its clocks a frame and what Yosys makes of it."""

import tempfile
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
from skimage import data

from earlyvision.choices import EFFORTS
from earlyvision.cli import main
from earlyvision_firmware.export.synthesis import FAMILIES, synthesise
from earlyvision_hdl.spec.colours import luma
from earlyvision_hdl.spec.networks import NETWORKS, find_core, load
from earlyvision_sim.benches.video.rig import run_core
from earlyvision_sim.model.video import output_data

parser = ArgumentParser(description=__doc__)
parser.add_argument("engine", choices=[name for name, network in NETWORKS.items() if network.core])
parser.add_argument("--effort", choices=EFFORTS, default="full")
parser.add_argument("--stages")
parser.add_argument("--only", choices=["clocks", *FAMILIES])
arguments = parser.parse_args()
core = find_core(arguments.engine)

left, right, disparity = data.stereo_motorcycle()
depth = np.where(np.isfinite(disparity), 64 * disparity, 0).astype(np.uint16)
pictures = {"surface": [depth, left], "flow": [luma(left)], "stereo": [left, right]}[arguments.engine]
# While the engine works on the second result, the first leaves and the last frame comes in.
frames = [[each[:480, 3 * n :][:, :640] for each in pictures] for n in range(2 + core.frames_per_result)]

with tempfile.TemporaryDirectory() as temporary:
    folder = Path(temporary)
    stages = ["--stages", arguments.stages] if arguments.stages else []
    assert not main(
        ["export", arguments.engine, "-o", temporary, "--base", "0", "--effort", arguments.effort, *stages]
    )
    verilog = folder / f"earlyvision_{arguments.engine}.v"
    if arguments.only in (None, "clocks"):
        output = run_core(verilog, frames, 2, folder, verilator=True)
        second = [picture for frame in frames[1:][: core.frames_per_result] for picture in frame]
        expected = output_data(load(core.recipe)(arguments.effort).job(*second))
        assert np.array_equal(output.results[1], expected), "the core differs from the model"
        print(f"{output.begun[1] - output.begun[0]:,} clocks a frame")
        print(f"{(output.taken[-1] - output.begun[0]) / expected.size:.2f} clocks a pixel in")
    for family in FAMILIES:
        if arguments.only in (None, family):
            print(family, synthesise(verilog, family))
