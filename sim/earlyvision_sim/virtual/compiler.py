"""Compiles an image into the program that is its virtual board."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import earlyvision_firmware
import earlyvision_hdl
from earlyvision_firmware.boards.checks import blame
from earlyvision_firmware.images import Image
from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.store.sdram.controller import SdramStore
from earlyvision_hdl.verilog import to_rtlil, to_verilog

from .hints import for_verilator
from .verilator import compile_program


def compile_board(image: Image, progress: bool = False) -> Path:
    """The program, from the cache if neither the image, the sources nor the tools have changed."""

    def generate(work: Path) -> list[str]:
        system = image.system()
        (work / "system.v").write_text(for_verilator(to_verilog(system, "system")))
        parts = [name for name, has in (("SDRAM", system.has_pins), ("ETHERNET", system.has_phy)) if has]
        defines = [word for name in parts for word in (f"-D{name}", "-CFLAGS", f"-D{name}")]
        return ["--x-assign", "fast", "--x-initial", "fast", *defines, "board.v", "system.v"]

    inputs = [repr(image.identity).encode(), _frame_store(image), version("amaranth").encode(), *_sources()]
    return compile_program(f"virtual {image.board.name}", inputs, generate, progress)


def _frame_store(image: Image) -> bytes:
    """What decides the frame store, which with the identity is all that a board adds to the system.

    For a user's own `store` method that is the netlist, which follows a change in any file that it uses.
    """
    method = image.board.store
    if method.__module__.startswith(f"{earlyvision_firmware.__name__}."):
        return method.__qualname__.encode()
    store = image.store()
    with blame(image.board.reference):
        netlist = to_rtlil(store, "store")
    if "pins" in store.signature.members and not isinstance(store, SdramStore):
        raise InputError(
            f"the virtual board has no model of the {image.board.name}'s memory chip; use --device model"
        )
    return netlist.encode()


def _sources() -> Iterator[bytes]:
    for folder in (*earlyvision_hdl.__path__, *earlyvision_firmware.__path__):
        yield from (file.read_bytes() for file in sorted(Path(folder).rglob("*.py")))
