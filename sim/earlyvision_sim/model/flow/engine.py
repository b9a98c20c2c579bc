"""The flow engine: a pyramid of each frame, searches and rounds at each level, and the lines."""

import numpy as np

from earlyvision_hdl.spec import lattice
from earlyvision_hdl.spec.flow import formats
from earlyvision_hdl.spec.flow.job import FlowJob, FlowResult
from earlyvision_hdl.spec.raster import Shape

from ..common.fixed import Integers, saturate
from ..common.neighbours import median
from ..common.pyramid import downsample_frames, upsample
from .constraint import linearise
from .lattice import relax
from .outlines import outline
from .search import match, seed


def upsample_flow(coarse: Integers, shape: Shape) -> Integers:
    return saturate(2 * np.array([upsample(lane, shape) for lane in coarse]), formats.FLOW)


def run(job: FlowJob) -> FlowResult:
    pyramid = [job.frames.astype(np.int32)]
    for _ in job.levels[1:]:
        pyramid.append(downsample_frames(pyramid[-1]))

    flow, confidences = np.zeros_like(pyramid[-1]), []
    for level, frames in zip(reversed(job.levels), reversed(pyramid), strict=True):
        if frames is not pyramid[-1]:
            flow = upsample_flow(flow, frames[0].shape)
        for round_ in level.rounds:
            matches = match(frames, flow, round_.search, level.reach) if round_.search else None
            confidences += [matches.confidence] if matches else []
            flow = seed(flow, round_.dead_zone, matches)
            flow = relax(flow, linearise(frames, flow, level), round_.steps, level.constants)
            if round_.median:
                flow = median(flow)

    planes = [np.moveaxis(flow, 0, -1), confidences[-1]]
    if job.outlines:
        north, west = outline(flow, job.outlines)
        planes.append(north | west << lattice.LINE.bits)
    return job.decode([plane.astype(np.uint16).ravel() for plane in planes])
