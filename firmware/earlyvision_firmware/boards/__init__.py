"""The boards that images are built for: our own, and plug-ins.

A plug-in is a `Board`, or a subclass, that an installed package lists in the entry point group
`earlyvision.boards`, or that is named as `module:Class` or `file.py:Class`. Our own are the same kind of
thing, but are listed here, so that they do not depend on what is installed.
"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.networks import Size

from . import icebreaker, ulx3s
from .base import Board, button, light
from .checks import blame, checked
from .references import resolve

__all__ = ["BOARDS", "Board", "Plugin", "Size", "button", "find_board", "light", "plugins"]

GROUP = "earlyvision.boards"
BOARDS = {board.name: board for family in (ulx3s, icebreaker) for board in family.BOARDS}
"""The built-in boards, by name."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plugin:
    """An installed entry point, with its board or the reason why it has none."""

    name: str
    source: str
    board: Board | None = None
    error: str | None = None


def find_board(board: str | Board | type[Board]) -> Board:
    """By its name, `module:Class` or `file.py:Class`. No other plug-in is loaded."""
    if isinstance(board, Board):
        return board
    if not isinstance(board, str):
        return _load_class(board, getattr(board, "__name__", repr(board)))
    if ":" in board or board.endswith(".py"):
        return _load_class(resolve(board), board)
    installed = entry_points(group=GROUP)
    if board in BOARDS:
        for point in installed.select(name=board):
            _warn_once(_clash(point))
        return BOARDS[board]
    for point in installed.select(name=board):
        return _load_entry_point(point)
    names = ", ".join([*BOARDS, *sorted(installed.names - BOARDS.keys())])
    raise InputError(
        f"there is no board {board!r}; choose from {names}, or give module:Class or file.py:Class"
    )


def plugins() -> Iterator[Plugin]:
    """Load every installed plug-in. One that fails does not affect the rest."""
    for point in sorted(entry_points(group=GROUP), key=lambda point: point.name):
        try:
            yield Plugin(point.name, _source(point), board=_load_entry_point(point))
        except InputError as error:
            yield Plugin(point.name, _source(point), error=str(error))


def _load_class(found: object, reference: str) -> Board:
    board = checked(found, reference)
    if board.name in BOARDS:
        raise InputError(
            f"the board {reference} has the built-in name {board.name!r}; give it another `name`"
        )
    return board


def _load_entry_point(point: EntryPoint) -> Board:
    if point.name in BOARDS:
        raise InputError(_clash(point))
    if len(rivals := entry_points(group=GROUP, name=point.name)) > 1:
        sources = " and ".join(sorted(map(_source, rivals)))
        raise InputError(f"the board {point.name} is both {sources}; uninstall one, or give its module:Class")
    with blame(f"{point.name} ({_source(point)})"):
        found = point.load()
    return checked(found, point.name, name=point.name)


def _source(point: EntryPoint) -> str:
    return f"{point.value} from {point.dist.name}" if point.dist else point.value


def _clash(point: EntryPoint) -> str:
    return f"{_source(point)} is ignored, since {point.name} is a built-in board; rename its entry point"


@cache
def _warn_once(message: str) -> None:
    log.warning("earlyvision: %s", message)
