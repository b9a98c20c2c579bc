"""Prints what a depth frame costs on the virtual board's line, by a simulated link clock."""

from argparse import ArgumentParser
from contextlib import closing
from pathlib import Path

import numpy as np

from earlyvision.choices import DEFAULT_BOARD, EFFORTS
from earlyvision.devices.board import BoardDevice
from earlyvision.devices.opening import VIRTUAL_PATIENCE_SECONDS
from earlyvision.devices.reports import engine_seconds
from earlyvision.devices.runs import Run, total_report
from earlyvision.diagnostics.demo import compare_with_model
from earlyvision.files.read import read_depth, read_image
from earlyvision.link.driver import Driver
from earlyvision.link.serial_port import SerialPort
from earlyvision.networks.surface.api import Problem
from earlyvision_hdl.spec.packets import DEFAULT_BAUD
from earlyvision_sim.virtual import serve
from earlyvision_sim.virtual.link_clock import LinkClock

parser = ArgumentParser(description=__doc__)
parser.add_argument("depth", type=Path)
parser.add_argument("--guide", type=Path)
parser.add_argument("--share", type=float, help="keep samples in only this share of the pixels")
parser.add_argument("--frames", type=int, default=1, help="send it so many times, as a sequence")
parser.add_argument("--effort", choices=EFFORTS, default="full")
parser.add_argument("--board", default=DEFAULT_BOARD)
arguments = parser.parse_args()

depth = read_depth(arguments.depth)
if arguments.share:
    depth = depth * (np.random.default_rng(0).random(depth.shape) * np.mean(depth > 0) < arguments.share)
job = Problem.pose(depth, arguments.guide and read_image(arguments.guide), effort=arguments.effort).job

with serve(arguments.board, job.engine, progress=True) as path:
    with closing(SerialPort(path, DEFAULT_BAUD, VIRTUAL_PATIENCE_SECONDS)) as port:
        line = LinkClock(port)
        board = BoardDevice("virtual", Driver(line, "the virtual board", baud=DEFAULT_BAUD, clock=line))
        start = line.monotonic()
        runs = [run for run in board.run_all([job] * arguments.frames) if isinstance(run, Run)]

assert len(runs) == arguments.frames, "the frame does not fit this board"
assert not any(compare_with_model(job, run.result)[1] for run in runs), "the board differs from the model"
total = total_report([run.report for run in runs])
for way, count in (("up", total.bytes_sent), ("down", total.bytes_received)):
    print(
        f"{way}: {count // len(runs):,} bytes a frame, {count / len(runs) / (2 * depth.size):.1%} of 16 bits"
    )
print(f"engine: {1e3 * engine_seconds(total) / len(runs):.1f} ms a frame")
print(f"wait: {(line.monotonic() - start) / len(runs):.3f} s a frame; line busy: {line.busy(start):.1%}")
