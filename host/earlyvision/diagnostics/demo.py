"""What every network's demo has in common."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np

from earlyvision_hdl.spec.job import Job
from earlyvision_sim import model

from ..devices.opening import Device, ResultT
from ..devices.runs import Report, Run

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Demo:
    scene: str
    report: Report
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


class Checked:
    """A device whose every result is compared with the golden model's, unless it is the model."""

    def __init__(self, device: Device) -> None:
        self.identity, self.compared, self.differences = device.identity, 0, 0
        self._device = device

    def run(self, job: Job[ResultT]) -> Run[ResultT]:
        log.info("Running the %s engine", job.engine)
        run = self._device.run(job)
        if self.identity:
            log.info("Checking against the golden model")
            compared, differences = compare_with_model(job, run.result)
            self.compared += compared
            self.differences += differences
        return run
