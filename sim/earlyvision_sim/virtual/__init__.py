"""The virtual board: an image's generated Verilog, compiled by Verilator and served on a pseudo-terminal."""

from .network import Network
from .server import serve, serve_image, serve_netlist
from .verilator import require_tools

__all__ = ["Network", "require_tools", "serve", "serve_image", "serve_netlist"]
