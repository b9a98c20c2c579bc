"""What the verbs for images share: their options for outputs, and what they say of each frame."""

from argparse import ArgumentParser
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..devices.runs import Report

if TYPE_CHECKING:
    from numpy.typing import NDArray

Findings = Mapping[str, str | list[str]]


@dataclass(frozen=True)
class Done:
    """What comes of one frame."""

    files: Callable[[], Mapping[Path, bytes]]
    """Encodes the outputs. That is no part of the host time, and in a sequence another thread does it."""
    report: Report
    result: "Callable[[], NDArray] | None" = None
    """Gives what `--truth` is compared with, for a verb that has that option."""
    findings: Findings = field(default_factory=dict)
    """What the report says of the inputs, by name. A sequence's report gives its last frame's."""
    whole: Any = None
    """The network's own result, for a verb that can show it or make a cloud of it."""


@dataclass(frozen=True)
class Frame:
    """Where one frame's outputs go."""

    output: Path
    pictures: Mapping[str, Path]
    """Those asked for, by their option's name."""
    cloud: Path | None = None
    bagged: bool = False
    """Whether `output` is a bag, which the verb does not encode."""


def add_output_options(parser: ArgumentParser, what: str, formats: list[str], default: str = "") -> None:
    text = f"{what}: .{', .'.join(formats)}; for a sequence, a folder"
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help=text)
    usual = default or "each input's own"
    parser.add_argument(
        "--format", choices=formats, help=f"the format of a sequence's outputs (default: {usual})"
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="let a sequence replace pictures that it did not write"
    )
    parser.set_defaults(formats=formats, usual_format=default, picture_options=[])
    parser.set_defaults(cloud=None, view=False, record=None, min_confidence=None)


def add_picture_option(parser: ArgumentParser, option: str, what: str) -> None:
    places = "this folder, or a video such as plots.mp4" if option == "--plot" else "this folder"
    parser.add_argument(option, type=Path, metavar="PNG", help=f"save {what}; for a sequence, in {places}")
    parser.get_default("picture_options").append(option.lstrip("-"))
