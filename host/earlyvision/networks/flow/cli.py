"""Find the motion from one frame to the next, and where it breaks."""

from argparse import ArgumentParser, Namespace
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from earlyvision_hdl.spec.errors import InputError

from ...cli.frames import Done, Frame, add_output_options, add_picture_option, run_frames
from ...cli.options import add_job_options, add_preset_option
from ...cli.score import add_truth_options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs", type=Path, nargs="+", metavar="FRAME", help="two pictures of one size; or more, or a folder"
    )
    add_output_options(parser, "the flow in pixels, u right and v down", ["flo", "png", "npy"], default="flo")
    add_picture_option(parser, "--confidence", "how sure each pixel is, from 0 to 255")
    add_picture_option(parser, "--lines", "where the motion breaks")
    add_picture_option(parser, "--segments", "a label for each surface that moves as one")
    add_picture_option(parser, "--plot", "a picture of frame, flow, confidence, lines and segments")
    add_truth_options(parser)
    add_job_options(parser)
    add_preset_option(parser)


def run(arguments: Namespace) -> None:
    import numpy as np
    from numpy.typing import NDArray

    from ...devices.runs import Run
    from ...files.encode import encode, encode_labels, encode_mask, flow_encoder
    from ...files.listing import is_sequence, listed
    from ...files.read import PICTURE_SUFFIXES, read_image
    from ...fitting.preset import as_preset
    from ..common.sequence import Task
    from ..common.steady import Steady
    from . import api

    steady, preset = Steady(), as_preset(arguments.preset, "flow")
    many, cuts = is_sequence(arguments.inputs, usual=2), list[str]()
    read_once = lru_cache(maxsize=1)(read_image)  # a pair's second frame is the next one's first

    def read(frame: Frame) -> list[NDArray]:
        return [*map(read_once, frame.inputs)]

    def pose(frame: Frame, pair: list[NDArray]) -> Task[Done]:
        first, second = pair
        encode_flow, pictures = flow_encoder(frame.output), frame.pictures
        lines = bool(pictures.keys() - {"confidence"})
        problem = api.Problem.pose(
            first, second, effort=arguments.effort, preset=preset, lines=lines, steady=steady
        )

        def outputs(result: api.Flow) -> dict[Path, bytes]:
            files = {frame.output: encode_flow(result.flow)}
            if path := pictures.get("confidence"):
                files[path] = encode(path, np.rint(255 * result.confidence).astype(np.uint8))
            for name, encode_picture in (("lines", encode_mask), ("segments", encode_labels)):
                if path := pictures.get(name):
                    files[path] = encode_picture(path, getattr(result, name))
            if "plot" in pictures:
                from .plot import plot

                files[pictures["plot"]] = plot(problem.job.frames[0], result)
            return files

        def answer(run: Run[Any]) -> Done:
            result = problem.answer(run, " and ".join(map(str, frame.inputs)) if many else "")
            if result.cut:
                cuts.append(str(frame.inputs[1]))
            return Done(partial(outputs, result), result.report, lambda: result.flow, {"cuts": cuts})

        return Task([problem.job], answer)

    paths = arguments.inputs  # a lone pair goes the way that it was given
    if many or len(paths) == 1:
        paths = listed(paths, PICTURE_SUFFIXES)
    if len(paths) < 2:
        raise InputError(f"flow needs two frames, and has only {paths[0]}; name the next one too")
    run_frames(arguments, "flow", list(pairwise(paths)), read, pose, many=many)
