"""Find the disparity of a rectified pair."""

from argparse import Action, ArgumentParser, Namespace, _ArgumentGroup
from pathlib import Path
from typing import Any

from earlyvision_hdl.spec.errors import InputError

from ...cli.frames import Done, Frame, add_output_options, add_picture_option, run_frames
from ...cli.options import add_job_options, add_preset_option
from ...cli.score import add_truth_options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        type=Path,
        nargs="+",
        metavar="LEFT RIGHT",
        help="two pictures with their rows aligned, or two folders; with --right, only the left ones",
    )
    parser.add_argument(
        "--right", type=Path, nargs="+", metavar="PICTURE", help="the right pictures of a sequence"
    )
    add_output_options(parser, "the left picture's disparity in pixels", ["pfm", "png", "npy"], default="pfm")
    parser.add_argument(
        "--disparities",
        type=int,
        default=128,
        metavar="N",
        help="try 0 to N − 1 (default and most: %(default)s)",
    )
    add_picture_option(parser, "--occlusions", "what only the left camera sees")
    add_picture_option(parser, "--plot", "a picture of pair, disparity and occlusions")
    add_truth_options(parser)
    add_job_options(parser)
    add_preset_option(parser)


def add_export_options(group: _ArgumentGroup) -> list[Action]:
    text = "try 0 to N − 1 (default: 8 for each lane)"
    return [group.add_argument("--disparities", type=int, metavar="N", help=text)]


def run(arguments: Namespace) -> None:
    from ...devices.runs import Run
    from ...files.encode import disparity_encoder, encode_mask
    from ...files.listing import is_sequence, listed, partners
    from ...files.read import PICTURE_SUFFIXES, read_image
    from ...fitting.preset import as_preset
    from ..common.sequence import Task
    from ..common.steady import Steady
    from . import api

    if not arguments.right and len(arguments.inputs) != 2:
        raise InputError(
            "stereo takes two pictures or two folders; for more, name the right ones after --right"
        )
    api.check_disparities(arguments.disparities)
    steady, preset = Steady(), as_preset(arguments.preset, "stereo")

    def pose(frame: Frame) -> Task[Done]:
        left, right = map(read_image, frame.inputs)
        encode_disparity, pictures = disparity_encoder(frame.output), frame.pictures

        def answer(run: Run[Any]) -> Done:
            result = api.answer(run)
            files = {frame.output: encode_disparity(result.disparity)}
            if path := pictures.get("occlusions"):
                files[path] = encode_mask(path, result.occluded)
            if path := pictures.get("plot"):
                from .plot import plot

                files[path] = plot(left, right, result)
            return Done(files, result.report, result.disparity)

        return Task([api.pose(left, right, arguments.disparities, steady, preset)], answer)

    cameras = (
        (arguments.inputs, arguments.right) if arguments.right else ([path] for path in arguments.inputs)
    )
    left_paths, right_paths = cameras
    lefts = listed(left_paths, PICTURE_SUFFIXES)
    rights = listed(right_paths, PICTURE_SUFFIXES, but=lefts)
    inputs = list(zip(lefts, partners(lefts, rights, "right pictures"), strict=True))
    run_frames(arguments, "stereo", inputs, pose, many=is_sequence(left_paths))
