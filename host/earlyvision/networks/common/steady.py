"""Holds what the host measures in a frame steady through a sequence, so that its results do not flicker."""

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


class Steady:
    """A value is held until a frame's own is clearly another, as after a cut or a camera's warm-up.

    A new one holds nothing, and so gives a lone frame its own values.
    """

    def __init__(self) -> None:
        self._held: dict[str, Any] = {}

    def follow(self, name: str, own: T, adapt: Callable[[T], T]) -> T:
        """`own` the first time, and after that what `adapt` makes of the value held."""
        self._held[name] = adapt(self._held[name]) if name in self._held else own
        return self._held[name]

    def keep(self, name: str, own: T, serves: Callable[[T], bool]) -> T:
        return self.follow(name, own, lambda held: held if serves(held) else own)

    def size(self, name: str, own: float, unit: float = 1.0, factor: float = 1.5) -> float:
        """One that serves while it is within `factor` of the frame's own. Each frame may have its `unit`."""
        size, its_unit = self.keep(
            name, (own, unit), lambda held: own / factor <= held[0] * (held[1] / unit) <= own * factor
        )
        return size * (its_unit / unit)
