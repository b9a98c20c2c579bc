"""What a plate job refuses, and what it promises of its result."""

from dataclasses import replace

import pytest

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.plate.plan import Tolerance
from earlyvision_hdl.spec.plate.registers import Data
from earlyvision_hdl.spec.steps import Action, Step
from earlyvision_sim import model
from earlyvision_sim.model.plate.stimulus import random_job

JOB = random_job(1, 6, 7)


@pytest.mark.parametrize(
    ("number", "change", "cause"),
    [
        (0, {"level": 3}, "the one above"),
        (0, {"kept": True}, "only level 0"),
        (1, {"seeded": True}, "only the depth"),
        (3, {"field": Data.DOWN, "seeded": False}, "each level must begin"),
        (0, {"bounds": (9, 8)}, "bounds"),
        (0, {"tolerance": Tolerance(0, 128)}, "tolerance"),
        (0, {"lean": 16}, "lean"),
        (0, {"steps": [Step()] * 3}, "either move"),
        (0, {"steps": [Step(0, 1, Action.READ_LINES)] * 3}, "either move"),
    ],
)
def test_a_pass_that_the_engine_cannot_make_is_refused(number, change, cause):
    passes = list(JOB.passes)
    with pytest.raises(InputError, match=cause):
        passes[number] = replace(passes[number], **change)
        replace(JOB, passes=passes)


def test_a_guide_needs_codes_for_every_level():
    with pytest.raises(InputError, match="at each level"):
        replace(JOB, bonds=JOB.bonds[:1])


def test_the_result_reaches_its_bounds_and_stays_within_them():
    depth = model.run(JOB).states[-1]
    assert (depth.min(), depth.max()) == JOB.passes[-1].bounds
