"""A stereo job and its result."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..formats import check_table
from ..job import Limits, Program, Words
from ..layout import Layout
from ..raster import CUT, pitch
from ..registers import Entry
from ..script import Script
from . import formats
from .registers import EDGE_REGISTERS, REGISTERS


def check_disparities(disparities: int) -> None:
    if not isinstance(disparities, Integral):
        raise InputError(f"the number of disparities is {disparities!r}; give a whole number")
    if not 1 <= int(disparities) <= formats.MAX_DISPARITIES:
        raise InputError(
            f"{disparities} disparities are outside the limit of 1 to {formats.MAX_DISPARITIES}; "
            "a pair that needs more must be scaled down"
        )


def check_min_disparity(min_disparity: int) -> None:
    formats.OFFSET.check(min_disparity, "the least disparity")


@dataclass(frozen=True, kw_only=True)
class Constants:
    """Each is the value, or the fields, of the register of the same name."""

    blur: Mapping[str, int]
    gains: Mapping[str, int]
    texture: int
    caps: Mapping[str, int]
    outside: int
    memory: int
    penalties: Mapping[str, int]
    support: Mapping[str, int]
    bridge: int
    edges: Sequence[int]
    """The values of `EDGE_REGISTERS`."""
    gates: Mapping[str, NDArray[np.int64]]
    """The cost of a jump in disparity, for each code under `CUT`."""

    def __post_init__(self) -> None:
        for name, form in formats.GATES.items():
            check_table(f"gate {name}", self.gates[name], form, CUT)
        if max(self.blur.values()) > formats.MAX_BLUR:
            raise InputError(f"the weights of the blur must be at most {formats.MAX_BLUR}")
        list(self.writes())

    @property
    def gate_table(self) -> dict[str, NDArray[np.int64]]:
        """The fields of the `gates` table, which ends with the entry for a cut bond."""
        return {name: np.append(self.gates[name], 0) for name in formats.GATES}

    def writes(self) -> Iterator[tuple[Entry, list[int]]]:
        for name, value in vars(self).items():
            if name not in ("edges", "gates"):
                register = getattr(REGISTERS, name)
                yield register, register.words(**value) if register.fields else register.words(value)
        for register, contrast in zip(EDGE_REGISTERS, self.edges, strict=True):
            yield register, register.words(contrast)
        yield REGISTERS.gates, REGISTERS.gates.words(**self.gate_table)


@dataclass(frozen=True)
class StereoResult:
    """The planes are the fields of `formats.RESULT`, for each pixel of the left picture."""

    disparity: NDArray[np.uint16]
    """The disparity less `min_disparity`, with `FRACTION` fractional bits."""
    occluded: NDArray[np.bool_]
    confidence: NDArray[np.uint8]
    min_disparity: int

    @property
    def pixels(self) -> NDArray[np.float32]:
        """The disparity in pixels."""
        return np.ldexp(self.disparity, -formats.FRACTION, dtype=np.float32) + np.float32(self.min_disparity)


@dataclass(frozen=True)
class StereoJob:
    engine: ClassVar[str] = "stereo"

    pair: Words
    """The pictures, 2×H×W, left and then right, in the layout `formats.PIXEL`."""
    disparities: int
    """The number of disparities to try, from `min_disparity` up."""
    constants: Constants
    min_disparity: int = 0

    def __post_init__(self) -> None:
        if self.pair.shape[:-2] != (2,) or self.pair.dtype != np.uint16 or not self.pair.size:
            raise InputError("a pair must be a uint16 array of two pictures, of at least one pixel")
        check_disparities(self.disparities)
        check_min_disparity(self.min_disparity)

    def writes(self) -> Iterator[tuple[Entry, list[int]]]:
        """Yield the words of every register and table, other than the channels."""
        _, height, width = self.pair.shape
        values = {
            REGISTERS.width: width,
            REGISTERS.height: height,
            REGISTERS.pitch: pitch(width),
            REGISTERS.cell_pitch: pitch((width + 1) // 2),
            REGISTERS.min_disparity: self.min_disparity,
            REGISTERS.last_disparity: self.disparities - 1,
        }
        yield from ((register, register.words(value)) for register, value in values.items())
        yield from self.constants.writes()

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
        for entry, words in self.writes():
            script.set(entry.address, words)
        script.write_channels(REGISTERS, left=left, right=right, results=results)
        script.launch()
        cycles = 40 * (height + 20) * (width + formats.padded(self.disparities) + 40)
        return layout.finish(script, [results], cycles)

    def decode(self, reads: Sequence[Words]) -> StereoResult:
        words: NDArray = reads[0].reshape(self.pair.shape[1:])
        flags: NDArray = (words >> formats.DISPARITY.bits).astype(np.uint8)
        disparity = words & formats.DISPARITY.highest
        return StereoResult(disparity, (flags & 1).view(bool), flags >> 1, self.min_disparity)
