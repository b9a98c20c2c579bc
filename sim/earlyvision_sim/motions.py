"""Pairs of frames with a known flow, for tests and demonstrations."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from .scenes import motorcycle


@dataclass(frozen=True, eq=False)
class Motion:
    frames: NDArray[np.uint8]
    """The two grey frames, as 2×H×W."""
    truth: NDArray[np.float64]
    """The true u and v of each pixel, as H×W×2."""
    objects: NDArray[np.int64]
    """The label of the object at each pixel of the first frame. The background is 0."""

    def error(self, flow: NDArray) -> float:
        """Return the mean endpoint error, in pixels."""
        return float(np.linalg.norm(flow - self.truth, axis=-1).mean())


def moving_square(
    u: int, v: int = 0, *, size: int = 128, side: int = 48, grain: float = 0, seed: int = 0
) -> Motion:
    """The memo's figure 2: a square of random texture over a still ground of the same kind.

    Each texture is blurred by a Gaussian of deviation `grain`.
    """
    noise = np.random.default_rng(seed).integers(256, size=(2, size, size), dtype=np.uint8)
    ground, texture = ndimage.gaussian_filter(noise, (0, grain, grain))
    square = np.zeros((size, size), bool)
    start = (size - side) // 2
    square[start : start + side, start : start + side] = True
    frames = [
        np.where(np.roll(square, by, (0, 1)), np.roll(texture, by, (0, 1)), ground) for by in (0, (v, u))
    ]
    return Motion(
        np.array(frames), np.dstack([u * square, v * square]).astype(float), square.astype(np.int64)
    )


def layers(height: int, width: int) -> Motion:
    """A photograph that pans and zooms, under a square of it that slides and a disc of it that turns.

    A point is the complex number x + iy, from the frame's centre, and a layer moves z to gain·z + shift.
    """
    photograph = motorcycle().guide.mean(axis=-1)
    y, x = np.indices((height, width))
    points = x - width / 2 + 1j * (y - height / 2)
    square, disc, turn = -0.22 * width - 0.1j * height, 0.2 * width + 0.12j * height, np.exp(0.05j)
    shapes = [
        lambda z: np.ones(z.shape, bool),
        lambda z: np.maximum(abs((z - square).real), abs((z - square).imag)) < 0.2 * height,
        lambda z: abs(z - disc) < 0.24 * height,
    ]
    motions = [(1.008, -1.5 + 0.5j), (1, 9.3 + 4.6j), (turn, disc * (1 - turn) - 3.4 - 8.2j)]
    textures = [photograph, photograph[::-1], photograph[::-1, ::-1]]

    frames, truth, objects = np.zeros((2, height, width)), np.zeros_like(points), np.zeros_like(x)
    for number, (shape, (gain, shift), texture) in enumerate(zip(shapes, motions, textures, strict=True)):
        for frame, origins in zip(frames, (points, (points - shift) / gain), strict=True):
            at = [origins.imag + texture.shape[0] / 2, origins.real + texture.shape[1] / 2]
            np.copyto(frame, ndimage.map_coordinates(texture, at, mode="mirror"), where=shape(origins))
        np.copyto(truth, (gain - 1) * points + shift, where=shape(points))
        objects[shape(points)] = number
    noisy = frames + np.random.default_rng(0).normal(0, 1, frames.shape)
    return Motion(np.rint(noisy).clip(0, 255).astype(np.uint8), np.dstack([truth.real, truth.imag]), objects)
