"""How nextpnr packs the iCE40's primitives, from its `ice40/pack.cc`."""

from collections.abc import Iterator

from .netlist import HIGH, LOW, NOTHING, Cell, ControlPin, Netlist, Source

CLOCK_BUFFERS = {"SB_GB": ("USER_SIGNAL_TO_GLOBAL_BUFFER", "GLOBAL_BUFFER_OUTPUT")}

_BLOCKS = {
    "SB_RAM40_4K": ("_RAM", ["RCLK", "RCLKE", "RE", "WCLK", "WCLKE", "WE"]),
    "SB_SPRAM256KA": ("_RAM", ["CLOCK", "CHIPSELECT", "WREN", "STANDBY", "SLEEP", "POWEROFF"]),
    "SB_MAC16": (
        "_DSP",
        [
            *("CLK", "CE", "AHOLD", "BHOLD", "CHOLD", "DHOLD", "OHOLDTOP", "OHOLDBOT"),
            *("IRSTTOP", "IRSTBOT", "ORSTTOP", "ORSTBOT"),
        ],
    ),
    "SB_PLL40_PAD": ("_PLL", ["RESETB", "BYPASS"]),
    "SB_IO": ("", ["INPUT_CLK", "OUTPUT_CLK", "CLOCK_ENABLE"]),
}
"""What nextpnr adds to each block's name, and the block's controls."""

_ENABLES = {"E", "CEN", "CE", "RCLKE", "WCLKE", "CLOCK_ENABLE"}
"""These are high when left open, and every other pin is low."""
_STATELESS = {"SB_LUT4", "SB_CARRY", "$scopeinfo"}


def controls(cell: Cell, asked: Netlist, routed: Netlist) -> Iterator[ControlPin]:
    if cell.type.startswith("SB_DFF"):
        twin = next(iter(routed.at(cell.pins["Q"], "O")), None)  # the logic cell that holds it
        for pin, packed in (("C", "CLK"), ("E", "CEN"), ("S" if "S" in cell.pins else "R", "SR")):
            yield ControlPin(pin, _source(cell, pin), _source(twin, packed))
    elif cell.type in _BLOCKS:
        suffix, pins = _BLOCKS[cell.type]
        for pin in pins:
            yield ControlPin(pin, _source(cell, pin), _source(routed.cells.get(cell.name + suffix), pin))
    elif cell.type not in _STATELESS:
        yield ControlPin("controls", Source("pins that the audit knows"), NOTHING)


def unregistered(pad: Cell, routed: Netlist) -> Iterator[str]:
    """`PIN_TYPE` has two bits each for the output enable, the output and the input, from the top."""
    pin_type = pad.setting("PIN_TYPE")[-6:].zfill(6)
    if pin_type[:2] != "00" and pin_type[2:4] == "10":
        yield "output"
    if pin_type[:2] == "10":
        yield "output enable"
    if "D_IN_0" in pad.pins and pin_type[5] == "1":
        yield "input"


def _source(cell: Cell | None, pin: str) -> Source:
    return Source(cell.pins.get(pin, HIGH if pin in _ENABLES else LOW)) if cell else NOTHING
