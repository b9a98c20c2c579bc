"""The parts of a flow job: each level's tables and rounds. `formats` gives the units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..formats import check_table
from ..raster import CUT
from ..steps import Action, Step
from ..tables import Tables
from . import formats
from .search import Search

MAX_LEVELS = 8


@dataclass(frozen=True)
class Constants:
    """What stays the same through a level's rounds."""

    lines: Tables
    biases: NDArray[np.int64]
    """What each code of a bond adds to U."""
    change_taps: NDArray[np.int64]
    """The filter of the frames' difference, by powers of the blur from the highest down."""
    sum_taps: NDArray[np.int64]
    """The filter of the frames' sum, which gives the gradient ∇."""
    gains: NDArray[np.int64]
    """The constraint's gain k, for every two codes of |∇|²."""
    corrections: NDArray[np.int64]
    """The size |q| of the move towards the constraint, for each code of the residual."""

    def __post_init__(self) -> None:
        check_table("bias", self.biases, formats.BIAS, CUT + 1)
        check_table("difference's filter", self.change_taps, formats.TAP, formats.BLURS + 1)
        check_table("sum's filter", self.sum_taps, formats.TAP, formats.BLURS + 1)
        check_table("gain", self.gains, formats.GAIN, formats.GAIN_ENTRIES)
        check_table("correction", self.corrections, formats.CORRECTION, formats.CORRECTION_ENTRIES)


@dataclass(frozen=True)
class Round:
    """Warp by the flow so far, make `steps`, and take the median of each 3×3 if that is asked for."""

    steps: Sequence[Step]
    median: bool = True
    dead_zone: int = 0
    """Vectors no larger than this become 0 before the warp, so that noise does not pile up."""
    search: Search | None = None
    """If this is given, blocks that have a clearly better match start from that."""

    def __post_init__(self) -> None:
        if any(step.action != Action.RELAX for step in self.steps):
            raise InputError("a step of the flow can only relax")
        formats.DEAD_ZONE.check(self.dead_zone, "a round's dead zone")


@dataclass(frozen=True)
class Level:
    constants: Constants
    rounds: Sequence[Round]
    reach: int
    """How many rows up or down the second frame is read."""

    def __post_init__(self) -> None:
        if not self.rounds:
            raise InputError("a level needs at least one round")


@dataclass(frozen=True)
class Outlines:
    """The constants of the network that finds the lines of the finished flow."""

    threshold: int
    rewards: NDArray[np.int64]
    """What the lines that a bond meets at its ends add to its own."""

    def __post_init__(self) -> None:
        formats.LINE_THRESHOLD.check(self.threshold, "the lines' threshold")
        check_table("reward", self.rewards, formats.REWARD, formats.REWARD_ENTRIES)
