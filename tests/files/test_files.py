"""Files as users save them give the values that were stored; outputs appear together or not at all."""

import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from earlyvision import InputError
from earlyvision.files.encode import encode, stored_type
from earlyvision.files.read import read_depth, read_image
from earlyvision.files.write import write_all
from earlyvision.networks.common.frames import as_depth, as_rgb

RANDOM = np.random.default_rng(0)
DEPTH = RANDOM.integers(1, 4096, (9, 11)).astype(np.uint16)
METRES = (DEPTH / 1000 - 1).astype(np.float32)
RGB = RANDOM.integers(0, 256, (9, 11, 3)).astype(np.uint8)
GREY = np.dstack([RGB[..., 0]] * 3)


def interlaced_png(pixels):
    passes = (0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)
    rows = [b"\0" + row.astype(">u2").tobytes() for y, x, dy, dx in passes for row in pixels[y::dy, x::dx]]
    header = struct.pack(">IIBBBBB", *pixels.shape[::-1], 16, 0, 0, 0, 1)
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(b"".join(rows)), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


def raw(content):
    return lambda path: path.write_bytes(content)


def pillow(pixels, **options):
    return lambda path: Image.fromarray(pixels).save(path, **options)


def tiff(pixels, **options):
    return lambda path: tifffile.imwrite(path, pixels, **options)


def npy(pixels):
    return lambda path: np.save(path, pixels)


DEPTH_FILES = {
    "plain.png": (pillow(DEPTH), DEPTH),
    "profondeur été.PNG": (pillow(DEPTH), DEPTH),
    "interlaced.png": (raw(interlaced_png(DEPTH)), DEPTH),
    "eight bits.png": (pillow(RGB[..., 0]), RGB[..., 0]),
    "grey in three channels.png": (raw(imagecodecs.png_encode(np.dstack([DEPTH] * 3))), DEPTH),
    "alpha.png": (raw(imagecodecs.png_encode(np.dstack([DEPTH, DEPTH % 2 * 65535]))), DEPTH * (DEPTH % 2)),
    "twelve bits.pgm": (raw(b"P5\n# a comment\n11 9\n4095\n" + DEPTH.astype(">u2").tobytes()), DEPTH),
    "text.pgm": (raw(b"P2 11 9 5000\n" + " ".join(map(str, DEPTH.flat)).encode()), DEPTH),
    "little.pfm": (raw(b"Pf\n11 9\n-1.0\n" + METRES[::-1].astype("<f4").tobytes()), METRES),
    "big.pfm": (raw(b"Pf\n11 9\n1.0\n" + METRES[::-1].astype(">f4").tobytes()), METRES),
    "lzw.tif": (pillow(DEPTH, compression="tiff_lzw"), DEPTH),
    "big-endian.tiff": (tiff(DEPTH, byteorder=">"), DEPTH),
    "double.tif": (tiff(DEPTH / 7), DEPTH / 7),
    "no data.tif": (
        tiff(np.where(DEPTH % 2, METRES, -9999), extratags=[("GDAL_NODATA", "s", 0, "-9999")]),
        np.where(DEPTH % 2, METRES, 0),
    ),
    "fortran.npy": (npy(np.asfortranarray(METRES)), METRES),
    "trailing axis.npy": (npy(DEPTH[..., None].astype(">u2")), DEPTH),
}

GUIDE_FILES = {
    "colour.png": (pillow(RGB), RGB),
    "grey.png": (pillow(GREY[..., 0]), GREY),
    "grey and alpha.png": (pillow(RGB[..., :2]), GREY),
    "rgba.png": (pillow(np.dstack([RGB, RGB[..., 1]])), RGB),
    "paletted.png": (lambda path: Image.fromarray(RGB).quantize().save(path), RGB),
    "paletted.tif": (lambda path: Image.fromarray(RGB).quantize().save(path), RGB),
    "sixteen bits.png": (raw(imagecodecs.png_encode(RGB * np.uint16(257))), RGB),
    "twelve bits.png": (raw(imagecodecs.png_encode(RGB * np.uint16(16))), RGB),
    "planar.tif": (tiff(np.moveaxis(RGB, 2, 0), photometric="rgb", planarconfig="separate"), RGB),
    "colour.ppm": (pillow(RGB), RGB),
    "floats.npy": (npy(RGB / 255), RGB),
}


@pytest.mark.parametrize("name", DEPTH_FILES)
def test_depth_is_read_exactly(tmp_path, name):
    save, expected = DEPTH_FILES[name]
    save(tmp_path / name)
    np.testing.assert_array_equal(as_depth(read_depth(tmp_path / name)), expected, strict=True)


@pytest.mark.parametrize("name", GUIDE_FILES)
def test_a_guide_equals_its_8_bit_twin(tmp_path, name):
    save, expected = GUIDE_FILES[name]
    save(tmp_path / name)
    np.testing.assert_array_equal(as_rgb(read_image(tmp_path / name), name), expected, strict=True)


def test_a_jpeg_guide_is_turned_as_a_viewer_shows_it(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # turn a quarter clockwise
    Image.fromarray(np.rot90(RGB)).save(tmp_path / "photo.JPG", quality=100, subsampling=0, exif=exif)
    np.testing.assert_allclose(read_image(tmp_path / "photo.JPG").astype(int), RGB, atol=5)


@pytest.mark.parametrize(
    ("suffix", "pixels"),
    [(suffix, pixels) for suffix in (".png", ".PGM") for pixels in (DEPTH, DEPTH * 16, RGB[..., 0])]
    + [(suffix, METRES) for suffix in (".pfm", ".tif", ".npy")]
    + [(".tiff", pixels) for pixels in (DEPTH / 7, -DEPTH.astype(np.int32), DEPTH[:1, :1], DEPTH[:, :3])],
)
def test_what_is_written_reads_back(tmp_path, suffix, pixels):
    path = tmp_path / f"out{suffix}"
    assert stored_type(path, pixels, 0) == pixels.dtype
    write_all({path: encode(path, pixels)})
    np.testing.assert_array_equal(as_depth(read_depth(path)), pixels, strict=True)
    assert list(tmp_path.iterdir()) == [path]


def test_a_failed_write_leaves_no_new_file_and_keeps_the_old(tmp_path):
    old = tmp_path / "old"
    old.write_bytes(b"old")
    with pytest.raises(InputError, match="cannot write"):
        write_all({tmp_path / "new": b"1", old: b"2", tmp_path / "absent" / "third": b"3"})
    assert list(tmp_path.iterdir()) == [old]
    assert old.read_bytes() == b"old"


def test_a_failed_rename_takes_back_the_other_files(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(InputError, match="cannot write"):
        write_all({tmp_path / "new": b"1", tmp_path / "folder": b"2"})
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]


def test_a_link_is_written_through(tmp_path):
    link = tmp_path / "link"
    link.symlink_to(Path("target"))
    write_all({link: b"new"})
    assert link.is_symlink()
    assert (tmp_path / "target").read_bytes() == b"new"
