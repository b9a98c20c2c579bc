"""The golden model: each engine's arithmetic in integer numpy, bit for bit, in a package of its name."""

from typing import TypeVar

from earlyvision_hdl.spec.job import Job
from earlyvision_hdl.spec.networks import find_network, load

ResultT = TypeVar("ResultT")


def run(job: Job[ResultT]) -> ResultT:
    """What every device must return for `job`."""
    result: ResultT = load(find_network(job.engine).model)(job)
    return result
