"""A pass of a plate job."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import InputError
from ..steps import Action, Step
from ..tables import Tables
from . import formats
from .registers import REGISTERS, Data


@dataclass(frozen=True)
class Pass:
    """Steps on one field. A field's first pass starts it afresh, and seeds the depth with its samples."""

    field: Data
    """The depth is `SAMPLES`. It follows the slopes once both have had a pass."""
    steps: Sequence[Step]
    tables: Tables
    data_resistance: int
    continuity: int = 0
    keys: Sequence[int] | None = None
    """A key for each step. With keys the line processors are binary, each on with the probability V."""
    kept: bool = False
    """The field as this pass leaves it is part of the result."""

    def __post_init__(self) -> None:
        REGISTERS.coupling.words(**self.coupling)
        if any(step.action == Action.READ_LINES or not step.omega for step in self.steps):
            raise InputError("a plate's steps must move it, and need not read its lines")
        if self.keys is not None:
            formats.KEY.check(self.keys, "each key")
            if len(self.keys) != len(self.steps):
                raise InputError("there must be a key for each step")

    @property
    def coupling(self) -> dict[str, int]:
        """The fields of the register of that name."""
        binary = self.keys is not None
        return {"data_resistance": self.data_resistance, "continuity": self.continuity, "binary": binary}
