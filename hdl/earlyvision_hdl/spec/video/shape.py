"""A core's streams and sizes, which are fixed when it is exported."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..job import Limits
from ..packets import WORD_BYTES

BANKS = 4
"""A frame keeps one bank of the frame store from its first pixel in to its last pixel out."""
PAGE_BYTES = 4096
"""No AXI burst may cross a page, so the frame store starts on one."""


@dataclass(frozen=True)
class Stream:
    name: str
    bits: int
    pixel: str
    """What `tdata` holds."""


RGB = "Red in bits 7:0, green in 15:8 and blue in 23:16"
"""The `pixel` of a colour stream."""


@dataclass(frozen=True)
class CoreShape:
    engine: str
    limits: Limits
    """Its `memory_words`, a power of two, are one bank."""
    inputs: Sequence[Stream]
    output: Stream
    planes: int
    """That the inputs fill in the frame store."""
    script_words: int
    """A power of two."""

    @property
    def name(self) -> str:
        return f"earlyvision_{self.engine}"

    @property
    def guided(self) -> bool:
        return any(stream.name == "guide" for stream in self.inputs)

    @property
    def scaled(self) -> bool:
        """Whether its pixels go through a `Scaling`."""
        return any(stream.name == "depth" for stream in self.inputs)

    @property
    def own_faults(self) -> dict[str, str]:
        """The bits of `ERRORS` that follow those which every core has, and what each means."""
        meaning = "A depth's reciprocal overflowed, and it was taken as the nearest that fits"
        return {"TOO_NEAR": meaning} if self.scaled else {}

    @property
    def memory_bytes(self) -> int:
        return BANKS * self.limits.memory_words * WORD_BYTES
