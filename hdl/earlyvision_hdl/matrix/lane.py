"""One multiplier, with its share of the weights and of x."""

from amaranth import Cat, Const, Module, Mux, Signal, signed
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2, exact_log2

from ..lib.fixed import round_off, saturate, shape
from ..lib.multiplier import Multiplier
from ..lib.pipeline import Pipeline
from ..lib.ram import Ram
from ..spec.matrix import formats

INDEX_BITS = ceil_log2(formats.MAX_NEURONS)
PRODUCT = signed(formats.FACTOR.bits + formats.INPUT.bits)

WRITE = data.StructLayout(
    {
        "row": INDEX_BITS,
        "column": INDEX_BITS,
        "value": shape(formats.WEIGHT),
        "sets_weight": 1,
        "sets_input": 1,
    }
)
READ = data.StructLayout(
    {
        "row": INDEX_BITS,
        "block": INDEX_BITS,
        "half": 1,  # x is read from this half of its RAM, and written to the other
        "updating": 1,
        "dumping": 1,
    }
)


class Lane(wiring.Component):
    """Holds the columns that are `number` modulo the number of lanes, and takes one weight a clock.

    `o` is the weight times its x, or if `dumping` the weight, `latency` later; it is 0 unless the lane was
    `enabled`. If `updating`, the weight loses `factor` times its x instead. `factor` follows by `factor_lag`.
    Every input goes straight to a register.
    """

    factor_lag = Ram.READ_LATENCY
    latency = 1 + Ram.READ_LATENCY + 1 + Multiplier.latency + 1

    number: Signal
    write: data.View
    read: data.View
    enabled: Signal
    factor: Signal
    o: Signal

    def __init__(self, lanes: int, neurons: int) -> None:
        self._lane_bits = exact_log2(lanes)
        self._index_bits = max(ceil_log2(neurons), self._lane_bits)
        super().__init__(
            {
                "number": In(range(lanes)),
                "write": In(WRITE),
                "read": In(READ),
                "enabled": In(1),
                "factor": In(shape(formats.FACTOR)),
                "o": Out(PRODUCT),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, low, bits = Pipeline(m, Const(1)), self._lane_bits, self._index_bits
        pipe.enter(self.enabled)
        pipe.enter(self.factor, self.factor_lag)
        write, read = pipe.register("own_write", self.write), pipe.register("own_read", self.read)
        own = write.column[:low] == self.number
        weights = Ram(m, "weights", shape(formats.WEIGHT), 2 * bits - low)
        inputs = Ram(m, "inputs", shape(formats.INPUT), 1 + bits - low)
        inputs.write(Cat(~read.half, write.column[low:]), write.value, write.sets_input & own)

        address = Cat(read.row[:bits], read.block[: bits - low])
        weight = pipe.enter(weights.read(address), 1 + Ram.READ_LATENCY)
        enabled = pipe.delay_to("found", self.enabled, pipe.age(weight))
        x = pipe.register("x", Mux(enabled, inputs.read(Cat(read.half, read.block)), 0))
        factor = Mux(
            read.updating, pipe.register("own_factor", self.factor), weight.shift_right(formats.FINE_BITS)
        )
        product = pipe.multiply("product", pipe.register("operand", factor), x)

        weight, enabled = (
            pipe.delay_to(f"late_{each.name}", each, pipe.age(product)) for each in (weight, enabled)
        )
        value = pipe.register("value", Mux(read.dumping, Mux(enabled, weight, 0), product))
        m.d.comb += self.o.eq(pipe.check(value, self.latency))

        step = pipe.register("step", round_off(product, formats.UPDATE_DROPPED_BITS))
        updated = saturate(pipe.register("updated", pipe.register("old", weight) - step), formats.WEIGHT)
        changes = pipe.delay_to("changes", enabled & read.updating, pipe.age(updated))
        place = pipe.delay("place", address, pipe.age(updated) - 1)
        weights.write(
            Mux(changes, place, Cat(write.row[:bits], write.column[low:])),
            Mux(changes, updated, write.value),
            changes | (write.sets_weight & own),
        )
        return m
