"""The stereo engine: descriptors, the cost volume, the checks, the filler and the medians."""

import numpy as np

from earlyvision_hdl.spec.stereo.job import StereoJob, StereoResult

from .checks import fill, supported, unique
from .descriptors import describe, textured
from .median import confidence, smooth
from .volume import settle


def run(job: StereoJob) -> StereoResult:
    constants, width = job.constants, job.pair.shape[2]
    left, right = (describe(picture, constants) for picture in job.pair)
    winners = settle(left, right, job)
    trusted = supported(winners.disparity, unique(winners, job), constants)
    evidence = trusted & textured(left, constants)
    trusted &= evidence.any(axis=1, keepdims=True)  # a row without any has matched only noise
    filled, occluded = fill(winners.disparity, trusted, constants)
    return StereoResult(
        smooth(filled, trusted, left.colour, constants).astype(np.uint16),
        occluded.repeat(2, axis=1)[:, :width],
        confidence(trusted, evidence).repeat(2, axis=1)[:, :width],
        job.min_disparity,
    )
