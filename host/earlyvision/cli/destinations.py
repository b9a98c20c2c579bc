"""Names each frame's outputs, and refuses those that are not safe to write."""

from argparse import ArgumentTypeError, Namespace
from collections.abc import Collection
from pathlib import Path
from typing import Any

from earlyvision_hdl.spec.errors import InputError

from ..files.provenance import check_replaceable
from ..files.write import check_outputs, make_folder
from ..networks.common.feed import Entry, Feed
from ..recordings.kinds import is_bag
from ..sinks.video import VIDEO_SUFFIXES
from .frames import Frame
from .options import path_ending

_BAG_SUFFIXES = ".bag", ".mcap", ".db3"


class Destinations:
    """The places that a command's options name. Making it checks them, but creates nothing."""

    def __init__(self, arguments: Namespace, feed: Feed[Any]) -> None:
        self._arguments, self._feed = arguments, feed
        self._pictures = {
            name: path for name in arguments.picture_options if (path := getattr(arguments, name))
        }
        self._inputs = [*feed.files, *(getattr(arguments, "calibration", None) or [])]
        self._folders: set[Path] = set()
        output, plot = arguments.output, self._pictures.get("plot")
        self.bag: Path | None = None
        if arguments.format == "bag" or output.suffix.lower() in _BAG_SUFFIXES:
            self.bag = output
            self._check_bag()
        self.video = plot if feed.many and plot and plot.suffix.lower() in VIDEO_SUFFIXES else None
        if feed.many:
            self._find_folders()
            check_outputs([self.video, arguments.record], self._inputs)

    def _check_bag(self) -> None:
        if "bag" not in self._arguments.formats:
            raise InputError("only `surface` writes a bag; name a folder for the output")
        if not (self._feed.recording and is_bag(self._feed.recording.path)):
            raise InputError("only a bag gives a bag; choose another format for the output")

    def _find_folders(self) -> None:
        formats = self._arguments.formats
        places: list[tuple[Path, Collection[str]]] = [(path, ["png"]) for path in self._pictures.values()]
        places += [(self._arguments.output, formats), (self._arguments.cloud, ["ply"])]
        recording = self._feed.recording
        for path, own in places:
            if path in (None, self.bag, self.video):
                continue
            suffix = "" if path.is_dir() else path.suffix.lower()[1:]
            if recording and self._feed.count == 1 and suffix in own:
                continue  # a recording of one frame may go to files
            if path.is_file() or suffix in (*formats, *own):
                raise InputError(f"{path} is a file's name, but a sequence has many outputs; name a folder")
            if recording and any(
                path.resolve().is_relative_to((recording.path / stream.strip("/")).resolve())
                for stream in recording.streams.values()
            ):
                raise InputError(f"{path} holds the recording's own frames; name another folder")
            self._folders.add(path)

    def frame(self, entry: Entry[Any]) -> Frame:
        arguments = self._arguments

        def place(path: Path, suffix: str) -> Path:
            return path / f"{entry.name}.{suffix}" if path in self._folders else path

        output = place(arguments.output, arguments.format or arguments.usual_format or entry.format)
        pictures = {name: place(path, "png") for name, path in self._pictures.items()}
        cloud = arguments.cloud and place(arguments.cloud, "ply")
        return Frame(output, pictures, cloud, self.bag is not None)

    def check_one(self, frame: Frame, truth: Path | None, errors: Path | None) -> None:
        pictures, chosen = [*frame.pictures.values(), *filter(None, [errors])], self._arguments.format
        try:  # not when parsing, where they may yet be a sequence's folders
            for path in pictures:
                path_ending(".png")(str(path))
            if frame.cloud:
                path_ending(".ply")(str(frame.cloud))
        except ArgumentTypeError as error:
            raise InputError(str(error)) from None
        if chosen and frame.output.suffix.lower() != f".{chosen}":
            raise InputError(
                f"--format is for a sequence; for one frame, end the output's name with .{chosen}"
            )
        check_outputs([frame.output, *pictures, frame.cloud, self._arguments.record], [*self._inputs, truth])

    def prepare(self) -> None:
        """Make a sequence's folders. If its frames are files, check all their outputs now."""
        for folder in sorted(self._folders):
            make_folder(folder)
        if not self._feed.recording:
            self.check(*map(self.frame, self._feed.entries()))

    def check(self, *frames: Frame) -> None:
        every = (path for each in frames for path in (each.output, *each.pictures.values(), each.cloud))
        outputs = [path for path in every if path and path not in (self.bag, self.video)]
        check_outputs(outputs, self._inputs)
        if not self._arguments.overwrite:
            check_replaceable(path for path in outputs if path.parent in self._folders)
