"""The surface engine: a pyramid of samples, a lattice at each level, and what is read from the result."""

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec import lattice
from earlyvision_hdl.spec.layout import pack_bytes
from earlyvision_hdl.spec.surface.job import SurfaceJob, SurfaceResult

from ..common.fixed import Integers
from ..common.pyramid import downsample_samples, upsample
from .assessor import assess
from .lattice import relax
from .screen import cut_voids, mask, screen


def run(job: SurfaceJob) -> SurfaceResult:
    pyramid = [job.samples.astype(np.int32)]
    for _ in job.levels[1:]:
        pyramid.append(downsample_samples(pyramid[-1]))

    states = np.full_like(pyramid[-1], job.background)
    for number, (level, samples) in enumerate(zip(reversed(job.levels), reversed(pyramid), strict=True)):
        if number:
            states = upsample(states, samples.shape, voids=True)
        if level.masking:
            states = mask(states, samples)
        codes = cut_voids(states, level.bonds)
        for plan in level.rounds:
            states, doubts = screen(states, samples, plan)
            states = relax(states, samples, doubts, codes, plan)

    surface = clip(states, samples)
    planes: list[NDArray] = [surface]
    if job.assessment:
        planes.append(pack_bytes(assess(states, samples != 0, codes, job.assessment)))
    if job.readout:
        nothing = np.zeros_like(surface)
        lines = relax(surface, nothing, nothing, cut_voids(surface, None), job.readout.round)
        planes.append(lines[np.indices(surface.shape).sum(axis=0) % 2 == 0])
    return job.decode([plane.astype(np.uint16).ravel() for plane in planes])


def clip(states: Integers, samples: Integers) -> Integers:
    """Limit the states, other than voids, to the range of the samples."""
    least = samples.min(where=samples != 0, initial=lattice.STATE.highest)
    return np.where(states < least, least, np.minimum(states, samples.max(initial=1))) * (states != 0)
