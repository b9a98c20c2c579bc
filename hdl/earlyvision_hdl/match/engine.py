"""The match engine: the balancer, and the units for reports, rigidity and depth."""

from amaranth import Cat, Module, Mux
from amaranth.build import Platform
from amaranth.lib import wiring

from ..engine.base import Engine
from ..engine.channels import add_channels
from ..engine.registers import Registers
from ..lib.fixed import shape, struct
from ..lib.width_converters import add_down_converter, add_up_converter
from ..spec.job import Limits
from ..spec.match import formats
from ..spec.match.registers import MODE, Operation, Register
from ..store.port import PortParams
from ..store.reader import Reader
from ..store.writer import Writer
from .balancer import Balancer
from .depth import Depth
from .neuron import INDEX_BITS
from .reporter import Reporter
from .rigidity import Rigidity

_MAX_RIGID_LANES = 8


class MatchEngine(Engine):
    """A launch makes the one `Operation` that `MODE` names. Points, potentials and depths stay between them.

    It has `limits.stages` lanes, which is a power of two, for sets of `limits.line_width` points.
    """

    channels = 4

    def __init__(self, limits: Limits, port: PortParams) -> None:
        self._size = limits.lanes_for("match", formats.MAX_POINTS, "points")
        super().__init__(limits, port)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.balancer = balancer = Balancer(*self._size)
        m.submodules.reporter = reporter = Reporter()
        m.submodules.rigidity = rigidity = Rigidity(min(self._size[0], _MAX_RIGID_LANES), self._size[1])
        m.submodules.depth = depth = Depth(self._size[1])

        reader, predecessors, results, predictions = (
            Reader(self.port),
            Reader(self.port),
            Writer(self.port),
            Writer(self.port),
        )
        pairs = add_up_converter(m, "pairs", reader.o)
        busy = Cat(pairs.valid, balancer.busy, rigidity.busy, depth.busy).any()
        start = add_channels(
            m, self, Register.PAIR_CHANNEL, [reader, predecessors, results, predictions], busy
        )

        registers = Registers(m, self.control.registers)
        mode = registers.register("mode", Register.MODE, struct(MODE))
        last = [
            registers.register(f"last_{side}", Register.LAST_FIRST + side, INDEX_BITS) for side in range(2)
        ]
        deepening = mode.operation == Operation.DEEPEN
        for unit in (balancer, rigidity):
            m.d.comb += [unit.operation.eq(mode.operation), unit.last.eq(Cat(last)), unit.start.eq(start)]
        m.d.comb += [
            balancer.rigid.eq(mode.rigid),
            balancer.slack.eq(registers.register("slack", Register.SLACK, shape(formats.POTENTIAL))),
            rigidity.tolerance.eq(
                registers.register("tolerance", Register.TOLERANCE, shape(formats.TOLERANCE))
            ),
            rigidity.shift.eq(registers.register("shift", Register.BONUS_SHIFT, shape(formats.BONUS_SHIFT))),
            depth.gain.eq(registers.register("gain", Register.GAIN, shape(formats.GAIN))),
            depth.last_sweep.eq(registers.register("sweeps", Register.SWEEPS, shape(formats.SWEEPS))),
            depth.key.eq(registers.register("key", Register.KEY, shape(formats.KEY))),
            depth.last.eq(last[0]),
            depth.start.eq(start & deepening),
        ]

        for user in (balancer.i, depth.points):
            m.d.comb += [user.payload.eq(pairs.payload), user.valid.eq(pairs.valid)]
        wiring.connect(m, predecessors.o, depth.predecessors)
        wiring.connect(m, balancer.o, rigidity.i)
        wiring.connect(m, add_down_converter(m, "coordinates", depth.predictions, clear=start), predictions.i)
        m.d.comb += [
            pairs.ready.eq(balancer.i.ready | depth.points.ready),
            balancer.bonus.eq(rigidity.bonus),
            balancer.room.eq(reporter.empty),
            reporter.i.payload.eq(balancer.o.payload),
            reporter.i.valid.eq(balancer.o.valid & (mode.operation == Operation.REPORT)),
            results.i.payload.eq(Mux(deepening, depth.depths.payload, reporter.o.payload)),
            results.i.valid.eq(depth.depths.valid | reporter.o.valid),
            depth.depths.ready.eq(results.i.ready),
            reporter.o.ready.eq(results.i.ready),
        ]
        return m
