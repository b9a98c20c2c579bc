"""Writes a bitstream to a board, through openFPGALoader."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from earlyvision_hdl.spec.errors import DeviceError, InputError

from .boards import BOARDS
from .boards.base import Board
from .loader import QUERY_SECONDS, Adapter, Loader, complaints, failure
from .progress import step

Bootloader = Literal["keep", "overwrite"]

RAM_SECONDS, FLASH_SECONDS = 300.0, 1800.0
"""Bounds on a write. A ULX3S's adapter takes some minutes to fill its flash."""

_FINISHED = {"Disable configuration: DONE", "Refresh: DONE", "Wait for CDONE DONE"}
"""The loader's last step for an ECP5's RAM, for its flash, and for an iCE40."""
_SENT = {"Done"}
"""The end of a progress bar, which is all that every release of the loader prints for other FPGAs."""

_PARTS = {0x21111043: "LFE5U-12F", 0x41111043: "LFE5U-25F", 0x41112043: "LFE5U-45F", 0x41113043: "LFE5U-85F"}
"""By JTAG IDCODE."""
_WITHOUT_VERSION = 0x0FFFFFFF
"""The loader's `--detect` may drop an IDCODE's top digit, which alone tells a 12F from a 25F."""


@dataclass(frozen=True)
class Target:
    """A board that is plugged in, and where its bitstream goes."""

    board: Board
    loader: Loader
    adapter: Adapter
    others: Sequence[Adapter]
    """Adapters with the same USB id, which are left alone."""
    persistent: bool
    bootloader: Bootloader | None

    @property
    def selection(self) -> list[str]:
        # The loader ignores `--ftdi-serial` for an iCE40. It ignores `--busdev-num` on bus 0, and some
        # releases read that in hexadecimal. Either way it would open another board.
        assert self.board.loader_name is not None
        return ["--board", self.board.loader_name, "--cable-index", str(self.adapter.index)]


def find_target(
    board: Board,
    *,
    adapter: str | None = None,
    persistent: bool = False,
    bootloader: Bootloader | None = None,
) -> Target:
    """Check all that can be checked without a bitstream. Call it before a build, to be refused early.

    `adapter` is a serial number or BUS:DEVICE, and is needed if there are several. `persistent` writes the
    flash instead of the FPGA's RAM; on a board that may have a bootloader there, `bootloader` is needed too.
    """
    if board.loader_name is None or board.usb_id is None:
        raise InputError(
            f"the {board.name} does not say how openFPGALoader reaches it; give its class `loader_name` and "
            "`usb_id`, or use `build` and load the bitstream with the board's own programmer"
        )
    if not persistent and not board.loads_to_ram:
        raise InputError(f"the {board.name} loads only from its flash; overwrite that with --persistent")
    at_risk = persistent and board.bootloader_bytes > 0
    if at_risk and not bootloader:
        raise InputError(
            f"the {board.name}'s flash may begin with a bootloader; add `--bootloader keep` to write the "
            "image after it, or `--bootloader overwrite` if there is none or you want none"
        )
    if bootloader and not at_risk:
        raise InputError("--bootloader is for --persistent, on a board that can have one; leave it out")

    loader = Loader()
    present = loader.adapters(board.usb_id)
    if not present:
        usb_id = "{:04x}:{:04x}".format(*board.usb_id)
        raise DeviceError(f"no {board.name} is plugged in (USB {usb_id}); check that its cable carries data")
    chosen = _choose(board, present, adapter)
    target = Target(
        board, loader, chosen, [each for each in present if each != chosen], persistent, bootloader
    )
    if board.part in _PARTS.values():
        _check_fpga(target)
    return target


def flash(target: Target, bitstream: Path, progress: bool = False) -> None:
    """Write `bitstream`, or raise `DeviceError`. Only the board's own answer can show that it then runs."""
    if not bitstream.is_file():
        raise InputError(f"there is no bitstream {bitstream}; build it first")
    options = ["--write-flash", "--verify"] if target.persistent else ["--write-sram"]
    if target.bootloader == "keep":
        options += ["--offset", str(target.board.bootloader_bytes)]
    elif target.bootloader == "overwrite":
        options.append("--unprotect-flash")  # a bootloader protects itself
    with step(f"Loading {bitstream.name}", progress):
        status, lines = target.loader.run(
            [*target.selection, *options, str(bitstream.absolute())],
            FLASH_SECONDS if target.persistent else RAM_SECONDS,
        )
    if mismatch := re.search(r"hardware requires 0x(\w{8})", "\n".join(lines)):
        idcode = int(mismatch[1], 16)
        raise _wrong_fpga(target.board, idcode, [part for code, part in _PARTS.items() if code == idcode])
    last_steps = _FINISHED if target.board.part.startswith(("LFE5", "iCE40")) else _SENT
    if status or complaints(lines) or last_steps.isdisjoint(lines):
        raise failure(status, lines)


def _choose(board: Board, present: Sequence[Adapter], name: str | None) -> Adapter:
    fitting = [adapter for adapter in present if name is None or adapter.is_named(name)]
    if not fitting:
        raise DeviceError(f"there is no adapter {name}; choose from {', '.join(map(str, present))}")
    if len(fitting) > 1:
        raise InputError(
            f"{len(fitting)} adapters could be the {board.name}: {', '.join(map(str, fitting))}; "
            "give --adapter one's serial number or BUS:DEVICE"
        )
    return fitting[0]


def _check_fpga(target: Target) -> None:
    status, lines = target.loader.run([*target.selection, "--detect"], QUERY_SECONDS)
    if status:
        raise failure(status, lines)
    if not (found := re.search(r"^idcode 0x(\w+)", "\n".join(lines), re.MULTILINE)):
        raise DeviceError(f"no FPGA answers on adapter {target.adapter}; check that it is the board's")
    idcode = int(found[1], 16)
    parts = [part for code, part in _PARTS.items() if idcode in (code, code & _WITHOUT_VERSION)]
    if target.board.part not in parts:
        raise _wrong_fpga(target.board, idcode, parts)


def _wrong_fpga(board: Board, idcode: int, parts: Sequence[str]) -> DeviceError:
    wanted = f"the {board.name}'s {board.part}"
    if not parts:
        return DeviceError(
            f"the board's FPGA has IDCODE {idcode:#010x}, so it is not {wanted}; check the board"
        )
    names = [name for name, other in BOARDS.items() if other.part in parts]
    remedy = f"name the board {' or '.join(sorted(names))}" if board.name in BOARDS else "check its platform"
    return DeviceError(
        f"the board's FPGA is the wrong size, an {' or '.join(parts)} and not {wanted}; {remedy}"
    )
