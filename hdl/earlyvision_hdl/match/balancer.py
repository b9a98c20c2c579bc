"""The N×N network: lanes of neurons, and the potentials that make each point's matches add up to 1."""

from functools import partial

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2, exact_log2

from ..copies import add_copies
from ..lib.counters import NestedCounter
from ..lib.fixed import round_off, saturate, shape
from ..lib.multiplier import Multiplier
from ..lib.pipeline import Pipeline
from ..spec.job import WORD_BITS
from ..spec.match import formats
from ..spec.match.registers import Operation
from .neuron import ACTIVATION_LATENCY, BONUS, INDEX_BITS, UPDATE, Lane, PointStore, activation

PAIR = data.StructLayout(
    {"first": INDEX_BITS, "second": INDEX_BITS, "value": shape(formats.COST), "ends_row": 1}
)
_SWEEP = data.StructLayout({"sharpness": shape(formats.SHARPNESS), "step": shape(formats.STEP)})
_TAG = data.StructLayout({"row": INDEX_BITS, "column": INDEX_BITS, "ends_row": 1})

_UPDATE_LATENCY = 1 + 4 + Multiplier.latency + 2
"""The clocks from a row's last activity to its new potential."""
_SETTLING = 2
"""The further clocks until every RAM holds that potential."""


class Balancer(wiring.Component):
    """Carries out the operations that load, anneal and scan. `busy` says that one is under way.

    A scan gives each pair's V or cost on `o`, a pair a clock. It begins a row only when the last has come out
    and `room` is high. `last` has the index of each set's last point.
    """

    operation: Signal
    rigid: Signal
    last: data.View
    slack: Signal
    start: Signal
    room: Signal
    busy: Signal
    bonus: data.View
    i: stream.Interface
    o: stream.Interface

    def __init__(self, lanes: int, points: int) -> None:
        self._lanes, self._points = lanes, points
        super().__init__(
            {
                "operation": In(range(max(Operation) + 1)),
                "last": In(data.ArrayLayout(INDEX_BITS, 2)),
                "slack": In(shape(formats.POTENTIAL)),
                **dict.fromkeys(["rigid", "start", "room"], In(1)),
                "busy": Out(1),
                "bonus": In(BONUS),
                "i": In(stream.Signature(2 * WORD_BITS)),
                "o": Out(stream.Signature(PAIR, always_ready=True)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, low = Pipeline(m, Const(1)), exact_log2(self._lanes)
        m.submodules.counter = counter = NestedCounter(2, INDEX_BITS)
        sweep, side, update = Signal(_SWEEP, reset_less=True), Signal(), Signal(UPDATE)
        scanning = pipe.register("scanning", self.operation >= Operation.REPORT)
        measuring = pipe.register("measuring", self.operation >= Operation.MEASURE_FIRST)

        # An annealing row takes a block of columns a clock, and a scanned one a column.
        last_column = pipe.register("last_column", self.last[~side])
        m.d.comb += [
            counter.last[0].eq(pipe.register("last_step", Mux(scanning, last_column, last_column >> low))),
            counter.last[1].eq(pipe.register("last_row", self.last[side])),
        ]
        column, row = counter.index
        block = pipe.register("block", Mux(scanning, column >> low, column))
        tag = Signal(_TAG, reset_less=True)
        m.d.sync += [tag.row.eq(row), tag.column.eq(column), tag.ends_row.eq(counter.ending[0])]

        store = PointStore(m, update, Cat(update.side, update.index[: ceil_log2(self._points)]), Const(1))
        point, potential = store.read(pipe, Cat(side, tag.row))
        lanes = add_copies(m, platform, "lane", partial(Lane, self._lanes, self._points), self._lanes)
        for number, lane in enumerate(lanes):
            enabled = Mux(
                scanning, column[:low] == number, ~counter.ending[0] | (last_column[:low] >= number)
            )
            inputs = {
                **{"number": number, "update": update, "bonus": self.bonus, "rigid": self.rigid},
                **{"measuring": measuring, "sharpness": sweep.sharpness, "side": side, "row": tag.row},
                **{"block": block, "point": point, "potential": potential},
                "enabled": pipe.register(f"enabled_{number}", enabled),
            }
            m.d.comb += [getattr(lane, name).eq(value) for name, value in inputs.items()]
        activity = pipe.add_up(
            "lanes", [pipe.register(f"from_lane_{n}", lane.o) for n, lane in enumerate(lanes)]
        )
        age = Lane.latency + 1 + low  # of `activity`, from `tag`

        # `pending` follows each step down the pipeline. Unlike the data, it is reset.
        pending = Signal(age + 1 + _UPDATE_LATENCY + _SETTLING)
        m.d.sync += pending.eq(Cat(counter.active & counter.step, pending))
        tag = pipe.delay("late_tag", tag, age)
        m.d.comb += [
            self.o.valid.eq(pending[age] & scanning),
            self.o.payload.eq(Cat(tag.row, tag.column, activity[: formats.COST.bits], tag.ends_row)),
        ]

        slack_age = age - ACTIVATION_LATENCY - 1
        potential = pipe.delay("slack_potential", potential, slack_age - Lane.row_lag)
        unmatched = activation(pipe, pipe.register("over_slack", potential - self.slack), sweep.sharpness)
        total = Signal(len(unmatched) + INDEX_BITS + 1, reset_less=True)
        row_begins = pipe.register("row_begins", tag.ends_row | ~pending[age])
        m.d.sync += total.eq(Mux(row_begins, unmatched, total) + activity)
        potential = pipe.delay("late_potential", potential, age + _UPDATE_LATENCY - 1 - slack_age)
        m.d.sync += [
            update.side.eq(side),
            update.index.eq(pipe.delay("late_row", tag.row, _UPDATE_LATENCY)),
            update.potential.eq(
                pipe.check(_balanced(pipe, potential, pipe.enter(total, 1), sweep.step), _UPDATE_LATENCY)
            ),
            update.sets_point.eq(0),
            update.sets_potential.eq(
                pending[age + _UPDATE_LATENCY]
                & pipe.delay("row_ended", tag.ends_row, _UPDATE_LATENCY)
                & ~scanning
            ),
        ]
        self._control(
            m, counter, sweep, side, update, scanning, pipe.register("draining", pending.any()) | pending[0]
        )
        return m

    def _control(
        self,
        m: Module,
        counter: NestedCounter,
        sweep: data.View,
        side: Signal,
        update: data.View,
        scanning: Value,
        pending: Value,
    ) -> None:
        loaded, settling = Signal(INDEX_BITS), Signal(2)
        m.d.sync += settling.eq(0)
        with m.If(self.start):
            m.d.sync += loaded.eq(0)

        def load(side: int) -> None:
            m.d.sync += [update.side.eq(side), update.index.eq(loaded), update.point.eq(self.i.payload)]
            m.d.sync += [update.potential.eq(0), update.sets_point.eq(1)]
            m.d.sync += update.sets_potential.eq(1)

        with m.FSM() as fsm:
            m.d.comb += [self.busy.eq(~fsm.ongoing("IDLE")), counter.step.eq(fsm.ongoing("RUN"))]
            with m.State("IDLE"):
                with m.If(self.start & (self.operation >= Operation.REPORT)):
                    m.next = "SET_UP"
                with m.Elif(self.i.valid & (self.operation <= Operation.LOAD_BOTH)):
                    m.next = "LOAD_FIRST"
                with m.Elif(self.i.valid & (self.operation == Operation.ANNEAL)):
                    m.d.comb += self.i.ready.eq(1)
                    m.d.sync += sweep.eq(self.i.payload)
                    m.next = "SET_UP"
            with m.State("LOAD_FIRST"):
                with m.If(self.operation != Operation.LOAD_SECOND):
                    load(0)
                m.next = "LOAD_SECOND"
            with m.State("LOAD_SECOND"):
                with m.If(self.operation != Operation.LOAD_FIRST):
                    load(1)
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += loaded.eq(loaded + 1)
                m.next = "IDLE"
            with m.State("SET_UP"):  # until the counter's limits have followed `side`
                m.d.sync += settling.eq(settling + 1)
                with m.If(settling.all()):
                    m.d.comb += counter.start.eq(1)
                    m.next = "RUN"
            with m.State("RUN"), m.If(counter.ending[0] & (scanning | counter.ending[1])):
                m.next = "DRAIN"
            with m.State("DRAIN"), m.If(~pending & self.room):
                with m.If(counter.active):
                    m.next = "RUN"
                with m.Elif(scanning | side):
                    m.d.sync += side.eq(0)
                    m.next = "IDLE"
                with m.Else():
                    m.d.sync += side.eq(1)
                    m.next = "SET_UP"


def _balanced(pipe: Pipeline, potential: Value, total: Value, step: Value) -> Value:
    """Return potential − step·log2(total), a clock after `potential`, which the caller has delayed."""
    total = pipe.register("rounded", round_off(total, formats.ACTIVITY_FRACTION - formats.TOTAL_FRACTION))
    logarithm = pipe.look_up(
        "logarithms", formats.LOGARITHMS, pipe.register("clipped", saturate(total, formats.TOTAL))
    )
    move = pipe.multiply("move", pipe.register("logarithm", logarithm), step)
    move = pipe.register("rounded_move", round_off(move, formats.LOGARITHM_FRACTION))
    return saturate(pipe.register("moved", potential - move), formats.POTENTIAL)
