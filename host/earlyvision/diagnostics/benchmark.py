"""Times an engine beside what a user would run on the CPU instead."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from earlyvision_hdl.spec.errors import MissingToolError

from ..devices.opening import Device
from ..devices.reports import engine_seconds
from ..devices.runs import Report

_PEER_SECONDS = 1.0
"""A peer is run again and again for so long, and its best time counts."""


@dataclass(frozen=True)
class Benchmark:
    title: str
    unit: str
    """Of the error."""
    error: Callable[[Any], float]
    ours: Mapping[str, Callable[[Device], tuple[Any, Report]]]
    """By effort: what gives an answer from a device."""
    peers: Mapping[str, Callable[[], Any]]


@dataclass(frozen=True)
class LinkTiming:
    """One job by itself, from end to end. In a sequence the board's three phases overlap."""

    board_seconds: float | None
    host_seconds: float | None


@dataclass(frozen=True)
class Timing:
    method: str
    error: float
    seconds: float
    """Engine time, or a peer's wall time."""
    cycles: int | None = None
    links: dict[str, LinkTiming] = field(default_factory=dict)
    """By the name of each link that the job ran over. A peer has none."""


def opencv() -> ModuleType:
    try:
        import cv2
        import cv2.ximgproc  # only the contrib build has it
    except ImportError as error:
        raise MissingToolError("OpenCV's peers need: pip install 'earlyvision[bench]'") from error
    return cv2


def time_engine(benchmark: Benchmark, device: Device) -> Iterator[Timing]:
    for effort, solve in benchmark.ours.items():
        answer, report = solve(device)
        links = {str(report.link): LinkTiming(report.board_seconds, report.host_seconds)}
        method = f"earlyvision {effort}".strip()
        yield Timing(method, benchmark.error(answer), engine_seconds(report), report.cycles, links)


def time_peer(benchmark: Benchmark, name: str) -> Timing:
    times: list[float] = []
    while sum(times) < _PEER_SECONDS:
        start = time.perf_counter()
        answer = benchmark.peers[name]()
        times.append(time.perf_counter() - start)
    return Timing(name, benchmark.error(answer), min(times))
