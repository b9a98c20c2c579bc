"""Cases for `frames`, for each block of the stereo engine."""

from typing import Any

import numpy as np
from numpy.random import Generator

from earlyvision_hdl.spec.raster import Shape
from earlyvision_hdl.spec.stereo import formats
from earlyvision_hdl.spec.stereo.job import StereoJob
from earlyvision_hdl.stereo.descriptors import COLOUR, DESCRIBED, DESCRIPTOR, PAIRED, SIDES
from earlyvision_hdl.stereo.median import Median
from earlyvision_hdl.stereo.support import Support

from ...model.common.fixed import Integers
from ...model.stereo import checks, median
from ...model.stereo.descriptors import bond_codes, describe, textured, unpack
from ...model.stereo.stimulus import random_job
from ...model.stereo.volume import settle
from ...stimulus import random_values
from ..harness.drivers import pack_all
from ..harness.frames import Case


def _job(rng: Generator, shape: Shape, most: int = 4) -> StereoJob:
    disparities = min(most, int(rng.integers(1, 2 * most)))
    return random_job(int(rng.integers(100)), *shape, disparities, int(rng.integers(-6, 4)))


def _registers(job: StereoJob) -> dict[int, list[int]]:
    return {entry.address: words for entry, words in job.writes()}


def _packed(layout: Any, **planes: Any) -> Integers:
    return np.reshape(pack_all(layout, **planes), np.shape(next(iter(planes.values()))))


def _colour_words(colour: Integers) -> Integers:
    return _packed(COLOUR, **dict(zip(formats.COLOUR, colour, strict=True)))


def _described(job: StereoJob) -> dict[str, Integers]:
    """Return the fields of `DESCRIBED`, as if a cell began at every pixel."""
    left, right = (describe(picture, job.constants) for picture in job.pair)
    fields = {
        side: _packed(DESCRIPTOR, **vars(each) | {"colour": _colour_words(each.colour)})
        for side, each in zip(SIDES, (left, right), strict=True)
    }
    fields["next_colour"] = np.pad(_colour_words(left.colour)[:, 1:], ((0, 0), (0, 1)))
    cells = [textured(left, job.constants), *bond_codes(left.colour[..., ::2])]
    for name, plane in zip(("textured", "north", "west"), cells, strict=True):
        fields[name] = plane.astype(int).repeat(2, axis=1)[:, : job.pair.shape[2]]
    return fields


def description(rng: Generator, shape: Shape) -> Case:
    job = _job(rng, shape)
    given = {
        f"{side}_{name}": plane
        for side, picture in zip(SIDES, job.pair, strict=True)
        for name, plane in zip(formats.PIXEL, unpack(picture), strict=True)
    }
    expected = {name: plane for name, plane in _described(job).items() if name in (*SIDES, "next_colour")}
    return Case(shape, {"i": pack_all(PAIRED, **given)}, expected, _registers(job))


def winners(most: int, rng: Generator, shape: Shape) -> Case:
    """Return a case with up to `most` disparities. The cells come out from right to left."""
    job = _job(rng, shape, most)
    found = settle(describe(job.pair[0], job.constants), describe(job.pair[1], job.constants), job)
    expected = {
        "disparity": found.disparity[:, ::-1],
        "trusted": checks.unique(found, job)[:, ::-1].astype(int),
    }
    return Case(shape, {"i": pack_all(DESCRIBED, **_described(job))}, expected, _registers(job))


def support(rng: Generator, shape: Shape) -> Case:
    job, matched = _job(rng, (shape[0], 2 * shape[1])), rng.random(shape) < 0.6
    disparity = rng.integers(3 * job.constants.support["tolerance"], size=shape) + rng.choice(
        [0, 3000], shape
    )
    expected = {
        "disparity": disparity,
        "trusted": checks.supported(disparity, matched, job.constants),
    }
    streams = {"i": pack_all(Support.takes, disparity=disparity, trusted=matched)}
    return Case(shape, streams, expected, _registers(job))


def medians(rng: Generator, shape: Shape) -> Case:
    job = _job(rng, (shape[0], 2 * shape[1]))
    colour, disparity = (
        describe(job.pair[0], job.constants).colour,
        random_values(rng, formats.DISPARITY, shape),
    )
    flags = {
        name: rng.random(shape) < share
        for name, share in (("trusted", 0.9), ("textured", 0.1), ("occluded", 0.5))
    }
    pixels = median.smooth(disparity, flags["trusted"], colour, job.constants)
    confidence = median.confidence(flags["trusted"], flags["textured"]).astype(int)
    words = pixels | ((flags["occluded"] | confidence << 1) << formats.DISPARITY.bits).repeat(2, axis=1)
    colours = _colour_words(colour)
    given = pack_all(
        Median.takes, disparity=disparity, colour=colours[:, ::2], next_colour=colours[:, 1::2], **flags
    )
    return Case(shape, {"i": given}, {"even": words[:, ::2], "odd": words[:, 1::2]}, _registers(job))
