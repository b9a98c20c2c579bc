"""How nextpnr packs the ECP5's primitives, from its `ecp5/pack.cc` and `ecp5/bitstream.cc`."""

from collections.abc import Iterable, Iterator

from .netlist import HIGH, LOW, NOTHING, Cell, ControlPin, Net, Netlist, Source

CLOCK_BUFFERS = {"DCCA": ("CLKI", "CLKO")}

_FLIP_FLOP: dict[str, Net] = {"CLK": NOTHING.net, "CE": HIGH, "LSR": LOW}
_RAM_CONTROLS = ("CLK{}", "CE{}", "OCE{}", "RST{}", "WE{}", "CS{}0", "CS{}1", "CS{}2")
_PLL_CONTROLS = (
    *("CLKI", "CLKFB", "RST", "STDBY", "PLLWAKESYNC", "ENCLKOP", "ENCLKOS", "ENCLKOS2", "ENCLKOS3"),
    *("PHASESTEP", "PHASELOADREG", "PHASEDIR", "PHASESEL0", "PHASESEL1"),
)
_CONTROLS: dict[str, dict[str, Net]] = {
    "TRELLIS_FF": _FLIP_FLOP,
    "DP16KD": {pin.format(port): HIGH for pin in _RAM_CONTROLS for port in "AB"},
    "EHXPLLL": dict.fromkeys(_PLL_CONTROLS, NOTHING.net),
}
"""The controls of the cells that keep their names, and what each pin sees when it is left open."""

_PAD_REGISTERS = {
    "ODDRX1F": {"SCLK": "CLK", "RST": "LSR"},
    "IDDRX1F": {"SCLK": "CLK", "RST": "LSR"},
    "TRELLIS_FF": {pin: pin for pin in _FLIP_FLOP},
}
"""The pin of the pad's IOLOGIC that each control becomes."""

_DELAYS = ("DELAYF", "DELAYG")
_DELAY_CONTROLS = ("LOADN", "MOVE", "DIRECTION")
"""They keep their names on the pad's IOLOGIC, and are tied low where the delay has none."""

_MULTIPLIER_REGISTERS = ("INPUTA", "INPUTB", "INPUTC", "PIPELINE", "OUTPUT")
_STATELESS = {"LUT4", "CCU2C", "PFUMX", "L6MUX21", "TRELLIS_IO", "$scopeinfo"}


def controls(cell: Cell, asked: Netlist, routed: Netlist) -> Iterator[ControlPin]:
    twin = routed.cells.get(cell.name)
    if cell.type in _PAD_REGISTERS and (cell.type != "TRELLIS_FF" or "ioff_dir" in cell.attributes):
        yield from _pad_register_controls(cell, asked, routed)
    elif cell.type in _DELAYS:
        twin = _logic_of([*asked.at(cell.pins.get("A"), "O"), *asked.at(cell.pins.get("Z"), "I")], routed)
        for pin in _DELAY_CONTROLS:
            yield ControlPin(pin, _source(cell, pin, LOW), _source(twin, pin))
    elif cell.type in _CONTROLS:
        for pin, when_open in _CONTROLS[cell.type].items():
            yield ControlPin(pin, _source(cell, pin, when_open), _source(twin, pin, when_open))
    elif cell.type == "TRELLIS_DPR16X4":
        for bit in range(4):
            for pin in ("WCK", "WRE"):
                yield ControlPin(
                    pin, _source(cell, pin), _source(routed.cells.get(f"{cell.name}$DPRAM_COMB{bit}"), pin)
                )
    elif cell.type == "MULT18X18D":
        yield from _multiplier_controls(cell, twin)
    elif cell.type not in _STATELESS:
        yield ControlPin("controls", Source("pins that the audit knows"), NOTHING)


def unregistered(pad: Cell, routed: Netlist) -> Iterator[str]:
    direction, logic = pad.setting("DIR"), routed.cells.get(f"{pad.name}$IOL")
    if direction != "INPUT" and "IOLDO" not in (pad.setting("DATAMUX_ODDR"), pad.setting("DATAMUX_OREG")):
        yield "output"
    if direction == "BIDIR" and pad.setting("TRIMUX_TSREG") != "IOLTO":
        yield "output enable"
    if direction != "OUTPUT" and not (logic and logic.pins.keys() & {"RXDATA0", "RXDATA1", "INFF"}):
        yield "input"


def _multiplier_controls(cell: Cell, twin: Cell | None) -> Iterator[ControlPin]:
    """Each register picks its clock, enable and reset among four lines that a whole DSP block shares."""
    for register in _MULTIPLIER_REGISTERS:
        if cell.setting(f"REG_{register}_CLK", "NONE") == "NONE":
            continue
        for kind in ("CLK", "CE", "RST"):
            choice = f"REG_{register}_{kind}"
            wanted = cell.setting(choice, f"{kind}0")
            # The bitstream never gets the output register's choice of enable.
            used = twin.setting(choice, f"{kind}0") if twin and choice != "REG_OUTPUT_CE" else f"{kind}0"
            yield ControlPin(choice, _source(cell, wanted), _source(twin, used))


def _pad_register_controls(register: Cell, asked: Netlist, routed: Netlist) -> Iterator[ControlPin]:
    """Each control of an IOLOGIC has one pin, and then a multiplexer for each direction."""
    if register.type == "IDDRX1F" or register.attributes.get("ioff_dir") == "input":
        side, net = "I", register.pins.get("D") or register.pins.get("DI")
        for delay in asked.at(net, "Z"):
            net = delay.pins["A"]
        logic = _logic_of(asked.at(net, "O"), routed)
    else:
        side, net = "O", register.pins.get("Q")
        logic = _logic_of([*asked.at(net, "I"), *asked.at(net, "T")], routed)
    for pin, packed in _PAD_REGISTERS[register.type].items():
        choice = logic.setting(f"{packed}{side}MUX") if logic else ""
        if choice in (packed, f"{packed}MUX", "INV"):
            used = _source(logic, packed, _FLIP_FLOP[packed]).invert(choice == "INV")
        else:
            used = Source(choice) if choice in (LOW, HIGH) else NOTHING
        yield ControlPin(pin, _source(register, pin, _FLIP_FLOP[packed]), used)


def _logic_of(neighbours: Iterable[Cell], routed: Netlist) -> Cell | None:
    """The IOLOGIC of the pad that is among `neighbours`."""
    pad = next((cell for cell in neighbours if cell.type == "TRELLIS_IO"), None)
    return routed.cells.get(f"{pad.name}$IOL") if pad else None


def _source(cell: Cell | None, pin: str, when_open: Net = NOTHING.net) -> Source:
    """Most pins have a multiplexer, which passes their net, inverts it or gives a constant."""
    if cell is None:
        return NOTHING
    choice = cell.setting(f"{pin}MUX")
    if choice in (LOW, HIGH):
        return Source(choice)
    return Source(cell.pins.get(pin, when_open)).invert(choice == "INV")
