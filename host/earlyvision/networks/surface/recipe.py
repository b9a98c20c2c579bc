"""Plans the preset of an exported surface core."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.job import WORD_BITS
from earlyvision_hdl.spec.raster import Shape, halved
from earlyvision_hdl.spec.steps import SPREAD
from earlyvision_hdl.spec.surface.job import SurfaceJob
from earlyvision_hdl.spec.video.preset import Preset
from earlyvision_hdl.spec.video.registers import CONTRASTS, GUIDE_TABLES, SHIFT_BITS

from ...files.read import read_depth
from ..common.frames import as_depth
from ..common.recipe import Recipe
from . import presets, schedule, statistics
from .guide import bond_codes
from .units import Units, spare_bits

_FARTHEST = (1 << WORD_BITS) - 1


@dataclass(frozen=True)
class SurfaceRecipe(Recipe):
    guided: bool = True
    noise: float = 5.0
    """The depth's σ, in its own unit."""
    density: float = 0.9
    """The share of the pixels that hold a sample, outside voids."""
    farthest: int = _FARTHEST
    """The bits that no depth up to this needs become a fraction."""

    def __post_init__(self) -> None:
        if not (
            0 < self.noise <= _FARTHEST and 1 / 256 <= self.density <= 1 and 0 < self.farthest <= _FARTHEST
        ):
            raise InputError(
                f"the noise and the farthest depth must be over 0 and up to {_FARTHEST}, and the density "
                f"from 0.004 to 1; these are {self.noise:g}, {self.farthest} and {self.density:g}"
            )

    @classmethod
    def from_options(cls, stages: int, **options: Any) -> tuple[Self, Shape | None]:
        """`like` is the file of a depth frame, which gives the size and whatever the other options do not."""
        if (like := options.pop("like", None)) is None:
            return cls(**options), None
        depth = as_depth(read_depth(like))
        return cls(**cls.measure(depth) | options), (depth.shape[0], depth.shape[1])

    @staticmethod
    def measure(depth: ArrayLike) -> dict[str, Any]:
        """The fields that suit frames like this one, with room for depths twice as far."""
        frame = as_depth(depth)
        if frame.dtype.kind == "f" or frame.min() < 0 or not 0 < frame.max() <= _FARTHEST:
            raise InputError(
                f"a core takes whole depths up to {_FARTHEST}, and 0 for none; give a frame of integers"
            )
        samples = frame.astype(np.uint16)
        farthest = min(_FARTHEST, 2 * int(frame.max()))
        return {
            "noise": statistics.noise(samples),
            "density": statistics.density(samples),
            "farthest": farthest,
        }

    @property
    def shift(self) -> int:
        return min(spare_bits(self.farthest, _FARTHEST), (1 << SHIFT_BITS) - 1)

    def job(self, *frames: NDArray) -> SurfaceJob:
        """Depth, and an RGB guide if it has one."""
        units = Units(low=0, high=self.farthest, step=2.0**-self.shift, low_level=0)
        levels = units.to_levels(frames[0])
        summary = schedule.Summary(max(1, self.noise / units.step), self.density, background=0)
        job = schedule.plan(levels, frames[1] if self.guided else None, summary, self.effort, self.constants)
        # A preset knows no mean depth to start the voids from, so the coarsest level spreads its samples.
        *finer, top = job.levels
        spreads = [SPREAD] * (2 * -(-sum(halved(levels.shape, len(finer))) // 2))
        return replace(job, levels=[*finer, replace(top, steps=[*spreads, *top.steps])])

    def blanks(self, frame: Shape) -> list[NDArray]:
        return [np.zeros(frame, np.uint16), np.zeros((*frame, 3), np.uint8)]

    def preset(self, frame: Shape, stages: int) -> Preset:
        constants, every = (
            presets.choose(self.effort, self.guided, self.density, self.constants),
            np.arange(CONTRASTS, dtype=np.uint8),
        )
        codes = [
            bond_codes(every, gain, constants.guide_knee)
            for gain in (constants.guide_gain, constants.coarse_guide_gain)
        ]
        tables = dict(zip(GUIDE_TABLES, codes, strict=True)) if self.guided else {}
        return replace(super().preset(frame, stages), shift=self.shift, tables=tables)
