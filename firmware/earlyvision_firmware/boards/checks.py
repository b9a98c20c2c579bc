"""Turns a fault in a plug-in board into one line that names it."""

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Any

from amaranth.build import Platform
from amaranth.hdl import UnusedElaboratable

from earlyvision_hdl.spec.errors import EarlyVisionError, InputError
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.spec.networks import NETWORKS, Size
from earlyvision_hdl.spec.packets import MAX_WORDS, READ_UNIT_WORDS, Identity

from .base import Board

_NAME = re.compile(r"[a-z][-\w]{1,39}", re.ASCII)
"""A name goes into the image's identity, and into the names of files."""


@contextmanager
def blame(board: str) -> Iterator[None]:
    """Around a board's own code, which may raise anything."""
    try:
        yield
    except EarlyVisionError:
        raise
    except (Exception, SystemExit) as error:
        # Amaranth would go on to warn of every part of the design that was left unfinished.
        warnings.simplefilter("ignore", UnusedElaboratable)
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise InputError(f"cannot use the board {board}: {cause}; -v shows where") from error


def checked(found: object, reference: str, *, name: str | None = None) -> Board:
    """A board from a subclass or an instance, under `name` if that is given, once it is known to be whole."""
    with blame(reference):
        board = found() if isinstance(found, type) and issubclass(found, Board) else found
        if not isinstance(board, Board):
            raise InputError(f"the board {reference} is not a subclass of earlyvision_firmware.boards.Board")
        board = copy(board)
        board.name, board.reference = name or board.name, reference
        if fault := next(_faults(board), None):
            raise InputError(f"the board {reference} {fault}")
        link: dict[str, Any] = {
            "fifo_bytes": board.fifo_bytes,
            "coded": board.coded,
            "ethernet": board.ethernet,
        }
        Identity(board.name, "", Limits(1, 1, board.memory_words), board.clock_hz, **link)
    return board


def _faults(board: Board) -> Iterator[str]:
    """Each check may rely on those before it, so only the first fault is to be taken."""
    if not _NAME.fullmatch(board.name):
        yield f"is named {board.name!r}; use 2 to 40 letters, digits, - or _, from a lower-case letter on"
    if missing := [name for name in ("platform_class", "memory_words") if not hasattr(board, name)]:
        yield f"has no `{'` or `'.join(missing)}`; add that to its class"
    if not _is_count(board.memory_words):
        yield f"has {board.memory_words!r} for `memory_words`; give a positive integer"
    if board.coded and board.memory_words <= (longest := MAX_WORDS * READ_UNIT_WORDS):
        yield f"is `coded`, which needs over {longest:,} `memory_words` for its longest read"

    platform = board.platform(vendor_cells=False)
    if not isinstance(platform, Platform) or ("uart", 0) not in platform.resources:
        yield "has no `uart` resource; give it an Amaranth platform that has one"
    for hz in (board.clock_hz, *board.clocks_hz, board.safe_clock_hz):
        if not _is_count(hz):
            yield f"has a clock of {hz!r}; give hertz as an integer, such as 100_000_000"
        if hz not in board.clocks_hz:
            yield f"has a clock of {hz} Hz that is not among its `clocks_hz`; add it to them"

    if not isinstance(board.sizes, Mapping) or not (board.sizes or any(map(board.sizes_of, NETWORKS))):
        yield 'has no `sizes`; say what it holds, as in sizes = {"surface": Size(stages=2, line_width=256)}'
    for engine in board.sizes:
        if engine not in NETWORKS:
            yield f"has a size for {engine!r}, which is no engine; choose from {', '.join(NETWORKS)}"
        sizes = board.sizes_of(engine)
        if not isinstance(sizes, Sequence) or not all(
            isinstance(size, Size) and all(map(_is_count, size)) for size in sizes
        ):
            yield f"has {sizes!r} for {engine} in `sizes`; give Size(stages, line_width), or a list of those"

    match board.usb_id:
        case None | tuple((int(), int())):
            pass
        case other:
            yield f"has {other!r} for `usb_id`; give its vendor and product, such as 0x0403, 0x6010"


def _is_count(value: object) -> bool:
    return isinstance(value, int) and value > 0
