"""A stereo job and its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..formats import check_table
from ..job import Coding, Limits, Program, Words
from ..layout import Layout
from ..raster import CUT, pitch
from ..script import Script
from . import formats
from .registers import REGISTERS


def check_disparities(disparities: int) -> None:
    if not isinstance(disparities, Integral):
        raise InputError(f"the number of disparities is {disparities!r}; give a whole number")
    if not 1 <= int(disparities) <= formats.MAX_DISPARITIES:
        raise InputError(
            f"{disparities} disparities are outside the limit of 1 to {formats.MAX_DISPARITIES}; "
            "a pair that needs more must be scaled down"
        )


@dataclass(frozen=True)
class Constants:
    """The keys are the fields of `formats.CAPS`, `PENALTIES` and `GATES`."""

    caps: Mapping[str, int]
    penalties: Mapping[str, int]
    gates: Mapping[str, NDArray[np.int64]]
    """The cost of a jump in disparity, for each code under `CUT`."""

    def __post_init__(self) -> None:
        for name, form in formats.GATES.items():
            check_table(f"gate {name}", self.gates[name], form, CUT)
        REGISTERS.caps.words(**self.caps)
        REGISTERS.penalties.words(**self.penalties)

    @property
    def gate_table(self) -> dict[str, NDArray[np.int64]]:
        """The fields of the `gates` table, which ends with the entry for a cut bond."""
        return {name: np.append(self.gates[name], 0) for name in formats.GATES}


@dataclass(frozen=True)
class StereoResult:
    disparity: NDArray[np.uint16]
    """The disparity of each pixel of the left picture, with `FRACTION` fractional bits."""
    occluded: NDArray[np.bool_]


@dataclass(frozen=True)
class StereoJob:
    engine: ClassVar[str] = "stereo"

    pair: Words
    """The pictures, 2×H×W, left and then right, in the layout `formats.COLOUR`."""
    disparities: int
    """The number of disparities to try, from 0 up."""
    constants: Constants

    def __post_init__(self) -> None:
        if self.pair.shape[:-2] != (2,) or self.pair.dtype != np.uint16 or not self.pair.size:
            raise InputError("a pair must be a uint16 array of two pictures, of at least one pixel")
        check_disparities(self.disparities)

    def compile(self, limits: Limits) -> Program:
        layout, script = Layout(limits), Script()
        _, height, width = self.pair.shape
        layout.check_frame(height, width)
        if self.disparities > (most := formats.BLOCKS * limits.stages):
            raise InputError(
                f"this device takes up to {most} disparities, not {self.disparities}: ask for fewer"
            )
        left, right = map(layout.store, self.pair)
        results = layout.reserve(height * width)
        script.write(REGISTERS.gates, **self.constants.gate_table)
        script.write(REGISTERS.width, width)
        script.write(REGISTERS.height, height)
        script.write(REGISTERS.pitch, pitch(width))
        script.write(REGISTERS.last_disparity, self.disparities - 1)
        script.write(REGISTERS.caps, **self.constants.caps)
        script.write(REGISTERS.penalties, **self.constants.penalties)
        script.write_channels(REGISTERS, left=left, right=right, results=results)
        script.launch()
        return layout.finish(script, [results], 60 * (height + 6) * (width + 20), Coding.DEPTH)

    def decode(self, reads: Sequence[Words]) -> StereoResult:
        occluded, disparity = np.divmod(reads[0].reshape(self.pair.shape[1:]), 1 << formats.DISPARITY.bits)
        return StereoResult(disparity, occluded.astype(bool))
