"""The pair of neurons on a pixel, which move to their neighbours' mean and then towards the constraint."""

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..engine.base import RegisterBus
from ..engine.registers import Registers
from ..lattice.weights import MAX_CONDUCTANCE, Weights
from ..lib.fixed import narrow, round_off, saturate, shape
from ..lib.multiplier import OPERAND_BITS, Multiplier
from ..lib.pipeline import Pipeline
from ..spec import lattice
from ..spec.flow import formats
from ..spec.flow.registers import REGISTERS
from .pixels import LANES, TERMS

DELTA = signed(formats.FLOW.bits + 1)
DELTAS = data.StructLayout(dict.fromkeys(LANES, DELTA))
MOVES = data.StructLayout(dict.fromkeys(LANES, signed(OPERAND_BITS)))
_CURRENT = signed(DELTA.width + MAX_CONDUCTANCE.bit_length())

# From the currents on, u and v share one datapath. These are u's beats, and v's are one later.
_CURRENT_BEAT = Weights.lag + Multiplier.latency + lattice.BONDS
_PULL_BEAT = _CURRENT_BEAT + 2 + Multiplier.latency + 1
_MEAN_BEAT = _PULL_BEAT + 1
_ALONG_BEAT = _MEAN_BEAT + Multiplier.latency
_CORRECTION_BEAT = _ALONG_BEAT + len(LANES) + 4
_AIM_BEAT = _CORRECTION_BEAT + Multiplier.latency + 2
_MOVE_BEAT = _AIM_BEAT + Multiplier.latency + 1


def _residual_code(size: Value) -> Value:
    """As `formats.RESIDUAL_CODES`."""
    code = size[:4]
    for shift in range(1, len(size) - 3):
        code = Mux(size[shift + 3], Cat(size[shift : shift + 3], Value.cast(shift + 1)), code)
    return code


class NeuronCell(wiring.Component):
    """`moves` = ω·(p − n·q), where p = Σ c·Δ / Σ c and q is a table's for r = n·(w + p) + offset.

    The table is an outlier neuron: q follows r while r is small, and levels off where the data is in doubt.

    A pair takes four beats, one for each neighbour's `resistance`; `first` marks the first. Each Δ follows
    its resistance by `delta_lag` beats, and is 0 for an open bond. `terms` follows `first` by `terms_lag`,
    and holds for two beats. The result holds for one beat, `latency` after `first`.
    """

    delta_lag = Weights.lag
    terms_lag = _PULL_BEAT - 1
    latency = _MOVE_BEAT + 1

    registers: stream.Interface
    omega: Signal
    advance: Signal
    first: Signal
    resistance: Signal
    deltas: data.View
    terms: data.View
    moves: data.View

    def __init__(self) -> None:
        super().__init__(
            {
                "registers": In(RegisterBus),
                "omega": In(shape(lattice.OMEGA)),
                "advance": In(1),
                "first": In(1),
                "resistance": In(shape(lattice.RESISTANCE)),
                "deltas": In(DELTAS),
                "terms": In(TERMS),
                "moves": Out(MOVES),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, terms = Pipeline(m, self.advance), self.terms
        weights = Weights(pipe, self.first, self.resistance)

        # Towards the neighbours.
        currents = []
        for lane in LANES:
            flow = pipe.multiply(f"{lane}_flow", weights.conductance, self.deltas[lane])
            currents.append(
                weights.add_up(f"{lane}_current", _CURRENT, flow, Weights.lag + Multiplier.latency)
            )
        current = Mux(weights.on_beat(_CURRENT_BEAT), currents[0], pipe.register("waiting", currents[1]))
        current = pipe.register("rounded", round_off(current, formats.CURRENT_DROPPED_BITS))
        current = pipe.register("current", saturate(current, formats.CURRENT))
        reciprocal = weights.hold("held_reciprocal", weights.reciprocal, weights.reciprocal_beat)
        pull = round_off(pipe.multiply("scaled", current, reciprocal), formats.PULL_DROPPED_BITS)
        pull = pipe.register("pull", saturate(pull, formats.PULL))

        # The residual there. Its ones' complement is a size that needs no adder, and has no bias.
        u_turn = weights.on_beat(self.terms_lag)
        state = pipe.register("state", Mux(u_turn, terms.u, terms.v))
        normal = pipe.delay("normal", Mux(u_turn, terms.normal_u, terms.normal_v), 2)
        offset = weights.hold("offset", terms.offset, self.terms_lag).shift_left(formats.NORMAL_FRACTION)
        mean = pipe.register("mean", state + pull.shift_right(formats.GUARD_BITS))
        along = pipe.multiply("along", mean, normal)
        residual = weights.add_up("residual", signed(len(along) + 2), along, _ALONG_BEAT, offset)
        size = Mux(residual[-1], ~residual, residual)[formats.NORMAL_FRACTION : -1]
        size = pipe.register("size", saturate(size, formats.RESIDUAL))

        corrections = Registers(m, self.registers).table(REGISTERS.corrections)
        m.d.comb += [
            corrections.addr.eq(pipe.register("code", _residual_code(size))),
            corrections.en.eq(self.advance),
        ]
        correction = Mux(pipe.delay("negative", residual[-1], 3), -corrections.data, corrections.data)
        correction = weights.hold("correction", correction, _CORRECTION_BEAT - 1)

        # Towards the constraint.
        normal = pipe.delay("late_normal", normal, _CORRECTION_BEAT - _MEAN_BEAT)
        back = round_off(pipe.multiply("back", correction, normal), formats.NORMAL_FRACTION)
        aim = pipe.delay("late_pull", pull, _AIM_BEAT - 1 - _PULL_BEAT) - pipe.register("way_back", back)
        move = round_off(
            pipe.multiply("relaxed", pipe.register("aim", aim), self.omega), formats.MOVE_DROPPED_BITS
        )
        move = pipe.register("move", narrow(move, MOVES["u"].shape))
        m.d.comb += [self.moves.u.eq(pipe.register("earlier_move", move)), self.moves.v.eq(move)]
        return m
