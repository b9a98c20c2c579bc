"""Write an engine as a Verilog core with AXI ports, for a design of your own."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earlyvision_hdl.spec.errors import InputError

from ..choices import DEFAULT_BOARD, EFFORTS
from .options import print_table

if TYPE_CHECKING:
    from ..networks.common.recipe import Recipe

_USUAL_FRAME = 480, 640
_RECIPE_OPTIONS = {
    "guided": "--no-guide",
    **{n: f"--{n}" for n in ("effort", "noise", "density", "farthest", "disparities")},
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("engine", choices=["surface", "flow", "stereo"], metavar="ENGINE", help="%(choices)s")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="the core's folder")
    core = parser.add_argument_group("core")
    core.add_argument("--stages", type=int, help=f"or lanes (default: as many as the {DEFAULT_BOARD} has)")
    core.add_argument(
        "--line-width", type=int, metavar="PIXELS", help="the widest frame (default: the preset's)"
    )
    core.add_argument(
        "--base", type=_address, metavar="ADDRESS", help="of the frame store; the core then starts by itself"
    )
    core.add_argument(
        "--no-guide", dest="guided", action="store_false", default=None, help="surface: depth alone"
    )
    preset = parser.add_argument_group("preset")
    preset.add_argument("--size", type=_size, metavar="WIDTHxHEIGHT", help="of the frames (default: 640x480)")
    preset.add_argument(
        "--effort", "--preset", choices=EFFORTS, help="how many steps to make (default: full)"
    )
    preset.add_argument(
        "--like", type=Path, metavar="DEPTH", help="surface: take the size and the next three from this frame"
    )
    preset.add_argument(
        "--noise", type=float, metavar="SIGMA", help="surface: in the depth's unit (default: 5)"
    )
    preset.add_argument(
        "--density", type=float, metavar="SHARE", help="surface: of the samples (default: 0.9)"
    )
    preset.add_argument(
        "--farthest", type=int, metavar="DEPTH", help="surface: the greatest depth (default: 65535)"
    )
    preset.add_argument(
        "--disparities", type=int, metavar="N", help="stereo: try 0 to N − 1 (default: 8 for each lane)"
    )


def _address(word: str) -> int:
    try:
        return int(word, 0)
    except ValueError:
        raise ArgumentTypeError(f"{word} is no address; give one such as 0x10000000") from None


def _size(word: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"([1-9][0-9]*)[xX×]([1-9][0-9]*)", word)):
        raise ArgumentTypeError(f"{word} is no size; give one such as 640x480")
    return int(found[2]), int(found[1])


def run(arguments: Namespace) -> None:
    from earlyvision_firmware.export import core_files, fit_shape
    from earlyvision_firmware.images import find_image
    from earlyvision_firmware.progress import step

    from ..files.read import read_depth
    from ..files.write import check_outputs, make_folder, write_all
    from ..networks.common.frames import check_size
    from ..networks.common.recipe import SurfaceRecipe

    engine, measured, frame = arguments.engine, {}, arguments.size
    if arguments.like:
        if engine != "surface":
            raise InputError(f"--like is for the surface, not {engine}; leave it out")
        depth = read_depth(arguments.like)
        measured, frame = SurfaceRecipe.measure(depth), frame or (1, *depth.shape)[depth.ndim > 1 :][:2]
    height, width = frame or (_USUAL_FRAME[0], min(_USUAL_FRAME[1], arguments.line_width or _USUAL_FRAME[1]))
    line_width = max(2, width) if arguments.line_width is None else arguments.line_width
    usual = find_image(DEFAULT_BOARD, engine).limits.stages
    stages = find_image(
        DEFAULT_BOARD,
        engine,
        stages=usual if arguments.stages is None else arguments.stages,
        line_width=line_width,
    ).limits.stages
    if line_width < max(2, width):
        raise InputError(
            f"lines of {line_width} are too short for frames {width} wide; lengthen them, to 2 at least"
        )
    check_size(height, line_width, "the frame")

    recipe = _recipe(arguments, measured, stages)
    preset = recipe.preset((height, width), stages)
    widest = preset if line_width == width else recipe.preset((height, line_width), stages)
    shape = fit_shape(engine, stages, line_width, [preset, widest])
    options = f"{width}x{height} frames, {recipe}"
    with step(f"Generating {shape.name}", not arguments.quiet):
        texts = core_files(shape, preset, arguments.base, options)
    files = {arguments.output / name: text.encode() for name, text in texts.items()}
    make_folder(arguments.output)
    check_outputs(files)
    write_all(files)
    if not arguments.quiet:
        print_table(
            {
                "Core": f"{shape.name}: {stages} stages or lanes, lines of {line_width}",
                "Preset": options,
                "Frame store": f"{shape.memory_bytes:,} bytes",
                "Registers": str(arguments.output / f"{shape.name}.md"),
            }
        )


def _recipe(arguments: Namespace, measured: dict[str, Any], stages: int) -> "Recipe":
    from earlyvision_hdl.spec.stereo.formats import BLOCKS, MAX_DISPARITIES

    from ..networks.common.recipe import RECIPES

    kind = RECIPES[arguments.engine]
    given = {name: value for name in _RECIPE_OPTIONS if (value := getattr(arguments, name)) is not None}
    if strangers := given.keys() - {field.name for field in fields(kind)}:
        raise InputError(f"{_RECIPE_OPTIONS[min(strangers)]} is not for {arguments.engine}; leave it out")
    if arguments.engine == "stereo":
        given.setdefault("disparities", min(MAX_DISPARITIES, BLOCKS * stages))
    return kind(**measured | given)
