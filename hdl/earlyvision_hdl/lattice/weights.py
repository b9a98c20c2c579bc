"""From the resistances of a neuron's bonds to their weights, c/Σ c."""

from amaranth import Mux, Signal, Value
from amaranth.hdl import ShapeLike

from ..lib.fixed import lookup
from ..lib.pipeline import Pipeline
from ..spec import lattice
from ..spec.lattice import BONDS

MAX_CONDUCTANCE = (BONDS + 1) * lattice.CONDUCTANCE.highest


class Weights:
    """Adds c = 63·2^(min R − R) to a neuron's pipeline. The neuron takes four beats, one for each bond.

    `first` marks beat 0, and the resistance of a fifth bond, to the data, may come with it. Conductances are
    relative to the best bond's, so that a pixel between two broken bonds still follows one of them instead
    of floating half way.
    """

    lag = BONDS + 3
    """The beats from a resistance to its `conductance`, and from beat 0 to `data_conductance`."""

    def __init__(self, pipe: Pipeline, first: Value, resistance: Value, data: Value | None = None) -> None:
        self._pipe = pipe
        pipe.enter(resistance)
        # `first` recurs every four beats, so four taps give every later beat of a neuron.
        self._beats = [first]
        for beat in range(1, BONDS):
            self._beats.append(pipe.register(f"beat_{beat}", self._beats[-1]))

        running = Signal.like(resistance, name="running", reset_less=True)
        rival = Mux(first, lattice.OPEN if data is None else data, running)
        pipe.load(running, Mux(resistance < rival, resistance, rival))
        self.lowest = pipe.enter(self.hold("lowest", running, BONDS), BONDS + 1)

        self.conductance = pipe.check(
            self._conductance("c", pipe.delay_to("waiting", resistance, pipe.age(self.lowest))), self.lag
        )
        self.data_conductance: Value | int = 0
        if data is not None:
            waiting = pipe.register("data_waiting", self.hold("data", data, 0))
            self.data_conductance = self._conductance("data_c", waiting)

        total = self.add_up("total", range(MAX_CONDUCTANCE + 1), self.conductance, self.data_conductance)
        self.reciprocal = pipe.look_up("reciprocal", lattice.RECIPROCALS, total[lattice.TOTAL_DROPPED_BITS :])

    def on_beat(self, beat: int) -> Value:
        return self._beats[beat % BONDS]

    def hold(self, name: str, value: Value, beat: int) -> Signal:
        """Return what `value` is on `beat`. It holds for the four beats after, so it has no one age."""
        held = Signal(value.shape(), name=name, reset_less=True)
        self._pipe.load(held, Mux(self.on_beat(beat), value, held))
        return held

    def add_up(
        self, name: str, shape: ShapeLike, terms: Value, start: Value | int = 0, count: int = BONDS
    ) -> Signal:
        """Return `start` plus the values that `terms` has on `count` beats in a row, from its own age on."""
        beat = self._pipe.age(terms)
        total = Signal(shape, name=name, reset_less=True)
        self._pipe.load(total, Mux(self.on_beat(beat), start, total) + terms)
        return self._pipe.enter(total, beat + count)

    def _conductance(self, name: str, resistance: Value) -> Signal:
        """Return the conductance of `resistance`, relative to the lowest."""
        gap = self._pipe.register(f"{name}_gap", (resistance - self.lowest)[: len(self.lowest)])
        bits = (len(lattice.CONDUCTANCES) - 1).bit_length()
        return self._pipe.register(name, Mux(gap[bits:].any(), 0, lookup(lattice.CONDUCTANCES, gap[:bits])))
