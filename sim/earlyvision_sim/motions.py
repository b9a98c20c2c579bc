"""Pairs of frames with a known flow, for tests and demonstrations."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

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

    def overlaps(self, segments: NDArray) -> list[float]:
        """Return, from the background on, each object's IoU with the segment that covers most of it."""
        masks = [self.objects == number for number in range(self.objects.max() + 1)]
        found = [segments == np.bincount(segments[mask]).argmax() for mask in masks]
        return [float((a & b).sum() / (a | b).sum()) for a, b in zip(masks, found, strict=True)]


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


Warp = Callable[[NDArray], NDArray]
"""Moves points. A point is the complex number x + iy, from the frame's centre."""


class Move(NamedTuple):
    """Where points go from the first frame, and where those of the second frame came from."""

    forth: Warp
    back: Warp


def similarity(zoom: float = 1, turn: float = 0, shift: complex = 0, about: complex = 0) -> Move:
    """A `zoom` and a `turn`, in radians, `about` a point, and then a `shift`."""
    gain = zoom * np.exp(1j * turn)
    offset = about * (1 - gain) + shift
    return Move(lambda z: gain * z + offset, lambda z: (z - offset) / gain)


def driving(height: int, zoom: float) -> Move:
    """A camera drives over a ground plane. The bottom row grows by `zoom`, and the top row is the horizon."""
    horizon, rate = -0.5j * height, (1 - 1 / zoom) / height

    def advance(by: float) -> Warp:
        return lambda z: horizon + (z - horizon) / (1 - by * (z - horizon).imag)

    return Move(advance(rate), advance(-rate))


CAMERA = similarity(1.008, shift=-1.5 + 0.5j)


def layers(height: int, width: int, camera: Move = CAMERA, *, objects: int = 2) -> Motion:
    """A photograph that the `camera` moves, under a square of it that slides and a disc of it that turns.

    With one object there is only the square.
    """
    photograph = motorcycle().guide.mean(axis=-1)
    y, x = np.indices((height, width))
    points = x - width / 2 + 1j * (y - height / 2)
    square, disc = -0.22 * width - 0.1j * height, 0.2 * width + 0.12j * height
    shapes = [
        lambda z: np.ones(z.shape, bool),
        lambda z: np.maximum(abs((z - square).real), abs((z - square).imag)) < 0.2 * height,
        lambda z: abs(z - disc) < 0.24 * height,
    ]
    moves = [camera, similarity(shift=9.3 + 4.6j), similarity(turn=0.05, shift=-3.4 - 8.2j, about=disc)]
    textures = [photograph, photograph[::-1], photograph[::-1, ::-1]]

    frames, truth, labels = np.zeros((2, height, width)), np.zeros_like(points), np.zeros_like(x)
    for number in range(1 + objects):
        shape, move, texture = shapes[number], moves[number], textures[number]
        for frame, origins in zip(frames, (points, move.back(points)), strict=True):
            at = [origins.imag + texture.shape[0] / 2, origins.real + texture.shape[1] / 2]
            np.copyto(frame, ndimage.map_coordinates(texture, at, mode="mirror"), where=shape(origins))
        np.copyto(truth, move.forth(points) - points, where=shape(points))
        labels[shape(points)] = number
    noisy = frames + np.random.default_rng(0).normal(0, 1, frames.shape)
    return Motion(np.rint(noisy).clip(0, 255).astype(np.uint8), np.dstack([truth.real, truth.imag]), labels)
