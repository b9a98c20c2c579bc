"""Removes repetition from generated Verilog, and changes no logic.

Amaranth writes a module for every instance, and Verilator would compile each. One copy of a stage's code
compiles sooner, and runs faster because it stays in the processor's cache. Stages differ only in the
register addresses that they answer to, so those constants become ports of the one copy.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import count, groupby

_LEAST_SHARERS = 8
"""Rarer modules run faster when Verilator inlines them."""

_ZEROED_MEMORY = re.compile(r"  initial begin\n(?:    \S+ ?\[\d+\] = \d+'[hd]0+;\n)++  end\n")
_SERIAL_NUMBER = re.compile(r"(?<=:dump_module)\$\d+")  # of the dummy register that Yosys gives each module
_MODULE = re.compile(r"^module (\S+?) ?\((.*?)\);\n(.*?)^endmodule\n", re.MULTILINE | re.DOTALL)
_INSTANCE = re.compile(r"^  (\\\S+)  (\S+) +\($", re.MULTILINE)
_PORT = re.compile(r"^(  (?:input|output) (?!clk;).*);$", re.MULTILINE)
_COMPARAND = re.compile(r"(?<= == )(\d+)'h([0-9a-f]+)(?=;$)", re.MULTILINE)


@dataclass(frozen=True)
class _Module:
    name: str
    """Its path in the design."""
    ports: str
    body: str

    @property
    def depth(self) -> int:
        return self.name.count(".")


def shrink(verilog: str) -> str:
    """The same design for Verilator, whose memories start as zeros, with one copy of each repeated module."""
    verilog = _SERIAL_NUMBER.sub("", _ZEROED_MEMORY.sub("", verilog))
    modules = sorted((_Module(*parts) for parts in _MODULE.findall(verilog)), key=lambda each: -each.depth)

    kept: list[_Module] = []
    stand_ins: dict[str, tuple[str, str]] = {}  # for each name: the kept module's, and its constant ports

    def redirect(instance: re.Match[str]) -> str:
        name, constants = stand_ins[instance[1]]
        return f"  {name}  {instance[2]} ({constants}"

    for _, level in groupby(modules, key=lambda each: each.depth):
        families = defaultdict(list)
        for module in level:
            body = _INSTANCE.sub(redirect, module.body)
            families[module.ports, _COMPARAND.sub(r"\1", body)].append(replace(module, body=body))
        for family in families.values():
            merged, connections = _merge(family)
            kept.append(merged)
            for module, constants in zip(family, connections, strict=True):
                stand_ins[module.name] = merged.name, constants

    return "".join(f"module {each.name} ({each.ports});\n{_mark(each, kept)}endmodule\n" for each in kept)


def _merge(family: list[_Module]) -> tuple[_Module, list[str]]:
    """One module for several that differ only in comparands, and the connections that make it each."""
    comparands = [_COMPARAND.findall(module.body) for module in family]
    lifted = {n: f"constant_{n}" for n, row in enumerate(zip(*comparands, strict=True)) if len(set(row)) > 1}
    first, place = family[0], count()
    ports = ", ".join([*lifted.values(), first.ports])
    inputs = "".join(f"  input [{comparands[0][n][0]} - 1:0] {port};\n" for n, port in lifted.items())
    body = _COMPARAND.sub(lambda comparand: lifted.get(next(place), comparand[0]), first.body)
    connections = [
        "".join(f".{port}({own[n][0]}'h{own[n][1]}), " for n, port in lifted.items()) for own in comparands
    ]
    return _Module(first.name, ports, inputs + body), connections


def _mark(module: _Module, design: list[_Module]) -> str:
    """The body, with what makes Verilator compile it once if it has many instances."""
    if sum(parent.body.count(f"\n  {module.name}  ") for parent in design) < _LEAST_SHARERS:
        return module.body
    # Public ports stop Verilator from fitting the code to each instance's neighbours.
    return "  /*verilator no_inline_module*/\n" + _PORT.sub(r"\1 /*verilator public_flat_rd*/;", module.body)
