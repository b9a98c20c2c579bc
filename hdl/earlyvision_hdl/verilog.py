"""Verilog from a component. Benches and the virtual board both simulate what this returns."""

from amaranth import Signal, Value
from amaranth.back import verilog
from amaranth.lib import wiring


def to_verilog(component: wiring.Component, name: str) -> str:
    """Ports are named by their path, as in `i__payload`; the clock is `clk` and its reset `rst`.

    The constant `ready` of a stream that is always ready is no port, and likewise a constant `valid`.
    """
    members = [
        ("__".join(map(str, path)), Value.cast(value), None)
        for path, _, value in component.signature.flatten(component)
    ]
    ports = [member for member in members if isinstance(member[1], Signal)]
    text: str = verilog.convert(component, name=name, ports=ports, emit_src=False)
    return text
