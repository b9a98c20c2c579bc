"""An image is one engine on one board.

Each network is a module here, of its own name. It has `SIZES`, which maps a board's name to the stages and
the line width that the board holds, and `engine(limits, port)`.
"""

import pkgutil
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.spec.packets import Identity

from ..boards import find_board
from ..boards.base import Board
from ..system import System

ENGINES = [module.name for module in pkgutil.iter_modules(__path__)]


@dataclass(frozen=True)
class Image:
    board: Board
    engine: str
    limits: Limits
    clock_hz: int
    vendor_cells: bool = True
    """Instantiate the FPGA's own multipliers, which are faster than inferred ones but cannot be simulated."""

    def __post_init__(self) -> None:
        if min(self.limits.stages, self.limits.line_width, self.clock_hz) < 1:
            raise InputError("an image's stages, line width and clock must each be at least 1")
        if self.limits.memory_words > self.board.memory_words:
            raise InputError(f"the {self.board.name} holds {self.board.memory_words} words at most")

    @property
    def name(self) -> str:
        return f"{self.board.name}-{self.engine}"

    @property
    def identity(self) -> Identity:
        return Identity(self.board.name, self.engine, self.limits, self.clock_hz)

    def system(self) -> System:
        """A fresh design."""
        store = self.board.store(self.limits.memory_words, self.clock_hz)
        return System(_network(self.engine).engine(self.limits, store.params), self.identity, store)


def find_image(
    board: str,
    engine: str,
    *,
    safe: bool = False,
    stages: int | None = None,
    line_width: int | None = None,
    clock_hz: int | None = None,
) -> Image:
    """The usual image of `engine` for `board`, but for the options given.

    `safe` is for a board that fails its self-test: it has a slower clock, and inferred multipliers.
    """
    target, sizes = find_board(board), _network(engine).SIZES
    if board not in sizes:
        raise InputError(f"the {engine} engine does not fit the {board}; choose from {', '.join(sizes)}")
    usual_stages, usual_width = sizes[board]
    limits = Limits(
        stages=usual_stages if stages is None else stages,
        line_width=usual_width if line_width is None else line_width,
        memory_words=target.memory_words,
    )
    if clock_hz is None:
        clock_hz = target.safe_clock_hz if safe else target.clock_hz
    return Image(target, engine, limits, clock_hz, vendor_cells=not safe)


def _network(name: str) -> ModuleType:
    if name not in ENGINES:
        raise InputError(f"there is no engine {name!r}; choose from {', '.join(ENGINES)}")
    return import_module(f"{__name__}.{name}")
