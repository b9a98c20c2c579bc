"""A result lies where its GeoTIFF did."""

import numpy as np
import pytest
import tifffile

from earlyvision.cli import main
from earlyvision.files.georeference import Georeference

TAGS = [
    (33550, "d", 3, (30, 30, 0)),
    (33922, "d", 6, (0, 0, 0, 500000, 4000000, 0)),
    (34735, "H", 8, (1, 1, 0, 1, 3072, 0, 1, 32633)),
    (34737, "s", 0, "WGS 84|"),
    (42113, "s", 0, "-9999"),
]


@pytest.mark.parametrize("zoom", [1, 2])
def test_the_tags_and_the_void_are_kept(tmp_path, monkeypatch, zoom):
    monkeypatch.chdir(tmp_path)
    heights = np.random.default_rng(0).normal(300, 1, (16, 24)).astype(np.float32)
    heights[:, 12:] = -9999
    tifffile.imwrite("a.tif", heights, extratags=TAGS)
    np.save("guide.npy", np.zeros((16 * zoom, 24 * zoom), np.uint8))
    assert main(["surface", "a.tif", "--guide", "guide.npy", "-o", "b.tif", "--fill-distance", "4"]) == 0
    with tifffile.TiffFile("b.tif") as file:
        values = [file.pages.first.tags.valueof(code) for code, *_ in TAGS]
        assert values == [(30 / zoom, 30 / zoom, 0), *(tag[3] for tag in TAGS[1:])]
        assert file.asarray()[-1, -1] == -9999


def test_an_enlargement_of_centred_pixels_keeps_its_corner():
    matrix = np.array([[30, 5, 0, 1000], [5, -30, 0, 2000], [0, 0, 0, 0], [0, 0, 0, 1]])
    place = Georeference({34264: matrix.ravel(), 34735: (1, 1, 0, 1, 1025, 0, 1, 2)}, (4, 6))
    enlarged = np.reshape(place.tags((12, 18))[0][3], (4, 4))
    np.testing.assert_allclose(enlarged @ (17.5, 11.5, 0, 1), matrix @ (5.5, 3.5, 0, 1))
