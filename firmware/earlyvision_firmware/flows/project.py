"""An image as a project for a vendor's tools: Verilog, constraints, and the scripts that build them."""

import re
from pathlib import Path

from amaranth.back import verilog
from amaranth.build import Platform
from amaranth.build.run import BuildPlan
from amaranth.hdl import Fragment

from earlyvision_hdl.spec.errors import BuildError
from earlyvision_hdl.verilog import collector_paused

from ..boards.checks import blame
from ..disk import write_whole
from ..images import Image
from ..top import Top
from . import vivado

_YOSYS_ATTRIBUTE = re.compile(
    r"^ *\(\* (frame_store|keep_hierarchy|no_init|no_rw_check) = .*\n", re.MULTILINE
)
"""These are for our Yosys scripts. A vendor's tool may know one of the names, and expect another value."""


@collector_paused()
def plan_project(image: Image, platform: Platform) -> BuildPlan:
    """Amaranth's plan for the platform, with nothing left in it that only Yosys reads."""
    with blame(image.board.reference):
        design = Fragment.get(Top(image), platform)
        try:
            # The modules that a chain's stages share were added as RTLIL, which the templates would skip.
            for name in list(platform.iter_files(".il")):
                text = verilog._convert_rtlil_text(platform.extra_files.pop(name), strip_internal_attrs=True)
                platform.add_file(f"{name.removesuffix('.il')}.v", text)
            plan = platform.prepare(design, emit_src=False, **image.board.toolchain_options)
        except verilog.YosysError as error:
            raise BuildError(f"Yosys could not write {image.name} as Verilog: {error}") from error
    plan.files.pop("top.debug.v", None)
    if platform.toolchain == vivado.TOOLCHAIN:
        vivado.adapt(plan)
    for name, text in plan.files.items():
        if name.endswith(".v") and isinstance(text, str):
            plan.files[name] = _YOSYS_ATTRIBUTE.sub("", text)
    return plan


def write_project(plan: BuildPlan, folder: Path) -> None:
    for name, content in plan.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_whole(folder / name, content.encode() if isinstance(content, str) else content)
