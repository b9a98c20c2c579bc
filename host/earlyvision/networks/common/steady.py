"""Applies hysteresis to the statistics that the host measures, so that a sequence does not flicker."""

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


class Steady:
    """Holds each named value until a frame's own value clearly differs, as after a cut or a camera's warm-up.

    A new instance holds nothing, so a single frame gets its own values.
    """

    def __init__(self) -> None:
        self._held: dict[str, Any] = {}

    def update(self, name: str, revise: Callable[[T | None], T]) -> T:
        """Hold and return what `revise` makes of the held value, which is `None` for the first frame."""
        self._held[name] = revise(self._held.get(name))
        return self._held[name]

    def follow(self, name: str, own: T, adapt: Callable[[T], T]) -> T:
        """Return `own` for the first frame, and after that `adapt` applied to the held value."""
        self._held[name] = adapt(self._held[name]) if name in self._held else own
        return self._held[name]

    def keep(self, name: str, own: T, serves: Callable[[T], bool]) -> T:
        """Return the held value while `serves` accepts it, and otherwise replace it with `own`."""
        return self.follow(name, own, lambda held: held if serves(held) else own)

    def size(self, name: str, own: float, unit: float = 1.0, factor: float = 1.5) -> float:
        """Hold a magnitude while it is within `factor` of the frame's own. Each frame may have its `unit`."""
        size, its_unit = self.keep(
            name, (own, unit), lambda held: own / factor <= held[0] * (held[1] / unit) <= own * factor
        )
        return size * (its_unit / unit)
