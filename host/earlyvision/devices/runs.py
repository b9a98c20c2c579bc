"""What comes of a job: its result, and what it cost."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

ResultT = TypeVar("ResultT")


@dataclass(frozen=True)
class Report:
    """What a job cost. The model has only the first two fields, and the others are `None`."""

    device: str
    seconds: float
    """Wall time, with the upload and the download."""
    cycles: int | None = None
    """The board's own count, from the inputs lying in its frame store to the result lying there."""
    clock_hz: int | None = None
    bytes_sent: int | None = None
    bytes_received: int | None = None
    baud: int | None = None
    link: str | None = None
    """What carried the job: "serial" or "ethernet"."""
    board_seconds: float | None = None
    """The time of the board and its link together. In a sequence, it is what this frame adds to the total."""
    host_seconds: float | None = None
    """The host's CPU time, from the caller's arrays to the result."""


@dataclass(frozen=True)
class Run(Generic[ResultT]):
    result: ResultT
    report: Report


def total_report(reports: Sequence[Report]) -> Report:
    """The cost of several jobs on one device."""
    summed = ["seconds", "cycles", "bytes_sent", "bytes_received", "board_seconds", "host_seconds"]
    counted = [name for name in summed if getattr(reports[0], name) is not None]
    totals: dict[str, Any] = {name: sum(getattr(each, name) for each in reports) for name in counted}
    return replace(reports[-1], **totals)
