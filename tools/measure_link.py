"""Writes the manual's table of what a depth frame costs on the virtual board's serial line."""

from argparse import ArgumentParser
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from manual import PERFORMANCE, table, write_measured
from numpy.typing import NDArray

from earlyvision.choices import DEFAULT_BOARD
from earlyvision.devices.board import BoardDevice
from earlyvision.devices.opening import VIRTUAL_PATIENCE_SECONDS
from earlyvision.devices.runs import Run, total_report
from earlyvision.diagnostics.demo import compare_with_model
from earlyvision.files.read import read_depth, read_image
from earlyvision.link.driver import Driver
from earlyvision.link.serial_port import SerialPort
from earlyvision.networks.surface.api import Problem
from earlyvision_hdl.spec.packets import DEFAULT_BAUD
from earlyvision_sim.virtual import serve
from earlyvision_sim.virtual.link_clock import LinkClock


def measure(path: str, depth: NDArray, frames: int = 1, **options: Any) -> list[str]:
    job = Problem.pose(depth, **options).job
    with closing(SerialPort(path, DEFAULT_BAUD, VIRTUAL_PATIENCE_SECONDS)) as port:
        line = LinkClock(port)
        board = BoardDevice("virtual", Driver(line, "the virtual board", baud=DEFAULT_BAUD, clock=line))
        start = line.monotonic()
        runs = [run for run in board.run_all([job] * frames) if isinstance(run, Run)]
    assert len(runs) == frames, "the frame does not fit this board"
    assert not any(compare_with_model(job, run.result)[1] for run in runs), "the board differs from the model"
    total = total_report([run.report for run in runs])
    sizes = [count // frames for count in (total.bytes_sent, total.bytes_received)]
    return [
        *(f"{size:,} ({size / (2 * depth.size):.1%})" for size in sizes),
        f"{(line.monotonic() - start) / frames:.2f}",
        f"{line.busy(start):.1%}",
    ]


parser = ArgumentParser(description=__doc__)
parser.add_argument("depth", type=Path)
parser.add_argument("guide", type=Path)
arguments = parser.parse_args()

depth, guide = read_depth(arguments.depth), read_image(arguments.guide)
sparse = depth * (np.random.default_rng(0).random(depth.shape) * np.mean(depth > 0) < 0.05)
with serve(DEFAULT_BOARD, "surface", progress=True) as path:
    rows = [
        ["Depth alone", *measure(path, depth)],
        ["At `quick` effort", *measure(path, depth, effort="quick")],
        ["With the guide", *measure(path, depth, guide=guide)],
        ["Samples in 5% of the pixels", *measure(path, sparse)],
        ["A sequence of 10, at `quick` effort", *measure(path, depth, 10, effort="quick")],
    ]
titles = ["Frame", "Bytes up", "Bytes down", "Seconds a frame", "Line busy"]
write_measured(PERFORMANCE, "link", table(titles, rows))
