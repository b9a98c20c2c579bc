"""The matrix engine: the array, between the frame store's channels."""

from amaranth import Module
from amaranth.build import Platform
from amaranth.lib import wiring

from ..engine.base import Engine
from ..engine.channels import add_channels
from ..lib.width_converters import add_down_converter, add_up_converter
from ..spec.job import Limits
from ..spec.matrix.formats import MAX_NEURONS
from ..spec.matrix.registers import Register
from ..store.port import PortParams
from ..store.reader import Reader
from ..store.writer import Writer
from .array import Array


class MatrixEngine(Engine):
    """A launch repeats one `Operation`. Weights and states stay between launches.

    It has `limits.stages` lanes, which is a power of two, for `limits.line_width` rows and columns.
    """

    channels = 3

    def __init__(self, limits: Limits, port: PortParams) -> None:
        self._size = limits.lanes_for("matrix", MAX_NEURONS, "neurons")
        super().__init__(limits, port)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.array = array = Array(*self._size)
        words, pairs, results = Reader(self.port), Reader(self.port), Writer(self.port)
        start = add_channels(m, self, Register.WORD_CHANNEL, [words, pairs, results], array.busy)
        wiring.connect(m, wiring.flipped(self.control.registers), array.registers)
        wiring.connect(m, words.o, array.words)
        wiring.connect(m, add_up_converter(m, "pairs", pairs.o), array.pairs)
        wiring.connect(m, add_down_converter(m, "halves", array.o, clear=start), results.i)
        m.d.comb += array.start.eq(start)
        return m
