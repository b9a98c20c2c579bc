"""Shows frames in the Rerun viewer, or saves them for it."""

import logging
import math
import os
import shutil
import sys
import sysconfig
import uuid
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earlyvision_hdl.spec.errors import InputError, MissingToolError

from ..extras import require
from ..files.write import check_outputs
from ..geometry.metric import Cloud, to_rgb

log = logging.getLogger(__name__)

_VIEWER_MEMORY = "2GB"
"""The viewer forgets its oldest frames beyond this."""
_FLUSH_SECONDS = 10.0
_MAX_POINTS = 200_000
"""A larger cloud is thinned for the viewer."""
_JPEG_QUALITY = 90


class Viewer:
    """Shows each frame's input, result, lines, confidence and cloud in Rerun. Use it in a `with` block.

    Each frame is sent before `show` returns, and none is kept. A file costs about 8 kB of memory a frame.

    Args:
        view: Start the viewer, or join the one that is open. It stays open afterwards.
        record: A `.rrd` file to save the frames to, which `rerun FILE` opens.

    Raises:
        InputError: The file cannot be written, or there is no display for the viewer.
        MissingToolError: The `view` extra is not installed.
    """

    def __init__(self, *, view: bool = False, record: str | os.PathLike[str] | None = None) -> None:
        self._record = None if record is None else Path(record)
        if not view and record is None:
            raise InputError("the frames would go nowhere; ask for the viewer or name a file to record to")
        if self._record and self._record.suffix != ".rrd":
            raise InputError(f"cannot record to {record}; give the file the extension .rrd")
        check_outputs([self._record])
        self._rerun = require("rerun", "view", "showing or recording frames for the viewer")
        self._live: Any = None
        self._saved: Any = None
        if view:
            self._start_viewer()
            self._live = self._new_stream()
            self._live.connect_grpc()
        self._frames = 0
        self._first_stamp: int | None = None
        self._panels: list[str] = []

    def _start_viewer(self) -> None:
        if sys.platform == "linux" and not (os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")):
            raise InputError(
                "there is no display for the viewer; record to a .rrd file, and open it elsewhere"
            )
        program = shutil.which("rerun", path=sysconfig.get_path("scripts"))
        # Rerun sends no analytics where CI is set, which leaves the user's own settings alone.
        was_set = "CI" in os.environ
        os.environ.setdefault("CI", "1")
        try:
            self._rerun.spawn(
                connect=False,
                memory_limit=_VIEWER_MEMORY,
                hide_welcome_screen=True,
                executable_path=program,
                recording=self._new_stream(),
            )
        except RuntimeError as error:
            raise MissingToolError(f"the Rerun viewer did not start ({error}); record to a file") from error
        finally:
            if not was_set:
                del os.environ["CI"]

    def _new_stream(self) -> Any:
        return self._rerun.RecordingStream("earlyvision", recording_id=uuid.uuid4())

    def elapsed(self, stamp: int | None) -> float | None:
        """Return the seconds since the first stamp that it was given. Stamps are in nanoseconds."""
        if stamp is None:
            return None
        if self._first_stamp is None:
            self._first_stamp = stamp
        return (stamp - self._first_stamp) / 1e9

    def show(
        self,
        *,
        picture: ArrayLike | None = None,
        samples: ArrayLike | None = None,
        result: ArrayLike | None = None,
        lines: ArrayLike | None = None,
        confidence: ArrayLike | None = None,
        cloud: Cloud | None = None,
        seconds: float | None = None,
    ) -> None:
        """Add a frame. Each part that is given gets a panel.

        Args:
            picture: The guide, the left picture or the first frame.
            samples: The depth that came in, with 0 or NaN where it is missing.
            result: A depth or disparity map, or an H×W×2 flow.
            lines: True at the breaks or occlusions.
            confidence: From 0 to 1.
            cloud: The points, in the camera's axes.
            seconds: The frame's time since the recording began.
        """
        if self._live is None and self._record is None:
            return
        rerun, parts = self._rerun, {}
        if picture is not None:
            parts["picture"] = rerun.Image(to_rgb(np.asarray(picture))).compress(_JPEG_QUALITY)
        scale = None
        if result is not None and np.ndim(result) == 3:
            parts["result"] = rerun.Image(_flow_colours(np.asarray(result)))
        elif result is not None:
            scale = _range(np.asarray(result))
        for name, values in (("samples", samples), ("result", result)):
            if values is not None and name not in parts:
                parts[name] = rerun.DepthImage(_depth(values), depth_range=scale, colormap="turbo")
        for name, values in (("lines", lines), ("confidence", confidence)):
            if values is not None:
                parts[name] = rerun.Image(np.rint(np.atleast_2d(values) * np.float32(255)).astype(np.uint8))
        if cloud is not None:
            step = max(1, math.ceil(len(cloud) / _MAX_POINTS))
            colours = None if cloud.colours is None else _packed(cloud.colours[::step])
            parts["cloud"] = rerun.Points3D(cloud.points[::step], colors=colours)
        self._share(parts, seconds)

    def _share(self, parts: dict[str, Any], seconds: float | None) -> None:
        """The file and the viewer have a stream each, so that closing the window does not end the file."""
        added = [name for name in parts if name not in self._panels]
        self._panels += added
        if self._record:
            try:
                if self._saved is None:
                    self._saved = self._new_stream()
                    self._saved.save(self._record)
                self._send(self._saved, parts, seconds, bool(added))
            except (RuntimeError, OSError) as error:
                raise InputError(f"cannot record to {self._record}: {error}") from error
        if self._live is not None:
            try:
                self._send(self._live, parts, seconds, bool(added))
            except (RuntimeError, OSError) as error:
                self._live.disconnect()
                self._live = None
                if not self._frames:
                    raise MissingToolError("the Rerun viewer does not answer; record to a file") from error
                log.warning("the viewer no longer answers, so it is shown no more frames")
        self._frames += 1

    def _send(self, stream: Any, parts: dict[str, Any], seconds: float | None, new_panels: bool) -> None:
        if new_panels:
            self._lay_out(stream)
        stream.set_time("frame", sequence=self._frames)
        if seconds is None:
            stream.disable_timeline("time")
        else:
            stream.set_time("time", duration=float(seconds))
        for name in self._panels:
            stream.log(name, parts[name] if name in parts else self._rerun.Clear(recursive=False))
        stream.flush(timeout_sec=_FLUSH_SECONDS)

    def _lay_out(self, stream: Any) -> None:
        blueprint = self._rerun.blueprint
        flat = [blueprint.Spatial2DView(origin=name, name=name) for name in self._panels if name != "cloud"]
        views = [blueprint.Grid(*flat)] if flat else []
        if "cloud" in self._panels:
            stream.log("/", self._rerun.ViewCoordinates.RDF, static=True)
            views.append(blueprint.Spatial3DView(origin="/", contents="/cloud", name="cloud"))
        stream.send_blueprint(blueprint.Blueprint(blueprint.Horizontal(*views), collapse_panels=True))

    def close(self) -> None:
        """Finish the file, and leave the viewer open. With no frames there is no file."""
        for stream in (self._saved, self._live):
            if stream is not None:
                stream.disconnect()
        self._saved = self._live = self._record = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _depth(values: ArrayLike) -> NDArray:
    values = np.atleast_2d(values)
    return values if values.dtype == np.uint16 else values.astype(np.float32, copy=False)


def _range(values: NDArray) -> tuple[float, float] | None:
    """Return the range of the colours, which voids and a few outliers do not widen."""
    sample = values.ravel()[:: 1 + values.size // 5000]
    sample = sample[np.isfinite(sample) & (sample != 0)]
    low, high = np.percentile(sample, [1, 99]) if sample.size else (0, 0)
    return (float(low), float(high)) if low < high else None


def _flow_colours(flow: NDArray) -> NDArray[np.uint8]:
    """Hue gives the direction and saturation the speed, as in the flow's plot."""
    u, v = np.nan_to_num(np.moveaxis(flow, -1, 0).astype(np.float32))
    speed = np.hypot(u, v)
    saturation = np.minimum(speed / max(float(np.percentile(speed[::4, ::4], 99)), 1.0), 1)
    sixths = np.arctan2(v, u) * np.float32(3 / np.pi)
    distances = (np.abs(sixths - centre) for centre in (0, 2, -2))
    fades = (np.clip(np.minimum(each, 6 - each) - 1, 0, 1) for each in distances)
    return np.dstack([(255.5 - 255 * saturation * fade).astype(np.uint8) for fade in fades])


def _packed(colours: NDArray[np.uint8]) -> NDArray[np.uint32]:
    red, green, blue = colours.T.astype(np.uint32)
    return red << 24 | green << 16 | blue << 8 | 255
