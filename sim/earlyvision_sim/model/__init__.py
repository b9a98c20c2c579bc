"""The golden model: each engine's arithmetic in integer numpy, bit for bit, in a module of its name."""

from importlib import import_module
from typing import TypeVar

from earlyvision_hdl.spec.job import Job

ResultT = TypeVar("ResultT")


def run(job: Job[ResultT]) -> ResultT:
    """What every device must return for `job`."""
    result: ResultT = import_module(f"{__name__}.{job.engine}.engine").run(job)
    return result
