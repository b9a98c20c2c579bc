"""Eases the placement of a netlist, and changes no behaviour.

The eight flip-flops of a tile share one enable and one reset: a *control set*. nextpnr gives each tile to the
first set that lands on it, and fails if a later set finds no tile left. So there must be few sets, and they
must take turns.
"""

import random
from collections import defaultdict
from itertools import chain
from typing import Any

from .netlist import FLIP_FLOPS, LUT_PINS, Cell, Levels, Net, Netlist, level, variables

_SMALLEST_SET = 4


def merge_control_sets(netlist: Netlist) -> None:
    """Do in a LUT the controls of each flip-flop whose logic cell has room for them, and of small sets."""
    for flip_flop in chain(*_control_sets(netlist)):
        lut = netlist.own_lut(flip_flop)
        if not lut:
            _take_controls(netlist, flip_flop, None)
        elif not netlist.is_in_chain(lut) and len(_inputs(flip_flop, lut)) <= len(LUT_PINS):
            _take_controls(netlist, flip_flop, lut)
    for flip_flop in chain(*(each for each in _control_sets(netlist) if len(each) < _SMALLEST_SET)):
        if flip_flop.type != "SB_DFF":
            _take_controls(netlist, flip_flop, None)


def in_turns(netlist: Netlist) -> dict[str, dict[str, Any]]:
    """Return the cells for Yosys's JSON, numbered, since nextpnr places LUTs in order of name.

    Each takes its flip-flop along. Every set is spread evenly through the order. LUTs with no flip-flop fit
    in any tile, and so go last.
    """
    shuffler, turns = random.Random(0), {}
    for flip_flops in _control_sets(netlist):
        shuffler.shuffle(flip_flops)
        for place, flip_flop in enumerate(flip_flops):
            turns[netlist.own_lut(flip_flop)] = place / len(flip_flops)
    order = sorted(netlist.cells.values(), key=lambda cell: (turns.get(cell, 1), shuffler.random()))
    return {f"{number:05}_{cell.name}": cell.fields for number, cell in enumerate(order)}


def _control_sets(netlist: Netlist) -> list[list[Cell]]:
    sets = defaultdict(list)
    for cell in netlist.of_type(*FLIP_FLOPS):
        sets[cell.controls].append(cell)
    return list(sets.values())


def _inputs(flip_flop: Cell, lut: Cell | None) -> list[Net]:
    """What the next state depends on, when the data comes through `lut`."""
    pins = flip_flop.pins
    data = lut.inputs if lut else [pins["D"]]
    held = [pins["Q"]] if "E" in pins else []
    return variables([*data, *held, *flip_flop.controls])


def _take_controls(netlist: Netlist, flip_flop: Cell, lut: Cell | None) -> None:
    """Make `flip_flop` a plain one, behind a new LUT that enables and resets it, and that replaces `lut`."""
    pins = flip_flop.pins

    def following(levels: Levels) -> int:
        if not level(pins.get("E", "1"), levels):
            return levels[pins["Q"]]
        if level(pins.get("R", pins.get("S", "0")), levels):
            return int("S" in pins)
        return lut.logic(levels) if lut else level(pins["D"], levels)

    if lut:
        netlist.remove(lut)
    data = netlist.add_lut(_inputs(flip_flop, lut), following)
    netlist.put(flip_flop.name, "SB_DFF", {"C": pins["C"], "D": data, "Q": pins["Q"]})
