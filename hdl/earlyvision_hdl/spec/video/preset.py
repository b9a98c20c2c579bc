"""The register and table contents that make a core do one job on every frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..job import Extent, Program, Words
from ..raster import Shape
from .scaling import Scaling


@dataclass(frozen=True)
class Preset:
    frame: Shape
    planes: Sequence[Extent]
    """Where the script expects its inputs, in the order in which a core fills them."""
    result: Extent
    script: Words
    words: int
    """The number of words that it uses in a bank."""
    scaling: Scaling | None = None
    """Only a surface has one."""
    tables: Mapping[str, NDArray[np.uint8]] = field(default_factory=dict)
    """A guided surface's, by the names of `registers.GUIDE_TABLES`."""

    @classmethod
    def of(cls, program: Program, frame: Shape) -> "Preset":
        """Return the preset that does to every frame what `program` does. The script is its last write."""
        *planes, (_, script) = program.writes
        extents = [Extent(address, words.size) for address, words in planes]
        return cls(frame, extents, program.reads[0], script, program.entry)

    @property
    def settings(self) -> dict[str, int]:
        """The values of the core's registers, by name."""
        values = {"WIDTH": self.frame[1], "HEIGHT": self.frame[0], "SHIFT": 0}
        values |= self.scaling.settings if self.scaling else {}
        extents = {"RESULT": self.result, **{f"PLANE{n}": plane for n, plane in enumerate(self.planes)}}
        for name, extent in extents.items():
            values |= {f"{name}_ADDRESS": extent.address, f"{name}_LENGTH": extent.length}
        return values
