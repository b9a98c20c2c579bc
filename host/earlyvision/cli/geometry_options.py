"""The options for recordings, calibrations, clouds and the viewer."""

from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress
from pathlib import Path


def add_topic_option(parser: ArgumentParser, option: str, what: str) -> None:
    text = f"a recording's topic or subfolder for {what} (default: found in the recording)"
    parser.add_argument(option, metavar="NAME", help=text)


def add_geometry_options(parser: ArgumentParser, what: str) -> None:
    add = parser.add_argument
    add("--calibration", type=Path, nargs="+", metavar="FILE", help=f"{what}: OpenCV, ROS, EuRoC or KITTI")
    add("--cloud", type=Path, metavar="OUT.ply", help="save points in metres; for a sequence, in this folder")
    add(
        "--min-confidence",
        type=_share,
        metavar="SHARE",
        help="the confidence, from 0 to 1, that a cloud's point needs (default: 0.5)",
    )


def add_view_options(parser: ArgumentParser) -> None:
    parser.add_argument("--view", action="store_true", help="show each frame in the Rerun viewer")
    parser.add_argument("--record", type=Path, metavar="OUT.rrd", help="save what the viewer would show")


def _share(word: str) -> float:
    with suppress(ValueError):
        if 0 <= float(word) <= 1:
            return float(word)
    raise ArgumentTypeError(f"{word!r} is not a number from 0 to 1")
