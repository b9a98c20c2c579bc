"""A device for the claims, which between them need every engine."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import Any

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.job import Job

from ..choices import DEFAULT_BOARD, Link
from ..devices.opening import run_job
from ..devices.runs import ResultT, Run


@dataclass(frozen=True)
class AnyEngine:
    """Opens the device of this name for each job, with the engine that the job needs."""

    name: str
    link: Link
    identity = None

    def run(self, job: Job[ResultT]) -> Run[ResultT]:
        return run_job(job, self.name, board=DEFAULT_BOARD, progress=False, link=self.link)

    def run_all(self, jobs: Iterable[Job[Any] | InputError]) -> Generator[Run[Any] | InputError, None, None]:
        return (job if isinstance(job, InputError) else self.run(job) for job in jobs)
