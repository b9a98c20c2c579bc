"""Chooses a core's preset: the job that the host would plan for such frames, without their pixels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earlyvision_hdl.spec.colours import stereo_words
from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.flow.job import FlowJob
from earlyvision_hdl.spec.job import WORD_BITS, Job, Limits
from earlyvision_hdl.spec.raster import Shape, halved
from earlyvision_hdl.spec.steps import SPREAD
from earlyvision_hdl.spec.stereo.formats import MAX_DISPARITIES
from earlyvision_hdl.spec.stereo.job import StereoJob
from earlyvision_hdl.spec.surface.job import SurfaceJob
from earlyvision_hdl.spec.video.preset import Preset
from earlyvision_hdl.spec.video.registers import CONTRASTS, GUIDE_TABLES, SHIFT_BITS

from ...choices import Effort
from ..flow import schedule as flow
from ..stereo import schedule as stereo
from ..surface import presets, statistics
from ..surface import schedule as surface
from ..surface.guide import bond_codes
from .frames import as_depth

_FARTHEST = (1 << WORD_BITS) - 1
_ANY_MEMORY = 1 << 31


@dataclass(frozen=True)
class Recipe:
    """What a core is to do. A subclass gives `job`, which is also how the model does the same."""

    effort: Effort = "full"

    def job(self, *frames: NDArray) -> Job[Any]:
        raise NotImplementedError

    def blanks(self, frame: Shape) -> list[NDArray]:
        """Pixels for `job`."""
        raise NotImplementedError

    def preset(self, frame: Shape, stages: int) -> Preset:
        return Preset.of(self.job(*self.blanks(frame)).compile(Limits(stages, frame[1], _ANY_MEMORY)), frame)

    def __str__(self) -> str:
        return ", ".join(
            f"{name} {value:.4g}" if isinstance(value, float) else f"{name} {value}"
            for name, value in vars(self).items()
        )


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
        return min(WORD_BITS - self.farthest.bit_length(), (1 << SHIFT_BITS) - 1)

    def job(self, *frames: NDArray) -> SurfaceJob:
        """Depth, and an RGB guide if it has one."""
        levels = np.minimum(frames[0].astype(int) << self.shift, _FARTHEST).astype(np.uint16)
        summary = surface.Summary(max(1, self.noise * 2**self.shift), self.density, background=0)
        job = surface.plan(levels, frames[1] if self.guided else None, summary, self.effort)
        # A preset knows no mean depth to start the voids from, so the coarsest level spreads its samples.
        *finer, top = job.levels
        spreads = [SPREAD] * (2 * -(-sum(halved(levels.shape, len(finer))) // 2))
        return replace(job, levels=[*finer, replace(top, steps=[*spreads, *top.steps])])

    def blanks(self, frame: Shape) -> list[NDArray]:
        return [np.zeros(frame, np.uint16), np.zeros((*frame, 3), np.uint8)]

    def preset(self, frame: Shape, stages: int) -> Preset:
        laws, every = (
            presets.choose(self.effort, self.guided, self.density),
            np.arange(CONTRASTS, dtype=np.uint8),
        )
        codes = [
            bond_codes(every, gain, laws.guide_knee) for gain in (laws.guide_gain, laws.coarse_guide_gain)
        ]
        tables = dict(zip(GUIDE_TABLES, codes, strict=True)) if self.guided else {}
        return replace(super().preset(frame, stages), shift=self.shift, tables=tables)


@dataclass(frozen=True)
class FlowRecipe(Recipe):
    def job(self, *frames: NDArray) -> FlowJob:
        """Two grey frames, in steady light."""
        return flow.plan(np.array(frames, np.uint8), 0, effort=self.effort, lines=False)

    def blanks(self, frame: Shape) -> list[NDArray]:
        return [np.zeros(frame, np.uint8)] * 2


@dataclass(frozen=True)
class StereoRecipe(Recipe):
    disparities: int = MAX_DISPARITIES

    def job(self, *frames: NDArray) -> StereoJob:
        """Left and right in RGB, at one exposure."""
        return StereoJob(stereo_words(np.array(frames, np.uint8)), self.disparities, stereo.laws())

    def blanks(self, frame: Shape) -> list[NDArray]:
        return [np.zeros((*frame, 3), np.uint8)] * 2


RECIPES: dict[str, type[Recipe]] = {"surface": SurfaceRecipe, "flow": FlowRecipe, "stereo": StereoRecipe}
