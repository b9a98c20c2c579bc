"""Writes pictures to a video file, one at a time."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from io import BytesIO
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from earlyvision_hdl.spec.errors import InputError

from ..extras import require
from ..files.write import check_outputs
from ..geometry.metric import to_rgb

_H264 = "libx264", {"crf": "20", "preset": "veryfast", "tune": "zerolatency"}
_MPEG4 = "mpeg4", {"qmax": "4"}
_VP9 = "libvpx-vp9", {"crf": "28", "b": "0", "deadline": "realtime", "cpu-used": "8"}
_CODECS = {
    **dict.fromkeys([".mp4", ".mkv", ".mov"], (_H264, _MPEG4)),
    ".avi": (_MPEG4,),
    ".webm": (_VP9,),
}
"""The encoders and their options, of which the first that PyAV was built with is used."""
VIDEO_SUFFIXES = tuple(_CODECS)


class VideoWriter:
    """A video that is written as its frames come. Use it in a `with` block.

    The file takes its name when the block ends. After an error or an interrupt it holds the frames so far,
    and with no frames there is no file.

    Args:
        path: The file, ending in .mp4, .mkv, .mov, .avi or .webm.
        rate: The frames a second.

    Raises:
        InputError: The file cannot be written.
        MissingToolError: The `video` extra is not installed.
    """

    def __init__(self, path: str | os.PathLike[str], rate: float = 30.0) -> None:
        self._path = Path(path)
        suffix = self._path.suffix.lower()
        if suffix not in _CODECS:
            raise InputError(f"cannot write {path} as a video; use one of {', '.join(VIDEO_SUFFIXES)}")
        if not 0.01 <= rate <= 1000:
            raise InputError(f"a video has from 0.01 to 1000 frames a second, not {rate}")
        check_outputs([self._path])
        self._av = require("av", "video", "writing a video")
        self._rate = Fraction(rate).limit_denominator(min(1001, int(60000 / rate)))
        self._draft = self._path.resolve().with_name(f".earlyvision-{secrets.token_hex(8)}{suffix}")
        self._container: Any = None
        self._stream: Any = None
        self._frames = 0

    def write(self, picture: NDArray | bytes) -> None:
        """Add a picture, or the PNG file of a plot. One of another size is fitted to the first, on white."""
        image = (
            Image.open(BytesIO(picture)) if isinstance(picture, bytes) else Image.fromarray(to_rgb(picture))
        )
        with self._writing():
            if self._container is None:
                self._open(image.size)
            size = self._stream.codec_context.width, self._stream.codec_context.height
            # Plots are cropped to their labels, so they differ by a few pixels, which are cut off.
            if image.width > 1.02 * size[0] or image.height > 1.02 * size[1]:
                image = ImageOps.contain(image, size)
            page = Image.new("RGB", size, "white")
            page.paste(image)
            frame = self._av.VideoFrame.from_ndarray(np.asarray(page), format="rgb24")
            frame.pts = self._frames
            self._container.mux(self._stream.encode(frame))
            self._frames += 1

    def _open(self, size: tuple[int, int]) -> None:
        choices = _CODECS[self._draft.suffix]
        codec, options = next((each for each in choices if each[0] in self._av.codecs_available), choices[0])
        self._container = self._av.open(str(self._draft), "w")
        self._stream = self._container.add_stream(codec, self._rate, options=dict(options))
        encoder = self._stream.codec_context
        # Players expect colour at half the resolution, which needs even sides.
        encoder.width, encoder.height = (side + side % 2 for side in size)
        encoder.pix_fmt = "yuv420p"

    def close(self) -> None:
        """Finish the file."""
        container, self._container = self._container, None
        try:
            if container is not None:
                with self._writing():
                    with container:
                        if self._frames:
                            container.mux(self._stream.encode())
                    if self._frames:
                        self._draft.replace(self._path.resolve())
        finally:
            self._draft.unlink(missing_ok=True)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, self._av.FFmpegError) as error:
            raise InputError(f"cannot write {self._path}: {error.strerror or error}") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
