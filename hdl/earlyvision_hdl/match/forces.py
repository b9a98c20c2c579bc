"""The pull on a point's depth from all the others, which try to keep their distances to it."""

from amaranth import Cat, Const, Module, Mux, Signal, signed
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..lib.fixed import round_off, saturate, shape
from ..lib.multiplier import Multiplier
from ..lib.pipeline import Pipeline
from ..spec.match import formats
from ..spec.match.formats import PRODUCT_DROPPED_BITS
from .neuron import INDEX_BITS

PLACE = data.StructLayout(dict.fromkeys("xyz", shape(formats.COORDINATE)))
TRACK = data.StructLayout({"now": PLACE, "before": PLACE, "tracked": 1})
"""A point that is not `tracked` was not in the frame before."""

MOMENT = signed(2 * (formats.COORDINATE.bits + 2) - PRODUCT_DROPPED_BITS + 2 * INDEX_BITS)


class Forces(wiring.Component):
    """Takes a pair of tracks a clock while `valid`, in rows that share their `own` one.

    `move` is gain·Σ (L − L before)·Δz over a row, `latency` after its last pair, where L is the squared
    distance. `moments` are Σ Δz·Δ(motion in x), Σ Δz·Δ(motion in y) and Σ Δz² over every pair since `clear`.
    """

    latency = 3 * Multiplier.latency + 9

    gain: Signal
    clear: Signal
    valid: Signal
    ends_row: Signal
    own: data.View
    other: data.View
    move: Signal
    moments: data.View

    def __init__(self) -> None:
        super().__init__(
            {
                "gain": In(shape(formats.GAIN)),
                **dict.fromkeys(["clear", "valid", "ends_row"], In(1)),
                **dict.fromkeys(["own", "other"], In(TRACK)),
                "move": Out(signed(formats.FORCE.bits + 1)),
                "moments": Out(data.StructLayout(dict.fromkeys("xyz", MOMENT))),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, own, other = Pipeline(m, Const(1)), self.own, self.other
        pipe.enter(Cat(own, other, self.valid, self.ends_row))

        # A difference of squares is one product.
        gaps, motions, stretches = {}, {}, []
        for axis in "xyz":
            gaps[axis] = pipe.register(f"{axis}_gap", own.now[axis] - other.now[axis])
            before = pipe.register(f"{axis}_before", own.before[axis] - other.before[axis])
            motions[axis] = pipe.register(f"{axis}_motion", gaps[axis] - before)
            product = pipe.multiply(
                f"{axis}_stretch", motions[axis], pipe.register(f"{axis}_sum", gaps[axis] + before)
            )
            stretches.append(product.shift_right(PRODUCT_DROPPED_BITS))
        counts = pipe.register("counts", self.valid & own.tracked & other.tracked)
        lever = pipe.register("lever", Mux(counts, gaps["z"], 0))

        for axis, factor in (("x", motions["x"]), ("y", motions["y"]), ("z", lever)):
            product = pipe.multiply(f"{axis}_moment", factor, lever).shift_right(PRODUCT_DROPPED_BITS)
            m.d.sync += self.moments[axis].eq(Mux(self.clear, 0, self.moments[axis] + product))

        stretch = pipe.register("flat", stretches[0] + stretches[1]) + pipe.register("deep", stretches[2])
        stretch = pipe.register("clipped", saturate(pipe.register("stretch", stretch), formats.STRETCH))
        lever = pipe.delay_to("late_lever", lever, pipe.age(stretch))
        term = pipe.multiply("term", stretch, lever).shift_right(PRODUCT_DROPPED_BITS)
        total = Signal(signed(len(term) + INDEX_BITS), reset_less=True)
        pipe.enter(total, pipe.age(term) + 1)
        begins = pipe.delay_to("begins", self.ends_row | ~self.valid, pipe.age(total))
        m.d.sync += total.eq(Mux(begins, 0, total) + term)

        force = pipe.register("rounded", round_off(total, formats.FORCE_DROPPED_BITS))
        move = pipe.multiply("scaled", pipe.register("force", saturate(force, formats.FORCE)), self.gain)
        move = pipe.register("rounded_move", round_off(move, formats.GAIN_FRACTION))
        m.d.comb += self.move.eq(pipe.check(move, self.latency))
        return m
