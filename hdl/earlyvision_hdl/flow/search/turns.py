"""A probe takes eight clocks, or turns: one for each row of its patch, and later one for each lane."""

from amaranth import Mux, Signal, Value

from ...lib.pipeline import Pipeline
from ...spec.flow.search import LANES, PATCH

assert PATCH == LANES


class Turns:
    """Follows a probe's turn down a pipeline. A value's age is that of its probe's first turn."""

    def __init__(self, pipe: Pipeline, turn: Value) -> None:
        self._pipe = pipe
        self._turns: list[Value] = [turn]
        self._firsts: list[Value] = [turn == 0]

    def number(self, age: int) -> Value:
        return self._follow("turn", self._turns, age)

    def first(self, age: int) -> Value:
        """Return a flag that is high when a probe's first turn has `age`."""
        return self._follow("first_turn", self._firsts, age)

    def hold(self, name: str, value: Value, turn: int = 0) -> Signal:
        """Return what `value` is on one `turn`, for the whole of a probe's length."""
        age = self._pipe.age(value) + turn
        held = Signal(value.shape(), name=name, reset_less=True)
        self._pipe.load(held, Mux(self.first(age), value, held))
        return self._pipe.enter(held, age + 1)

    def _follow(self, name: str, taps: list[Value], age: int) -> Value:
        while len(taps) <= age:
            taps.append(self._pipe.register(f"{name}_{len(taps)}", taps[-1]))
        return taps[age]
