"""Cases for `frames`, for each block of the stereo engine."""

from typing import Any

from numpy.random import Generator

from earlyvision_hdl.spec.raster import Shape, pitch
from earlyvision_hdl.spec.stereo import formats
from earlyvision_hdl.spec.stereo.job import StereoJob
from earlyvision_hdl.spec.stereo.registers import REGISTERS
from earlyvision_hdl.stereo.features import DESCRIBED, EYES, PAIRED
from earlyvision_hdl.stereo.median import FILLED

from ...model.stereo import engine as stereo
from ...model.stereo.stimulus import random_job
from ...model.stereo.volume import Features, settle
from ...stimulus import random_values
from ..harness.drivers import pack_all
from ..harness.frames import Case
from ..harness.registers import writes


def _described(job: StereoJob) -> dict[str, Any]:
    eyes = [Features.of(picture) for picture in job.pair]
    fields = {
        f"{eye}_{name}": plane
        for eye, each in zip(EYES, eyes, strict=True)
        for name, plane in vars(each).items()
    }
    return fields | dict(zip(("north", "west"), eyes[0].bond_codes().astype(int), strict=True))


def description(rng: Generator, shape: Shape) -> Case:
    fields = _described(random_job(int(rng.integers(100)), *shape, 4))
    given = {name: fields[name] for name, _ in PAIRED if name.startswith(EYES)}
    return Case(shape, {"i": pack_all(PAIRED, **given)}, fields, writes(REGISTERS.pitch, pitch(shape[1])))


def choices(most: int, rng: Generator, shape: Shape) -> Case:
    """Return a case with up to `most` disparities. The winners come out from right to left."""
    job = random_job(int(rng.integers(100)), *shape, min(most, int(rng.integers(1, 2 * most))))
    left, right = stereo.choose(
        *settle(Features.of(job.pair[0]), Features.of(job.pair[1]), job.disparities, job.constants)
    )
    registers = (
        writes(REGISTERS.gates, **job.constants.gate_table)
        | writes(REGISTERS.last_disparity, job.disparities - 1)
        | writes(REGISTERS.caps, **job.constants.caps)
        | writes(REGISTERS.penalties, **job.constants.penalties)
    )
    streams = {"i": pack_all(DESCRIBED, **_described(job))}
    return Case(shape, streams, {"right": right[:, ::-1], "left": left[:, ::-1]}, registers)


def median(rng: Generator, shape: Shape) -> Case:
    disparity, occluded = random_values(rng, formats.DISPARITY, shape), rng.integers(2, size=shape)
    expected = {"disparity": stereo.median(disparity), "occluded": occluded}
    streams = {"i": pack_all(FILLED, disparity=disparity, occluded=occluded)}
    return Case(shape, streams, expected, writes(REGISTERS.pitch, pitch(shape[1])))
