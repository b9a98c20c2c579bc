"""The surface engine: a pyramid of samples, a lattice at each level, and the line processors' read-out."""

import numpy as np

from earlyvision_hdl.spec.surface.job import SurfaceJob, SurfaceResult

from ..common.pyramid import downsample_samples, upsample
from .lattice import relax


def run(job: SurfaceJob) -> SurfaceResult:
    pyramid = [job.samples.astype(np.int32)]
    for _ in job.levels[1:]:
        pyramid.append(downsample_samples(pyramid[-1]))

    state = None
    for level, samples in zip(reversed(job.levels), reversed(pyramid), strict=True):
        start = np.full_like(samples, job.background) if state is None else upsample(state, samples.shape)
        if level.seeded:
            start = np.where(samples, samples | 1, start & ~1)
        state = relax(start, samples, level, job.tables)
    assert state is not None

    planes = [state]
    if job.readout:
        lines = relax(state, np.zeros_like(state), job.readout.level, job.tables)
        planes.append(lines[np.indices(state.shape).sum(axis=0) % 2 == 0])
    return job.decode([plane.astype(np.uint16).ravel() for plane in planes])
