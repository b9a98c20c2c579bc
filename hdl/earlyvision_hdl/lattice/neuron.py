"""The neuron on a pixel, which moves to where the currents through its bonds balance."""

from amaranth import Module, Signal, signed
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..lib.fixed import round_off, saturate, shape
from ..lib.multiplier import Multiplier
from ..lib.pipeline import Pipeline
from ..spec import lattice
from ..spec.lattice import BONDS
from .weights import MAX_CONDUCTANCE, Weights

DELTA = signed(lattice.STATE.bits + 1)
"""The difference of state along a bond."""
_CURRENT = signed(DELTA.width + MAX_CONDUCTANCE.bit_length())
MOVE = signed(lattice.PULL.bits + 1)


class NeuronCell(wiring.Component):
    """`move` = ω·Σ c·Δ / Σ c over five bonds, where c = 63·2^(min R − R).

    A neuron takes four beats, one for each neighbour's `resistance`; `first` marks the first, and the
    sample's `data_resistance` comes with it. Each Δ follows its resistance by `delta_lag` beats, and is 0
    for an open bond. The results hold for one beat, `latency` after `first`.
    """

    delta_lag = Weights.lag
    latency = delta_lag + BONDS + 2 * Multiplier.latency + 2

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
                "omega": In(shape(lattice.OMEGA)),
                "advance": In(1),
                "first": In(1),
                "resistance": In(shape(lattice.RESISTANCE)),
                "data_resistance": In(shape(lattice.RESISTANCE)),
                "delta": In(DELTA),
                "data_delta": In(DELTA),
                "move": Out(MOVE),
                "connected": Out(1),  # not every bond is open
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe = Pipeline(m, self.advance)

        weights = Weights(pipe, self.first, self.resistance, self.data_resistance)
        pipe.enter(self.delta, self.delta_lag)
        pipe.enter(self.data_delta, self.delta_lag)
        gain = pipe.multiply("gain", weights.reciprocal, self.omega)

        flow = pipe.multiply("flow", weights.conductance, self.delta)
        data_flow = pipe.multiply("data_flow", weights.data_conductance, self.data_delta)
        current = weights.add_up("current", _CURRENT, flow, data_flow)
        pull = pipe.register("pull", saturate(round_off(current, lattice.PULL_DROPPED_BITS), lattice.PULL))

        move = round_off(pipe.multiply("scaled", pull, gain), lattice.MOVE_DROPPED_BITS)
        connected = weights.lowest != lattice.OPEN
        m.d.comb += [
            self.move.eq(pipe.check(pipe.register("rounded", move), self.latency)),
            self.connected.eq(pipe.delay_to("connected", connected, self.latency)),
        ]
        return m
