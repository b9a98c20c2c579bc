"""The virtual board: an image's generated Verilog, compiled by Verilator and served on a pseudo-terminal."""

from .server import serve, serve_image, serve_netlist

__all__ = ["serve", "serve_image", "serve_netlist"]
