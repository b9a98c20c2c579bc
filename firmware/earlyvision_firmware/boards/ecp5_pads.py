"""The ECP5's pads for a data bus whose read capture is calibrated."""

from amaranth import ClockSignal, Instance, Module, Signal
from amaranth.build import Platform
from amaranth.lib import io, wiring
from amaranth.lib.wiring import In, Out


class DelayedBus(wiring.Component):
    """Bidirectional DDR pads, each with a delay line before its input registers.

    `o` and `oe` reach the pins with the latency of Amaranth's `DDRBuffer`, which has no place for a delay
    line. `i` is the bus at a rising edge, and at the falling edge after it. The delay is 0 while
    `delay_reset` is high, and otherwise grows by a tap each time that `delay_step` falls. The delay lines
    have no clock, so both must come straight from registers.
    """

    o: Signal
    oe: Signal
    i: list[Signal]
    delay_reset: Signal
    delay_step: Signal

    def __init__(self, port: io.SingleEndedPort) -> None:
        self._port = port
        super().__init__(
            {
                "o": In(len(port)),
                "oe": In(1),
                "i": Out(len(port)).array(2),
                "delay_reset": In(1),
                "delay_step": In(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        clock = ClockSignal()

        # An ODDRX1F is two clocks slower than the register that turns its pad around.
        releasing, released = Signal(init=1, reset_less=True), Signal(init=1, reset_less=True)
        m.d.sync += [releasing.eq(~self.oe), released.eq(releasing)]

        for n in range(len(self._port)):
            sent, floating, received, delayed = (
                Signal(name=f"{name}{n}") for name in ("sent", "floating", "received", "delayed")
            )
            m.submodules[f"o_ddr{n}"] = Instance(
                "ODDRX1F", i_SCLK=clock, i_RST=0, i_D0=self.o[n], i_D1=self.o[n], o_Q=sent
            )
            m.submodules[f"oe_ff{n}"] = Instance(
                "OFS1P3DX", i_SCLK=clock, i_SP=1, i_CD=0, i_D=released, o_Q=floating
            )
            m.submodules[f"pad{n}"] = Instance(
                "BB", i_T=floating, i_I=sent, o_O=received, io_B=self._port.io[n]
            )
            m.submodules[f"delay{n}"] = Instance(
                "DELAYF",
                p_DEL_MODE="USER_DEFINED",
                p_DEL_VALUE=0,
                i_A=received,
                i_LOADN=~self.delay_reset,
                i_MOVE=self.delay_step,
                i_DIRECTION=0,  # a move lengthens the delay
                o_Z=delayed,
            )
            m.submodules[f"i_ddr{n}"] = Instance(
                "IDDRX1F", i_SCLK=clock, i_RST=0, i_D=delayed, o_Q0=self.i[0][n], o_Q1=self.i[1][n]
            )
        return m


class DelayedInputs(wiring.Component):
    """Input pads, each with a fixed delay of `taps` before its register, which `clock` drives."""

    clock: Signal
    i: Signal

    def __init__(self, port: io.SingleEndedPort, taps: int) -> None:
        self._port, self._taps = port, taps
        super().__init__({"clock": In(1), "i": Out(len(port))})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.pads = pads = io.Buffer("i", self._port)
        for n, received in enumerate(pads.i):
            delayed = Signal(name=f"delayed{n}")
            m.submodules[f"delay{n}"] = Instance(
                "DELAYG", p_DEL_MODE="USER_DEFINED", p_DEL_VALUE=self._taps, i_A=received, o_Z=delayed
            )
            m.submodules[f"i_ff{n}"] = Instance(
                "IFS1P3DX", i_SCLK=self.clock, i_SP=1, i_CD=0, i_D=delayed, o_Q=self.i[n]
            )
        return m
