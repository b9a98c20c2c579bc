"""The flow's benchmark: the demo's scene at 640×480."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from earlyvision_sim import motions

from ...choices import EFFORTS, Effort
from ...devices.opening import Device
from ...devices.runs import Report
from ...diagnostics.benchmark import Benchmark, opencv
from .api import flow

_SHAPE = 480, 640


def benchmarks() -> list[Benchmark]:
    scene = motions.layers(*_SHAPE)

    def solve(effort: Effort, device: Device) -> tuple[NDArray, Report]:
        result = flow(*scene.frames, device=device, effort=effort)
        return result.flow, result.report

    peers = {
        "DIS at full resolution": _dense_inverse_search,
        "TV-L1": _total_variation,
        "DeepFlow": _deep_flow,
    }
    return [
        Benchmark(
            "640×480, three layers that move up to 15 pixels",
            "pixels",
            scene.error,
            {effort: partial(solve, effort) for effort in EFFORTS},
            {name: partial(peer, scene.frames) for name, peer in peers.items()},
        )
    ]


def _dense_inverse_search(frames: NDArray[np.uint8]) -> NDArray:
    cv2 = opencv()
    solver = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    solver.setFinestScale(0)
    return solver.calc(*frames, None)


def _total_variation(frames: NDArray[np.uint8]) -> NDArray:
    return opencv().optflow.DualTVL1OpticalFlow_create(scaleStep=0.5).calc(*frames, None)


def _deep_flow(frames: NDArray[np.uint8]) -> NDArray:
    return opencv().optflow.createOptFlow_DeepFlow().calc(*frames, None)
