"""Signs the pictures that a command writes, so that it can tell them from a user's own."""

import struct
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from earlyvision_hdl.spec.errors import InputError

from .errors import reading

SOFTWARE = "Written by earlyvision"
"""TIFF files and plots have this in their metadata from the start. `signed` adds it to other pictures."""

_PNG, _PGM, _NPY = b"\x89PNG\r\n\x1a\n", b"P5\n", b"\x93NUMPY"
_PICTURES = _PNG, b"P2", b"P5", b"PF", b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"
_PNG_HEADER_BYTES, _SEARCHED_BYTES = 33, 4096


def signed(files: Mapping[Path, bytes]) -> dict[Path, bytes]:
    return {path: _signed(content) for path, content in files.items()}


def _signed(content: bytes) -> bytes:
    if SOFTWARE.encode() in content[:_SEARCHED_BYTES]:
        return content
    if content.startswith(_PNG):
        chunk = b"tEXtComment\0" + SOFTWARE.encode()
        framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        return content[:_PNG_HEADER_BYTES] + framed + content[_PNG_HEADER_BYTES:]
    if content.startswith(_PGM):
        return _PGM + f"# {SOFTWARE}\n".encode() + content[len(_PGM) :]
    return content


def check_replaceable(outputs: Iterable[Path]) -> None:
    """Refuse a sequence's outputs if they would replace pictures that came from elsewhere."""
    for path in outputs:
        if path.is_file() and _is_foreign_picture(path):
            raise InputError(
                f"{path.parent} holds other pictures, such as {path.name}, which the outputs would replace; "
                "name another folder, or add --overwrite"
            )


def _is_foreign_picture(path: Path) -> bool:
    with reading(path, "an earlier output"), path.open("rb") as stream:
        start = stream.read(_SEARCHED_BYTES)
        if start.startswith(_NPY):  # it has no place for a signature, but no result is bytes in colour
            array = np.lib.format.open_memmap(path, mode="r")
            return array.dtype == np.uint8 and array.ndim == 3 and array.shape[2] > 1
    return start.startswith(_PICTURES) and SOFTWARE.encode() not in start
