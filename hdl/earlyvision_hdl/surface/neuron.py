"""The neuron on a pixel, which moves to where the currents through its links balance."""

from amaranth import Module, Mux, Signal, Value, signed
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..fixed import lookup, round_off, saturate, shape
from ..multiplier import Multiplier
from ..pipeline import Pipeline
from ..spec.surface import formats
from .strain import DELTA

LINKS = 4
"""Between a neuron and its neighbours. A fifth leads to its sample."""

_MOST_CONDUCTANCE = (LINKS + 1) * formats.CONDUCTANCE.highest
_CURRENT = signed(DELTA.width + _MOST_CONDUCTANCE.bit_length())
MOVE = signed(formats.PULL.bits + 1)


def _conductance(pipe: Pipeline, name: str, resistance: Value, lowest: Value) -> Signal:
    """Two beats later."""
    gap = pipe.register(f"{name}_gap", (resistance - lowest)[: len(lowest)])
    index_bits = (len(formats.CONDUCTANCES) - 1).bit_length()
    return pipe.register(name, Mux(gap[index_bits:].any(), 0, lookup(formats.CONDUCTANCES, gap[:index_bits])))


class NeuronCell(wiring.Component):
    """`move` = ω·Σ c·Δ / Σ c over five links, where c = 63·2^(min R − R).

    A neuron takes four beats, one for each neighbour's `resistance`; `first` marks the first, and the
    sample's `data_resistance` comes with it. Each Δ follows its resistance by `delta_lag` beats, and is 0
    for an open link. The results hold for one beat, `latency` after `first`.
    """

    delta_lag = LINKS + 3
    latency = delta_lag + LINKS + 2 * Multiplier.latency + 2

    omega: Signal
    advance: Signal
    first: Signal
    resistance: Signal
    data_resistance: Signal
    delta: Signal
    data_delta: Signal
    move: Signal
    connected: Signal

    def __init__(self) -> None:
        super().__init__(
            {
                "omega": In(shape(formats.OMEGA)),
                "advance": In(1),
                "first": In(1),
                "resistance": In(shape(formats.RESISTANCE)),
                "data_resistance": In(shape(formats.RESISTANCE)),
                "delta": In(DELTA),
                "data_delta": In(DELTA),
                "move": Out(MOVE),
                "connected": Out(1),  # not every link is open
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe = Pipeline(m, self.advance)

        # `first` recurs every four beats, so four taps give every later beat of a neuron.
        beats = [self.first]
        for beat in range(1, LINKS):
            beats.append(pipe.register(f"beat_{beat}", beats[-1]))

        def on_beat(beat: int) -> Value:
            return beats[beat % LINKS]

        # Conductances are relative to the best link's, so that a pixel between two broken links still
        # follows one of them instead of floating half way.
        running, lowest, data_resistance = (
            Signal.like(self.resistance, name=name, reset_less=True) for name in ("running", "lowest", "held")
        )
        rival = Mux(self.first, self.data_resistance, running)
        pipe.load(running, Mux(self.resistance < rival, self.resistance, rival))
        pipe.load(lowest, Mux(on_beat(LINKS), running, lowest))
        pipe.load(data_resistance, Mux(self.first, self.data_resistance, data_resistance))

        conductance = _conductance(pipe, "c", pipe.delay("waiting", self.resistance, LINKS + 1), lowest)
        data_conductance = _conductance(
            pipe, "data_c", pipe.register("data_waiting", data_resistance), lowest
        )

        total = Signal(range(_MOST_CONDUCTANCE + 1), reset_less=True)
        pipe.load(total, Mux(on_beat(self.delta_lag), data_conductance, total) + conductance)
        reciprocal = lookup(formats.RECIPROCALS, total[formats.TOTAL_DROPPED_BITS :])
        gain = pipe.multiply("gain", pipe.register("reciprocal", reciprocal), self.omega)

        flow = pipe.multiply("flow", conductance, self.delta)
        data_flow = pipe.multiply("data_flow", data_conductance, self.data_delta)
        current = Signal(_CURRENT, reset_less=True)
        pipe.load(current, Mux(on_beat(self.delta_lag + Multiplier.latency), data_flow, current) + flow)
        pull = pipe.register("pull", saturate(round_off(current, formats.PULL_DROPPED_BITS), formats.PULL))

        move = round_off(pipe.multiply("scaled", pull, gain), formats.MOVE_DROPPED_BITS)
        m.d.comb += [
            self.move.eq(pipe.register("rounded", move)),
            self.connected.eq(pipe.delay("connected", lowest != formats.OPEN, self.latency - LINKS - 1)),
        ]
        return m
