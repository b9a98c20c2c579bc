"""Relax the memo's own weak membrane, and watch its energy fall."""

import json
import logging
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path

from ...choices import SWITCHINGS
from ...cli.options import (
    add_device_options,
    add_plot_option,
    chosen_device,
    path_ending,
    png_path,
    show_report,
)

log = logging.getLogger(__name__)

_SETTINGS = {
    "C_d": (float, "the cost of leaving a sample (default: 0.25)"),
    "C_l": (float, "the cost of a line, in depth squared (default: from the samples)"),
    "C_g": (float, "the cost of the gain term (default: C_l)"),
    "lambda_": (float, "λ, the sharpness of the gain function (default: 2)"),
    "C_c": (float, "line continuity: what two lines gain by lying end to end (default: 0)"),
    "seed": (int, "for stochastic switching (default: 0)"),
    "steps": (int, "default: 400, and 4000 for the float network"),
    "looks": (int, "how often to note the state (default: 40, and fewer for a large frame)"),
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("depth", type=Path, metavar="DEPTH", help="a depth frame, or a CSV file of x,depth")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT", help="the surface: a frame, or a CSV file"
    )
    parser.add_argument("--lines", type=png_path, metavar="PNG", help="save where the depth breaks")
    add_plot_option(parser, "the surface and its energy")
    parser.add_argument("--animation", type=path_ending(".gif"), metavar="GIF", help="save the relaxation")
    for name, (kind, text) in _SETTINGS.items():
        parser.add_argument(f"--{name.rstrip('_')}", dest=name, type=kind, metavar="N", help=text)
    parser.add_argument(
        "--switching",
        choices=SWITCHINGS,
        default="analog",
        help="how the line processors switch (default: %(default)s)",
    )
    parser.add_argument("--float", action="store_true", help="run the float network in place of a device")
    parser.add_argument("--json", action="store_true", help="print the figures as one JSON object")
    add_device_options(parser, default="model")


def run(arguments: Namespace) -> None:
    import numpy as np

    from earlyvision_hdl.spec.errors import InputError

    from ...files.encode import encode, encode_mask, stored_type
    from ...files.georeference import read_georeference
    from ...files.profiles import encode_profile, read_profile
    from ...files.read import read_depth
    from ...files.write import check_outputs, write_all
    from ..surface.units import Units, is_sample, narrow
    from .membrane import FLOAT, membrane

    if arguments.float and arguments.device != "model":
        raise InputError("the float network runs on the host; leave out --float or --device")
    if arguments.depth.suffix.lower() == ".csv":
        x, depth = read_profile(arguments.depth)
    else:
        depth = read_depth(arguments.depth)
        x = np.arange(float(depth.size))
    samples, output = depth[is_sample(depth)], arguments.output
    check_outputs([output, arguments.lines, arguments.plot, arguments.animation], [arguments.depth])
    tabled = output.suffix.lower() == ".csv"
    if tabled and depth.size not in depth.shape:
        raise InputError(f"{output} can hold only a profile; write a frame as .pfm, .tif or .npy")
    dtype = samples.dtype if tabled else stored_type(output, samples, Units.fit(samples).tolerance)

    settings = {name: value for name in _SETTINGS if (value := getattr(arguments, name)) is not None}
    with nullcontext(FLOAT) if arguments.float else chosen_device(arguments, "plate") as device:
        result = membrane(depth, switching=arguments.switching, device=device, **settings)

    files = {
        output: encode_profile(x, result.depth.ravel(), result.line_processors[-1].max(axis=0).ravel())
        if tabled
        else encode(output, narrow(result.depth, dtype), georeference=read_georeference(arguments.depth))
    }
    if arguments.lines:
        files[arguments.lines] = encode_mask(arguments.lines, result.lines)
    if arguments.plot or arguments.animation:
        from .plot import animation, plot

        for path, draw in ((arguments.plot, plot), (arguments.animation, animation)):
            if path:
                files[path] = draw(depth, result)
    write_all(files)

    log.info(
        "Energy: %.6g after %d steps, and %.6g at the end",
        result.energy[0],
        result.steps[0],
        result.energy[-1],
    )
    figures = {"steps": result.steps.tolist(), "energy": result.energy.tolist()}
    if result.report:
        show_report(arguments, result.report, **figures)
    elif arguments.json:
        print(json.dumps({"device": FLOAT} | figures))
