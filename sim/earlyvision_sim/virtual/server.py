"""Runs a virtual board behind a pseudo-terminal."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from earlyvision_firmware.images import Image, find_image
from earlyvision_hdl.spec.errors import DeviceError, InputError

from .compiler import compile_board
from .netlist import compile_netlist

READ_DELAY_PS = 4000
"""A guess at the time from the FPGA's clock pad to the SDRAM, and back to its data pads."""


def serve(
    board: str, engine: str, progress: bool = False, *, cable: int | None = None
) -> AbstractContextManager[str]:
    """`serve_image`, for the usual image of `engine` on `board`."""
    return serve_image(find_image(board, engine), progress, cable=cable)


@contextmanager
def serve_image(
    image: Image,
    progress: bool = False,
    *,
    read_delay_ps: int = READ_DELAY_PS,
    dead_mask: int = 0,
    cable: int | None = None,
) -> Iterator[str]:
    """Power a virtual board up, and yield the path of its serial port. The first use compiles it.

    If the simulation stops, as it does when a rule of the SDRAM is broken, the port closes, and leaving
    the block raises `DeviceError` with the reason. `dead_mask` holds those SDRAM data lines low.
    With a `cable`, the board has an Ethernet module. That is a file descriptor, such as a `Network`'s or a
    TAP device's, on which each read and each write is one frame without its check sequence.
    """
    with _power(compile_board(image, progress), image.clock_hz, read_delay_ps, dead_mask, cable) as path:
        yield path


@contextmanager
def serve_netlist(image: Image, netlist: Path, progress: bool = False) -> Iterator[str]:
    """`serve_image`, for the `netlist` that a build of `image` left. Each bit crosses the UART's pins."""
    with _power(compile_netlist(image, netlist, progress), image.clock_hz, READ_DELAY_PS) as path:
        yield path


@contextmanager
def _power(
    program: Path, clock_hz: int, read_delay_ps: int, dead_mask: int = 0, cable: int | None = None
) -> Iterator[str]:
    import tty  # Windows lacks it, and must get as far as `require_tools`

    board_end, host_end = os.openpty()
    # The host's end stays open here, so that the port outlives each program that opens and closes it.
    with os.fdopen(host_end), os.fdopen(board_end) as line:
        tty.setraw(host_end)
        numbers = (board_end, 10**12 // clock_hz, read_delay_ps, dead_mask, -1 if cable is None else cable)
        try:
            process = subprocess.Popen(
                [program, *map(str, numbers)],
                pass_fds=[board_end] if cable is None else [board_end, cable],
                stdin=subprocess.PIPE,  # it runs until this closes, and so dies with its parent
                stderr=subprocess.PIPE,
                text=True,
                start_new_session=True,  # Ctrl-C is for the parent, which may still want to abort a job
            )
        except OSError as error:
            raise InputError(
                f"cannot run {program}: {error.strerror}; keep the cache on a disk that allows programs"
            ) from error
        line.close()
        try:
            yield os.ttyname(host_end)
        except DeviceError as error:
            if process.poll() is None and os.WIFSTOPPED(
                os.waitpid(process.pid, os.WNOHANG | os.WUNTRACED)[1]
            ):
                raise DeviceError(
                    "the virtual board is frozen, since its process was suspended: repeat the job"
                ) from error
            raise
        finally:
            stopped = process.poll() is not None
            process.kill()  # a suspended process heeds no other signal
            _, reason = process.communicate()
            if stopped or reason:
                raise DeviceError(f"the virtual board stopped: {reason.strip() or 'it was killed'}")
