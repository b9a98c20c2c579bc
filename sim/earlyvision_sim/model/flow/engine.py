"""The flow engine: a pyramid of each frame, rounds at each level, and the line processors' read-out."""

import numpy as np

from earlyvision_hdl.spec.flow import formats
from earlyvision_hdl.spec.flow.job import FlowJob, FlowResult
from earlyvision_hdl.spec.flow.plan import Level
from earlyvision_hdl.spec.raster import Shape

from ..common.fixed import Integers, saturate
from ..common.neighbours import median
from ..common.pyramid import downsample_frames, upsample
from .constraint import linearise
from .lattice import relax


def upsample_flow(coarse: Integers, shape: Shape) -> Integers:
    return saturate(2 * np.array([upsample(lane, shape) for lane in coarse]), formats.FLOW)


def _make_rounds(frames: Integers, flow: Integers, level: Level) -> Integers:
    for round_ in level.rounds:
        flow = relax(flow, linearise(frames, flow, level.constants), round_.steps, level.constants)
        if round_.median:
            flow = median(flow)
    return flow


def run(job: FlowJob) -> FlowResult:
    pyramid = [job.frames.astype(np.int32)]
    for _ in job.levels[1:]:
        pyramid.append(downsample_frames(pyramid[-1]))

    flow = None
    for level, frames in zip(reversed(job.levels), reversed(pyramid), strict=True):
        start = np.zeros_like(frames) if flow is None else upsample_flow(flow, frames[0].shape)
        flow = _make_rounds(frames, start, level)
    assert flow is not None

    planes = [np.moveaxis(flow, 0, -1)]
    if job.readout:
        lines, _ = _make_rounds(pyramid[0], flow, job.readout)
        planes.append(lines[np.indices(lines.shape).sum(axis=0) % 2 == 0])
    return job.decode([plane.astype(np.uint16).ravel() for plane in planes])
