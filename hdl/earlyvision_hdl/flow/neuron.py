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
_PRODUCT_LATENCY = Multiplier.latency + 1


def _product(pipe: Pipeline, name: str, a: Value, b: Value) -> Signal:
    """The chain takes most of the chip's multipliers, so one may lie far from the adder that follows it."""
    return pipe.register(f"{name}_product", pipe.multiply(name, a, b))


def _residual_code(size: Value) -> Value:
    """Return the logarithmic code of a residual's size, as `formats.RESIDUAL_CODES` defines it."""
    code = size[:3]
    for shift in range(1, len(size) - 2):
        code = Mux(size[shift + 2], Cat(size[shift : shift + 2], Value.cast(shift + 1)), code)
    return code


class NeuronCell(wiring.Component):
    """`moves` = ω·(p − n·q), where p = Σ c·Δ / Σ c and q is looked up from r = n·(w + p) + offset.

    The table rejects outliers: q follows r while r is small, and levels off where the data is in doubt.

    A pair takes four beats, one for each neighbour's `resistance`; `first` marks the first. Each Δ follows
    its resistance by `delta_lag` beats, and is 0 for an open bond. `terms` follows `first` by `terms_lag`,
    and holds for two beats. The result holds for one beat, `latency` after `first`.
    """

    delta_lag = Weights.lag
    terms_lag = delta_lag + lattice.BONDS + 2 * _PRODUCT_LATENCY + 2
    latency = terms_lag + len(LANES) + 3 * _PRODUCT_LATENCY + 11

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
        pipe = Pipeline(m, self.advance)
        deltas, terms = pipe.enter(self.deltas, self.delta_lag), pipe.enter(self.terms, self.terms_lag)
        weights = Weights(pipe, self.first, self.resistance)

        # Towards the neighbours.
        currents = []
        for lane in LANES:
            flow = _product(pipe, f"{lane}_flow", weights.conductance, deltas[lane])
            currents.append(weights.add_up(f"{lane}_current", _CURRENT, flow))
        # From here on u and v share one datapath. Ages are those of u, and v follows it by a beat.
        age = pipe.age(currents[0])
        current = Mux(weights.on_beat(age), currents[0], pipe.register("waiting", currents[1], age=age))
        current = pipe.register("rounded", round_off(current, formats.CURRENT_DROPPED_BITS))
        current = pipe.register("current", saturate(current, formats.CURRENT))
        reciprocal = pipe.register("late_reciprocal", weights.reciprocal)
        reciprocal = weights.hold("held_reciprocal", reciprocal, pipe.age(reciprocal))
        pull = round_off(_product(pipe, "scaled", current, reciprocal), formats.PULL_DROPPED_BITS)
        pull = pipe.register("pull", saturate(pull, formats.PULL))

        # The residual there. Its ones' complement is a size that needs no adder, and has no bias.
        u_turn = weights.on_beat(self.terms_lag)
        state = pipe.register("state", Mux(u_turn, terms.u, terms.v))
        normal = pipe.delay_to("normal", Mux(u_turn, terms.normal_u, terms.normal_v), pipe.age(state) + 1)
        offset = weights.hold("offset", terms.offset, self.terms_lag + 1).shift_left(
            formats.WARP_DROPPED_BITS
        )
        mean = pipe.register("mean", state + pull.shift_right(formats.GUARD_BITS))
        along = _product(pipe, "along", mean, normal)
        residual = weights.add_up("residual", signed(len(along) + 2), along, offset, count=len(LANES))
        size = Mux(residual[-1], ~residual, residual)[formats.NORMAL_FRACTION : -1]
        size = pipe.register("size", saturate(size, formats.RESIDUAL))

        corrections = Registers(m, self.registers).table(REGISTERS.corrections)
        length = pipe.register("length", pipe.read(corrections, pipe.register("code", _residual_code(size))))
        age = pipe.age(length)
        correction = Mux(pipe.delay_to("negative", residual[-1], age), -length, length)
        correction = weights.hold("correction", correction, age)

        # Towards the constraint.
        normal = pipe.delay_to("late_normal", normal, age + 1)
        back = pipe.register(
            "way_back", round_off(_product(pipe, "back", correction, normal), formats.NORMAL_FRACTION)
        )
        full_move = pipe.register("full_move", pipe.delay_to("late_pull", pull, pipe.age(back)) - back)
        move = round_off(_product(pipe, "relaxed", full_move, self.omega), formats.MOVE_DROPPED_BITS)
        move = pipe.register("move", narrow(move, MOVES["u"].shape))
        u_move = pipe.check(pipe.register("earlier_move", move), self.latency)
        m.d.comb += [self.moves.u.eq(u_move), self.moves.v.eq(move)]
        return m
