"""Sorts tracked points into frames, and converts between track labels and links to the previous frame."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earlyvision_hdl.spec.errors import InputError

from .points import Floats

_LONGEST_GAP = 3
"""A track that is missing for up to this many frames is interpolated."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Validated input. Each array has one entry for each row."""

    times: NDArray
    places: Floats
    labels: NDArray | None

    @classmethod
    def of(cls, frame: ArrayLike, xy: ArrayLike, point: ArrayLike | None) -> "Rows":
        times, places = np.asarray(frame), np.asarray(xy)
        labels = None if point is None else np.asarray(point)
        if times.ndim != 1 or times.dtype.kind not in "iuf" or not np.isfinite(times).all():
            raise InputError("the frames must be a list of numbers, one for each row")
        if places.shape != (len(times), 2) or (labels is not None and labels.shape != times.shape):
            raise InputError(
                f"there are {len(times)} frame numbers; give as many rows of x and y, and labels"
            )
        if places.dtype.kind not in "iuf" or (labels is not None and labels.dtype.kind not in "iufUS"):
            raise InputError("x and y must be numbers, and the labels numbers or text")
        if len(np.unique(times)) < 2:
            raise InputError("depth comes from motion, so it needs at least two frames")
        return cls(times, places.astype(np.float64), labels)

    def bridged(self) -> "Rows":
        """Return these rows, followed by new ones that interpolate each track linearly across short gaps."""
        if self.labels is None:
            return self
        numbers, frames = np.unique(self.times, return_inverse=True)
        order = np.lexsort((frames, self.labels))
        before, after = order[:-1], order[1:]
        same, steps = self.labels[before] == self.labels[after], frames[after] - frames[before]
        if (twice := before[same & (steps == 0)]).size:
            raise InputError(
                f"point {self.labels[twice[0]]} is in frame {self.times[twice[0]]:g} twice; "
                "give each track one row a frame"
            )
        parts = [(self.times, self.places, self.labels)]
        for step in range(1, _LONGEST_GAP + 1):
            gaps = same & (step < steps) & (steps <= _LONGEST_GAP + 1)
            start, end, share = before[gaps], after[gaps], step / steps[gaps, np.newaxis]
            places = self.places[start] + share * (self.places[end] - self.places[start])
            parts.append((numbers[frames[start] + step], places, self.labels[start]))
        return Rows(*map(np.concatenate, zip(*parts, strict=True)))

    def by_frame(self) -> list[NDArray[np.intp]]:
        """Return each frame's row indices, sorted by label or by x so that their order has no effect."""
        order = np.lexsort((self.places[:, 0] if self.labels is None else self.labels, self.times))
        return np.split(order, np.flatnonzero(np.diff(self.times[order])) + 1)


def predecessors_from_labels(labels: list[NDArray]) -> list[NDArray[np.int64]]:
    """For each frame but the first, each point's place in the frame before, or −1."""
    places = ({label: place for place, label in enumerate(own.tolist())} for own in labels)
    return [np.array([before.get(label, -1) for label in own]) for before, own in pairwise(places)]


def labels_from_predecessors(
    predecessors: NDArray[np.int64], frames: list[NDArray[np.intp]]
) -> NDArray[np.int64]:
    """Return each row's track. A point whose predecessor is missing or already taken starts a new one."""
    labels, begun = np.empty(len(predecessors), np.int64), 0
    found, before = iter(predecessors.tolist()), dict[int, int]()
    for rows in frames:
        for row in rows:
            labels[row] = before.pop(next(found), begun)
            begun += int(labels[row] == begun)
        before = dict(enumerate(labels[rows].tolist()))
    return labels
