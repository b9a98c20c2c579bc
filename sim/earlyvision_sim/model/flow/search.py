"""The search for each block's match. A plane of vectors has u and v on its first axis."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from earlyvision_hdl.spec.flow import search as formats
from earlyvision_hdl.spec.flow.formats import FLOW_FRACTION
from earlyvision_hdl.spec.flow.search import BLOCK, CENTRE, LANES, PATCH, Penalty, Search, Source
from earlyvision_hdl.spec.formats import Format

from ..common.fixed import Integers, round_off, saturate

_ROWS = np.arange(PATCH) - PATCH // 2
_SIDE_MARGIN = PATCH + LANES
"""Beyond this many blank columns, all of a probe's patches are blank."""


@dataclass(frozen=True)
class Matches:
    """Each has an entry for each block."""

    vectors: Integers
    replacing: NDArray[np.bool_]
    confidence: Integers


def features(frame: Integers, threshold: int) -> NDArray[np.uint8]:
    height, width = frame.shape
    padded, found = np.pad(frame.astype(np.int16), 1, "edge"), np.zeros(frame.shape, np.uint8)
    for number, (down, right) in enumerate(formats.DIRECTIONS):
        after, before = (padded[1 + sign * down :, 1 + sign * right :][:height, :width] for sign in (1, -1))
        change = after - before
        found |= (change > threshold).view(np.uint8) << 2 * number
        found |= (change < -threshold).view(np.uint8) << 2 * number + 1
    return found


def _saturate_vectors(vectors: Integers) -> Integers:
    return np.array([saturate(vectors[0], formats.ACROSS), saturate(vectors[1], formats.DOWN)])


def priors(flow: Integers) -> Integers:
    """The flow at each block's centre, or as near to it as the frame goes."""
    rows, columns = (np.minimum(np.arange(0, side, BLOCK) + CENTRE, side - 1) for side in flow.shape[1:])
    return _saturate_vectors(round_off(flow[:, rows[:, None], columns], FLOW_FRACTION))


def _distance(a: Integers, b: Integers | int, form: Format) -> Integers:
    return np.minimum(np.add(*np.abs(a - b)), form.highest)


def _penalty(a: Integers, b: Integers | int, penalty: Penalty) -> Integers:
    table = np.minimum(
        np.arange(formats.DISTANCE.highest + 1) * penalty.slope >> formats.SLOPE_FRACTION, penalty.cap
    )
    return table[_distance(a, b, formats.DISTANCE)]


class _Patches:
    """Reads a frame's features. A row of a patch is one 64-bit word, and is blank if it is out of reach."""

    def __init__(self, found: NDArray[np.uint8], reach: int) -> None:
        self._reach, (self._height, self._width) = reach, found.shape
        padded = np.pad(found, ((0, 1), (_SIDE_MARGIN, _SIDE_MARGIN)))
        words = np.ascontiguousarray(sliding_window_view(padded, PATCH, axis=1)).view(np.uint64)[..., 0]
        self._lanes = sliding_window_view(words, LANES, axis=1)

    def read(self, row: int, columns: Integers, down: Integers) -> NDArray[np.uint64]:
        """Return the patches that are centred `down` from `row`, with their rows first and lanes last."""
        offsets = np.add.outer(_ROWS, down)
        rows = row + offsets
        rows[(np.abs(offsets) > self._reach) | (rows < 0) | (rows >= self._height)] = self._height
        starts = (columns - PATCH // 2 + _SIDE_MARGIN).clip(0, self._width + _SIDE_MARGIN)
        return self._lanes[rows, starts]


def choose(
    frames: Integers, prior: Integers, search: Search, reach: int
) -> tuple[Integers, Integers, Integers]:
    """Return each block's vector, whether that is clearly better than its prior, and its misfit."""
    first, second = (features(frame, search.threshold) for frame in frames)
    firsts, seconds = _Patches(first, PATCH // 2), _Patches(second, reach)
    _, rows, count = prior.shape
    blocks = np.arange(count)
    columns = BLOCK * blocks + CENTRE
    sources, offsets, *shifts = np.array([[*vars(probe).values()] for probe in search.probes]).T
    places, lanes = (blocks[:, None] + offsets).clip(0, count - 1), np.outer([1, 0], range(LANES))

    vectors, (better, misfits) = np.empty_like(prior), np.empty((2, rows, count), np.int32)
    for number in range(rows):
        row, own = BLOCK * number + CENTRE, prior[:, number]
        above = vectors[:, number - 1] if number else own
        starts = np.where(sources == Source.ABOVE, above[:, places], own[:, places]) * (
            sources != Source.REST
        )
        starts = _saturate_vectors(starts + np.array(shifts)[:, None])
        patch = firsts.read(row, columns, 0 * columns)[..., 0]
        found = seconds.read(row, columns[:, None] + starts[0], starts[1])
        costs = (
            np.bitwise_count(found ^ patch[..., None, None]).sum(axis=0, dtype=np.int16).reshape(count, -1)
        )

        candidates = (starts[..., None] + lanes[:, None, None]).reshape(2, count, -1)
        totals = costs + _penalty(candidates, own[..., None], search.penalties.prior)
        totals += _penalty(candidates, 0, search.penalties.rest)
        for side in (-1, 1) if number else ():
            neighbour = above.take(blocks + side, axis=1, mode="clip")
            totals += _penalty(candidates, neighbour[..., None], search.penalties.neighbour)
        best = blocks, totals.argmin(axis=1)
        is_prior = np.logical_and(*candidates == own[..., None])
        incumbent = np.where(is_prior, totals, formats.TOTAL.highest).min(axis=1)

        texture = saturate(np.bitwise_count(patch).sum(axis=0, dtype=np.int32), formats.TEXTURE)
        misfit = (costs[best] + formats.MISFIT_ALLOWANCE) * formats.RECIPROCALS[
            texture >> formats.TEXTURE_DROPPED_BITS
        ]
        misfit = saturate(misfit >> formats.RECIPROCAL_FRACTION, formats.MISFIT)
        for centre, move, side in zip((columns, row), own, first.shape[::-1], strict=True):
            misfit[(centre + move < 0) | (centre + move >= side + CENTRE)] = formats.MISFIT.highest

        kept = misfit < search.kept_misfit
        vectors[:, number] = np.where(kept, _saturate_vectors(candidates[:, *best]), own)
        better[number] = kept & (misfit < search.good_misfit) & (totals[best] + search.margin < incumbent)
        misfits[number] = misfit
    return vectors, better, misfits


def assess(vectors: Integers, better: Integers, misfits: Integers, max_disagreement: int) -> Matches:
    around = sliding_window_view(np.pad(vectors, ((0, 0), (1, 1), (1, 1)), "edge"), (3, 3), axis=(1, 2))
    disagreement = _distance(around, vectors[..., None, None], formats.NEIGHBOUR_DISTANCE).sum(axis=(2, 3))
    confidence = formats.AGREEMENTS[disagreement] * formats.FITS[misfits] >> formats.FIT_FRACTION
    return Matches(vectors, (better > 0) & (disagreement <= max_disagreement), confidence)


def match(frames: Integers, flow: Integers, search: Search, reach: int) -> Matches:
    return assess(*choose(frames, priors(flow), search, reach), search.max_disagreement)


def seed(flow: Integers, dead_zone: int, matches: Matches | None) -> Integers:
    """Return the flow that a round starts from."""
    flow = flow * np.logical_or(*np.abs(flow) > dead_zone)
    if matches is None:
        return flow
    _, height, width = flow.shape
    replacing, vectors = (
        each.repeat(BLOCK, -1).repeat(BLOCK, -2)[..., :height, :width]
        for each in (matches.replacing, matches.vectors)
    )
    return np.where(replacing, vectors << FLOW_FRACTION, flow)
