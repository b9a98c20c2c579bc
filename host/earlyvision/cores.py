"""`earlyvision.Core`: an engine with AXI ports, as an Amaranth component or as a folder of files."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Literal

from earlyvision_firmware.export import core_files, fit_shape, make_core
from earlyvision_firmware.images import find_image
from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.video.preset import Preset
from earlyvision_hdl.spec.video.shape import CoreShape
from earlyvision_hdl.video.core import VideoCore

from .choices import DEFAULT_BOARD
from .files.write import check_outputs, make_folder, write_all
from .networks.common.fields import check_numbers
from .networks.common.frames import check_size
from .networks.common.recipe import Recipe
from .testbenches import Example

Multipliers = Literal["inferred", "ecp5"]


@dataclass(frozen=True)
class Core:
    """A video core for a design of your own. Options that cannot be met raise `InputError`."""

    recipe: Recipe
    """What it does to every frame: a `SurfaceRecipe`, a `FlowRecipe` or a `StereoRecipe`."""
    _: KW_ONLY
    width: int = 640
    """The pixels in a line of its frames."""
    height: int = 480
    """The lines in a frame."""
    name: str | None = None
    """What starts the name of every module, file and C symbol. The default is `earlyvision_ENGINE`."""
    stages: int | None = None
    """The number of stages or lanes. The default is as many as the ULX3S-85F has."""
    line_width: int | None = None
    """The widest frame of any preset that it is to load later. The default is `width`."""
    memory_bits: int = 32
    """The data bits of `m_axi`: 32, 64 or 128."""
    base: int | None = None
    """The frame store's address. With it, the core starts by itself."""

    def __post_init__(self) -> None:
        if not isinstance(self.recipe, Recipe):
            raise InputError(
                f"the recipe is {self.recipe!r}; give a SurfaceRecipe, FlowRecipe or StereoRecipe"
            )
        check_numbers(self)
        if min(self.width, self.height) < 1:
            raise InputError(f"a frame of {self.width}x{self.height} has no pixels; give a larger size")
        if self._line_width < (least := max(2, self.width)):
            raise InputError(
                f"lines of {self.line_width} are too short for frames {self.width} wide; "
                f"lengthen them, to {least} at least"
            )
        check_size(self.height, self._line_width, "the frame")
        self.shape.check_base(self.base)

    def component(self) -> VideoCore:
        """Return the core as a new Amaranth component, in the `sync` domain.

        It is a `wiring.Component` with the interfaces `s_axis_*`, `m_axis_*`, `s_axi` and `m_axi`, and the
        signal `error`. Their members have AXI's names, as in `core.s_axis_depth.tdata`.
        """
        return make_core(self.shape, self.preset, self.base)

    def export(self, folder: str | PathLike[str], *, multipliers: Multipliers = "inferred") -> None:
        """Write the core's files, as `earlyvision export` does.

        Args:
            folder: Where they go. It is made if need be.
            multipliers: "ecp5" instantiates that family's DSP block, with its registers.
        """
        component = self.component()
        texts = core_files(component, str(self), multipliers) | self._example.files(component)
        texts[f"{self.shape.name}_preset.json"] = self.recipe.as_preset().as_json()
        files = {Path(folder, name): text.encode() for name, text in texts.items()}
        make_folder(Path(folder))
        check_outputs(files)
        write_all(files)

    @cached_property
    def shape(self) -> CoreShape:
        """Its name, its streams and its sizes. `shape.memory_bytes` is the size of the frame store."""
        recipe = self.recipe
        largest = recipe.largest().preset((self.height, self._line_width), self._stages)
        return fit_shape(
            recipe.engine,
            self._stages,
            self._line_width,
            [self.preset, largest, self._example.preset],
            streams=recipe.streams,
            name=self.name,
            memory_bits=self.memory_bits,
        )

    @cached_property
    def preset(self) -> Preset:
        """The contents of its registers and tables."""
        return self.recipe.preset((self.height, self.width), self._stages)

    @cached_property
    def _example(self) -> Example:
        return Example(self.recipe, (self.height, self.width), self._stages)

    @property
    def _line_width(self) -> int:
        return max(2, self.width) if self.line_width is None else self.line_width

    @property
    def _stages(self) -> int:
        stages = usual_stages(self.recipe.engine, self.stages)
        image = find_image(DEFAULT_BOARD, self.recipe.engine, stages=stages, line_width=self._line_width)
        return image.limits.stages  # making the image has checked both sizes

    def __str__(self) -> str:
        return f"{self.width}x{self.height} frames, {self.recipe}"


def usual_stages(engine: str, given: int | None) -> int:
    """Return the stages of a core, having checked any that were `given`."""
    return find_image(DEFAULT_BOARD, engine, stages=given).limits.stages
