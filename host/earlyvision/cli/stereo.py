"""Find the disparity of a rectified pair."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .options import add_job_options, add_plot_option, chosen_device, png_path, show_report


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("left", type=Path, metavar="LEFT", help="a grey or colour picture")
    parser.add_argument("right", type=Path, metavar="RIGHT", help="the other eye's, with its rows aligned")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="OUT",
        help="the left picture's disparity in pixels: .pfm, .npy or KITTI .png",
    )
    parser.add_argument(
        "--disparities",
        type=int,
        default=128,
        metavar="N",
        help="try 0 to N − 1 (default and most: %(default)s)",
    )
    parser.add_argument("--occlusions", type=png_path, metavar="PNG", help="save what only the left eye sees")
    add_plot_option(parser, "pair, disparity and occlusions")
    add_job_options(parser)


def run(arguments: Namespace) -> None:
    from ..files.encode import disparity_encoder, encode_mask
    from ..files.read import read_image
    from ..files.write import check_outputs, write_all
    from ..networks.stereo.api import answer, pose

    inputs = [arguments.left, arguments.right]
    left, right = map(read_image, inputs)
    check_outputs([arguments.output, arguments.occlusions, arguments.plot], inputs)
    encode_disparity = disparity_encoder(arguments.output)
    job = pose(left, right, arguments.disparities)

    with chosen_device(arguments, job.engine) as device:
        result = answer(device.run(job))

    files = {arguments.output: encode_disparity(result.disparity)}
    if arguments.occlusions:
        files[arguments.occlusions] = encode_mask(arguments.occlusions, result.occluded)
    if arguments.plot:
        from ..networks.stereo.plot import plot

        files[arguments.plot] = plot(left, right, result)
    write_all(files)
    show_report(arguments, result.report)
