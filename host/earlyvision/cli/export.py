"""Write an engine as a Verilog core with AXI ports, for a design of your own."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.networks import NETWORKS, find_core, load

from ..choices import DEFAULT_BOARD, EFFORTS
from .options import print_table

_USUAL_FRAME = 480, 640


def configure(parser: ArgumentParser) -> None:
    cores = {name: network.core for name, network in NETWORKS.items() if network.core}
    parser.add_argument("engine", choices=cores, metavar="ENGINE", help="the engine to export: %(choices)s")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="the core's folder")
    core = parser.add_argument_group("core")
    core.add_argument(
        "--stages",
        type=int,
        help=f"the number of stages or lanes (default: as many as the {DEFAULT_BOARD} has)",
    )
    core.add_argument(
        "--line-width", type=int, metavar="PIXELS", help="the widest frame (default: the preset's)"
    )
    core.add_argument(
        "--base",
        type=_address,
        metavar="ADDRESS",
        help="fix the frame store's address, so that the core starts by itself",
    )
    preset = parser.add_argument_group("preset")
    preset.add_argument(
        "--size", type=_size, metavar="WIDTHxHEIGHT", help="the size of the frames (default: 640x480)"
    )
    preset.add_argument("--effort", choices=EFFORTS, help="how many steps to make (default: full)")
    preset.add_argument(
        "--preset",
        type=_preset,
        metavar="quick|full|FILE.json",
        help="an effort with the shipped constants, or the constants from `fit`",
    )
    own_options = {
        name: load(each.options)(parser.add_argument_group(name))
        for name, each in cores.items()
        if each.options
    }
    parser.set_defaults(own_options=own_options)


def _address(word: str) -> int:
    try:
        return int(word, 0)
    except ValueError:
        raise ArgumentTypeError(f"{word} is no address; give one such as 0x10000000") from None


def _preset(word: str) -> str | Path:
    if word not in EFFORTS and Path(word).suffix.lower() != ".json":
        raise ArgumentTypeError(f"{word} is no preset; give {', '.join(EFFORTS)} or a .json file")
    return word if word in EFFORTS else Path(word)


def _size(word: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"([1-9][0-9]*)[xX×]([1-9][0-9]*)", word)):
        raise ArgumentTypeError(f"{word} is no size; give one such as 640x480")
    return int(found[2]), int(found[1])


def run(arguments: Namespace) -> None:
    from earlyvision_firmware.export import core_files, fit_shape
    from earlyvision_firmware.images import find_image
    from earlyvision_firmware.progress import step

    from ..files.write import check_outputs, make_folder, write_all
    from ..networks.common.frames import check_size

    engine, given = arguments.engine, _shared_options(arguments) | _own_options(arguments)
    stages = find_image(DEFAULT_BOARD, engine, stages=arguments.stages).limits.stages
    recipe, implied = load(find_core(engine).recipe).from_options(stages, **given)
    frame = arguments.size or implied
    height, width = frame or (_USUAL_FRAME[0], min(_USUAL_FRAME[1], arguments.line_width or _USUAL_FRAME[1]))
    line_width = max(2, width) if arguments.line_width is None else arguments.line_width
    find_image(DEFAULT_BOARD, engine, stages=stages, line_width=line_width)  # it checks the lines' length
    if line_width < max(2, width):
        raise InputError(
            f"lines of {line_width} are too short for frames {width} wide; lengthen them, to 2 at least"
        )
    check_size(height, line_width, "the frame")

    preset = recipe.preset((height, width), stages)
    largest = recipe.largest().preset((height, line_width), stages)
    shape = fit_shape(engine, stages, line_width, [preset, largest])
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


def _shared_options(arguments: Namespace) -> dict[str, Any]:
    """The effort and the constants, which every recipe takes."""
    from ..fitting.preset import as_preset

    effort, preset = arguments.effort, arguments.preset
    if isinstance(preset, Path):
        return {"effort": effort or "full", "constants": as_preset(preset, arguments.engine)}
    if effort and preset and effort != preset:
        raise InputError(f"--effort {effort} contradicts --preset {preset}; leave one out")
    return {"effort": effort or preset or "full"}


def _own_options(arguments: Namespace) -> dict[str, Any]:
    """The options that were given for the engine's own recipe. One that is another engine's is refused."""
    given = {}
    for engine, actions in arguments.own_options.items():
        for action in actions:
            if (value := getattr(arguments, action.dest)) is None:
                continue
            if engine != arguments.engine:
                raise InputError(f"{action.option_strings[0]} is not for {arguments.engine}; leave it out")
            given[action.dest] = value
    return given
