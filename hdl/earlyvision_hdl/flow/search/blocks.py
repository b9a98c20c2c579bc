"""What is known of a block at each point of the search, and how blocks lie on a frame."""

from amaranth import Module, Signal
from amaranth.lib import data

from ...lib.fixed import shape
from ...raster.counter import RasterCounter
from ...raster.scanner import BOND_CODES
from ...spec.flow import search

STEP = data.StructLayout({"u": shape(search.ACROSS), "v": shape(search.DOWN)})
"""A vector in whole pixels."""
MATCH = data.StructLayout({**STEP.members, "replacing": 1})
CHOICE = data.StructLayout({**MATCH.members, "misfit": shape(search.MISFIT)})
CHOSEN = data.StructLayout({**CHOICE.members, **BOND_CODES})
ASSESSED = data.StructLayout({**MATCH.members, "confidence": shape(search.CONFIDENCE)})


def searched_width(line_width: int) -> int:
    """Return the width of the widest level that is searched, which is level 1."""
    return (line_width + 1) // 2


def blocks_in(line_width: int) -> int:
    """Return the number of blocks in the widest row that is searched."""
    return -(-searched_width(line_width) // search.BLOCK)


def add_block_phase(m: Module, raster: RasterCounter) -> Signal:
    """Return the place of a raster's row within its block."""
    phase = Signal(search.BLOCK_BITS, reset_less=True)
    with m.If(raster.start):
        m.d.sync += phase.eq(0)
    with m.Elif(raster.step & raster.last_column):
        m.d.sync += phase.eq(phase + 1)
    return phase
