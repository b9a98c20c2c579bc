"""The boards that images are built for. Each family is one module here, which lists its `BOARDS`."""

from earlyvision_hdl.spec.errors import InputError

from . import icebreaker, ulx3s
from .base import Board

BOARDS = {board.name: board for family in (ulx3s, icebreaker) for board in family.BOARDS}


def find_board(name: str) -> Board:
    if name not in BOARDS:
        raise InputError(f"there is no board {name!r}; choose from {', '.join(BOARDS)}")
    return BOARDS[name]
