"""Saves logic cells beside the carry chains, where Yosys's mapping to LUTs does not look."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

from .netlist import CARRY, FLIP_FLOPS, LUT, LUT_PINS, Cell, Levels, Net, Netlist, level, variables

_OPPOSITES = {
    "SB_DFFSR": "SB_DFFSS",
    "SB_DFFSS": "SB_DFFSR",
    "SB_DFFESR": "SB_DFFESS",
    "SB_DFFESS": "SB_DFFESR",
}


class _Load(NamedTuple):
    """While the net `select` is at `level`, a counter loads, and so its sum goes unused."""

    select: Net
    level: int


class _Bit(NamedTuple):
    """A bit of a counter, whose `adder` feeds only its `chooser`. The carry's pin `spare` is a constant."""

    carry: Cell
    spare: str
    adder: Cell
    chooser: Cell


def merge_counter_loads(netlist: Netlist) -> None:
    """Make each bit of a counter that can be loaded one LUT, instead of an adder and a multiplexer.

    The LUT would need a fifth input, because the carry ties one of its pins to the constant that is added.
    But the sum does not matter during a load, so the signal that selects the load can stand for the constant.
    """
    for chain in _chains(netlist):
        bits = {carry: bit for carry in chain if (bit := _bit_of(netlist, carry))}
        selects = variables(
            net for bit in bits.values() for net in bit.chooser.inputs if net != bit.adder.pins["O"]
        )
        loads = [_Load(select, value) for select in selects for value in (0, 1)]
        mergeable = {load: list(_mergeable(netlist, chain, bits, load)) for load in loads}
        if loads and len(mergeable[load := max(loads, key=lambda each: len(mergeable[each]))]) > 1:
            _merge(netlist, mergeable[load], load)


def _chains(netlist: Netlist) -> list[list[Cell]]:
    """Each chain's carries, from the top bit down."""
    chains = []
    for top in netlist.of_type(CARRY):
        if all(cell.type != CARRY for cell in netlist.loads(top.pins["CO"])):
            chains.append([top])
            while lower := netlist.driver(chains[-1][-1].pins["CI"], CARRY):
                chains[-1].append(lower)
    return chains


def _inputs(carry: Cell) -> list[Net]:
    """In the order in which they lie on the last three pins of its cell's LUT."""
    return [carry.pins[pin] for pin in ("I0", "I1", "CI")]


def _bit_of(netlist: Netlist, carry: Cell) -> _Bit | None:
    spares = [pin for pin in ("I0", "I1") if isinstance(carry.pins[pin], str)]
    for adder in netlist.loads(carry.pins["CI"]):
        if (
            len(spares) == 1
            and adder.type == LUT
            and [adder.pins[pin] for pin in LUT_PINS[1:]] == _inputs(carry)
        ):
            match netlist.loads(adder.pins["O"]):
                case [chooser] if chooser.type == LUT and not netlist.is_in_chain(chooser):
                    return _Bit(carry, spares[0], adder, chooser)
    return None


def _mergeable(netlist: Netlist, chain: list[Cell], bits: dict[Cell, _Bit], load: _Load) -> Iterator[_Bit]:
    """The bits that fit one LUT each, among those above which nothing heeds the carry during `load`."""
    for upper, carry in zip([None, *chain], chain, strict=False):
        if not _is_unused(netlist, carry.pins["CO"], load, but_by=upper):
            return
        if carry in bits and len(_free_inputs(bits[carry], load)) <= 1:
            yield bits[carry]


def _is_unused(netlist: Netlist, carried: Net, load: _Load, but_by: Cell | None) -> bool:
    """Whether the net `carried` has no effect during `load`, beyond the next two LUTs."""
    return all(
        cell is but_by
        or _ignores(cell, carried, load)
        or (
            cell.type == LUT
            and all(_ignores(each, cell.pins["O"], load) for each in netlist.loads(cell.pins["O"]))
        )
        for cell in netlist.loads(carried)
    )


def _ignores(cell: Cell, net: Net, load: _Load) -> bool:
    if cell.type != LUT or net == load.select:
        return False
    rows = (dict(zip(cell.inputs, row, strict=True)) for row in product((0, 1), repeat=len(cell.inputs)))
    loading = (row | {load.select: load.level} for row in rows)
    return all(cell.logic(row | {net: 0}) == cell.logic(row | {net: 1}) for row in loading)


def _free_inputs(bit: _Bit, load: _Load) -> list[Net]:
    """What the merged LUT needs besides the carry's inputs. It has one pin for that."""
    placed = {*_inputs(bit.carry), bit.adder.pins["O"], load.select}
    return [net for net in variables([*bit.adder.inputs, *bit.chooser.inputs]) if net not in placed]


def _merge(netlist: Netlist, bits: list[_Bit], load: _Load) -> None:
    # Whenever there is no load, each constant's stand-in has the constant's level.
    stand_ins = {str(1 - load.level): load.select}
    if any(bit.carry.pins[bit.spare] == str(load.level) for bit in bits):
        stand_ins[str(load.level)] = netlist.add_inverter(load.select)
    for bit in bits:
        _merge_bit(netlist, bit, load, stand_ins[str(bit.carry.pins[bit.spare])])


def _merge_bit(netlist: Netlist, bit: _Bit, load: _Load, stand_in: Net) -> None:
    def logic(levels: Levels) -> int:
        known = {**levels, load.select: levels[stand_in] ^ (stand_in != load.select)}
        return bit.chooser.logic(known | {bit.adder.pins["O"]: bit.adder.logic(known)})

    [free] = _free_inputs(bit, load) or ["0"]
    netlist.remove(bit.adder)
    netlist.put(bit.carry.name, CARRY, bit.carry.pins | {bit.spare: stand_in})
    netlist.put_lut(
        bit.chooser.name, [free, *_inputs(netlist.cells[bit.carry.name])], logic, bit.chooser.pins["O"]
    )


def absorb_inverters(netlist: Netlist) -> None:
    """Store inverted each register that is subtracted, because a carry cannot invert its operands.

    Such a register starts at 1 instead of 0 when the chip is configured. A reset gives it its usual value.
    """
    for name in [cell.name for cell in netlist.of_type(*FLIP_FLOPS)]:
        flip_flop = netlist.cells[name]
        stored = flip_flop.pins["Q"]
        readers = netlist.loads(stored)
        inverter = next((cell for cell in readers if _inverts_an_operand(netlist, cell)), None)
        if inverter and all(_can_invert(cell, stored) for cell in readers):
            netlist.remove(inverter)
            _store_inverted(netlist, flip_flop, inverter.pins["O"])
            for reader in dict.fromkeys(netlist.loads(stored)):
                _read_inverted(netlist, reader, stored, inverter.pins["O"])


def _inverts_an_operand(netlist: Netlist, cell: Cell) -> bool:
    return (
        cell.type == LUT
        and len(cell.inputs) == 1
        and [cell.logic({cell.inputs[0]: value}) for value in (0, 1)] == [1, 0]
        and any(load.type == CARRY for load in netlist.loads(cell.pins["O"]))
    )


def _can_invert(reader: Cell, net: Net) -> bool:
    """Whether it costs nothing. A flip-flop that is fed by another has a LUT to spare."""
    on_pins = {pin for pin, each in reader.pins.items() if each == net}
    return reader.type == LUT or (reader.type in FLIP_FLOPS and on_pins == {"D"})


def _store_inverted(netlist: Netlist, flip_flop: Cell, output: Net) -> None:
    pins = {{"R": "S", "S": "R"}.get(pin, pin): net for pin, net in flip_flop.pins.items()} | {"Q": output}
    if lut := netlist.own_lut(flip_flop):
        inputs = [lut.pins[pin] for pin in LUT_PINS]
        netlist.put_lut(lut.name, inputs, lambda levels: 1 - lut.logic(levels), lut.pins["O"])
    else:
        pins["D"] = netlist.add_inverter(pins["D"])
    netlist.put(flip_flop.name, _OPPOSITES.get(flip_flop.type, flip_flop.type), pins)


def _read_inverted(netlist: Netlist, reader: Cell, net: Net, inverse: Net) -> None:
    def logic(levels: Levels) -> int:
        return reader.logic({**levels, net: 1 - levels[inverse]})

    if reader.type == LUT:
        inputs = [inverse if reader.pins[pin] == net else reader.pins[pin] for pin in LUT_PINS]
        netlist.put_lut(reader.name, inputs, logic, reader.pins["O"])
    else:
        netlist.put(reader.name, reader.type, reader.pins | {"D": netlist.add_inverter(inverse)})


def fill_comparators(netlist: Netlist) -> None:
    """Move flip-flops that need no LUT into the cells of comparators, which use only their carries.

    nextpnr gives a carry the cell of the LUT that has the same inputs. So each such flip-flop gets a LUT that
    has those, ignores them, and passes on its data. Those that hold or follow the operands go first, as
    their wires are short.
    """
    idle = [cell for cell in netlist.of_type(*FLIP_FLOPS) if not netlist.own_lut(cell)]
    for chain in _chains(netlist):
        empty = [carry for carry in chain if netlist.loads(carry.pins["CI"]) == [carry]]
        operands = set(variables(net for carry in empty for net in _inputs(carry)))
        near = [cell for cell in idle if _touches(cell, operands)]

        # A chain's flip-flops must be of one control set: that of any which it has, or else the commonest.
        sets = Counter(cell.controls for cell in _flip_flops_in(netlist, chain) or near or idle)
        guests = [
            cell
            for controls, _ in sets.most_common(1)
            for cell in dict.fromkeys(near + idle)
            if cell.controls == controls
        ]
        for carry in empty[: len(guests)]:
            guest = max(guests, key=partial(_touches, nets=set(_inputs(carry))))
            _move_in(netlist, guest, carry)
            guests.remove(guest)
            idle.remove(guest)


def _touches(flip_flop: Cell, nets: set[Net]) -> bool:
    return flip_flop.pins["D"] in nets or flip_flop.pins["Q"] in nets


def _flip_flops_in(netlist: Netlist, chain: list[Cell]) -> list[Cell]:
    luts = [cell for carry in chain for cell in netlist.loads(carry.pins["CO"]) if cell.type == LUT]
    readers = (cell for lut in luts for cell in netlist.loads(lut.pins["O"]))
    return [cell for cell in readers if cell.type in FLIP_FLOPS and netlist.own_lut(cell) in luts]


def _move_in(netlist: Netlist, flip_flop: Cell, carry: Cell) -> None:
    data = flip_flop.pins["D"]
    passed = netlist.add_lut([data, *_inputs(carry)], lambda levels: level(data, levels))
    netlist.put(flip_flop.name, flip_flop.type, flip_flop.pins | {"D": passed})
