"""The things that run a job: the golden model, a virtual board, and a board on a serial port."""

import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from os import PathLike
from typing import Any, Protocol

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.job import Job
from earlyvision_hdl.spec.packets import DEFAULT_BAUD, Identity
from earlyvision_sim import model

from ..choices import DEFAULT_BOARD, LINKS, Link
from ..link.connection import PATIENCE_SECONDS, Connection
from ..link.driver import Driver
from ..link.serial_port import SerialPort
from .board import BoardDevice
from .runs import Report, ResultT, Run

VIRTUAL_PATIENCE_SECONDS = 5.0
"""A virtual board answers as promptly as a real one, but may have to wait for a free core."""


class Device(Protocol):
    """Every device gives the same result for the same job."""

    @property
    def identity(self) -> Identity | None:
        """What a board says of itself. The model has none."""

    def run(self, job: Job[ResultT]) -> Run[ResultT]: ...

    def run_all(self, jobs: Iterable[Job[Any] | InputError]) -> Generator[Run[Any] | InputError, None, None]:
        """Each job's run, in order. An error keeps its place, and one takes that of a job that cannot fit."""


class _Model:
    identity = None

    def run(self, job: Job[ResultT]) -> Run[ResultT]:
        start = time.perf_counter()
        result = model.run(job)
        return Run(result, Report("model", time.perf_counter() - start))

    def run_all(self, jobs: Iterable[Job[Any] | InputError]) -> Generator[Run[Any] | InputError, None, None]:
        return (job if isinstance(job, InputError) else self.run(job) for job in jobs)


@contextmanager
def open_device(
    name: str = "model",
    *,
    engine: str | None = None,
    board: str = DEFAULT_BOARD,
    baud: int | None = None,
    link: Link = "auto",
    progress: bool = False,
) -> Iterator[Device]:
    """Open `model`, `virtual` or a serial port, for any number of jobs.

    A board must hold `engine`, if that is given. `virtual` simulates `engine`, or else the surface, on
    `board`, with lines as long as a frame needs. `progress` draws bars on standard error.

    With the `link` "auto", a board uses Ethernet if it can, and "ethernet" insists on it. The virtual board
    has its module plugged in only for "ethernet".
    """
    if link not in LINKS:
        raise InputError(f"there is no link {link!r}; choose from {', '.join(LINKS)}")
    if name == "model":
        yield _Model()
        return
    if baud is None:
        baud = DEFAULT_BAUD
    if baud <= 0:
        raise InputError(f"a baud rate of {baud} is not positive: leave it out to use {DEFAULT_BAUD}")

    with ExitStack() as stack:
        device: BoardDevice
        if name == "virtual":
            from .virtual_board import VirtualBoard  # brings in Amaranth, which no other device needs

            device = stack.enter_context(
                VirtualBoard(board, engine or "surface", baud=baud, link=link, progress=progress)
            )
        else:
            port = stack.enter_context(closing(SerialPort(name, baud, PATIENCE_SECONDS)))
            connection = stack.enter_context(closing(Connection(port, name, baud=baud)))
            device = BoardDevice(name, Driver(connection, progress=progress))
        if engine:
            device.require(engine)
        if name != "virtual" and link != "serial":
            connection.use_ethernet(required=link == "ethernet")
        yield device


def opened(
    device: str | Device, engine: str, *, board: str, progress: bool, link: Link = "auto"
) -> AbstractContextManager[Device]:
    """A device that is open, and stays so, or one that is opened by its name for the block alone."""
    if isinstance(device, str | PathLike):
        return open_device(str(device), engine=engine, board=board, link=link, progress=progress)
    return nullcontext(device)


def run_job(
    job: Job[ResultT], device: str | Device, *, board: str, progress: bool, link: Link = "auto"
) -> Run[ResultT]:
    with opened(device, job.engine, board=board, progress=progress, link=link) as ready:
        return ready.run(job)
