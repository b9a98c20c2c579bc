"""Decides whether a frame holds depth, disparity or height, and so which curve of it to quantise."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from earlyvision_hdl.spec.errors import InputError

from ...choices import KINDS, Kind
from ..common.steady import Steady
from .evidence import Evidence
from .samples import Samples
from .units import STEPS, Curve, value_range

log = logging.getLogger(__name__)

_STRAY_SHARE = 0.015
"""Up to this share of the samples may be at or under 0 in a frame that is surely depth."""
_DISPARITY_LEAD = 0.12
"""Depth is the most common kind, so the signs of disparity must lead by this much."""
_SURE_LEAD = 0.7
"""Signs that lead by this much settle the kind for the rest of a sequence."""
_CAMERA_LEAD = 1.3
"""Signs of depth that lead by this much outweigh a lack of jumps, as for a camera that sees only a floor."""
_TERRAIN_JUMPS, _TERRAIN_RELIEF = 0.11, 0.38
"""Terrain has a smaller share of jumps than this, and more relief than this."""
_INVERSE_GROWTH, _INVERSE_PERSPECTIVE = 0.6, 0.2
"""Depth is inverted if its roughness grows by more than this power, or it shows this much perspective."""
_NEAR_RESOLUTION = 1e-4
"""Depth is also inverted if even steps would be coarser than its noise and than this share of near depth."""


@dataclass(frozen=True)
class Verdict:
    kind: Kind
    curve: Curve
    sure: bool = True
    """Whether the evidence was too strong for a later frame to overturn it."""


def check_kind(kind: Kind | None) -> None:
    if kind is not None and kind not in KINDS:
        raise InputError(f"there is no kind {kind!r}; choose {', '.join(KINDS)}, or leave it to be found")


def in_front(samples: Samples) -> Samples:
    """Return the samples without those at or under 0, which cannot be depths."""
    behind = samples.known & (samples.frame <= 0)
    if not (count := np.count_nonzero(behind)):
        return samples
    if 2 * count > np.count_nonzero(samples.known):
        raise InputError(
            "most samples are at or under 0, and a depth is a distance; negate them, or use --kind height"
        )
    log.warning(f"{count:,} samples are at or under 0, which no depth can be, so they count as missing")
    return replace(samples, known=samples.known & ~behind)


def find_kind(samples: Samples, kind: Kind | None = None, steady: Steady | None = None) -> Verdict:
    """Judge what is left open by `kind`, which the user may have given.

    A sequence keeps its first verdict. If that was a guess, the first sure one replaces it.
    """
    low, _ = value_range(samples.values)
    if kind in ("disparity", "height"):
        return Verdict(kind, Curve.LINEAR)
    if low <= 0:
        ahead = replace(samples, known=samples.known & (samples.frame > 0))
        few = ahead.values.size >= (1 - _STRAY_SHARE) * samples.values.size
        verdict = find_kind(ahead, None, steady) if few else None
        return (
            verdict
            if verdict and verdict.sure and verdict.kind == "depth"
            else Verdict("height", Curve.LINEAR)
        )

    def judge() -> Verdict:
        evidence = Evidence(samples.frame, samples.known)
        found, sure = (kind, False) if kind else _weigh(evidence)
        if found != "depth":
            return Verdict(found, Curve.LINEAR, sure)
        perspective = evidence.perspective
        if perspective > _INVERSE_PERSPECTIVE or evidence.growth + min(0, perspective) > _INVERSE_GROWTH:
            return Verdict(found, Curve.INVERSE, sure or bool(kind))
        exact = samples.dtype.kind != "f" and evidence.span <= STEPS
        coarse = not exact and evidence.span / STEPS > max(evidence.noise, _NEAR_RESOLUTION * evidence.low)
        return Verdict(found, Curve.INVERSE if coarse else Curve.NEGATED, sure=False)

    def revise(held: Verdict | None) -> Verdict:
        if held and held.sure:
            return held
        own = judge()
        return own if held is None or own.sure else held

    return (steady or Steady()).update("kind", revise)


def _weigh(evidence: Evidence) -> tuple[Kind, bool]:
    """Return the likeliest kind, and whether it is sure.

    The lead is positive if greater values seem to be nearer. A floor comes nearer towards the bottom of a
    picture, an object is nearer than the background around it, and it curves away at its outline. Only in
    depth does noise grow as the square of the value, and only there is a plane straight in 1/d.
    """
    lead = evidence.bottom + 0.6 * evidence.enclosed + 0.8 * evidence.rounded
    lead -= 1.4 * evidence.square_law * min(1, 1 + evidence.perspective)
    lead -= (1.5 if evidence.perspective > 0 else 0.1) * evidence.perspective
    # A steady rise from bottom to top suggests a view along the ground, so it counts against a map.
    unlike_terrain = evidence.jumps + max(0, abs(evidence.bottom) - 0.5) / 3
    flat_planes = evidence.perspective > _INVERSE_PERSPECTIVE or evidence.relief < _TERRAIN_RELIEF
    if unlike_terrain < _TERRAIN_JUMPS and not flat_planes and lead > -_CAMERA_LEAD:
        return "height", False
    return "disparity" if lead > _DISPARITY_LEAD else "depth", abs(lead) > _SURE_LEAD
