"""What every network's demo has in common.

A network has a demo if its package has a module `demo`, with `run(opening, effort) -> Demo`, where
`opening` is the context manager that gives the device.
"""

import logging
import pkgutil
from dataclasses import dataclass, fields
from importlib.util import find_spec
from typing import Any

import numpy as np

from earlyvision_hdl.spec.job import Job
from earlyvision_sim import model

from . import networks as package
from .devices import Report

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


def networks() -> list[str]:
    names = (module.name for module in pkgutil.iter_modules(package.__path__) if module.ispkg)
    return [name for name in names if find_spec(f"{package.__name__}.{name}.demo")]


def compare_with_model(job: Job[Any], result: Any) -> tuple[int, int]:
    """How many values `result`, a dataclass of arrays, holds, and how many differ from the model's."""
    log.info("Checking against the golden model")
    expected = model.run(job)
    wrong = [
        np.not_equal(getattr(result, each.name), getattr(expected, each.name)) for each in fields(expected)
    ]
    return sum(each.size for each in wrong), sum(int(each.sum()) for each in wrong)
