"""The ECP5's own cells, for any board that carries one."""

from fractions import Fraction

from amaranth import ClockSignal, Const, Instance, Module, Signal, Value

from earlyvision_hdl.lib.multiplier import OPERAND_BITS

_VCO_HZ = 600_000_000
"""The middle of the PLL oscillator's range, which is 400 to 800 MHz."""
_MIN_DETECTOR_HZ = 10_000_000
"""The least that the data sheet allows at the phase detector, although ecppll goes down to 3.125 MHz."""


def pll_clocks(reference_hz: int, min_hz: int, max_hz: int) -> tuple[int, ...]:
    """The clocks in a range that `pll` can make: multiples of a frequency that the phase detector takes."""
    dividers = range(1, reference_hz // _MIN_DETECTOR_HZ + 1)
    steps = [reference_hz // divider for divider in dividers if reference_hz % divider == 0]
    return tuple(sorted({hz for step in steps for hz in range(step, max_hz + 1, step) if hz >= min_hz}))


def pll(m: Module, reference: Value, reference_hz: int, clock_hz: int) -> Value:
    """Drive the `sync` clock from `reference`, and return the lock."""
    ratio = Fraction(clock_hz, reference_hz)
    if reference_hz < _MIN_DETECTOR_HZ * ratio.denominator:
        raise ValueError(f"the PLL cannot make {clock_hz} Hz from {reference_hz} Hz")
    divider = round(_VCO_HZ / clock_hz)
    locked = Signal()
    m.submodules.pll = Instance(
        "EHXPLLL",
        a_ICP_CURRENT="12",
        a_LPF_RESISTOR="8",
        a_MFG_ENABLE_FILTEROPAMP="1",
        a_MFG_GMCREF_SEL="2",
        p_CLKI_DIV=ratio.denominator,
        p_CLKFB_DIV=ratio.numerator,
        p_FEEDBK_PATH="CLKOP",
        p_CLKOP_ENABLE="ENABLED",
        p_CLKOP_DIV=divider,
        p_CLKOP_CPHASE=divider - 1,
        i_CLKI=reference,
        i_CLKFB=ClockSignal(),
        i_RST=0,
        i_STDBY=0,
        o_CLKOP=ClockSignal(),
        o_LOCK=locked,
    )
    return locked


def registered_multiplier(a: Value, b: Value, product: Value, latency: int) -> Module:
    """A MULT18X18D with its product register on, and its operand registers too for a `latency` of 2.

    Yosys infers neither. The clock, the enable and the reset are the same for every instance, so that nextpnr
    never has to move one to another line of the DSP block, which it does wrongly.
    """
    m = Module()
    wide_a, wide_b = Signal(OPERAND_BITS), Signal(OPERAND_BITS)
    wide_product = Signal(2 * OPERAND_BITS)
    m.d.comb += [wide_a.eq(a), wide_b.eq(b), product.eq(wide_product)]
    buses = {"i_A": wide_a, "i_B": wide_b, "i_C": Const(0, OPERAND_BITS), "o_P": wide_product}
    operand_clock = {1: "NONE", 2: "CLK0"}[latency]
    m.submodules.dsp = Instance(
        "MULT18X18D",
        p_REG_INPUTA_CLK=operand_clock,  # each register takes CE0 and RST0 by default
        p_REG_INPUTB_CLK=operand_clock,
        p_REG_OUTPUT_CLK="CLK0",
        i_CLK0=ClockSignal(),
        i_CE0=1,
        i_RST0=0,
        i_SIGNEDA=int(a.shape().signed),
        i_SIGNEDB=int(b.shape().signed),
        i_SOURCEA=0,
        i_SOURCEB=0,
        **{f"{name}{n}": bit for name, bus in buses.items() for n, bit in enumerate(bus)},
    )
    return m
