"""An image is one engine on one board.

Each network is a module here, of its own name. It has `SIZES`, which maps a board's name to the stages and
the line width that the board holds, and `engine(limits, port)`. It may have `BEFORE_SYNTHESIS`, a list of
Yosys commands, `PLACER_OPTIONS`, for nextpnr, and `WIDER_SIZES`, which maps a board's name to the sizes with
longer lines that fit its block RAM, narrowest first.
"""

import pkgutil
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.job import MAX_STAGES, Limits
from earlyvision_hdl.spec.packets import Identity

from ..boards import find_board
from ..boards.base import Board
from ..system import System

ENGINES = [module.name for module in pkgutil.iter_modules(__path__)]
LONGEST_LINE = 8191


@dataclass(frozen=True)
class Image:
    board: Board
    engine: str
    limits: Limits
    clock_hz: int
    vendor_cells: bool = True
    """Instantiate the FPGA's own multipliers, which are faster than inferred ones but cannot be simulated."""

    def __post_init__(self) -> None:
        if self.clock_hz not in self.board.clocks_hz:
            choices = ", ".join(f"{hz / 1e6:g}" for hz in self.board.clocks_hz)
            raise InputError(
                f"the {self.board.name} cannot run at {self.clock_hz / 1e6:g} MHz; choose from {choices} MHz"
            )
        if min(self.limits.stages, self.limits.line_width) < 1:
            raise InputError("an image's stages and line width must each be at least 1")
        if self.limits.stages > MAX_STAGES:
            raise InputError(f"an image has {MAX_STAGES} stages at most, not {self.limits.stages}")
        if self.limits.line_width > LONGEST_LINE:
            raise InputError(f"an image's lines are {LONGEST_LINE} at most, not {self.limits.line_width}")
        if self.limits.memory_words > self.board.memory_words:
            raise InputError(f"the {self.board.name} holds {self.board.memory_words} words at most")

    @property
    def name(self) -> str:
        return f"{self.board.name}-{self.engine}"

    @property
    def before_synthesis(self) -> list[str]:
        return getattr(_network(self.engine), "BEFORE_SYNTHESIS", [])

    @property
    def placer_options(self) -> str:
        return getattr(_network(self.engine), "PLACER_OPTIONS", "")

    @property
    def identity(self) -> Identity:
        board = self.board
        return Identity(
            board.name,
            self.engine,
            self.limits,
            self.clock_hz,
            fifo_bytes=board.fifo_bytes,
            coded=board.coded,
        )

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
    if line_width is None:
        line_width = usual_width
    if stages is None:  # line buffers come in powers of two, and each doubling costs half the stages
        stages = max(1, usual_stages >> max(0, line_width.bit_length() - usual_width.bit_length()))
    limits = Limits(stages, line_width, target.memory_words)
    if clock_hz is None:
        clock_hz = target.safe_clock_hz if safe else target.clock_hz
    return Image(target, engine, limits, clock_hz, vendor_cells=not safe)


def images_by_width(board: str, engine: str) -> list[Image]:
    """The usual image, and then those with longer lines that the board has room for."""
    wider = getattr(_network(engine), "WIDER_SIZES", {}).get(board, [])
    return [
        find_image(board, engine),
        *(find_image(board, engine, stages=stages, line_width=width) for stages, width in wider),
    ]


def engines_for(board: str) -> list[str]:
    """Those that fit `board`."""
    return [name for name in ENGINES if find_board(board).name in _network(name).SIZES]


def _network(name: str) -> ModuleType:
    if name not in ENGINES:
        raise InputError(f"there is no engine {name!r}; choose from {', '.join(ENGINES)}")
    return import_module(f"{__name__}.{name}")
