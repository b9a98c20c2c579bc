"""The things that run a job: the golden model, a virtual board, and a board on a serial port."""

import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, Generic, Protocol, TypeVar

from earlyvision_hdl.spec.errors import DeviceError, InputError
from earlyvision_hdl.spec.job import Job
from earlyvision_hdl.spec.packets import DEFAULT_BAUD, Identity
from earlyvision_sim import model

from .choices import DEFAULT_BOARD
from .driver import PATIENCE_SECONDS, Driver
from .serial_port import SerialPort

ResultT = TypeVar("ResultT")

VIRTUAL_PATIENCE_SECONDS = 30.0
"""A virtual board's clocks are hundreds of times slower than a board's, and it waits for a free core."""


@dataclass(frozen=True)
class Report:
    """What a job cost. The model has only the first two fields."""

    device: str
    seconds: float
    """Wall time, with the upload and the download."""
    cycles: int | None = None
    """The board's own count, from the inputs lying in its frame store to the result lying there."""
    clock_hz: int | None = None
    bytes_sent: int | None = None
    bytes_received: int | None = None
    baud: int | None = None


@dataclass(frozen=True)
class Run(Generic[ResultT]):
    result: ResultT
    report: Report


class Device(Protocol):
    """Every device gives the same result for the same job."""

    @property
    def identity(self) -> Identity | None:
        """What a board says of itself. The model has none."""

    def run(self, job: Job[ResultT]) -> Run[ResultT]: ...


class _Model:
    identity = None

    def run(self, job: Job[ResultT]) -> Run[ResultT]:
        start = time.perf_counter()
        result = model.run(job)
        return Run(result, Report("model", time.perf_counter() - start))


class Board:
    """A board, real or virtual, behind its driver."""

    def __init__(self, name: str, driver: Driver) -> None:
        self.identity = driver.identity
        self._name = name
        self.driver = driver

    def require(self, engine: str) -> None:
        if engine != self.identity.engine:
            raise DeviceError(
                f"{self._name} holds the {self.identity.engine} engine, not {engine}: "
                f"load that with `earlyvision flash {self.identity.board} {engine}`"
            )

    def run(self, job: Job[ResultT]) -> Run[ResultT]:
        self.require(job.engine)
        driver = self.driver
        start, sent, received = time.perf_counter(), driver.bytes_sent, driver.bytes_received
        reads, cycles = driver.run(job.compile(self.identity.limits))
        result = job.decode(reads)
        report = Report(
            device=self._name,
            seconds=time.perf_counter() - start,
            cycles=cycles,
            clock_hz=self.identity.clock_hz,
            bytes_sent=driver.bytes_sent - sent,
            bytes_received=driver.bytes_received - received,
            baud=self.identity.baud,
        )
        return Run(result, report)


@contextmanager
def open_device(
    name: str = "model",
    *,
    engine: str | None = None,
    board: str = DEFAULT_BOARD,
    baud: int | None = None,
    progress: bool = False,
) -> Iterator[Device]:
    """Open `model`, `virtual` or a serial port, for any number of jobs.

    A board must hold `engine`, if that is given. `virtual` simulates `engine`, or else the surface, on
    `board`. `progress` draws bars on standard error.
    """
    if name == "model":
        yield _Model()
        return
    if baud is None:
        baud = DEFAULT_BAUD
    if baud <= 0:
        raise InputError(f"a baud rate of {baud} is not positive: leave it out to use {DEFAULT_BAUD}")

    with ExitStack() as stack:
        path, label, patience = name, name, PATIENCE_SECONDS
        if name == "virtual":
            from earlyvision_sim.virtual import serve  # brings in Amaranth, which no other device needs

            path = str(stack.enter_context(serve(board, engine or "surface", progress)))
            label, patience = "the virtual board", VIRTUAL_PATIENCE_SECONDS
        port = stack.enter_context(closing(SerialPort(path, baud, patience)))
        device = Board(name, Driver(port, label, baud=baud, patience=patience, progress=progress))
        if engine:
            device.require(engine)
        yield device


def opened(
    device: str | Device, engine: str, *, board: str, progress: bool
) -> AbstractContextManager[Device]:
    """A device that is open, and stays so, or one that is opened by its name for the block alone."""
    if isinstance(device, str | PathLike):
        return open_device(str(device), engine=engine, board=board, progress=progress)
    return nullcontext(device)


def run_job(job: Job[ResultT], device: str | Device, *, board: str, progress: bool) -> Run[ResultT]:
    with opened(device, job.engine, board=board, progress=progress) as ready:
        return ready.run(job)


def total_report(reports: Sequence[Report]) -> Report:
    """The cost of several jobs on one device."""
    counted = ["seconds", *(["cycles", "bytes_sent", "bytes_received"] if reports[0].clock_hz else [])]
    totals: dict[str, Any] = {name: sum(getattr(each, name) for each in reports) for name in counted}
    return replace(reports[0], **totals)
