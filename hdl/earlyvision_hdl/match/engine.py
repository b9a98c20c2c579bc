"""The match engine: the balancer, and the units for reports, rigidity and depth."""

from amaranth import Cat, Module, Mux
from amaranth.build import Platform
from amaranth.lib import wiring

from ..engine.base import Engine
from ..engine.channels import Channels
from ..engine.registers import Registers
from ..lib.width_converters import add_down_converter, add_up_converter
from ..spec.job import Limits
from ..spec.match import formats
from ..spec.match.registers import REGISTERS, Operation
from ..store.port import PortParams
from .balancer import Balancer
from .depth import Depth
from .reporter import Reporter
from .rigidity import Rigidity

_MAX_RIGID_LANES = 8


class MatchEngine(Engine):
    """A launch makes the one `Operation` that `mode` names. Points, potentials and depths stay between them.

    It has `limits.stages` lanes, which is a power of two, for sets of `limits.line_width` points.
    """

    register_map = REGISTERS

    def __init__(self, limits: Limits, port: PortParams) -> None:
        self._size = limits.lanes_for("match", formats.MAX_POINTS, "points")
        super().__init__(limits, port)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.balancer = balancer = Balancer(*self._size)
        m.submodules.reporter = reporter = Reporter()
        m.submodules.rigidity = rigidity = Rigidity(min(self._size[0], _MAX_RIGID_LANES), self._size[1])
        m.submodules.depth = depth = Depth(self._size[1])

        channels = Channels(m, self)
        results, start = channels[REGISTERS.results], channels.start
        pairs = add_up_converter(m, "pairs", channels[REGISTERS.pairs])
        m.d.comb += channels.working.eq(Cat(pairs.valid, balancer.busy, rigidity.busy, depth.busy).any())

        registers = Registers(m, self.control.registers)
        mode = registers[REGISTERS.mode]
        last = [registers[REGISTERS.last_first], registers[REGISTERS.last_second]]
        deepening = mode.operation == Operation.DEEPEN
        for unit in (balancer, rigidity):
            m.d.comb += [unit.operation.eq(mode.operation), unit.last.eq(Cat(last)), unit.start.eq(start)]
        m.d.comb += [
            balancer.rigid.eq(mode.rigid),
            balancer.slack.eq(registers[REGISTERS.slack]),
            rigidity.tolerance.eq(registers[REGISTERS.tolerance]),
            rigidity.shift.eq(registers[REGISTERS.bonus_shift]),
            depth.gain.eq(registers[REGISTERS.gain]),
            depth.last_sweep.eq(registers[REGISTERS.last_sweep]),
            depth.key.eq(registers[REGISTERS.key]),
            depth.last.eq(last[0]),
            depth.start.eq(start & deepening),
        ]

        for user in (balancer.i, depth.points):
            m.d.comb += [user.payload.eq(pairs.payload), user.valid.eq(pairs.valid)]
        wiring.connect(m, channels[REGISTERS.predecessors], depth.predecessors)
        wiring.connect(m, balancer.o, rigidity.i)
        wiring.connect(
            m,
            add_down_converter(m, "coordinates", depth.predictions, clear=start),
            channels[REGISTERS.predictions],
        )
        m.d.comb += [
            pairs.ready.eq(balancer.i.ready | depth.points.ready),
            balancer.bonus.eq(rigidity.bonus),
            balancer.room.eq(reporter.empty),
            reporter.i.payload.eq(balancer.o.payload),
            reporter.i.valid.eq(balancer.o.valid & (mode.operation == Operation.REPORT)),
            results.payload.eq(Mux(deepening, depth.depths.payload, reporter.o.payload)),
            results.valid.eq(depth.depths.valid | reporter.o.valid),
            depth.depths.ready.eq(results.ready),
            reporter.o.ready.eq(results.ready),
        ]
        return m
