"""Reads a calibration file of any syntax into its named entries."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.errors import InputError

from ..extras import require
from ..files.errors import reading
from .camera import opencv

Entries = dict[str, Any]
"""Values by their names, which are in lower case and have no underscores."""

_MAX_BYTES = 20_000_000
_KITTI = re.compile(r"^(P[0-3]|P_rect_0[0-3]|calib_time|Tr\w*): *[-+\d]", re.MULTILINE)
_PURPOSE = "reading this calibration file"


def read_entries(path: Path) -> Entries:
    with reading(path, "a calibration file"):
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"{path} is too large to be a calibration file; check the path")
        text = path.read_text("utf-8-sig")
    # A missing library must not be reported as a damaged file, so it is imported outside `reading`.
    if "opencv-matrix" in text or "<opencv_storage" in text:
        cv2 = opencv(_PURPOSE)
        with reading(path, "a file of OpenCV's FileStorage"):
            found = _storage(cv2, text)
    elif _KITTI.search(text):
        lines = (re.split(r"[:\s]+", line.strip()) for line in text.splitlines())
        found = {name: values for name, *values in lines if name}
    elif text.lstrip().startswith("{"):
        with reading(path, "JSON"):
            found = json.loads(text)
    else:
        yaml = require("yaml", "geometry", _PURPOSE)
        with reading(path, "a calibration file"):
            try:
                # EuRoC's files may start with OpenCV's directive, which is not valid YAML.
                found = next(yaml.safe_load_all(text.removeprefix("%YAML:1.0")), {})
            except yaml.YAMLError as error:
                raise ValueError(" ".join(str(error).split())[:160]) from error
    names = found.items() if isinstance(found, dict) else ()
    return {str(name).casefold().replace("_", ""): value for name, value in names}


def _storage(cv2: Any, text: str) -> Entries:
    def value(node: Any) -> Any:
        if node.isMap():
            names = node.keys()
            return node.mat() if "dt" in names else {name: value(node.getNode(name)) for name in names}
        if node.isSeq():
            return [value(node.at(index)) for index in range(node.size())]
        return node.string() if node.isString() else node.real()

    if not text.lstrip().startswith(("%YAML", "<", "{")):
        text = "%YAML:1.0\n" + text
    storage = cv2.FileStorage()
    try:
        storage.open(text.lstrip(), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        return value(storage.root())
    except cv2.error as error:
        raise ValueError("OpenCV cannot parse it") from error


def numbers(entries: Entries, *names: str, counts: tuple[int, ...] = ()) -> NDArray[np.float64] | None:
    """Return the first of the entries `names` that is there, flattened. It has one of `counts` numbers."""
    for name in names:
        if (value := entries.get(name.casefold().replace("_", ""))) is None:
            continue
        try:
            found = np.array(value["data"] if isinstance(value, dict) else value, np.float64).ravel()
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{name} is not a list of numbers") from None
        if counts and found.size not in counts:
            raise InputError(f"{name} has {found.size} numbers, not {' or '.join(map(str, counts))}")
        if not np.isfinite(found).all():
            raise InputError(f"{name} holds a number that is not finite")
        return found
    return None


def needed(entries: Entries, *names: str, counts: tuple[int, ...] = ()) -> NDArray[np.float64]:
    """Return what `numbers` does, and refuse a file that lacks it."""
    if (found := numbers(entries, *names, counts=counts)) is None:
        raise InputError(f"there is no {names[0]}")
    return found
