"""Compare a depth, disparity or flow result with its ground truth."""

import json
import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from .options import add_plot_option, print_table

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ..diagnostics.scoring import Score

KITTI_SCALE = 256


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("result", type=Path, metavar="RESULT", help="what surface, flow or stereo wrote")
    parser.add_argument(
        "truth", type=Path, metavar="TRUTH", help="the ground truth, in any of the same formats"
    )
    _add_scale_option(parser)
    parser.add_argument(
        "--no-data",
        type=float,
        metavar="VALUE",
        help="the value of an unknown truth; 0 is then real (default: 0, and markers such as -9999)",
    )
    add_plot_option(parser, "where the errors are")
    parser.add_argument("--json", action="store_true", help="print the figures as one JSON object")


def add_truth_options(parser: ArgumentParser) -> None:
    """For the verbs that can score their own result."""
    parser.add_argument(
        "--truth", type=Path, metavar="FILE", help="score the result against this ground truth"
    )
    _add_scale_option(parser)
    parser.add_argument("--errors", type=Path, metavar="PNG", help="with --truth, save where the errors are")


def _add_scale_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--scale",
        type=_scale,
        metavar="COUNTS",
        help=f"counts to a unit of error, in files of integers (default: {KITTI_SCALE} for 16 bits, or 1)",
    )


def _scale(word: str) -> float:
    try:
        if 0 < (scale := float(word)) < math.inf:
            return scale
    except ValueError:
        pass
    raise ArgumentTypeError(f"{word} is no scale; give a number over 0, such as 1000 for millimetres")


@dataclass(frozen=True)
class Comparison:
    score: "Score"
    scale: float
    """The counts of an integer file that make one unit of the errors."""

    @property
    def unit(self) -> str:
        return f"units of {self.scale:g} counts" if self.scale != 1 else "the files' own unit"

    @property
    def figures(self) -> dict[str, float]:
        return {name: getattr(self.score, name) for name in ("mean", "rms", "bad", "outliers")} | {
            "scale": self.scale
        }

    @property
    def rows(self) -> dict[str, str]:
        return {
            "mean": f"{self.score.mean:.4g}, in {self.unit}",
            "rms": f"{self.score.rms:.4g}",
            "bad": f"{self.score.bad:.2f}% of the pixels are wrong by over 1",
            "outliers": f"{self.score.outliers:.2f}% are wrong by over both 3 and 5% of the truth",
        }

    def plot(self) -> bytes:
        from ..diagnostics.error_map import plot_errors

        return plot_errors(self.score, f"error, in {self.unit}")


def compare(result: "NDArray", truth: "NDArray", scale: float | None) -> Comparison:
    """Score arrays as their files stored them. The truth's unknown pixels are masked or NaN.

    Integers are counts. Floats beside integers may be counts too, as the surface writes them, or whole units,
    as stereo does. They are taken as whichever brings the two nearer.
    """
    import numpy as np

    from ..diagnostics.scoring import check_comparable, score

    check_comparable(result, truth)
    unknown, truth = np.ma.getmaskarray(truth), np.ma.filled(truth, 0)
    counted = [each for each in (result, truth) if each.dtype.kind != "f"]
    if scale is None:
        scale = KITTI_SCALE if any(each.dtype == np.uint16 for each in counted) else 1
    divisors = [scale, scale]
    both = np.isfinite(result) & np.isfinite(truth) & (result != 0) & (truth != 0)
    if len(counted) == 1 and both.any():
        side = int(truth.dtype.kind == "f")
        ratio = math.log(np.median(np.abs((result, truth)[side][both] / counted[0][both].astype(float))))
        if abs(ratio + math.log(scale)) < abs(ratio):
            divisors[side] = 1
    right = np.where(unknown, np.nan, truth / divisors[1])
    return Comparison(score(result / divisors[0], right, no_data=math.nan), scale)


def run(arguments: Namespace) -> None:
    from ..files.truth import read_field, read_truth
    from ..files.write import check_outputs, write_all

    check_outputs([arguments.plot], [arguments.result, arguments.truth])
    result, truth = read_field(arguments.result), read_truth(arguments.truth, arguments.no_data)
    found = compare(result, truth, arguments.scale)
    if arguments.plot:
        write_all({arguments.plot: found.plot()})
    if arguments.json:
        print(json.dumps(found.figures))
    else:
        print_table(found.rows)
