"""What the verbs for images share: one frame to a file, or a sequence of them to a folder."""

import logging
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from earlyvision_hdl.spec.errors import InputError

from ..devices.runs import Report, total_report
from .options import chosen_call, chosen_device, png_path, show_report
from .score import compare

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ..networks.common.sequence import Task

log = logging.getLogger(__name__)

InputsT = TypeVar("InputsT")

_WRITTEN_AS = {"ppm": "pgm", "bmp": "png", "exr": "tif"}
"""The format of an output whose input's format is only read."""

Sources = tuple[Path | InputError, ...]
"""The files that a frame reads. After the first, an error may stand for one that was not found."""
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


@dataclass(frozen=True)
class Frame:
    sources: Sources
    output: Path
    pictures: Mapping[str, Path]
    """Those asked for, by their option's name."""

    @property
    def inputs(self) -> list[Path]:
        for source in self.sources:
            if isinstance(source, InputError):
                raise InputError(str(source))
        return _paths(self.sources)


def _paths(sources: Sources) -> list[Path]:
    return [source for source in sources if isinstance(source, Path)]


Read = Callable[[Frame], InputsT]
Pose = Callable[[Frame, InputsT], "Task[Done]"]
"""Takes a frame, and what was read for it."""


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


def add_picture_option(parser: ArgumentParser, option: str, what: str) -> None:
    parser.add_argument(option, type=Path, metavar="PNG", help=f"save {what}; for a sequence, in this folder")
    parser.get_default("picture_options").append(option.lstrip("-"))


def run_frames(
    arguments: Namespace,
    engine: str,
    inputs: Sequence[Sources],
    read: Read[InputsT],
    pose: Pose[InputsT],
    *,
    many: bool,
) -> None:
    """A sequence's outputs are named after the first of each frame's `inputs`."""
    pictures = {name: path for name in arguments.picture_options if (path := getattr(arguments, name))}
    truth, errors = getattr(arguments, "truth", None), getattr(arguments, "errors", None)
    if errors and not truth:
        raise InputError("there are no errors to draw without the truth; add --truth")
    if truth and many:
        raise InputError("--truth is for one frame; score each output of a sequence with `earlyvision score`")
    if many:
        _run_sequence(arguments, engine, _sequence(arguments, inputs, pictures), read, pose)
    else:
        _run_one(arguments, Frame(inputs[0], arguments.output, pictures), read, pose, truth, errors)


def _run_one(
    arguments: Namespace,
    frame: Frame,
    read: Read[InputsT],
    pose: Pose[InputsT],
    truth: Path | None,
    errors: Path | None,
) -> None:
    from ..files.provenance import signed
    from ..files.truth import read_truth
    from ..files.write import check_outputs, write_all

    pictures = [*frame.pictures.values(), *filter(None, [errors])]
    try:  # not when parsing, where they may yet be a sequence's folders
        for path in pictures:
            png_path(str(path))
    except ArgumentTypeError as error:
        raise InputError(str(error)) from None
    if arguments.format and frame.output.suffix.lower() != f".{arguments.format}":
        raise InputError(
            f"--format is for a sequence; for one frame, end the output's name with .{arguments.format}"
        )
    check_outputs([frame.output, *pictures], [*frame.inputs, truth])
    inputs, right = read(frame), None if truth is None else read_truth(truth)
    call = chosen_call(arguments)
    done = pose(frame, inputs).solve(call)
    files, figures = dict(done.files()), {}
    if right is not None and done.result is not None:
        found = compare(done.result(), right, arguments.scale)
        files |= {errors: found.plot()} if errors else {}
        figures = found.figures
        for name, text in found.rows.items():
            log.info("Error, %s: %s", name, text)
    write_all(signed(files))
    _show(arguments, done.report, done.findings, **figures)


def _show(arguments: Namespace, report: Report, findings: Findings, **figures: object) -> None:
    for name, text in findings.items():
        if text:
            log.info("%s: %s", name.capitalize(), text if isinstance(text, str) else ", ".join(text))
    show_report(arguments, report, **findings, **figures)


def _sequence(arguments: Namespace, inputs: Sequence[Sources], folders: Mapping[str, Path]) -> list[Frame]:
    """Its frames, once their folders are there and all their outputs are known to be safe."""
    from ..files.provenance import check_replaceable
    from ..files.write import check_outputs, make_folder

    for folder in (arguments.output, *folders.values()):
        if folder.is_file() or (folder.suffix.lower()[1:] in arguments.formats and not folder.is_dir()):
            raise InputError(f"{folder} is a file's name, but a sequence has many outputs; name a folder")
    frames = []
    for paths in inputs:
        first = _paths(paths)[0]
        own = first.suffix[1:].lower()
        suffix = arguments.format or arguments.usual_format or _WRITTEN_AS.get(own, own)
        pictures = {name: folder / f"{first.stem}.png" for name, folder in folders.items()}
        frames.append(Frame(paths, arguments.output / f"{first.stem}.{suffix}", pictures))
    for folder in (arguments.output, *folders.values()):
        make_folder(folder)
    outputs = [path for frame in frames for path in (frame.output, *frame.pictures.values())]
    check_outputs(outputs, (path for paths in inputs for path in _paths(paths)))
    if not arguments.overwrite:
        check_replaceable(outputs)
    return frames


def _run_sequence(
    arguments: Namespace, engine: str, frames: Sequence[Frame], read: Read[InputsT], pose: Pose[InputsT]
) -> None:
    from earlyvision_firmware.progress import bar

    from ..files.overlap import read_ahead, write_behind
    from ..networks.common.sequence import solve_all

    def pose_read(reading: tuple[Frame, Future[InputsT]]) -> "Task[Done]":
        return pose(reading[0], reading[1].result())

    failed: list[str] = []
    total: list[Report] = []
    findings: Findings = {}
    with (
        chosen_device(arguments, engine) as device,
        read_ahead(frames, read) as readings,
        write_behind() as writer,
        closing(solve_all(enumerate(readings), pose_read, device)) as solved,
        bar("frames", not arguments.quiet, total=len(frames), unit="frame") as progress,
    ):
        for number, done in solved:
            if isinstance(done, InputError):
                writer.wait()
                failed.append(str(frames[number].sources[0]))
                progress.clear()
                log.error("earlyvision: skipped %s: %s", failed[-1], " ".join(str(done).splitlines()))
            else:
                writer.write(done.files)
                total, findings = [total_report([*total, done.report])], done.findings
            progress.update()
    if total:
        _show(arguments, total[0], findings, frames=len(frames) - len(failed), failed=failed)
    if failed:
        raise InputError(f"{len(failed)} of {len(frames)} frames were skipped, for the reasons above")
