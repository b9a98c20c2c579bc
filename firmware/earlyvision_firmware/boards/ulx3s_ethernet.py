"""The LAN8720 module on the ULX3S's header J1. `docs/guides/boards.md` has the pads' timing."""

from amaranth import Cat, ClockDomain, Module
from amaranth.build import Attrs, Clock, Pins, Platform, Resource, Subsignal
from amaranth.lib import io, wiring

from .ecp5_pads import DelayedInputs

_REFERENCE_HZ = 50_000_000
_INPUT_TAPS = 127
"""The longest delay. The clock takes longer to reach the pads' registers than the PHY holds its data."""


def _pins(names: str, direction: str) -> Pins:
    return Pins(names, dir=direction, conn=("gpio", 0))


_LEVELS = Attrs(IO_TYPE="LVCMOS33")
_PULL_UP = Attrs(PULLMODE="UP")

RESOURCES = [
    Resource("rmii_clock", 0, _pins("12-", "i"), Clock(_REFERENCE_HZ), _LEVELS, Attrs(PULLMODE="DOWN")),
    Resource(
        "rmii",
        0,
        # The PHY reads its mode from these three as it wakes, and all ones is the one that negotiates.
        Subsignal("rxd", _pins("11- 11+", "i"), _PULL_UP),
        Subsignal("crs_dv", _pins("12+", "i"), _PULL_UP),
        Subsignal("txd", _pins("10+ 9-", "o")),
        Subsignal("tx_en", _pins("10-", "o")),
        _LEVELS,
    ),
    Resource(
        "mdio",
        0,
        Subsignal("mdc", _pins("13+", "o")),
        Subsignal("line", _pins("13-", "io"), _PULL_UP),
        _LEVELS,
    ),
]


def attach(m: Module, platform: Platform, phy: wiring.PureInterface) -> None:
    """Connect a system's `phy` to the module's pins."""
    rmii, mdio = (platform.request(name, dir="-") for name in ("rmii", "mdio"))
    m.submodules.rmii_clock = clock = io.Buffer("i", platform.request("rmii_clock", dir="-"))
    m.domains.rmii_pads = pads = ClockDomain(reset_less=True, local=True)
    m.submodules.rmii_inputs = inputs = DelayedInputs(rmii.rxd + rmii.crs_dv, _INPUT_TAPS)
    m.submodules.rmii_outputs = outputs = io.FFBuffer("o", rmii.txd + rmii.tx_en, o_domain="rmii_pads")
    m.submodules.mdc = mdc = io.Buffer("o", mdio.mdc)
    m.submodules.mdio = line = io.Buffer("io", mdio.line)
    m.d.comb += [
        *(each.eq(clock.i) for each in (pads.clk, inputs.clock, phy.rmii.ref_clk)),
        Cat(phy.rmii.rxd, phy.rmii.crs_dv).eq(inputs.i),
        outputs.o.eq(Cat(phy.rmii.txd, phy.rmii.tx_en)),
        mdc.o.eq(phy.mdio.mdc),
        line.o.eq(phy.mdio.o),
        line.oe.eq(phy.mdio.oe),
        phy.mdio.i.eq(line.i),
    ]
