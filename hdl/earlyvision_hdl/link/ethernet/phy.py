"""Finds a LAN8720, sets it to 100 Mbit/s in full duplex, and watches its link."""

from contextlib import AbstractContextManager

from amaranth import Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from ...spec.ethernet import PhyState
from .mdio import FRAME_BITS, MDC_HZ, Mdio
from .ports import MdioPins

_CONTROL, _STATUS, _IDENTIFIER, _ADVERTISEMENT, _SPECIAL_MODES, _SPECIAL_STATUS = 0, 1, 2, 4, 18, 31
_RESET, _NEGOTIATE_AGAIN = 0x8000, 0x1200
_LINK_BIT = 2
_MAKER = 0x0007
_ONLY_100_FULL, _ABILITIES = 0x0101, slice(5, 9)
_ALL_CAPABLE = 0x00E0
_MODE, _MODE_100_FULL = slice(2, 5), 0b110

_NEGOTIATION_FRAMES = round(3.5 * MDC_HZ / FRAME_BITS)
"""Those that take as long as a negotiation may."""


class Phy(wiring.Component):
    """The module has no reset pin, and takes its mode from whatever its data pins held as it woke.

    So the mode is set here, and again whenever the PHY is found to have lost it. Its address is 0 or 1.
    """

    pins: wiring.PureInterface
    state: Signal

    def __init__(self, clock_hz: int) -> None:
        self._clock_hz = clock_hz
        super().__init__({"pins": Out(MdioPins), "state": Out(range(len(PhyState)))})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.mdio = mdio = Mdio(self._clock_hz)
        wiring.connect(m, mdio.pins, wiring.flipped(self.pins))
        address, value = Signal(), mdio.value_read
        m.d.comb += mdio.phy_address.eq(address)

        frames, overdue = Signal(range(_NEGOTIATION_FRAMES + 1)), Signal()
        m.d.sync += overdue.eq(frames == _NEGOTIATION_FRAMES)
        with m.If(mdio.done & ~overdue):
            m.d.sync += frames.eq(frames + 1)

        def read(register: int) -> AbstractContextManager[None]:
            m.d.sync += [mdio.register.eq(register), mdio.write.eq(0)]
            return m.If(mdio.done)

        def write(register: int, written: int | Value, following: str) -> None:
            m.d.sync += [mdio.register.eq(register), mdio.write.eq(1), mdio.value.eq(written)]
            with m.If(mdio.done):
                m.next = following

        with m.FSM():
            with m.State("SEEK"), read(_IDENTIFIER):
                with m.If(value == _MAKER):
                    m.d.sync += self.state.eq(PhyState.STARTING)
                    m.next = "READ_MODES"
                with m.Else():
                    m.d.sync += [
                        address.eq(~address),
                        self.state.eq(Mux(address, PhyState.ABSENT, self.state)),
                    ]
            with m.State("READ_MODES"), read(_SPECIAL_MODES):
                m.next = "SET_MODES"
            with m.State("SET_MODES"):
                write(_SPECIAL_MODES, value | _ALL_CAPABLE, "RESET")
            with m.State("RESET"):
                m.d.sync += frames.eq(0)
                write(_CONTROL, _RESET, "AWAIT_RESET")
            with m.State("AWAIT_RESET"), read(_CONTROL):
                with m.If(overdue):  # until then it may be mute, which reads as all ones
                    m.next = "SEEK"
                with m.Elif((value & _RESET) == 0):
                    m.next = "ADVERTISE"
            with m.State("ADVERTISE"):
                write(_ADVERTISEMENT, _ONLY_100_FULL, "NEGOTIATE")
            with m.State("NEGOTIATE"):
                m.d.sync += frames.eq(0)
                write(_CONTROL, _NEGOTIATE_AGAIN, "CHECK_SET_UP")
            with m.State("CHECK_SET_UP"), read(_ADVERTISEMENT):
                with m.If(value[_ABILITIES] == Value.cast(_ONLY_100_FULL)[_ABILITIES]):
                    m.next = "CHECK_LINK"
                with m.Else():
                    m.d.sync += self.state.eq(PhyState.STARTING)
                    m.next = "SEEK"
            with m.State("CHECK_LINK"), read(_STATUS):
                with m.If(value[_LINK_BIT]):
                    m.next = "CHECK_MODE"
                with m.Else():
                    was_up = self.state != PhyState.STARTING
                    m.d.sync += self.state.eq(Mux(overdue | was_up, PhyState.NO_CABLE, PhyState.STARTING))
                    m.next = "CHECK_SET_UP"
            with m.State("CHECK_MODE"), read(_SPECIAL_STATUS):
                m.d.sync += self.state.eq(
                    Mux(value[_MODE] == _MODE_100_FULL, PhyState.UP, PhyState.WRONG_MODE)
                )
                m.next = "CHECK_SET_UP"
        return m
