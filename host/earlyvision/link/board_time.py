"""The time that a board and its link take for each job of a sequence."""

from .job_queue import JobProgress
from .links import Link


class BoardTime:
    """Gives each job the time from its start, or from the end of the job before, to its own end.

    Ethernet's replies carry the board's own clock. The serial line's times are worked out from the bytes,
    since a virtual board leaves out the UART.
    """

    def __init__(self, clock_hz: int) -> None:
        self._clock_hz = clock_hz
        self._last_clock = 0
        self._started = self._halted = self._read = 0.0

    def add(self, job: JobProgress, link: Link) -> float:
        """Return the seconds of a job that has just ended."""
        if link.board_clocks is not None and job.first_clock is not None:
            start, self._last_clock = max(job.first_clock, self._last_clock), link.board_clocks
            return (link.board_clocks - start) / self._clock_hz
        before = self._read
        loaded = (before if job.part is None else self._started) + link.seconds(job.tally.sent)
        self._started = max(loaded, self._halted)
        self._halted = self._started + job.cycles / self._clock_hz
        self._read = max(self._halted, before) + link.seconds(job.tally.received)
        return self._read - before
