"""Find the motion from one frame to the next, and where it breaks."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .options import add_job_options, add_plot_option, chosen_device, png_path, show_report


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("first", type=Path, metavar="FIRST", help="a grey or colour picture")
    parser.add_argument("second", type=Path, metavar="SECOND", help="the next one, of the same size")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="OUT",
        help="the flow in pixels, u right and v down: .flo, KITTI .png or .npy",
    )
    parser.add_argument("--lines", type=png_path, metavar="PNG", help="save where the motion breaks")
    parser.add_argument(
        "--segments", type=png_path, metavar="PNG", help="save the labels of the regions that lines enclose"
    )
    add_plot_option(parser, "frame, flow, lines and segments")
    add_job_options(parser)


def run(arguments: Namespace) -> None:
    from ..files.encode import encode_labels, encode_mask, flow_encoder
    from ..files.read import read_image
    from ..files.write import check_outputs, write_all
    from ..networks.flow.api import answer, pose

    inputs, pictures = (
        [arguments.first, arguments.second],
        [arguments.lines, arguments.segments, arguments.plot],
    )
    first, second = map(read_image, inputs)
    check_outputs([arguments.output, *pictures], inputs)
    encode_flow = flow_encoder(arguments.output)
    job = pose(first, second, effort=arguments.effort, lines=any(pictures))

    with chosen_device(arguments, job.engine) as device:
        result = answer(device.run(job))

    files = {arguments.output: encode_flow(result.flow)}
    if arguments.lines:
        assert result.lines is not None
        files[arguments.lines] = encode_mask(arguments.lines, result.lines)
    if arguments.segments:
        files[arguments.segments] = encode_labels(arguments.segments, result.segments)
    if arguments.plot:
        from ..networks.flow.plot import plot

        files[arguments.plot] = plot(job.frames[0], result)
    write_all(files)
    show_report(arguments, result.report)
