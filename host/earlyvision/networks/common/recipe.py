"""Chooses a core's preset: the job that the host would plan for such frames, without their pixels."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Self

from numpy.typing import NDArray

from earlyvision_hdl.spec.job import Job, Limits
from earlyvision_hdl.spec.raster import Shape
from earlyvision_hdl.spec.video.preset import Preset

from ...choices import Effort
from ...fitting.preset import Preset as FittedPreset

_ANY_MEMORY = 1 << 31


@dataclass(frozen=True)
class Recipe(ABC):
    """What a core is to do. A subclass gives `job`, which is also how the model does the same."""

    effort: Effort = "full"
    constants: FittedPreset | None = field(default=None, kw_only=True)
    """The network's constants, if they are not the shipped ones."""

    @classmethod
    def from_options(cls, stages: int, **options: Any) -> tuple[Self, Shape | None]:
        """From the options that were given to `export`, with the frame's size if they imply one."""
        return cls(**options), None

    @abstractmethod
    def job(self, *frames: NDArray) -> Job[Any]:
        """The job that the core does on these frames."""

    @abstractmethod
    def blanks(self, frame: Shape) -> list[NDArray]:
        """Empty frames of this size, for `job`."""

    def preset(self, frame: Shape, stages: int) -> Preset:
        return Preset.of(self.job(*self.blanks(frame)).compile(Limits(stages, frame[1], _ANY_MEMORY)), frame)

    def largest(self) -> Self:
        """The variant that needs the most room. A core is built so that it can load that one's preset too."""
        return self

    def __str__(self) -> str:
        fields = vars(self) | {"constants": self.constants and "fitted"}
        return ", ".join(
            f"{name} {value:.4g}" if isinstance(value, float) else f"{name} {value}"
            for name, value in fields.items()
            if value is not None
        )
