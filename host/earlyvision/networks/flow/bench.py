"""The flow's benchmarks at 640×480: the demo's scene, and a real pair with large motion."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.colours import luma
from earlyvision_sim import motions, pairs

from ...choices import EFFORTS, Effort
from ...devices.opening import Device
from ...devices.runs import Report
from ...diagnostics.benchmark import Benchmark
from ...diagnostics.scoring import score
from . import peers
from .api import flow

_HEIGHT, _WIDTH = 480, 640
_PEERS: dict[str, Callable[..., NDArray]] = {
    "DIS at half size": partial(peers.dense_inverse_search, finest_level=1),
    "DIS at full resolution": peers.dense_inverse_search,
    "DeepFlow": peers.deep_flow,
}


def _benchmark(title: str, frames: NDArray[np.uint8], truth: NDArray[np.float64]) -> Benchmark:
    def solve(effort: Effort, device: Device) -> tuple[NDArray, Report]:
        result = flow(*frames, device=device, effort=effort)
        return result.flow, result.report

    return Benchmark(
        f"{_WIDTH}×{_HEIGHT}, {title}",
        "pixels",
        lambda found: score(found, truth).mean,
        {effort: partial(solve, effort) for effort in EFFORTS},
        {name: partial(peer, frames) for name, peer in _PEERS.items()},
    )


def benchmarks() -> list[Benchmark]:
    layers, photographs, window = (
        motions.layers(_HEIGHT, _WIDTH),
        pairs.motorcycle(),
        np.s_[:_HEIGHT, :_WIDTH],
    )
    views, disparity = (
        np.array([photographs.left[window], photographs.right[window]]),
        photographs.truth[window],
    )
    return [
        _benchmark("three layers that move up to 15 pixels", layers.frames, layers.truth),
        _benchmark(
            "a stereo pair that moves up to 60 pixels", luma(views), np.dstack([-disparity, 0 * disparity])
        ),
    ]
