"""Orientations, colour spaces and the less common formats read as their plain twins do."""

import numpy as np
import OpenEXR
import pytest
import tifffile
from PIL import Image, ImageOps

from earlyvision import InputError
from earlyvision.files.encode import encode
from earlyvision.files.read import read_depth, read_image
from earlyvision.networks.common.frames import as_depth, as_rgb

RGB = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
DEPTH = np.random.default_rng(1).uniform(1, 2, (6, 8)).astype(np.float32)


def shown(path):
    return as_rgb(read_image(path), "it").astype(int)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["RGB.png", "RGB.webp", "RGB.tif", "CMYK.tif", "YCbCr.tif"])
def test_a_picture_is_read_as_a_viewer_shows_it(tmp_path, name, orientation):
    picture, path = Image.fromarray(RGB), tmp_path / name
    exif = picture.getexif()
    exif[274] = orientation
    Image.fromarray(RGB).convert(path.stem).save(path, exif=exif, lossless=True)
    np.testing.assert_allclose(shown(path), ImageOps.exif_transpose(picture), atol=3 * (name == "YCbCr.tif"))


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_white_may_be_zero_and_inks_may_have_16_bits(tmp_path, scale):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, ~RGB[..., 0] * scale, photometric="miniswhite")
    np.testing.assert_array_equal(shown(path)[..., 0], RGB[..., 0])
    np.testing.assert_array_equal(read_depth(path), ~RGB[..., 0] * scale)
    tifffile.imwrite(path, np.dstack([~RGB, 0 * RGB[..., 0]]) * scale, photometric="separated")
    np.testing.assert_array_equal(shown(path), RGB)


def test_a_tiff_may_hold_a_jpeg(tmp_path):
    flat = np.full((16, 16, 3), (200, 90, 40), np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", flat, compression="jpeg")
    np.testing.assert_allclose(shown(tmp_path / "a.tif"), flat, atol=3)


def test_bmp_is_a_picture_or_a_depth(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "a.bmp")
    Image.fromarray(RGB[..., 0]).save(tmp_path / "b.bmp")
    np.testing.assert_array_equal(shown(tmp_path / "a.bmp"), RGB)
    np.testing.assert_array_equal(as_depth(read_depth(tmp_path / "b.bmp")), RGB[..., 0])


def exr(path, channels):
    OpenEXR.File({}, {name: np.ascontiguousarray(plane) for name, plane in channels.items()}).write(str(path))
    return path


@pytest.mark.parametrize(("colour", "depth"), [("", "Z"), ("View.Combined.", "View.Depth.Z")])
def test_an_exr_gives_its_colours_or_its_depth(tmp_path, colour, depth):
    channels = {colour + name: (RGB[..., n] / 255).astype(np.float16) for n, name in enumerate("RGB")}
    normals = {f"View.Normal.{axis}": -DEPTH for axis in "XYZ"}
    path = exr(tmp_path / "a.exr", channels | normals | {depth: DEPTH})
    np.testing.assert_array_equal(shown(path), RGB)
    np.testing.assert_array_equal(read_depth(path), DEPTH, strict=True)


def test_an_exr_of_unknown_channels_lists_them(tmp_path):
    np.testing.assert_array_equal(read_depth(exr(tmp_path / "a.exr", {"V": DEPTH})), DEPTH)
    with pytest.raises(InputError, match="channels U, V"):
        read_depth(exr(tmp_path / "a.exr", {"U": DEPTH, "V": DEPTH}))


@pytest.mark.parametrize("first", b"\t\n\r #0")
@pytest.mark.parametrize(
    ("header", "tail"),
    [
        (b"Pf\n8 6\n-1.0\n", b""),
        (b"Pf\n8 6\n-1.\n", b"\n"),
        (b"Pf\r\n8 6\r\n-1\r\n", b""),
        (b"Pf 8 6 -1e0 ", b""),
    ],
)
def test_a_pfm_may_start_with_any_byte(tmp_path, header, tail, first):
    depth = DEPTH.astype("<f4")
    depth.view(np.uint8)[0, 0] = first
    (tmp_path / "a.pfm").write_bytes(header + depth.tobytes() + tail)
    np.testing.assert_array_equal(read_depth(tmp_path / "a.pfm"), depth[::-1])


@pytest.mark.parametrize("first", b"\t\n\r #0")
def test_a_pgm_may_start_with_any_byte(tmp_path, first):
    (tmp_path / "a.pgm").write_bytes(b"P5\n2 2\n255\n" + bytes([first, 10, 2, 3]))
    np.testing.assert_array_equal(read_depth(tmp_path / "a.pgm"), [[first, 10], [2, 3]])


@pytest.mark.parametrize("suffix", [".pfm", ".exr"])
def test_a_truncated_file_is_named(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    content = exr(path, {"Z": DEPTH}).read_bytes() if suffix == ".exr" else encode(path, DEPTH)
    path.write_bytes(content[:-9])
    with pytest.raises(InputError, match="damaged"):
        read_depth(path)


@pytest.mark.parametrize("name", ["a.png", "a.pgm", "a.tif"])
def test_big_endian_pixels_are_written(tmp_path, name):
    pixels = (1000 * DEPTH).astype(">u2")
    (tmp_path / name).write_bytes(encode(tmp_path / name, pixels))
    np.testing.assert_array_equal(read_depth(tmp_path / name), pixels)
