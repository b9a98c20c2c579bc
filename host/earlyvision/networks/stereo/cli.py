"""Find the disparity of a pair that is rectified, or that has a calibration."""

from argparse import Action, ArgumentParser, Namespace, _ArgumentGroup
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from earlyvision_hdl.spec.errors import InputError

from ...cli.frames import Done, Frame, add_output_options, add_picture_option
from ...cli.geometry_options import add_geometry_options, add_topic_option, add_view_options
from ...cli.options import add_job_options, add_preset_option
from ...cli.score import add_truth_options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        type=Path,
        nargs="+",
        metavar="LEFT RIGHT",
        help="two pictures, folders or videos, or one bag or KITTI folder; with --right, only the left ones",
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
    add_topic_option(parser, "--topic", "the left pictures")
    add_topic_option(parser, "--right-topic", "the right pictures")
    add_geometry_options(parser, "the rig's calibration, by which the pair is rectified")
    add_view_options(parser)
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

    from ...cli.running import run_frames
    from ...devices.runs import Run
    from ...files.encode import check_disparities_fit, disparity_encoder, encode, encode_mask, is_unsigned
    from ...fitting.preset import as_preset
    from ..common.sequence import Task
    from ..common.steady import Steady
    from . import api
    from .ranges import Request
    from .sources import NO_RIG, StereoScene, stereo_feed

    lefts, rights = arguments.inputs, arguments.right or []
    if not rights and len(lefts) == 2:
        lefts, rights = lefts[:1], lefts[1:]
    feed = stereo_feed(lefts, rights, arguments.calibration, arguments.topic, arguments.right_topic)
    if arguments.cloud and not (arguments.calibration or feed.recording):
        raise InputError(NO_RIG)
    request = Request(arguments.disparities, arguments.min_disparity)
    steady, preset = Steady(), as_preset(arguments.preset, "stereo")

    def pose(frame: Frame, scene: StereoScene) -> Task[Done]:
        left, right = scene.left, scene.right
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
            return Done(partial(outputs, result), result.report, lambda: result.disparity, findings, result)

        return Task([job], answer)

    run_frames(arguments, "stereo", feed, pose)
