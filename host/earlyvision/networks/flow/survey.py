"""Measures what a job's constants depend on: the frames' noise, and roughly how far they move."""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..common.noise import MIN_NOISE, quiet_noise, sample_blocks
from ..common.steady import Steady

_SCALE = 4
"""Motion is measured on thumbnails that are this many times smaller than the frames."""
_PATCH, _RADIUS, _PATCHES = 8, 6, 10
"""The side of a patch, how far it is looked for, and how many there are down and across."""
_DISTANCES = np.abs(np.mgrid[-_RADIUS : _RADIUS + 1, -_RADIUS : _RADIUS + 1]).max(axis=0).ravel()
_MIN_CORRELATION, _AS_GOOD = 0.7, 0.85
"""A match correlates this well at least, and this share as well as the patch's best one does."""
_MOST = 0.9
_MAX_NOISE = 6
"""Whatever is rougher than this is taken for fine texture."""
_MIN_TEXTURED = 0.05
_NEAR, _MIN_REPEATED = 3, 0.6
_MAX_SHADING = 0.4
"""Where a pattern is fine, the means of an area's quarters have less than this share of its contrast."""
_CLEARLY_SMALL = 12
_NEW_LIGHT = 5
"""A patch's brightness changes by fewer grey levels than this in steady light."""


class Survey(NamedTuple):
    noise: float
    """Its standard deviation, in grey levels."""
    motion: float
    """Nine tenths of the textured patches move no farther than this many pixels.

    It is infinite if more than a tenth have no match nearby, or have changed their brightness.
    """
    farthest: float
    """The same, for all of the textured patches."""
    textured: float
    """The share of the frame that has anything to follow."""
    finely_repeated: bool = False
    """Whether most of the frame barely moves, and bears a pattern that is too fine for a pyramid."""


UNKNOWN = Survey(noise=1, motion=math.inf, farthest=math.inf, textured=1)
"""What is assumed of frames that have not been seen, such as an exported core's."""


def measure_noise(frame: NDArray[np.uint8]) -> float:
    return float(np.clip(quiet_noise(sample_blocks(frame)), MIN_NOISE, _MAX_NOISE))


def survey(frames: NDArray[np.uint8]) -> Survey:
    """Survey two grey frames, 2×H×W."""
    noise = measure_noise(frames[0])
    if min(frames.shape[1:]) < _SCALE * _PATCH:
        return Survey(noise, _SCALE * _RADIUS, math.inf, textured=1)
    if _is_finely_repeated(*_patches(frames), noise):
        return Survey(noise, _NEAR, _NEAR, textured=1, finely_repeated=True)
    patches, areas = _patches(_thumbnails(frames))
    least_contrast = 1 + noise
    textured = patches.std(axis=(1, 2)) > least_contrast
    if textured.mean() < _MIN_TEXTURED:
        gained = float(np.mean(areas.std(axis=(1, 2)) > 4 * least_contrast))
        if gained > _MOST / 2:  # as after a cut from a blank frame
            return Survey(noise, math.inf, math.inf, gained)
        return Survey(noise, 0, math.inf if gained else 0, float(textured.mean()))
    # The nearest match counts, so that a repeated pattern takes its least motion.
    matches = _matches(patches[textured], areas[textured])
    distances = _SCALE * np.sort(np.where(matches, _DISTANCES, np.inf).min(axis=1))
    most = distances[int(_MOST * (len(distances) - 1))]
    return Survey(noise, float(most), float(distances[-1]), float(textured.mean()))


def held(found: Survey, steady: Steady) -> Survey:
    """Return the survey that a sequence goes by. It leaves large motion only once that is clearly over."""
    large = not found.finely_repeated and steady.follow(
        "large motion",
        math.isinf(found.motion),
        lambda was: found.motion > (_CLEARLY_SMALL if was else _SCALE * _RADIUS),
    )
    return found._replace(noise=steady.size("noise", found.noise), motion=math.inf if large else found.motion)


def _thumbnails(frames: NDArray[np.uint8]) -> NDArray[np.float32]:
    _, height, width = frames.shape
    whole = frames[:, : height - height % _SCALE, : width - width % _SCALE]
    rows = whole.reshape(2, -1, _SCALE, whole.shape[2]).sum(axis=2, dtype=np.uint16)
    sums = sum(rows[..., n::_SCALE] for n in range(_SCALE))
    return np.multiply(sums, _SCALE**-2, dtype=np.float32)


def _patches(frames: NDArray) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return a grid of the first frame's patches, and the area of the second in which each is looked for."""
    places, side = np.ix_(*map(_places, frames.shape[1:])), _PATCH + 2 * _RADIUS
    patches = sliding_window_view(frames[0], (_PATCH, _PATCH))[places].reshape(-1, _PATCH, _PATCH)
    areas = sliding_window_view(np.pad(frames[1], _RADIUS, "reflect"), (side, side))[places]
    return patches.astype(np.float32), areas.reshape(-1, side, side).astype(np.float32)


def _is_finely_repeated(patches: NDArray[np.float32], areas: NDArray[np.float32], noise: float) -> bool:
    """Judge patches at their full size, since the thumbnails would alias such a pattern."""
    half = areas.shape[1] // 2
    shading = areas.reshape(-1, 2, half, 2, half).mean(axis=(2, 4)).std(axis=(1, 2))
    fine = (patches.std(axis=(1, 2)) > 4 * (1 + noise)) & (shading < _MAX_SHADING * areas.std(axis=(1, 2)))
    if fine.mean() < _MIN_REPEATED:
        return False
    matches = _matches(patches[fine], areas[fine])
    repeated = matches[:, _DISTANCES <= _NEAR].any(axis=1) & matches[:, _DISTANCES > _NEAR + 1].any(axis=1)
    return bool(repeated.sum() >= _MIN_REPEATED * len(patches))


def _places(side: int) -> NDArray[np.intp]:
    """Patches keep away from the frame's edges, where there is room, since some of what is there leaves."""
    margin = min(_RADIUS // 2, (side - _PATCH) // 2)
    return np.unique(np.linspace(margin, side - _PATCH - margin, _PATCHES).astype(np.intp))


def _matches(patches: NDArray[np.float32], areas: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Return whether each patch matches its area at each shift. `_DISTANCES` has the shifts' sizes."""
    size, brightness = _PATCH**2, patches.mean(axis=(1, 2), keepdims=True)
    patches = (patches - brightness).reshape(-1, size)
    shifted = sliding_window_view(areas - brightness, (_PATCH, _PATCH), axis=(1, 2))
    shifted = shifted.reshape(len(patches), -1, size)
    changes = shifted @ np.full(size, 1 / size, np.float32)
    energies = np.einsum("psk,psk->ps", shifted, shifted) - size * changes**2
    norms = np.sqrt(energies.clip(1) * (patches**2).sum(axis=1, keepdims=True))
    correlations = (shifted @ patches[..., None])[..., 0] / norms
    enough = np.maximum(_MIN_CORRELATION, _AS_GOOD * correlations.max(axis=1, keepdims=True))
    same_light = np.abs(changes) < _NEW_LIGHT + patches.std(axis=1, keepdims=True) / 4
    return np.asarray((correlations >= enough) & same_light)
