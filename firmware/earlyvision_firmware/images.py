"""An image is one engine on one board."""

from collections.abc import Sequence
from dataclasses import dataclass

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.ethernet import MIN_CLOCK_HZ
from earlyvision_hdl.spec.job import MAX_STAGES, Limits
from earlyvision_hdl.spec.networks import NETWORKS, Size, find_network, load
from earlyvision_hdl.spec.packets import Identity
from earlyvision_hdl.store.base import Store
from earlyvision_hdl.system import System

from .boards import find_board
from .boards.base import Board
from .boards.checks import blame

MAX_LINE_WIDTH = 8191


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
        if self.limits.line_width > MAX_LINE_WIDTH:
            raise InputError(f"an image's lines are {MAX_LINE_WIDTH} at most, not {self.limits.line_width}")
        if self.limits.memory_words > self.board.memory_words:
            raise InputError(f"the {self.board.name} holds {self.board.memory_words} words at most")

    @property
    def name(self) -> str:
        return f"{self.board.name}-{self.engine}"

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
            ethernet=board.ethernet and self.clock_hz >= MIN_CLOCK_HZ,
        )

    @property
    def registered_pads(self) -> list[str]:
        return [*self.board.registered_pads, *["rmii"] * self.identity.ethernet]

    def store(self) -> Store:
        """A fresh frame store."""
        with blame(self.board.reference):
            store = self.board.store(self.limits.memory_words, self.clock_hz)
            if not isinstance(store, Store):
                raise TypeError(f"its `store` method returns {store!r}, which is not a Store")
        return store

    def system(self) -> System:
        """A fresh design."""
        store = self.store()
        engine = load(find_network(self.engine).engine)(self.limits, store.params)
        return System(engine, self.identity, store)


def find_image(
    board: str | Board,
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
    target = find_board(board)
    sizes = _sizes(target, engine)
    if line_width is None:
        line_width = sizes[0].line_width
    if stages is None:  # longer line buffers leave block RAM for fewer stages
        stages = next((size for size in sizes if size.line_width >= line_width), sizes[-1]).stages
    limits = Limits(stages, line_width, target.memory_words)
    if clock_hz is None:
        clock_hz = target.safe_clock_hz if safe else target.clock_hz
    return Image(target, engine, limits, clock_hz, vendor_cells=not safe)


def images_by_width(board: str | Board, engine: str) -> list[Image]:
    """The usual image, and then those with longer lines that the board has room for."""
    target = find_board(board)
    return [find_image(target, engine, line_width=size.line_width) for size in _sizes(target, engine)]


def engines_for(board: str | Board) -> list[str]:
    """Those that fit `board`."""
    return list(filter(find_board(board).sizes_of, NETWORKS))


def _sizes(board: Board, engine: str) -> Sequence[Size]:
    network = find_network(engine)
    if not (sizes := board.sizes_of(engine)):
        remedy = "add it to the board's `sizes`, or " if board.sizes else ""
        remedy += f"choose from {', '.join(network.sizes)}"
        raise InputError(f"the {engine} engine does not fit the {board.name}; {remedy}")
    return sizes
