"""Loads a bitstream onto a board, through openFPGALoader."""

from pathlib import Path

from earlyvision_hdl.spec.errors import BuildError, DeviceError, InputError, MissingToolError

from .boards.base import Board
from .progress import step
from .toolchain import Tool, native_tool


def find_loader(board: Board, *, persistent: bool) -> Tool:
    """openFPGALoader, if `board` can be loaded so. Call it before a build, to be refused early."""
    if not persistent and not board.loads_to_ram:
        raise InputError(f"the {board.name} loads only from its flash; overwrite that with --persistent")
    if (loader := native_tool("openFPGALoader")) is None:
        raise MissingToolError("flashing needs openFPGALoader; install it with your package manager")
    return loader


def flash(board: Board, bitstream: Path, progress: bool = False, *, persistent: bool = False) -> None:
    """Load the FPGA until its power goes or, if `persistent`, overwrite the board's flash."""
    loader = find_loader(board, persistent=persistent)
    if not bitstream.is_file():
        raise InputError(f"there is no bitstream {bitstream}; build it first")
    target = "--write-flash" if persistent else "--write-sram"
    try:
        with step(f"Loading {bitstream.name}", progress):
            loader.run(["--board", board.loader_name, target, str(bitstream.absolute())], bitstream.parent)
    except BuildError as error:
        raise DeviceError(f"{error}; check the cable, and that you may open the USB device") from None
