"""A module of Yosys's JSON that can be edited, and that knows who drives and who reads each net."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count, product
from typing import Any

Net = int | str
"""A number, or a string for a constant."""
Levels = Mapping[Net, int]
Logic = Callable[[Levels], int]
"""A function of the levels of some nets."""

LUT, CARRY = "SB_LUT4", "SB_CARRY"
FLIP_FLOPS = ("SB_DFF", "SB_DFFE", "SB_DFFSR", "SB_DFFSS", "SB_DFFESR", "SB_DFFESS")
LUT_PINS = ("I0", "I1", "I2", "I3")
_OUTPUTS = ("O", "Q", "CO")


class Cell:
    """`pins` has the net on each pin of one bit. It is a copy, so change a cell only by replacing it."""

    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        self.name, self.fields, self.type = name, fields, fields["type"]
        self.pins: dict[str, Net] = {
            pin: nets[0] for pin, nets in fields["connections"].items() if len(nets) == 1
        }

    @property
    def inputs(self) -> list[Net]:
        """A LUT's inputs, without constants or repeats."""
        return variables(self.pins[pin] for pin in LUT_PINS)

    @property
    def controls(self) -> tuple[Net, ...]:
        """A flip-flop's enable and reset. Those of a tile must all have the same."""
        return tuple(self.pins[pin] for pin in ("E", "R", "S") if pin in self.pins)

    def logic(self, levels: Levels) -> int:
        """A LUT's output."""
        row = sum(level(self.pins[pin], levels) << bit for bit, pin in enumerate(LUT_PINS))
        return int(self.fields["parameters"]["LUT_INIT"], 2) >> row & 1


class Netlist:
    def __init__(self, module: dict[str, Any]) -> None:
        self.cells: dict[str, Cell] = {}
        self._drivers: dict[Net, Cell] = {}
        self._loads: dict[Net, list[Cell]] = defaultdict(list)
        self._ports = {net for port in module.get("ports", {}).values() for net in port["bits"]}
        for name, fields in module["cells"].items():
            self._add(Cell(name, fields))
        named = (net for wire in module["netnames"].values() for net in wire["bits"])
        self._new_nets = count(
            max(net for net in (*named, *self._loads, *self._drivers) if isinstance(net, int)) + 1
        )

    def of_type(self, *types: str) -> list[Cell]:
        return [cell for cell in self.cells.values() if cell.type in types]

    def driver(self, net: Net, *types: str) -> Cell | None:
        """The LUT, carry or flip-flop that drives `net`, if it is of one of `types`."""
        cell = self._drivers.get(net)
        return cell if cell and cell.type in types else None

    def loads(self, net: Net) -> list[Cell]:
        """The cells that read `net`, once for each pin. A port of the module counts as a cell."""
        return self._loads[net] + [Cell("", {"type": "port", "connections": {}})] * (net in self._ports)

    def own_lut(self, flip_flop: Cell) -> Cell | None:
        """The LUT that shares a logic cell with `flip_flop`, which must be its only load."""
        data = flip_flop.pins["D"]
        return self.driver(data, LUT) if len(self.loads(data)) == 1 else None

    def is_in_chain(self, lut: Cell) -> bool:
        """Whether `lut` lies in a carry chain's cells, where its inputs must keep their pins."""
        operands = [lut.pins["I1"], lut.pins["I2"]]
        return bool(self.driver(lut.pins["I3"], CARRY)) or any(
            cell.type == CARRY and [cell.pins["I0"], cell.pins["I1"]] == operands
            for net in variables(operands)
            for cell in self.loads(net)
        )

    def put(self, name: str, kind: str, pins: Mapping[str, Net], **parameters: str) -> None:
        """Add a LUT, a carry or a flip-flop, in place of any cell of that name."""
        if name in self.cells:
            self.remove(self.cells[name])
        fields = {
            "type": kind,
            "parameters": parameters,
            "port_directions": {pin: "output" if pin in _OUTPUTS else "input" for pin in pins},
            "connections": {pin: [net] for pin, net in pins.items()},
        }
        self._add(Cell(name, fields))

    def put_lut(self, name: str, inputs: Sequence[Net], logic: Logic, output: Net) -> None:
        """Put a LUT that has `inputs` on its first pins."""
        pins = dict(zip(LUT_PINS, [*inputs, *"0" * (len(LUT_PINS) - len(inputs))], strict=True))
        rows = product((1, 0), repeat=len(LUT_PINS))
        table = (logic(dict(zip(pins.values(), reversed(row), strict=True))) for row in rows)
        self.put(name, LUT, pins | {"O": output}, LUT_INIT="".join(map(str, table)))

    def add_lut(self, inputs: Sequence[Net], logic: Logic) -> Net:
        """Add a LUT, and return its output."""
        output = next(self._new_nets)
        self.put_lut(f"fitted_{output}", inputs, logic, output)
        return output

    def add_inverter(self, net: Net) -> Net:
        return self.add_lut([net], lambda levels: 1 - level(net, levels))

    def remove(self, cell: Cell) -> None:
        del self.cells[cell.name]
        for net, is_output in _ends(cell):
            if is_output:
                del self._drivers[net]
            else:
                self._loads[net].remove(cell)

    def _add(self, cell: Cell) -> None:
        self.cells[cell.name] = cell
        for net, is_output in _ends(cell):
            if is_output:
                self._drivers[net] = cell
            else:
                self._loads[net].append(cell)


def level(net: Net, levels: Levels) -> int:
    return levels[net] if isinstance(net, int) else int(net == "1")


def variables(nets: Iterable[Net]) -> list[Net]:
    """`nets`, without constants or repeats."""
    return [net for net in dict.fromkeys(nets) if isinstance(net, int)]


def _ends(cell: Cell) -> list[tuple[Net, bool]]:
    """Each net that `cell` touches, and whether it drives it. Only editable cells count as drivers."""
    editable = cell.type in (LUT, CARRY, *FLIP_FLOPS)
    connections = cell.fields["connections"].items()
    return [
        (net, editable and pin in _OUTPUTS)
        for pin, nets in connections
        for net in nets
        if isinstance(net, int)
    ]
