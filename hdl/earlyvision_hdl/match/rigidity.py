"""The memo's rigidity term: a match is worth more the more of the others keep their distances to it."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2, exact_log2

from ..lib.counters import NestedCounter
from ..lib.fixed import saturate, shape
from ..lib.pipeline import Pipeline
from ..lib.ram import Ram
from ..spec.match import formats
from ..spec.match.registers import Operation
from .balancer import PAIR
from .neuron import BONUS, INDEX_BITS


def _root(pipe: Pipeline, square: Value) -> Value:
    """Return the square root, rounded down. It takes a clock for each of its bits."""
    root, rest = Const(0, 0), square
    for place in reversed(range(0, len(square), 2)):
        short = rest[place:] - Cat(Const(1, 2), root)
        fits = ~short[-1]
        kept = Mux(fits, short, rest[place:])[: len(root) + 2]
        rest = pipe.register(f"rest_{place}", Cat(rest[:place], kept))
        root = pipe.register(f"root_{place}", Cat(fits, root))
    return root


class Rigidity(wiring.Component):
    """Keeps the lengths and the V that the balancer's scans give it, and works out bonuses from them.

    A bonus is a sum over all pairs (j, b). Each lane holds the b that are its number modulo the number of
    lanes, and gives a term a clock. `busy` says that a pair is still being stored, or a bonus made.
    """

    operation: Signal
    last: data.View
    tolerance: Signal
    shift: Signal
    start: Signal
    busy: Signal
    i: stream.Interface
    bonus: data.View

    def __init__(self, lanes: int, points: int) -> None:
        self._lanes = lanes
        self._bits = max(ceil_log2(min(points, formats.MAX_RIGID_POINTS)), exact_log2(lanes))
        super().__init__(
            {
                "operation": In(range(max(Operation) + 1)),
                "last": In(data.ArrayLayout(INDEX_BITS, 2)),
                "tolerance": In(shape(formats.TOLERANCE)),
                "shift": In(shape(formats.BONUS_SHIFT)),
                "start": In(1),
                "busy": Out(1),
                "i": In(stream.Signature(PAIR, always_ready=True)),
                "bonus": Out(BONUS),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, bits, low = Pipeline(m, Const(1)), self._bits, exact_log2(self._lanes)

        # What a scan gives.
        length = _root(pipe, pipe.register("square", self.i.payload.value))
        pair = pipe.delay("pair", self.i.payload, len(length) + 1)
        storing = Signal(len(length) + 1)
        m.d.sync += storing.eq(Cat(self.i.valid, storing))
        weighing, measuring_first, measuring_second = (
            storing[-1] & pipe.register(operation.name.lower(), self.operation == operation)
            for operation in (Operation.WEIGH, Operation.MEASURE_FIRST, Operation.MEASURE_SECOND)
        )
        first_lengths = Ram(m, "first_lengths", len(length), 2 * bits)
        first_lengths.write(Cat(pair.first[:bits], pair.second), length, measuring_first)

        m.submodules.counter = counter = NestedCounter(4, bits)
        block, j, a, i = pipe.enter(counter.index)
        limits = (self.last[1] >> low, self.last[0], self.last[1], self.last[0])
        m.d.comb += [last.eq(limit) for last, limit in zip(counter.last, limits, strict=True)]
        m.d.comb += counter.start.eq(self.start & (self.operation == Operation.STIFFEN))
        own_length = pipe.read_ram(first_lengths, pipe.register("first_address", Cat(i, j)))
        addresses = [
            pipe.register(f"{name}_address", Cat(row, block)) for name, row in (("second", a), ("weight", j))
        ]

        terms = []
        for number in range(self._lanes):
            lengths = Ram(m, f"lengths_{number}", len(length), 2 * bits - low)
            weights = Ram(m, f"weights_{number}", formats.STRENGTH.bits, 2 * bits - low)
            address, own = Cat(pair.first[:bits], pair.second[low:]), pair.second[:low] == number
            lengths.write(address, length, own & measuring_second)
            weights.write(address, saturate(pair.value, formats.STRENGTH), own & weighing)

            gap = pipe.register(f"gap_{number}", own_length - pipe.read_ram(lengths, addresses[0]))
            spare = pipe.register(f"spare_{number}", Mux(gap < 0, self.tolerance + gap, self.tolerance - gap))
            exists = ~counter.ending[0] | (self.last[1][:low] >= number)
            counts = pipe.delay(f"exists_{number}", exists, pipe.age(spare)) & (spare >= 0)
            fit = pipe.register(f"fit_{number}", Mux(counts, spare[: formats.TOLERANCE.bits], 0))
            weight = pipe.delay_to(f"v_{number}", pipe.read_ram(weights, addresses[1]), pipe.age(fit))
            terms.append(pipe.multiply(f"term_{number}", fit, weight))
        term = pipe.add_up("terms", terms)
        age = pipe.age(term)

        pending = Signal(age + 2)
        m.d.sync += pending.eq(Cat(counter.active, pending))
        ended = pipe.delay("ended", counter.ending[:2].all(), age + 1)
        total = Signal(len(terms[0]) + 2 * bits, reset_less=True)
        m.d.sync += total.eq(Mux(ended | ~pending[age], 0, total) + term)
        place = pipe.delay("place", Cat(i, a), age + 2)
        m.d.sync += [
            self.bonus.first.eq(place[:bits]),
            self.bonus.second.eq(place[bits:]),
            self.bonus.value.eq(saturate(pipe.register("shifted", total >> self.shift), formats.BONUS)),
            self.bonus.valid.eq(pending[-1] & pipe.register("whole", ended)),
            self.busy.eq(Cat(storing, counter.start, counter.active, pending).any()),
        ]
        return m
