"""Plans the preset of an exported surface core."""

import logging
import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.job import Limits, Program
from earlyvision_hdl.spec.raster import Shape
from earlyvision_hdl.spec.surface.job import SurfaceJob
from earlyvision_hdl.spec.surface.video import GUIDE_LEVELS, with_guide_levels
from earlyvision_hdl.spec.video.preset import Preset
from earlyvision_hdl.spec.video.registers import CONTRASTS, GUIDE_TABLES
from earlyvision_hdl.spec.video.scaling import PIXEL, SHIFT, Curve, Scaling
from earlyvision_hdl.spec.video.shape import Streams
from earlyvision_sim import miniatures
from earlyvision_sim.model.surface.video import scale, unscale

from ...choices import Kind
from ...energies.energy import Energy, check_energy
from ...energies.surface import SurfaceTerms
from ...files.read import read_marked_depth
from ...fitting.constants import Constants
from ..common.frames import as_depth
from ..common.recipe import Recipe
from ..common.steady import Steady
from . import minimising, schedule, units
from .guide import bond_codes
from .kind import check_kind, find_kind
from .samples import Samples, find_samples
from .summary import Summary, summarise
from .voids import USUAL_MASKING_LEVEL, void_if_empty

log = logging.getLogger(__name__)

_BACKGROUND = PIXEL.highest // 2
"""A preset that knows no usual depth starts from the middle of the range."""
_USUAL_SPAN = 256
"""Unless an example shows otherwise, a frame's range is taken to be this many times its noise."""
_ROOM = 2
"""A core leaves room for depths this many times nearer and farther than those of its example frame."""
_NEAR_OUTLIERS = 0.015
"""This share of an example's samples may be outliers, which must not coarsen the quantisation."""
_USUAL_DISTANCE = 4
"""Unless it is told otherwise, a core expects its scene at this many times the nearest depth."""
_MASK_SAMPLES = 16
"""If the mask's 3×3 window holds this many samples on average, it is hardly ever empty by chance."""


@dataclass(frozen=True)
class SurfaceRecipe(Recipe):
    """What a surface `Core` does to each frame. Depths, and the noise, are in the unit of its streams."""

    engine = "surface"

    guided: bool = True
    """Whether the core has a guide's port."""
    kind: Kind = "depth"
    """Whether the values are "depth", "disparity" or "height"."""
    noise: float = 5.0
    """The depth's σ, or for scan lines its rise in a pixel from one to the next."""
    noise_at: int | None = None
    """The depth at which `noise` holds, if depth is inverted."""
    density: float = 0.9
    """The share of the pixels that hold a sample, outside voids."""
    grainy: bool = False
    """Whether the noise is a large share of the range."""
    shadows: bool = True
    """Whether the holes may be a projector's shadows."""
    nearest: int | None = None
    """If this is given, depth is inverted, and this depth becomes the lattice's greatest value."""
    farthest: int = PIXEL.highest
    """The bits that no depth up to this needs become a fraction."""
    scan_axis: int | None = None
    """The axis of the frame along which a LiDAR's scan lines lie apart, if there are any."""
    masking_level: int | None = None
    """The level of the pyramid that finds the voids. By default it follows from the density."""
    fill_voids: bool = False
    """Whether to fill every pixel."""
    span: float | None = None
    """The usual range of a frame, in the lattice's values. A line is a jump of some share of it."""
    energy: Energy | None = field(default=None, kw_only=True)
    """Your own smoothness and data terms, for differences up to `farthest`.

    Every pixel is then filled, unless there is a `masking_level`.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        check_kind(self.kind)
        most = PIXEL.highest
        if not (0 < self.noise <= most and 1 / 256 <= self.density <= 1 and 0 < self.farthest <= most):
            raise InputError(
                f"the noise and the farthest depth must be over 0 and up to {most}, and the density "
                f"from 0.004 to 1; these are {self.noise:g}, {self.farthest} and {self.density:g}"
            )
        if self.nearest is not None and self.kind != "depth":
            raise InputError(f"only depth is inverted, and this is {self.kind}; leave out --nearest")
        if self.nearest is not None and not 0 < self.nearest < self.farthest:
            raise InputError(
                f"the nearest depth must be over 0 and under the farthest, which is {self.farthest}; "
                f"it is {self.nearest}"
            )
        if self.noise_at is not None and self.nearest is None:
            raise InputError("noise grows with depth only if that is inverted; add --nearest")
        if self.noise_at is not None and not 0 < self.noise_at <= most:
            raise InputError(f"--noise-at must be over 0 and up to {most}; it is {self.noise_at}")
        if self.scan_axis not in (None, 0, 1) or min(self.masking_level or 0, self.span or 0) < 0:
            raise InputError("the scan axis must be 0 or 1, and the masking level and the span not negative")
        check_energy(self.energy)
        if self.energy and self.nearest is not None:
            raise InputError(
                "an energy is in the depth's own unit, which is not inverted; leave out --nearest"
            )
        if self.terms:
            log.debug(f"the tables follow the energy's {self.terms.tables}")

    @classmethod
    def from_options(cls, stages: int, **options: Any) -> tuple[Self, Shape | None]:
        """`like` is the file of a depth frame, which gives the size and whatever the other options do not."""
        like = options.pop("like", None)
        pixels, no_data = (None, None) if like is None else read_marked_depth(like)
        depth = None if pixels is None else as_depth(pixels)
        recipe = cls(**options) if depth is None else cls.like(depth, no_data, **options)
        if recipe.nearest and recipe._step > 2 * recipe.noise:
            log.warning(
                f"at a depth of {recipe._usual_depth}, inverse depth has steps of {recipe._step:.3g}, which "
                "is more than the noise; raise --nearest"
            )
        return recipe, None if depth is None else (depth.shape[0], depth.shape[1])

    @classmethod
    def like(cls, depth: ArrayLike, no_data: float | None = None, **given: Any) -> Self:
        """Return the recipe for frames like this one. It finds the fields not `given` as a run does."""
        samples = _example(depth, no_data)
        recipe = cls(**_range_of(samples, given) | given)
        if recipe.nearest and (count := np.count_nonzero(samples.values < recipe.nearest)):
            log.warning(f"{count:,} samples are under {recipe.nearest}, and raise TOO_NEAR; lower --nearest")
        values = scale(samples.frame, recipe.scaling)
        unscaled = units.Units(low=1, high=PIXEL.highest, step=1, low_level=1)
        summary = summarise(values, recipe.kind, unscaled, Steady(), masked=True, lines=True)
        names = "density", "grainy", "shadows", "scan_axis", "masking_level", "span"
        found = {name: getattr(summary, name) for name in names}
        if recipe.energy:
            del found["masking_level"]
        found["noise"] = max(summary.noise, summary.slope) * recipe._step
        return replace(recipe, **found | given)

    @property
    def scaling(self) -> Scaling:
        shift = min(units.spare_bits(self.farthest, PIXEL.highest), SHIFT.highest)
        if self.nearest:
            return Scaling(shift, Curve.INVERSE, (self.nearest << shift) * PIXEL.highest)
        return Scaling(shift, Curve.NEGATED if self.kind == "depth" else Curve.LINEAR)

    @property
    def terms(self) -> SurfaceTerms | None:
        """The `energy` as the engine samples it. Its `tables` say how closely they follow it."""
        return self.energy._surface_terms(self._step, self.farthest) if self.energy else None

    @property
    def streams(self) -> Streams:
        inputs, outputs = super().streams
        return Streams(inputs[: 1 + self.guided], outputs)

    @property
    def summary(self) -> Summary:
        """What stands for the host's measurements of every frame."""
        level = self.masking_level or max(
            USUAL_MASKING_LEVEL, math.ceil(math.log(_MASK_SAMPLES / (9 * self.density), 4))
        )
        masked = not self.fill_voids and level + 1 < GUIDE_LEVELS  # the mask needs a level above it
        masked &= self.energy is None or self.masking_level is not None
        noise = max(1, self.noise / self._step)
        usual = scale(np.array([self._usual_depth]), self.scaling).item()
        return Summary(
            kind=self.kind,
            noise=noise,
            density=self.density,
            grainy=self.grainy,
            shadows=self.shadows,
            background=usual if self.nearest else _BACKGROUND,
            scan_axis=self.scan_axis,
            masking_level=level if masked else None,
            infinity=0 if self.nearest else None,
            span=(self.span or _USUAL_SPAN * noise) if self.lines else None,
        )

    def job(self, *frames: NDArray) -> SurfaceJob:
        """Return the job for a frame of depth, and for its RGB guide if the core has one."""
        samples, guide = scale(frames[0], self.scaling), frames[1] if self.guided else None
        if self.energy and (terms := self.terms):
            job = minimising.plan(
                samples,
                guide,
                self.summary,
                self.effort,
                terms,
                self.energy.guide_knee,
                confidence=self.confidence,
            )
        else:
            job = schedule.plan(
                samples, guide, self.summary, self.effort, self._constants, confidence=self.confidence
            )
        return void_if_empty(job)

    def blanks(self, frame: Shape) -> list[NDArray]:
        return [np.zeros(frame, np.uint16), np.zeros((*frame, 3), np.uint8)]

    def example(self, frame: Shape) -> list[list[NDArray]]:
        depth, guide = miniatures.step(frame, self.nearest or 1, self.farthest, max(self.density, 0.5))
        return [[depth, guide] if self.guided else [depth]]

    def program(self, job: SurfaceJob, limits: Limits) -> Program:
        return job.compile(limits, prepared=True)

    def preset(self, frame: Shape, stages: int) -> Preset:
        preset = replace(super().preset(frame, stages), scaling=self.scaling)
        if not self.guided:
            return preset
        every = np.arange(CONTRASTS, dtype=np.uint8)
        laws = {name: schedule.law_of(level, self._constants) for level, name in enumerate(GUIDE_TABLES)}
        tables = {name: bond_codes(every, law.guide_gain, 2**law.guide_knee) for name, law in laws.items()}
        if self.energy:
            tables = dict.fromkeys(GUIDE_TABLES, minimising.guide_codes(every, self.energy.guide_knee))
        return with_guide_levels(replace(preset, tables=tables), GUIDE_LEVELS)

    def miniature(self) -> Self:
        """Only the finest mask can find a void in so few pixels."""
        return replace(super().miniature(), masking_level=1)

    def largest(self) -> Self:
        """Filling the voids takes the tallest pyramid."""
        return replace(self, fill_voids=True)

    @property
    def _constants(self) -> Constants:
        return schedule.constants_for(self.summary, self.effort, self.guided, self._fitted)

    @property
    def _usual_depth(self) -> int:
        return self.noise_at or min(_USUAL_DISTANCE * (self.nearest or 1), self.farthest)

    @property
    def _step(self) -> float:
        """The change of depth that moves the lattice's value by 1, where the noise is given."""
        if self.nearest:
            return self._usual_depth**2 / (self.nearest * PIXEL.highest)
        return 2.0**-self.scaling.shift


@dataclass(frozen=True)
class CoreUnits:
    """Stands for `Units` in a run with a core's preset."""

    scaling: Scaling
    tolerance = 0.0

    def to_depth(self, levels: NDArray[np.uint16], no_data: float, dtype: DTypeLike) -> NDArray:
        return unscale(np.arange(PIXEL.highest + 1), self.scaling).astype(dtype).take(levels)


def stream_samples(depth: ArrayLike) -> Samples:
    """Return the samples of a frame that a core's stream can carry as it is."""
    frame = as_depth(depth)
    _check_whole(frame)
    return Samples(frame.astype(np.promote_types(frame.dtype, np.uint16)), frame != 0)


def _check_whole(frame: NDArray) -> None:
    if frame.dtype.kind == "f" or frame.min() < 0 or frame.max() > PIXEL.highest:
        raise InputError(
            f"a core takes whole depths up to {PIXEL.highest}, and 0 for none; give a frame of integers"
        )


def _example(depth: ArrayLike, no_data: float | None) -> Samples:
    """Return the samples of a frame as a core's stream would carry it, with 0 where there is none."""
    samples = find_samples(depth, no_data)
    frame = np.where(samples.known, samples.frame, 0)
    _check_whole(frame)
    if not frame.any():
        raise InputError("the example has no samples; give a frame that is typical of your sensor")
    markers = samples.frame[~samples.known]
    if markers.any():
        marker = markers[markers != 0][0]
        log.warning(f"{marker} marks missing samples here, but a core knows only 0; send it 0 instead")
    if zeros := np.count_nonzero(samples.values == 0):
        log.warning(f"{zeros:,} samples are 0, which a core takes as missing; add 1 to every sample")
    return Samples(frame, frame != 0)


def _range_of(samples: Samples, given: dict[str, Any]) -> dict[str, Any]:
    """Return the fields that decide the scaling. Only depth has a nearest value, so that implies the kind."""
    values, inverted = samples.values, not given.keys().isdisjoint(["nearest", "noise_at"])
    verdict = find_kind(samples, given.get("kind", "depth" if inverted else None))
    found = {"kind": verdict.kind, "farthest": min(PIXEL.highest, _ROOM * int(values.max()))}
    if inverted or (verdict.curve is units.Curve.INVERSE and not given.get("energy")):
        least = max(int(values.min()), int(np.quantile(values, _NEAR_OUTLIERS)) // _ROOM)
        found |= {"nearest": max(1, least // _ROOM), "noise_at": int(np.median(values))}
    return found
