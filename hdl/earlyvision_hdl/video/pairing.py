"""Finds which frames of two streams belong together, when a core joins them in mid-flight."""

from amaranth import Module, Signal, Value, signed

from ..spec.layout import SIDE
from .inlet import Inlet


def add_pairing(m: Module, first: Inlet, second: Inlet, joining: Value) -> None:
    """While `joining`, compare the lines that the two throw away before their first frames.

    Cameras are less than half a frame apart. So if one inlet has thrown away over half a frame more, and the
    other then begins, it has missed the start of that frame's partner.
    """
    lead = Signal(signed(SIDE.bits + 2))
    with m.If(joining):
        m.d.sync += lead.eq(lead + first.skipped_line - second.skipped_line)
    with m.Else():
        m.d.sync += lead.eq(0)
    for inlet, other, its_lead in ((first, second, lead), (second, first, -lead)):
        m.d.comb += [inlet.held.eq(its_lead > inlet.height >> 1), inlet.missed.eq(other.begun)]
