"""Find the disparity of a rectified pair."""

from argparse import Action, ArgumentParser, Namespace, _ArgumentGroup
from dataclasses import replace
from functools import partial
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
        metavar="N",
        help="try N values, up to 256: 0 to N − 1, or from --min-disparity (default: found from the pair)",
    )
    parser.add_argument(
        "--min-disparity",
        type=int,
        metavar="N",
        help="the least value to try, which may be negative (default: 0 with --disparities, or else found)",
    )
    add_picture_option(parser, "--confidence", "how sure each pixel is, from 0 to 255")
    add_picture_option(parser, "--occlusions", "what only the left camera sees")
    add_picture_option(parser, "--plot", "a picture of pair, disparity, confidence and occlusions")
    add_truth_options(parser)
    add_job_options(parser)
    add_preset_option(parser)


def add_export_options(group: _ArgumentGroup) -> list[Action]:
    texts = {
        "--disparities": "try N values, up to 16 for each lane (default: 128, or all that the lanes hold)",
        "--min-disparity": "the least value to try, which may be negative (default: 0)",
    }
    return [group.add_argument(option, type=int, metavar="N", help=text) for option, text in texts.items()]


def run(arguments: Namespace) -> None:
    import numpy as np
    from numpy.typing import NDArray

    from ...devices.runs import Run
    from ...files.encode import check_disparities_fit, disparity_encoder, encode, encode_mask, is_unsigned
    from ...files.listing import is_sequence, listed, partners
    from ...files.read import PICTURE_SUFFIXES, read_image
    from ...fitting.preset import as_preset
    from ..common.sequence import Task
    from ..common.steady import Steady
    from . import api
    from .ranges import Request

    if not arguments.right and len(arguments.inputs) != 2:
        raise InputError(
            "stereo takes two pictures or two folders; for more, name the right ones after --right"
        )
    request = Request(arguments.disparities, arguments.min_disparity)
    steady, preset = Steady(), as_preset(arguments.preset, "stereo")

    def read(frame: Frame) -> list[NDArray]:
        return [*map(read_image, frame.inputs)]

    def pose(frame: Frame, pair: list[NDArray]) -> Task[Done]:
        left, right = pair
        encode_disparity, pictures = disparity_encoder(frame.output), frame.pictures
        job = api.pose(left, right, replace(request, unsigned=is_unsigned(frame.output)), steady, preset)
        check_disparities_fit(frame.output, job.min_disparity, job.min_disparity + job.disparities - 1)

        def outputs(result: api.Stereo) -> dict[Path, bytes]:
            files = {frame.output: encode_disparity(result.disparity)}
            if path := pictures.get("confidence"):
                files[path] = encode(path, np.rint(255 * result.confidence).astype(np.uint8))
            if path := pictures.get("occlusions"):
                files[path] = encode_mask(path, result.occluded)
            if path := pictures.get("plot"):
                from .plot import plot

                files[path] = plot(left, right, result)
            return files

        def answer(run: Run[Any]) -> Done:
            result = api.answer(job, run)
            findings = {"disparities": f"{result.searched[0]} to {result.searched[-1]}"}
            return Done(partial(outputs, result), result.report, lambda: result.disparity, findings)

        return Task([job], answer)

    cameras = (
        (arguments.inputs, arguments.right) if arguments.right else ([path] for path in arguments.inputs)
    )
    left_paths, right_paths = cameras
    lefts = listed(left_paths, PICTURE_SUFFIXES)
    rights = listed(right_paths, PICTURE_SUFFIXES, but=lefts)
    inputs = list(zip(lefts, partners(lefts, rights, "right pictures"), strict=True))
    run_frames(arguments, "stereo", inputs, read, pose, many=is_sequence(left_paths))
