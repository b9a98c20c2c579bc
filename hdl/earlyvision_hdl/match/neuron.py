"""The neuron of a pair of points, in a lane that takes one pair a clock."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2, exact_log2

from ..lib.fixed import saturate, shape
from ..lib.multiplier import Multiplier
from ..lib.pipeline import Pipeline
from ..lib.ram import Ram
from ..spec.match import formats

POINT = data.StructLayout(dict.fromkeys("xy", shape(formats.COORDINATE)))
INDEX_BITS = ceil_log2(formats.MAX_POINTS)

UPDATE = data.StructLayout(
    {
        "side": 1,  # 0 for the first set
        "index": INDEX_BITS,
        "point": POINT,
        "potential": shape(formats.POTENTIAL),
        "sets_point": 1,
        "sets_potential": 1,
    }
)
BONUS = data.StructLayout(
    {"first": INDEX_BITS, "second": INDEX_BITS, "value": shape(formats.BONUS), "valid": 1}
)

ACTIVATION_LATENCY = Multiplier.latency + 5


def activation(pipe: Pipeline, energy: Value, sharpness: Value) -> Signal:
    """Return a neuron's output V = 2^(energy/T), `ACTIVATION_LATENCY` later. `sharpness` is 1/T."""
    product = pipe.multiply("sharpened", pipe.register("energy", saturate(energy, formats.ENERGY)), sharpness)
    dropped = formats.SHARPNESS_FRACTION - formats.EXPONENT_FRACTION
    halves = product.shift_right(dropped - 1) + (2 * formats.EXPONENT_OF_ONE + 1)  # offset, and half to round
    exponent = pipe.register(
        "exponent", saturate(pipe.register("halves", halves).shift_right(1), formats.EXPONENT)
    )
    return pipe.register(
        "activity", pipe.look_up("table", formats.ACTIVITIES, Cat(exponent[:-1], ~exponent[-1]))
    )


class PointStore:
    """Adds RAMs to a module for the points and potentials of both sets, at the `address` of each update."""

    def __init__(self, m: Module, update: data.View, address: Value, own: Value) -> None:
        self._points = Ram(m, "points", POINT, len(address))
        self._potentials = Ram(m, "potentials", shape(formats.POTENTIAL), len(address))
        self._points.write(address, update.point, update.sets_point & own)
        self._potentials.write(address, update.potential, update.sets_potential & own)

    def read(self, pipe: Pipeline, address: Value) -> tuple[data.View, Signal]:
        return pipe.read_ram(self._points, address), pipe.read_ram(self._potentials, address)


class Lane(wiring.Component):
    """Holds each set's points whose index is `number` modulo the number of lanes, and their bonuses.

    Each clock it pairs point `row` of one `side` with its own point `block` of the other. The row's `point`
    and `potential` follow by `row_lag`. `o` is the pair's V, or its cost if `measuring`, `latency` later;
    it is 0 unless the lane was `enabled`. Every input goes straight to a register.
    """

    row_lag = Ram.READ_LATENCY
    _cost_age = 1 + row_lag + 1 + Multiplier.latency + 2
    latency = _cost_age + 1 + ACTIVATION_LATENCY + 1

    number: Signal
    update: data.View
    bonus: data.View
    rigid: Signal
    measuring: Signal
    sharpness: Signal
    enabled: Signal
    side: Signal
    row: Signal
    block: Signal
    point: data.View
    potential: Signal
    o: Signal

    def __init__(self, lanes: int, points: int) -> None:
        self._lane_bits = exact_log2(lanes)
        self._index_bits = max(ceil_log2(points), self._lane_bits)
        self._rigid_bits = min(self._index_bits, ceil_log2(formats.MAX_RIGID_POINTS))
        super().__init__(
            {
                "number": In(range(lanes)),
                "update": In(UPDATE),
                "bonus": In(BONUS),
                **dict.fromkeys(["rigid", "measuring", "enabled", "side"], In(1)),
                "sharpness": In(shape(formats.SHARPNESS)),
                "row": In(INDEX_BITS),
                "block": In(self._index_bits - self._lane_bits),
                "point": In(POINT),
                "potential": In(shape(formats.POTENTIAL)),
                "o": Out(shape(formats.COST)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, low, rigid_bits = Pipeline(m, Const(1)), self._lane_bits, self._rigid_bits
        pipe.enter(Cat(self.row, self.block, self.enabled))
        pipe.enter(Cat(self.point, self.potential), self.row_lag)

        def registered(*ports: str) -> list[Signal]:
            return [pipe.register(f"own_{port}", getattr(self, port)) for port in ports]

        update, bonus, rigid, measuring, sharpness = registered(
            "update", "bonus", "rigid", "measuring", "sharpness"
        )
        side, row, block, point, potential = registered("side", "row", "block", "point", "potential")
        address = Cat(update.side, update.index[low : self._index_bits])
        store = PointStore(m, update, address, update.index[:low] == self.number)
        other, other_potential = store.read(pipe, Cat(~side, block))

        # Each side reads its own copy of the bonuses, so that its rows too are spread over the lanes.
        bonuses = []
        for number, (its_row, its_column) in enumerate(
            [(bonus.first, bonus.second), (bonus.second, bonus.first)]
        ):
            ram = Ram(m, f"bonuses_{number}", shape(formats.BONUS), 2 * rigid_bits - low)
            own = bonus.valid & (its_column[:low] == self.number)
            ram.write(Cat(its_row[:rigid_bits], its_column[low:]), bonus.value, own)
            bonuses.append(pipe.read_ram(ram, Cat(row[:rigid_bits], block)))
        extra = pipe.register("extra", Mux(rigid, Mux(side, bonuses[1], bonuses[0]), 0))
        offer = pipe.register("offer", pipe.register("both", potential + other_potential) + extra)

        gaps = [pipe.register(f"{axis}_gap", point[axis] - other[axis]) for axis in "xy"]
        across, down = (
            pipe.multiply(f"{axis}_square", gap, gap) for axis, gap in zip("xy", gaps, strict=True)
        )
        cost = pipe.register("squared", (across + down).shift_right(formats.COST_DROPPED_BITS))
        cost = pipe.register("cost", saturate(cost, formats.COST))

        energy = pipe.register("gain", pipe.delay_to("late_offer", offer, pipe.age(cost)) - cost)
        activity = activation(pipe, energy, sharpness)
        value = Mux(measuring, pipe.delay_to("late_cost", cost, pipe.age(activity)), activity)
        enabled = pipe.delay_to("late_enabled", self.enabled, pipe.age(value))
        m.d.comb += self.o.eq(pipe.check(pipe.register("value", Mux(enabled, value, 0)), self.latency))
        return m
