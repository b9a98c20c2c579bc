"""Eases a synthesised netlist into an iCE40 that it nearly fills, and changes no behaviour.

The eight flip-flops of a tile share one enable and one reset: a *control set*. nextpnr gives each tile to the
first set that lands on it, and fails if a later set finds no tile left. So there must be few sets, and they
must take turns.
"""

import json
import random
from collections import Counter, defaultdict
from itertools import chain, count
from pathlib import Path
from typing import Any

Cell = dict[str, Any]
"""As in Yosys's JSON, where a net is a number and a constant is a string."""

_FLIP_FLOPS = ("SB_DFF", "SB_DFFE", "SB_DFFSR", "SB_DFFSS", "SB_DFFESR", "SB_DFFESS")
_CONTROLS = ("E", "R", "S")
_SMALLEST_SET = 8


def ease_placement(netlist: Path) -> None:
    """Rewrite the module `top` in a file of Yosys's JSON."""
    design = json.loads(netlist.read_text())
    top = design["modules"]["top"]
    _merge_control_sets(top)
    top["cells"] = _in_turns(top["cells"])
    netlist.write_text(json.dumps(design))


def _merge_control_sets(module: dict[str, Any]) -> None:
    """Do in a LUT the controls of small sets, and of each flip-flop whose logic cell has its LUT to spare."""
    cells = module["cells"]
    luts = _luts_by_output(cells)
    pins = Counter(net for cell in cells.values() for port in cell["connections"].values() for net in port)
    named = (net for wire in module["netnames"].values() for net in wire["bits"])
    new_nets = count(max(net for net in (*named, *pins) if isinstance(net, int)) + 1)

    def make_plain(name: str) -> None:
        cells[f"{name}_controls"] = _take_controls(cells[name], next(new_nets))

    for name in chain(*_control_sets(cells)):
        [data] = cells[name]["connections"]["D"]
        if data not in luts or pins[data] > 2:  # a LUT shares a cell only with its sole load
            make_plain(name)
    for name in chain(*(names for names in _control_sets(cells) if len(names) < _SMALLEST_SET)):
        if cells[name]["type"] != "SB_DFF":
            make_plain(name)


def _in_turns(cells: dict[str, Cell]) -> dict[str, Cell]:
    """Number the cells, since nextpnr places LUTs in order of name, each with its flip-flop.

    Every set is spread evenly through the order. LUTs with no flip-flop fit in any tile, and so go last.
    """
    luts, shuffler = _luts_by_output(cells), random.Random(0)
    turns = {}
    for names in _control_sets(cells):
        shuffler.shuffle(names)
        for place, name in enumerate(names):
            turns[luts[cells[name]["connections"]["D"][0]]] = place / len(names)
    order = sorted(cells, key=lambda name: (turns.get(name, 1), shuffler.random()))
    return {f"{number:05}_{name}": cells[name] for number, name in enumerate(order)}


def _luts_by_output(cells: dict[str, Cell]) -> dict[int, str]:
    return {cell["connections"]["O"][0]: name for name, cell in cells.items() if cell["type"] == "SB_LUT4"}


def _control_sets(cells: dict[str, Cell]) -> list[list[str]]:
    sets = defaultdict(list)
    for name, cell in cells.items():
        if cell["type"] in _FLIP_FLOPS:
            ports = cell["connections"]
            sets[tuple(ports[port][0] for port in _CONTROLS if port in ports)].append(name)
    return list(sets.values())


def _take_controls(flip_flop: Cell, output: int) -> Cell:
    """Make `flip_flop` a plain one, and return the LUT that now enables and resets it, through `output`."""
    ports = flip_flop["connections"]
    reset_value = "S" in ports
    inputs = {
        "I0": ports["D"],
        "I1": ports["Q"] if "E" in ports else ["0"],
        "I2": ports.get("E", ["0"]),
        "I3": ports.get("R", ports.get("S", ["0"])),
    }

    def following(data: int, held: int, enable: int, reset: int) -> int:
        if "E" in ports and not enable:
            return held
        return reset_value if reset else data

    table = sum(following(*(row >> bit & 1 for bit in range(4))) << row for row in range(16))
    flip_flop.update(
        type="SB_DFF",
        port_directions={"C": "input", "D": "input", "Q": "output"},
        connections={"C": ports["C"], "D": [output], "Q": ports["Q"]},
    )
    return {
        "type": "SB_LUT4",
        "parameters": {"LUT_INIT": f"{table:016b}"},
        "port_directions": dict.fromkeys(inputs, "input") | {"O": "output"},
        "connections": inputs | {"O": [output]},
    }
