"""Takes a few rows and columns of a frame, as a subsample that keeps its noise, slopes and jumps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_SAMPLES, _MIN_LINES = 6000, 16
"""About this many samples are taken in each direction, from no fewer lines than this."""
_LINE_POINTS = 64
"""A line is thinned to about this many points, so that evidence does not depend on the frame's resolution."""
_MAX_RUNS = 1500


@dataclass(frozen=True, eq=False)
class Transects:
    """The samples of some parallel lines of a frame, one line after another."""

    line: NDArray[np.intp]
    place: NDArray[np.intp]
    """How far along its line each sample lies, in pixels."""
    value: Floats

    @classmethod
    def of_rows(cls, frame: NDArray, known: NDArray[np.bool_], samples: int = _SAMPLES) -> "Transects":
        """Take evenly spaced rows from those that hold a sample, so as to have about so many `samples`."""
        rows = np.flatnonzero(known.any(axis=1))
        wanted = min(rows.size, max(_MIN_LINES, samples * rows.size // int(np.count_nonzero(known))))
        return cls.of(frame, known, rows[(2 * np.arange(wanted) + 1) * rows.size // (2 * wanted)])

    @classmethod
    def of(cls, frame: NDArray, known: NDArray[np.bool_], rows: NDArray[np.intp] | slice) -> "Transects":
        found = np.flatnonzero(known[rows])
        line = found // frame.shape[1]
        return cls(line, found - line * frame.shape[1], frame[rows].take(found).astype(float))

    @property
    def length(self) -> float:
        """The mean number of samples in a line."""
        return self.line.size / (self.line[-1] + 1) if self.line.size else 0.0

    def outlines(self) -> "Transects":
        """Return the lines without their spikes, by a running median of three, and thinned."""
        before, here, after = self.value[:-2], self.value[1:-1], self.value[2:]
        median = np.maximum(np.minimum(before, after), np.minimum(np.maximum(before, after), here))
        value = self.value.copy()
        value[1:-1] = np.where(self.line[:-2] == self.line[2:], median, here)
        kept = np.s_[:: max(1, round(self.length / _LINE_POINTS))]
        return Transects(self.line[kept], self.place[kept], value[kept])

    def runs(self, points: int, share: float = 0) -> tuple[Floats, Floats]:
        """Return the places and values of runs of `points` samples, with one run in each column.

        A run's samples are consecutive, or are spaced so that it covers about `share` of a line.
        """
        offsets = np.arange(points) * max(1, round(share * self.length / (points - 1)))
        starts = np.arange(0, self.line.size - offsets[-1], 1 + self.line.size // _MAX_RUNS)
        chosen = starts[self.line[starts] == self.line[starts + offsets[-1]]] + offsets[:, np.newaxis]
        return self.place[chosen].astype(float), self.value[chosen]


def bends(places: Floats, values: Floats) -> Floats:
    """Return how far the inner samples of each run lie above the straight line between its ends."""
    along = (places[1:-1] - places[0]) / (places[-1] - places[0])
    return np.asarray(values[1:-1] - values[0] - along * (values[-1] - values[0]))
