"""Searches for one set of constants with CMA-ES, on random crops of its examples."""

import time
import zlib
from collections.abc import Iterator, Mapping, Sequence

import cma
import numpy as np
from numpy.typing import NDArray

from .constants import Constant, Constants
from .trial import Crop, Trial, random_crop
from .workers import Evaluate, Evaluation

BATCH_PIXELS = 150_000
"""Each candidate of a generation is scored on about this many pixels."""
_DIGITS = 6


class Search:
    """The search's state. It works in units of each constant's step, measured from its starting value."""

    def __init__(
        self,
        name: str,
        table: Sequence[Constant],
        start: Constants,
        trials: Mapping[int, tuple[Trial, float]],
        seed: int,
    ) -> None:
        """`trials` has each trial to fit and its error at the start, by the number that the workers know."""
        self.name, self.generations, self.seconds = name, 0, 0.0
        self.constants = start
        """The best estimate so far, which is the mean of the search's distribution."""
        self._table, self._trials = table, trials
        self._random = np.random.default_rng([seed, zlib.crc32(name.encode())])
        self._turns = self._shuffled_forever()
        self._start = np.array([start[each.name] for each in table])
        self._low, self._high, self._steps = np.transpose([(c.low, c.high, c.step) for c in table])
        options = {
            "bounds": [list((bound - self._start) / self._steps) for bound in (self._low, self._high)],
            # Each generation has a new batch, so its ranks are noisy. That misleads the usual rule for the
            # step size, and is too little to learn a full covariance from.
            "AdaptSigma": False,
            "CMA_cmean": 0.7,
            "CMA_diagonal": True,
            "CMA_mirrors": 0.5,
            "popsize": 12,
            "randn": lambda *shape: self._random.standard_normal(shape),
            "seed": np.nan,  # which leaves numpy's global generator alone
            "verbose": -9,
        }
        self._strategy = cma.CMAEvolutionStrategy(np.zeros(len(table)), 1, options)

    def advance(self, evaluate: Evaluate) -> None:
        """Make one generation. Its candidates share one fresh batch, so that their ranks are comparable."""
        began, points, batch = time.monotonic(), self._strategy.ask(), self._batch()
        candidates = map(self._constants_at, points)
        errors = [*evaluate(Evaluation(number, crop, each) for each in candidates for number, crop in batch)]
        relative = np.reshape(errors, (len(points), -1)) / [self._trials[number][1] for number, _ in batch]
        self._strategy.tell(points, relative.mean(axis=1).tolist())
        self.constants = self._constants_at(self._strategy.result.xfavorite)
        self.generations += 1
        self.seconds += time.monotonic() - began

    def _batch(self) -> list[tuple[int, Crop]]:
        batch: list[tuple[int, Crop]] = []
        wanted = min(BATCH_PIXELS, sum(trial.known.size for trial, _ in self._trials.values()))
        while True:
            trial, _ = self._trials[number := next(self._turns)]
            batch.append((number, crop := random_crop(trial, self._random)))
            wanted -= (pixels := trial.known[crop].size)
            if 2 * wanted < pixels:  # another such crop would overshoot by more than this falls short
                return batch

    def _shuffled_forever(self) -> Iterator[int]:
        while True:
            yield from self._random.permutation(list(self._trials)).tolist()

    def _constants_at(self, point: NDArray[np.float64]) -> Constants:
        values = np.round(self._start + self._steps * point, _DIGITS).clip(self._low, self._high)
        return {each.name: float(value) for each, value in zip(self._table, values, strict=True)}
