"""What came of fitting one set of constants."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

from .constants import Constants


class Change(NamedTuple):
    """The error of an example's whole frame, with the starting constants and with those that were found."""

    before: float
    after: float

    @property
    def ratio(self) -> float:
        """An example that had no error cannot improve, and counts as twice as bad if it has some now."""
        return self.after / self.before if self.before else 1.0 + (self.after > 0)


@dataclass(frozen=True)
class Outcome:
    """The constants that a fit found for one set, and their errors."""

    constants: Constants
    """What the search found."""
    generations: int
    """How many generations the search made."""
    measure: str
    """What the errors are."""
    fitted: Mapping[str, Change]
    """The error `before` and `after` on each example that was fitted, by its folder's name."""
    held_out: Mapping[str, Change]
    """The same for the examples that the search never saw."""

    @property
    def fitted_ratio(self) -> float:
        """The error after over the error before, averaged over the fitted examples."""
        return fmean(change.ratio for change in self.fitted.values())

    @property
    def held_out_ratio(self) -> float | None:
        """The same for the held-out examples, if there are any."""
        return fmean(change.ratio for change in self.held_out.values()) if self.held_out else None

    @property
    def worse(self) -> bool:
        """Whether either ratio is over 1."""
        return max(self.fitted_ratio, self.held_out_ratio or 0) > 1


def report_of(outcome: Outcome, *, seed: int, adopted: bool) -> dict[str, Any]:
    """Return the set's entry in a preset's report."""
    groups = {
        "fitted": (outcome.fitted_ratio, outcome.fitted),
        "held_out": (outcome.held_out_ratio, outcome.held_out),
    }
    return {
        "adopted": adopted,
        "seed": seed,
        "generations": outcome.generations,
        "measure": outcome.measure,
        **{
            group: {"ratio": ratio, "examples": {name: change._asdict() for name, change in changes.items()}}
            for group, (ratio, changes) in groups.items()
        },
        **({} if adopted else {"rejected": dict(outcome.constants)}),
    }
