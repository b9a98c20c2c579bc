"""What every block of a chain has in common."""

from collections.abc import Sequence
from typing import ClassVar

from amaranth import Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..engine.base import RegisterBus
from ..engine.registers import Registers
from ..lib.fixed import shape
from ..lib.pipeline import Pipeline
from ..spec.job import MAX_STAGES
from ..spec.raster import BOND, ChainRegisters
from ..spec.registers import Register
from .window import Window

BOND_CODES = {"north": shape(BOND), "west": shape(BOND)}
"""Every pixel has these fields. A code of `CUT` is all that a scanner knows of the frame's edges."""


def coloured(pixel: data.StructLayout) -> data.StructLayout:
    return data.StructLayout({"pixel": pixel, "colour": 1})


class Scanner(wiring.Component):
    """Works on a window of three columns as a frame streams by.

    Pixels come at most every other clock, at an odd pitch, in alternate colours, with the bonds that leave
    the frame `CUT`. There are no stalls and no frames: each pixel in pushes one out, `clocks` later, that
    trails it by `reach * pitch + lag` pixels.

    Register writes are handed on a clock later. `number` tells a scanner from the others of its kind.
    """

    takes: ClassVar[data.StructLayout]
    gives: ClassVar[data.StructLayout]
    lag: ClassVar[int]
    clocks: ClassVar[int] = 1
    reach: ClassVar[int] = 1
    """The rows of its window above the centre, and below it."""
    pitch_register: ClassVar[Register] = ChainRegisters.pitch
    notes: ClassVar[data.StructLayout | None] = None
    """What it hands on from one row to the next, through its window."""

    number: Signal
    i: stream.Interface
    o: stream.Interface
    registers: stream.Interface
    next_registers: stream.Interface

    def __init__(self, line_width: int) -> None:
        self._line_width = line_width
        super().__init__(
            {
                "number": In(range(MAX_STAGES)),
                "i": In(stream.Signature(coloured(self.takes), always_ready=True)),
                "o": Out(stream.Signature(coloured(self.gives), always_ready=True)),
                "registers": In(RegisterBus),
                "next_registers": Out(RegisterBus),
            }
        )

    def _scan(
        self, m: Module, top_fields: Sequence[str], pixel: data.View | None = None
    ) -> tuple[Window, Registers]:
        """Add the window, whose top row has only `top_fields`, and the register bus.

        The window takes the pixel on `i`, or else a `pixel` that is made from it with no delay.
        """
        pixel = self.i.payload.pixel if pixel is None else pixel
        bus = self.next_registers
        write = Pipeline(m, self.registers.valid).register("write", self.registers.payload)
        m.d.sync += bus.valid.eq(self.registers.valid)
        m.d.comb += bus.payload.eq(write)
        registers = Registers(m, bus)

        m.submodules.window = window = Window(
            pixel.shape(), top_fields, self._line_width, self.notes, self.reach
        )
        m.d.comb += [
            window.pitch.eq(registers.low_bits(self.pitch_register, window.pitch.shape())),
            window.rewind.eq(registers.written(self.pitch_register)),
            window.i.payload.eq(pixel),
            window.i.valid.eq(self.i.valid),
        ]
        return window, registers
