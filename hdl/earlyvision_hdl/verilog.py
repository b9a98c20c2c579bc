"""Verilog from a component. Benches and the virtual board both simulate what this returns."""

from amaranth.back import verilog
from amaranth.lib import wiring

from .copies import Library, named_ports


def to_verilog(component: wiring.Component, name: str) -> str:
    """Ports are named by their path, as in `i__payload`; the clock is `clk` and its reset `rst`."""
    library = Library()
    top = verilog.convert(component, name, library, ports=named_ports(component), emit_src=False)
    shared = (
        verilog.convert(design, module, library, ports=ports, emit_src=False)
        for module, (design, ports) in library.items()
    )
    return "".join([*shared, top])
