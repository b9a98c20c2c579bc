"""Verilog from a component. Benches and the virtual board both simulate what this returns."""

import gc
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from amaranth.back import rtlil, verilog
from amaranth.lib import wiring

from .copies import Library, named_ports

ZEROED_MEMORY = re.compile(
    r"  initial begin\n(?:    (?P<name>\S+ ?)\[(?P<last>\d+)\] = \d+'[hd]0+;\n)++  end\n"
)
"""How Yosys writes the first contents of a memory that starts empty, which take a line for each word."""


def to_verilog(component: wiring.Component, name: str) -> str:
    """Ports are named by their path, as in `i__payload`; the clock is `clk` and its reset `rst`.

    Every module's name starts with `name`.
    """
    return _convert(verilog.convert, component, name)


def to_rtlil(component: wiring.Component, name: str, library: Library | None = None) -> str:
    """Return the same design as RTLIL, Yosys's own language. A `library` may supply a vendor's cells."""
    return _convert(rtlil.convert, component, name, library)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Elaboration keeps millions of objects, and the garbage collector would take half its time on them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@collector_paused()
def _convert(
    convert: Callable[..., str], component: wiring.Component, name: str, library: Library | None = None
) -> str:
    library = Library(prefix=f"{name}_") if library is None else library
    top = convert(component, name, library, ports=named_ports(component), emit_src=False)
    shared = (
        convert(design, module, library, ports=ports, emit_src=False)
        for module, (design, ports) in library.items()
    )
    return "".join([*shared, top])
