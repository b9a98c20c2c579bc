"""The matrix engine: the array, between the frame store's channels."""

from amaranth import Module
from amaranth.build import Platform
from amaranth.lib import wiring

from ..engine.base import Engine
from ..engine.channels import Channels
from ..lib.width_converters import add_down_converter, add_up_converter
from ..spec.job import Limits
from ..spec.matrix.formats import MAX_NEURONS
from ..spec.matrix.registers import REGISTERS
from ..store.port import PortParams
from .array import Array


class MatrixEngine(Engine):
    """A launch repeats one `Operation`. Weights and states stay between launches.

    It has `limits.stages` lanes, which is a power of two, for `limits.line_width` rows and columns.
    """

    register_map = REGISTERS

    def __init__(self, limits: Limits, port: PortParams) -> None:
        self._size = limits.lanes_for("matrix", MAX_NEURONS, "neurons")
        super().__init__(limits, port)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.array = array = Array(*self._size)
        channels = Channels(m, self)
        wiring.connect(m, wiring.flipped(self.control.registers), array.registers)
        wiring.connect(m, channels[REGISTERS.words], array.words)
        wiring.connect(m, add_up_converter(m, "pairs", channels[REGISTERS.pairs]), array.pairs)
        wiring.connect(
            m, add_down_converter(m, "halves", array.o, clear=channels.start), channels[REGISTERS.results]
        )
        m.d.comb += [array.start.eq(channels.start), channels.working.eq(array.busy)]
        return m
