"""Carries a GeoTIFF's place on the map from an input to the result that is made from it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from .errors import reading

_PIXEL_SCALE, _TIE_POINTS, _TRANSFORMATION, _RPC = 33550, 33922, 34264, 50844
_KEYS, _KEY_NUMBERS, _KEY_TEXT, _GDAL_METADATA = 34735, 34736, 34737, 42112
PLACING_TAGS = _TIE_POINTS, _TRANSFORMATION, _RPC
_TYPES = dict.fromkeys((*PLACING_TAGS, _PIXEL_SCALE, _KEY_NUMBERS), "d") | {
    _KEYS: "H",
    _KEY_TEXT: "s",
    _GDAL_METADATA: "s",
}
_PIXEL_IS_POINT = [1025, 0, 1, 2]
"""The key that puts raster coordinate 0 at the first pixel's centre, and not at its corner."""
_STATISTICS = re.compile(r'\s*<Item name="STATISTICS_.*?</Item>')

Tag = tuple[int, str, int, Any, bool]
"""A tag as tifffile writes it."""


@dataclass(frozen=True)
class Georeference:
    values: Mapping[int, Any]
    """Each tag's value, by its code."""
    shape: tuple[int, int]

    @classmethod
    def north_up(cls, origin: tuple[float, float], cell: float, shape: tuple[int, ...]) -> "Georeference":
        """Place square cells by the centre of the top left one, in no named coordinate system."""
        corner = 0.0, 0.0, 0.0, origin[0] - cell / 2, origin[1] + cell / 2, 0.0
        return cls({_PIXEL_SCALE: (cell, cell, 0.0), _TIE_POINTS: corner}, (shape[0], shape[1]))

    def tags(self, shape: tuple[int, ...]) -> list[Tag]:
        """Return the tags for a raster of `shape` that covers the same ground."""
        values = dict(self.values) if shape[:2] == self.shape else self._resized(shape)
        if _GDAL_METADATA in values:  # the heights' unit, scale and offset still hold
            values[_GDAL_METADATA] = _STATISTICS.sub("", values[_GDAL_METADATA])
        return [
            (code, "s", 0, value.encode() if isinstance(value, str) else value, True)
            if _TYPES[code] == "s"
            else (code, _TYPES[code], np.size(value), np.ravel(value).tolist(), True)
            for code, value in values.items()
        ]

    def _resized(self, shape: tuple[int, ...]) -> dict[int, Any]:
        values = {code: value for code, value in self.values.items() if code != _RPC}
        zoom = np.divide(shape[1::-1], self.shape[::-1])
        centred = _PIXEL_IS_POINT in np.reshape(values.get(_KEYS, ()), (-1, 4)).tolist()
        shift = (zoom - 1) / 2 * centred
        if _PIXEL_SCALE in values:
            scale = values[_PIXEL_SCALE] = np.array(values[_PIXEL_SCALE], float)
            scale[:2] /= zoom
        if _TIE_POINTS in values:
            points = values[_TIE_POINTS] = np.array(values[_TIE_POINTS], float).reshape(-1, 6)
            points[:, :2] = points[:, :2] * zoom + shift
        if _TRANSFORMATION in values:
            matrix = values[_TRANSFORMATION] = np.array(values[_TRANSFORMATION], float).reshape(4, 4)
            matrix[:, :2] /= zoom
            matrix[:, 3] -= matrix[:, :2] @ shift
        return values


def read_georeference(path: Path) -> Georeference | None:
    """Return `None` for any file that is not a GeoTIFF."""
    if path.suffix.lower() not in (".tif", ".tiff"):
        return None
    with reading(path, "a TIFF file"), tifffile.TiffFile(path) as image:
        page = image.pages.first
        values = {code: page.tags.valueof(code) for code in _TYPES if code in page.tags}
    return Georeference(values, (page.imagelength, page.imagewidth)) if values else None
