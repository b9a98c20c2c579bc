"""The encodings of image messages."""

import struct
from types import SimpleNamespace

import imagecodecs
import numpy as np
import pytest

from earlyvision import InputError
from earlyvision.recordings.decoding import decode_image

RGB = np.random.default_rng(2).integers(0, 256, (6, 8, 3), np.uint8)
DEPTH = np.random.default_rng(3).integers(1, 60000, (6, 8), np.uint16)


def raw(pixels, encoding, big=False, padding=0):
    rows = pixels.astype(pixels.dtype.newbyteorder(">" if big else "<"), order="C").view(np.uint8)
    rows = np.pad(rows.reshape(len(pixels), -1), [(0, 0), (0, padding)], constant_values=7)
    return SimpleNamespace(
        height=6, width=8, encoding=encoding, is_bigendian=big, step=rows.shape[1], data=rows.ravel()
    )


def compressed(name, data):
    return SimpleNamespace(format=name, data=np.frombuffer(data, np.uint8))


@pytest.mark.parametrize(("big", "padding"), [(False, 0), (True, 3)])
def test_raw_images_keep_their_values(big, padding):
    bgra, flat = np.dstack([RGB[..., ::-1], RGB[..., 0]]), np.full((6, 8, 3), [200, 90, 30], np.uint8)
    for encoding, stored, expected in [
        ("rgb8", RGB, RGB),
        ("bgra8", bgra, RGB),
        ("bgr16", RGB[..., ::-1] * np.uint16(200), RGB * np.uint16(200)),
        ("mono16", DEPTH, DEPTH),
        ("32FC1", DEPTH.astype(np.float32), DEPTH),
        ("bayer_grbg8", np.tile(np.uint8([[90, 200], [30, 90]]), (3, 4)), flat),
        ("yuv422", np.full((6, 8, 2), [128, 235], np.uint8), np.full((6, 8, 3), 255)),
    ]:
        assert np.array_equal(decode_image(raw(stored, encoding, big, padding)), expected), encoding


def test_compressed_images_keep_their_values():
    png, header = imagecodecs.png_encode(DEPTH), struct.pack("<iff", 0, 10100, -1009)
    assert np.array_equal(decode_image(compressed("16UC1; compressedDepth png", header + png)), DEPTH)
    assert np.allclose(
        decode_image(compressed("32FC1; compressedDepth", header + png)), 10100 / (DEPTH + 1009.0)
    )
    assert np.array_equal(
        decode_image(compressed("rgb8; png compressed bgr8", imagecodecs.png_encode(RGB))), RGB
    )
    red = np.full((8, 8, 3), [250, 0, 0], np.uint8)
    assert np.allclose(decode_image(compressed("jpeg", imagecodecs.jpeg8_encode(red))), red, atol=4)


def test_unusable_images_are_refused():
    for message in [
        raw(RGB, "h264"),
        raw(RGB, "rgba8"),
        compressed("png", imagecodecs.png_encode(RGB)[:60]),
        compressed("jpeg", imagecodecs.jpeg8_encode(RGB)[:-20]),
        compressed("16UC1; compressedDepth rvl", bytes(40)),
    ]:
        with pytest.raises(InputError):
            decode_image(message)
