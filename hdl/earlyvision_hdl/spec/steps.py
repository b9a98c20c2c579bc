"""A step of a lattice, and the line processors that one can read out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from . import lattice
from .formats import pack
from .job import Words
from .registers import Choice, choice, flag, number


class Action(Choice):
    RELAX = 0, "Move towards equilibrium. With ω = 0 nothing moves, so a step of all zeros idles a stage"
    SPREAD = 1, "Move each unfilled pixel to its filled neighbours. A filled pixel has an odd state"
    READ_LINES = 2, "Replace the state by its line processors: west, north, south and east from the low end"


STEP = {
    "action": choice(Action, "What the step does to the pixels of its colour"),
    "colour": flag("The colour of the checkerboard that it updates. Colour 0 is where x + y is even"),
    "omega": number(
        lattice.OMEGA, f"The relaxation factor ω, with {lattice.OMEGA_FRACTION} bits of fraction"
    ),
    "threshold": number(lattice.THRESHOLD, "The code of strain that selects the first entry of `drives`"),
}
_step_word = lru_cache(maxsize=4096, typed=True)(partial(pack, STEP))


@dataclass(frozen=True)
class Step:
    """One update of the pixels of one colour. Steps alternate, from colour 0, where x + y is even."""

    threshold: int = 0
    omega: int = 0
    action: Action = Action.RELAX

    def __post_init__(self) -> None:
        self.word(colour=0)

    def word(self, colour: int) -> int:
        return _step_word(colour=colour, threshold=self.threshold, omega=self.omega, action=self.action)


SPREAD = Step(lattice.THRESHOLD.highest, 1 << lattice.OMEGA_FRACTION, Action.SPREAD)
"""The highest threshold puts every strain at the drive table's first entry, so all neighbours count alike."""


def trips(steps: Sequence[Step], stages: int) -> list[list[int]]:
    """Return the `steps` registers for each trip that a chain needs. There is at least one trip."""
    words = [step.word(colour=index % 2) for index, step in enumerate(steps)] or [0]
    words += [0] * (-len(words) % stages)
    return [words[first : first + stages] for first in range(0, len(words), stages)]


def unpack_lines(words: Words, shape: tuple[int, ...]) -> NDArray[np.uint8]:
    """Return each pixel's north and west line, 2×H×W, from what `READ_LINES` leaves at pixels of colour 0.

    Every bond has one end on such a pixel.
    """
    spread = np.zeros(shape, np.uint16)
    spread[np.indices(shape).sum(axis=0) % 2 == 0] = words
    west, north, south, east = (spread >> n * lattice.LINE.bits & lattice.LINE_FULL for n in range(4))
    north[1:] |= south[:-1]
    west[:, 1:] |= east[:, :-1]
    return np.stack([north, west]).astype(np.uint8)
