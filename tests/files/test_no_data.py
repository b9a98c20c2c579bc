"""A TIFF's declared no-data value."""

import numpy as np
import pytest
import tifffile

from earlyvision.files.read import read_depth, read_image


@pytest.mark.parametrize("read", [read_depth, read_image])
def test_it_reads_as_zero(read, tmp_path):
    pixels = np.array([[5, -9999], [-9999, 7]], np.int16)
    tifffile.imwrite(tmp_path / "a.tif", pixels, extratags=[("GDAL_NODATA", "s", 0, "-9999")])
    np.testing.assert_array_equal(read(tmp_path / "a.tif"), [[5, 0], [0, 7]])


@pytest.mark.parametrize("text", ["nan", "-3.40282e+38", "-1.7976931348623157e+308"])
def test_a_float_marker_need_not_be_written_exactly(tmp_path, text):
    pixels = np.array([[5, np.nan if text == "nan" else np.finfo(np.float32).min]], np.float32)
    tifffile.imwrite(tmp_path / "a.tif", pixels, extratags=[("GDAL_NODATA", "s", 0, text)])
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), [[5, 0]])
