"""Fill and smooth a depth frame, keeping its edges."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from earlyvision_hdl.spec.errors import InputError

from .options import add_job_options, add_plot_option, chosen_device, png_path, show_report


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "depth",
        type=Path,
        metavar="DEPTH",
        help="PNG, PGM, TIFF, PFM or .npy; 0, NaN and infinity are missing",
    )
    parser.add_argument("--guide", type=Path, metavar="IMAGE", help="a picture of the same view and size")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT", help="the surface, in the input's units"
    )
    parser.add_argument("--lines", type=png_path, metavar="PNG", help="save where the depth breaks")
    parser.add_argument("--plate", action="store_true", help="a thin plate, which keeps slopes and creases")
    parser.add_argument("--creases", type=png_path, metavar="PNG", help="save where a plate's slope breaks")
    add_plot_option(parser, "samples, surface and lines")
    parser.add_argument(
        "--fill-distance",
        type=_fill_distance,
        metavar="PIXELS|all",
        help="leave pixels missing this far from every sample (default: 16, and more for sparse data)",
    )
    add_job_options(parser)


def _fill_distance(word: str) -> float:
    try:
        return math.inf if word == "all" else float(word)
    except ValueError:
        raise ArgumentTypeError(f"{word!r} is neither a number of pixels nor 'all'") from None


def run(arguments: Namespace) -> None:
    from ..files.encode import encode, encode_mask, stored_type
    from ..files.read import read_depth, read_image
    from ..files.write import check_outputs, write_all
    from ..networks.surface.api import Problem
    from ..networks.surface.units import is_sample, narrow

    if arguments.creases and not arguments.plate:
        raise InputError("only a plate has creases; add --plate")
    depth = read_depth(arguments.depth)
    guide = read_image(arguments.guide) if arguments.guide else None
    check_outputs(
        [arguments.output, arguments.lines, arguments.creases, arguments.plot],
        [arguments.depth, arguments.guide],
    )
    problem = Problem.pose(
        depth,
        guide,
        effort=arguments.effort,
        fill_distance=arguments.fill_distance,
        lines=bool(arguments.lines or arguments.creases or arguments.plot),
        plate=arguments.plate,
    )
    dtype = stored_type(arguments.output, problem.depth[is_sample(problem.depth)], problem.units.tolerance)

    with chosen_device(arguments, problem.job.engine) as device:
        result = problem.answer(device.run(problem.job))

    files = {arguments.output: encode(arguments.output, narrow(result.unrounded, dtype))}
    for path, marks in ((arguments.lines, result.lines), (arguments.creases, result.creases)):
        if path:
            assert marks is not None
            files[path] = encode_mask(path, marks)
    if arguments.plot:
        from ..networks.surface.plot import plot

        files[arguments.plot] = plot(problem.depth, result, guide=guide)
    write_all(files)
    show_report(arguments, result.report)
