"""`Feed`: the frames of a command or a call, whether they come from files or from a recording."""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, NoReturn, TypeVar

from earlyvision_hdl.spec.errors import InputError

from ...files.read import DEPTH_SUFFIXES, PICTURE_SUFFIXES
from ...geometry.scans import SCAN_SUFFIXES
from ...recordings.frames import Recording
from ...recordings.kinds import is_recording, recordings_within

InputsT = TypeVar("InputsT")
FrameT = TypeVar("FrameT")

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Sources = tuple[Path | InputError, ...]
"""The files that a frame reads. After the first, an error may stand for one that was not found."""

_WRITTEN_AS = {"ppm": "pgm", "bmp": "png", "exr": "tif", "csv": "tif"}
_WRITTEN_AS |= dict.fromkeys(["bin", "ply", "pcd"], "pfm")
"""The format of an output whose input's format is only read."""
_FRAME_SUFFIXES = {*DEPTH_SUFFIXES, *PICTURE_SUFFIXES, *SCAN_SUFFIXES}
_MAX_OFFERED = 10


@dataclass(frozen=True)
class Entry(Generic[InputsT]):
    """A frame that is still to be read. One with no name stands for a fault in a recording."""

    name: str
    """What its outputs are named after."""
    label: str
    """What messages call it."""
    read: Callable[[], InputsT]
    format: str = ""
    """The format that suits an output of the same type as the input."""
    stamp: int | None = None


@dataclass(frozen=True)
class Feed(Generic[InputsT]):
    entries: Callable[[], Generator[Entry[InputsT], None, None]]
    many: bool
    """Whether it is a sequence, even if of one frame."""
    count: int | None
    files: Sequence[Path]
    """The inputs, which no output may replace."""
    recording: Recording[Any] | None = None


def as_paths(paths: Paths | None) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [*map(Path, paths or [])]


def names_recording(paths: Sequence[Path], *topics: str | None, most: int = 1) -> bool:
    """Whether `paths` name a recording. Only then may there be `topics`."""
    if not any(map(is_recording, paths)):
        if len(paths) == 1:
            _offer_recordings(paths[0])
        if any(topics):
            raise InputError("only a recording has topics; leave out the option that names one")
        return False
    if len(paths) > most:
        raise InputError(f"{next(filter(is_recording, paths))} is a recording; name it as the only input")
    return True


def _offer_recordings(folder: Path) -> None:
    """Refuse a folder that has recordings in it but no frames of its own, and list them."""
    inner = recordings_within(folder) or recordings_within(folder / "sequences")
    if inner and not any(file.suffix.lower() in _FRAME_SUFFIXES for file in folder.iterdir()):
        more = f" and {len(inner) - _MAX_OFFERED} more" if len(inner) > _MAX_OFFERED else ""
        choices = ", ".join(map(str, inner[:_MAX_OFFERED]))
        raise InputError(f"{folder} is a folder of recordings; name one of {choices}{more}")


def file_feed(frames: Sequence[Sources], read: Callable[..., InputsT], *, many: bool) -> Feed[InputsT]:
    """`read` takes a frame's paths. The frame is named after the first."""

    def entry(sources: Sources) -> Entry[InputsT]:
        errors = [source for source in sources if isinstance(source, InputError)]
        first = Path(str(sources[0]))
        own = first.suffix[1:].lower()
        reader = partial(_fail, errors[0]) if errors else partial(read, *sources)
        return Entry(first.stem, str(first), reader, _WRITTEN_AS.get(own, own))

    files = [source for sources in frames for source in sources if isinstance(source, Path)]
    return Feed(lambda: (entry(sources) for sources in frames), many, len(frames), files)


def recording_feed(
    recording: Recording[FrameT],
    prepare: Callable[[FrameT], InputsT],
    format_of: Callable[[FrameT], str] = lambda _: "",
) -> Feed[InputsT]:
    def entry(frame: Any) -> Entry[InputsT]:
        if isinstance(frame, InputError):
            return Entry("", str(recording.path), partial(_fail, frame))
        return Entry(
            frame.name, f"frame {frame.name}", partial(prepare, frame), format_of(frame), frame.stamp
        )

    def entries() -> Generator[Entry[InputsT], None, None]:
        with closing(iter(recording)) as frames:
            yield from map(entry, frames)

    return Feed(entries, True, recording.count, [recording.path], recording)


def _fail(error: InputError) -> NoReturn:
    raise InputError(str(error))
