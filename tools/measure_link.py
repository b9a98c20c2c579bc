"""Writes the manual's tables of what a frame of a sequence costs, from the caller's arrays to the result."""

import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import mean, median
from typing import Any
from unittest.mock import patch

import numpy as np
from manual import PERFORMANCE, read_measured, table, write_measured
from replayed_board import Recording, replay

import earlyvision
from earlyvision.choices import DEFAULT_BOARD
from earlyvision.devices.board import BoardDevice
from earlyvision.devices.opening import VIRTUAL_PATIENCE_SECONDS
from earlyvision.files.read import read_depth, read_image
from earlyvision.link.connection import Connection
from earlyvision.link.driver import Driver
from earlyvision.link.ethernet import Routes
from earlyvision.link.serial_port import SerialPort
from earlyvision_hdl.spec.colours import luma
from earlyvision_hdl.spec.packets import DEFAULT_BAUD
from earlyvision_sim.virtual import Network, serve

SIMULATED, REPLAYED, WARMING = 6, 150, 10
FULL_PIPELINE = slice(1, -2)
"""The first frame fills the pipeline, and the last two drain it."""
TITLES = [
    "Sequence",
    "KB up",
    "KB down",
    "Engine, ms",
    "Board, ms",
    "Host, ms",
    "Frames a second",
    "Latency, ms",
]


@dataclass(frozen=True)
class Case:
    title: str
    engine: str
    solve: Callable[..., Iterable[Any]]
    frames: Sequence[Any]
    live_rate: float
    sends_guide: bool = False

    def results(self, frames: Iterable[Any], device: Any) -> Iterable[Any]:
        with ExitStack() as stack:
            if self.sends_guide:
                stack.enter_context(
                    patch("earlyvision.networks.surface.problem.is_registered", lambda *_: True)
                )
            yield from self.solve(frames, device=device, effort="quick")

    def source(self, results: int) -> Iterator[Any]:
        return islice(cycle(self.frames), results + (self.engine == "flow"))


def cases(data: Path) -> list[Case]:
    def rgbd(pattern: str) -> list[Any]:
        folders = sorted(data.glob(f"rgbd/{pattern}"))
        return [(read_depth(each / "depth.png"), read_image(each / "color.png")) for each in folders]

    desk, room = rgbd("desk"), rgbd("7scenes-*")
    views = (read_image(data / f"stereo/motorcycle/{side}.png") for side in ("left", "right"))
    pair = tuple(np.ascontiguousarray(luma(view)[:480, :640]) for view in views)
    surface = partial(earlyvision.surface_sequence, confidence=False)
    return [
        Case("Surface, desk", "surface", surface, desk, 30),
        Case("Surface, 7-Scenes", "surface", surface, room, 30),
        Case("Surface, desk, guide sent", "surface", surface, desk, 30, sends_guide=True),
        Case("Surface, 7-Scenes, guide sent", "surface", surface, room, 30, sends_guide=True),
        Case("Surface, 7-Scenes, confidence", "surface", earlyvision.surface_sequence, room, 20),
        Case(
            "Stereo, Motorcycle", "stereo", partial(earlyvision.stereo_sequence, disparities=64), [pair], 20
        ),
        Case("Flow, 7-Scenes", "flow", earlyvision.flow_sequence, [colour for _, colour in room[:3]], 15),
    ]


@contextmanager
def connected(path: str, routes: Routes) -> Iterator[BoardDevice]:
    with closing(SerialPort(path, DEFAULT_BAUD, VIRTUAL_PATIENCE_SECONDS)) as port:
        connection = Connection(port, "the board", baud=DEFAULT_BAUD, patience=VIRTUAL_PATIENCE_SECONDS)
        with closing(connection):
            connection.use_ethernet(routes, required=True)
            yield BoardDevice("virtual", Driver(connection, start_up=30))


def rate_and_cpu(case: Case, device: BoardDevice) -> tuple[float, float]:
    """Return the frames a second, and the CPU time that each takes in all the process's threads."""
    marks = [(time.perf_counter(), time.process_time()) for _ in case.results(case.source(REPLAYED), device)]
    seconds, cpu = np.diff(marks[WARMING:], axis=0).mean(axis=0)
    return 1 / seconds, cpu


def latencies(case: Case, device: BoardDevice) -> list[float]:
    """Return the time from the moment when each frame of a live source is due until its result."""
    dues: list[float] = []

    def camera() -> Iterator[Any]:
        start = time.perf_counter()
        for number, frame in enumerate(case.source(REPLAYED)):
            dues.append(start + number / case.live_rate)
            time.sleep(max(0, dues[-1] - time.perf_counter()))
            yield frame

    arrivals = [time.perf_counter() for _ in case.results(camera(), device)]
    return np.subtract(arrivals, dues[-len(arrivals) :])[WARMING:].tolist()


def simulate(case: Case, path: str, network: Network) -> tuple[list[Any], Recording]:
    """Return the reports of the frames that had a full pipeline, and what the board said."""
    recording = Recording()
    network.down = recording.hear
    with connected(path, network.routes) as device:
        results = list(case.results(case.source(SIMULATED), device))
        recording.clock_hz = device.identity.clock_hz
    for result, expected in zip(results, case.results(case.source(SIMULATED), "model"), strict=True):
        np.testing.assert_array_equal(result, expected)
    reports = [result.report for result in results][FULL_PIPELINE]
    recording.cycles = max(report.cycles for report in reports)
    return reports, recording


def measure(case: Case) -> list[str]:
    with Network() as network, serve(DEFAULT_BOARD, case.engine, progress=True, cable=network.cable) as path:
        reports, recording = simulate(case, path, network)
        with replay(recording) as route, connected(path, lambda _: [route]) as device:
            rate, cpu = rate_and_cpu(case, device)
            waits = latencies(case, device)

    def average(name: str) -> float:
        return mean(getattr(report, name) for report in reports)

    milliseconds = (average("cycles") / recording.clock_hz, average("board_seconds"), cpu)
    return [
        case.title,
        *(f"{average(name) / 1e3:.0f}" for name in ("bytes_sent", "bytes_received")),
        *(f"{1e3 * each:.1f}" for each in milliseconds),
        f"{rate:.1f}",
        f"{1e3 * median(waits):.0f}, at most {1e3 * max(waits):.0f}, at {case.live_rate} a second",
    ]


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that tools/measure_accuracy.py takes")
    parser.add_argument("--only", default="", help="measure the rows whose titles contain this")
    arguments = parser.parse_args()
    rows = {row[0]: row for row in read_measured(PERFORMANCE, "link")}
    every = cases(arguments.data)
    rows |= {case.title: measure(case) for case in every if arguments.only in case.title}
    write_measured(
        PERFORMANCE, "link", table(TITLES, [rows[case.title] for case in every if case.title in rows])
    )
