"""What every network's demo has in common.

Each network's package has a module `demo`, with `run(opening, effort) -> Demo`, where
`opening` is the context manager that gives the device.
"""

import logging
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np

from earlyvision_hdl.spec.job import Job
from earlyvision_sim import model

from .devices import Device, Report, ResultT, Run

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Demo:
    scene: str
    report: Report
    compared: int
    """How many of the device's values were held against the golden model's."""
    differences: int
    errors: dict[str, float]
    """The mean error of this network and of its peers."""
    unit: str
    picture: bytes
    """A PNG file."""


def compare_with_model(job: Job[Any], result: Any) -> tuple[int, int]:
    """How many values `result`, a dataclass of arrays, holds, and how many differ from the model's."""
    expected = {name: values for name, values in vars(model.run(job)).items() if values is not None}
    wrong = [np.not_equal(getattr(result, name), values) for name, values in expected.items()]
    return sum(each.size for each in wrong), sum(int(each.sum()) for each in wrong)


def run_checked(opening: AbstractContextManager[Device], job: Job[ResultT]) -> tuple[Run[ResultT], int, int]:
    """The run, and what `compare_with_model` says of it. The model is not compared with itself."""
    with opening as device:
        log.info("Running the %s engine", job.engine)
        run = device.run(job)
        if device.identity is None:
            return run, 0, 0
    log.info("Checking against the golden model")
    return run, *compare_with_model(job, run.result)
