"""A flat view of a netlist in Yosys's JSON, which nextpnr writes too."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

Net = tuple[str, int] | str
"""The path of a module's instance and a number in it; or a constant, `LOW` or `HIGH`."""
LOW, HIGH = "0", "1"

_PACKED_CONSTANTS = {"$PACKER_GND_NET": LOW, "$PACKER_VCC_NET": HIGH}


class Source(NamedTuple):
    """What drives a pin."""

    net: Net
    inverted: bool = False

    def invert(self, inverted: bool) -> "Source":
        if self.net in (LOW, HIGH):
            return Source(HIGH if (self.net == HIGH) != inverted else LOW)
        return Source(self.net, self.inverted != inverted)


NOTHING = Source("nothing")
"""Stands for a pin that is left open, or for a primitive that is not in the routed design."""


class ControlPin(NamedTuple):
    """A clock, an enable or a reset of one primitive."""

    name: str
    asked: Source
    routed: Source


@dataclass(frozen=True)
class Cell:
    name: str
    type: str
    parameters: Mapping[str, str]
    attributes: Mapping[str, str]
    pins: Mapping[str, Net]
    """Those of one bit that are connected."""

    def setting(self, name: str, default: str = "") -> str:
        return str(self.parameters.get(name, default)).strip()


@dataclass(frozen=True)
class Netlist:
    cells: Mapping[str, Cell]
    names: Mapping[str, Net]
    """A net may have several. They are written as nextpnr writes them."""

    @classmethod
    def of(cls, design: Mapping[str, Any]) -> "Netlist":
        """The module `top` of `design`, with its hierarchy flattened."""
        cells: dict[str, Cell] = {}
        names: dict[str, Net] = {}
        merged: dict[Net, Net] = {}

        def root(net: Net) -> Net:
            while net in merged:
                net = merged[net]
            return net

        def add(module: Mapping[str, Any], path: str) -> None:
            def net(bit: int | str, within: str = path) -> Net:
                return bit if isinstance(bit, str) else (within, bit)

            for name, wire in module["netnames"].items():
                names.update((path + label, net(bit)) for label, bit in _bit_names(name, wire))
            for name, cell in module["cells"].items():
                inner, wires = design["modules"].get(cell["type"]), cell["connections"]
                if inner is None or "blackbox" in inner["attributes"] or "whitebox" in inner["attributes"]:
                    pins = {pin: net(bits[0]) for pin, bits in wires.items() if len(bits) == 1}
                    cells[path + name] = Cell(
                        path + name, cell["type"], cell["parameters"], cell.get("attributes", {}), pins
                    )
                    continue
                add(inner, f"{path}{name}.")
                for port, bits in wires.items():
                    for outside, inside in zip(bits, inner["ports"][port]["bits"], strict=False):
                        ends = {root(net(outside)), root(net(inside, f"{path}{name}."))}
                        kept, *others = sorted(ends, key=lambda end: (isinstance(end, tuple), str(end)))
                        merged.update(dict.fromkeys(others, kept))

        add(design["modules"]["top"], "")
        return cls(cells, names)._with_nets({net: root(net) for net in merged})

    def named_as(self, asked: "Netlist", buffers: Mapping[str, tuple[str, str]]) -> "Netlist":
        """This routed design, with each net that `asked` has too in its terms, and `buffers` seen through."""
        nets: dict[Net, Net] = {}
        for name, net in self.names.items():
            label = re.sub(r"__unique__\d+$", "", name)
            nets[net] = _PACKED_CONSTANTS.get(label) or asked.names.get(label, name)
        for cell in self.cells.values():
            source, sink = (cell.pins.get(pin) for pin in buffers.get(cell.type, ("", "")))
            if source and sink:
                nets[sink] = nets[source]
        return self._with_nets(nets)

    def at(self, net: Net | None, pin: str) -> list[Cell]:
        """The cells that have `net` on a pin of this name."""
        return self._by_pin.get((net, pin), [])

    def pads(self, resource: str) -> dict[str, Cell]:
        """The cells on the ports of an Amaranth resource, by port."""
        ports = {name: net for name, net in self.names.items() if re.match(rf"{resource}_\d+__.*io\b", name)}
        return {
            port: pad
            for port, net in ports.items()
            for pin in ("B", "PACKAGE_PIN")
            for pad in self.at(net, pin)
        }

    def describe(self, source: Source) -> str:
        names = (name for name, net in self.names.items() if net == source.net)
        name = source.net if isinstance(source.net, str) else min(names, key=lambda n: ("$" in n, len(n)))
        return "the inverse of " * source.inverted + name

    @cached_property
    def _by_pin(self) -> dict[tuple[Net | None, str], list[Cell]]:
        found: dict[tuple[Net | None, str], list[Cell]] = defaultdict(list)
        for cell in self.cells.values():
            for pin, net in cell.pins.items():
                found[net, pin].append(cell)
        return found

    def _with_nets(self, nets: Mapping[Net, Net]) -> "Netlist":
        cells = {
            name: replace(cell, pins={pin: nets.get(net, net) for pin, net in cell.pins.items()})
            for name, cell in self.cells.items()
        }
        return Netlist(cells, {name: nets.get(net, net) for name, net in self.names.items()})


def _bit_names(name: str, wire: Mapping[str, Any]) -> Iterator[tuple[str, int | str]]:
    bits, offset = wire["bits"], wire.get("offset", 0)
    if len(bits) == 1 and not offset:
        yield name, bits[0]
        return
    for index, bit in enumerate(bits[::-1] if wire.get("upto") else bits, offset):
        yield f"{name}[{index}]", bit
