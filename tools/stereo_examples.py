"""The examples for `earlyvision fit stereo`, which `make_examples.py` writes."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from simulated_sensors import picture, stored

from earlyvision.files.encode import encode
from earlyvision_sim.pairs import Layer, Pair, layered, photographed, random_dots, texture

Example = tuple[str, Pair, dict[str, object]]
"""A name that starts with its scene's, the pair, and its options."""

FOLDERS: dict[str, dict[str, object]] = {"stereo": {}, "stereo-road": {"error": "outliers"}}
_HEIGHT, _WIDTH = 128, 224
_PAINT = _HEIGHT, _WIDTH + 40
_REDUCED_WIDTH = 256
PATTERNS = "stripes", "checks", "tiles", "fence"


def pattern(kind: str, shape: tuple[int, ...], random: np.random.Generator) -> NDArray:
    """Return grey levels that repeat exactly along the rows."""
    (y, x), period, contrast = np.indices(shape), 2 * int(random.integers(4, 10)), random.uniform(20, 70)
    if kind == "tiles":
        return texture((shape[0], period), seed=int(random.integers(1000)))[y, x % period]
    waves = {
        "stripes": np.sin(2 * np.pi * x / (period + random.uniform(-1, 1))),
        "checks": 2 * ((2 * x // period + 2 * y // period) % 2) - 1,
        "fence": 2 * (x % period < 3) - 1,
    }
    return 128 + contrast * waves[kind]


def behind_board(scene: Pair, kind: str, seed: int) -> Pair:
    """Put a board with a perfectly repeated pattern in front of a sixth of the scene."""
    random, (height, width) = np.random.default_rng(seed), scene.truth.shape
    rows, columns = height // 2, width // 3
    top, start = random.integers(height // 8, height * 3 // 8), random.integers(width // 3, width // 2)
    place = np.s_[top : top + rows, start : start + columns]
    near = int(np.nanmax(scene.truth[place], initial=0)) + random.integers(3, 16)
    paint = np.rint(pattern(kind, (rows, columns), random)).clip(0, 255)
    left, right, truth = scene.left.copy(), scene.right.copy(), scene.truth.copy()
    np.atleast_3d(left)[place] = paint[..., np.newaxis]
    np.atleast_3d(right)[top : top + rows, start - near : start - near + columns] = paint[..., np.newaxis]
    truth[place] = near
    return Pair(left, right, truth)


def reduced(scene: Pair) -> Pair:
    """Return the middle of a scene at half its size, which is small enough to be fitted whole."""
    start = max(scene.truth.shape[1] // 2 - _REDUCED_WIDTH, 0)
    columns = slice(start, start + 2 * _REDUCED_WIDTH)
    left, right = (
        np.array(Image.fromarray(view[:, columns]).reduce(2)) for view in (scene.left, scene.right)
    )
    return Pair(left, right, scene.truth[::2, columns][:, ::2] / 2)


def public(data: Path) -> Iterator[Example]:
    """Yield each scene as it is, as a cheap rig would see it, and at half size behind a patterned board."""
    for folder, options in FOLDERS.items():
        for source in sorted(path.parent for path in (data / folder).glob("*/disparity.png")):
            left, right = (picture(source / f"{side}.png") for side in ("left", "right"))
            scene, name = Pair(left, right, stored(source / "disparity.png")), source.name.replace("-", "_")
            yield name, scene, options
            random = np.random.default_rng(seed := zlib.crc32(name.encode()))
            rows = random.uniform(-1, 1), random.uniform(-1.5, 1.5), 0
            noise, gain = random.uniform(2.5, 4), random.uniform(0.75, 1)
            yield f"{name}-rough", photographed(scene, noise=noise, gain=gain, rows=rows, seed=seed), options
            hidden = behind_board(reduced(scene), PATTERNS[seed % len(PATTERNS)], seed)
            yield f"{name}-board", photographed(hidden, noise=random.uniform(0.5, 2.5), seed=seed), options


def poles(seed: int, grain: float) -> Pair:
    """Plain poles, 3 to 6 pixels wide, before a textured ground. Only they and their sides are scored."""
    random, layers = np.random.default_rng(seed), [Layer(texture(_PAINT, grain=grain, seed=seed), 4)]
    for column in range(40, _WIDTH - 10, 35):
        place = np.s_[:, (left := column + random.integers(2)) : left + random.integers(3, 7)]
        paint = np.full(_PAINT, 128 + random.choice([-1, 1]) * random.uniform(50, 110))
        layers.append(Layer(paint, random.uniform(10, 26), place))
    scene = layered(layers, _WIDTH)
    near = ndimage.maximum_filter1d(scene.truth, 7) > scene.truth.min()
    return replace(scene, truth=np.where(near, scene.truth, np.nan))


def boards(seed: int, grain: float, contrast: float = 25, period: float | None = None) -> Pair:
    """Two boards before a sloping ground. With a `period`, they bear stripes, or are blank if it is 0."""
    paints = [texture(_PAINT, grain=grain, contrast=contrast, seed=3 * seed + n) for n in range(3)]
    if period == 0:
        paints[1:] = np.full(_PAINT, 215.0), np.full(_PAINT, 50.0)
    elif period:
        stripes = 50 * np.sin(2 * np.pi * np.arange(_PAINT[1]) / period)
        paints[1:] = [128 + stripes + (paint - 128) / 12 for paint in paints[1:]]
    near = np.random.default_rng(seed).uniform(14, 26, 2)
    ground = Layer(paints[0], np.linspace(2, 10, _HEIGHT)[:, np.newaxis])
    places = np.s_[15:70, 45:125], np.s_[50:115, 145:205]
    return layered([ground, *map(Layer, paints[1:], near, places)], _WIDTH)


def generated() -> Iterator[Example]:
    options: dict[str, object] = {"disparities": 48}
    scenes: dict[str, tuple[Pair, list[float]]] = {
        "poles1": (poles(1, 1.2), [0.7, 2]),
        "poles2": (poles(2, 1.8), [1, 2.5]),
        "poles3": (poles(3, 0.4), [1]),
        "stripes": (boards(4, 1.5, period=11.3), [0.7, 2]),
        "walls": (boards(7, 1.5, period=0), [1, 2.5]),
        "speckle1": (boards(5, 0.5, 45), [3]),
        "speckle2": (boards(6, 0.6, 50), [1]),
    }
    for name, (scene, noises) in scenes.items():
        for seed, noise in enumerate(noises):
            yield f"{name}-{seed}", photographed(scene, noise=noise, seed=seed), options
    for seed, kind in enumerate(3 * PATTERNS):
        ground = layered([Layer(texture(_PAINT, seed=seed), 2 + seed / 2)], _WIDTH)
        board = photographed(behind_board(ground, kind, seed), noise=1 + seed % 3 / 2)
        yield f"{kind}{seed}", board, {"disparities": 96}  # a wider range has more false periods
    for square in (7, 10):
        yield f"dots{square}", random_dots(112, 3, square, seed=square), options


def write(folder: Path, pair: Pair, options: dict[str, object]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for side, pixels in (("left", pair.left), ("right", pair.right)):
        Image.fromarray(pixels).save(folder / f"{side}.png", compress_level=1)
    (folder / "truth.tif").write_bytes(encode(folder / "truth.tif", pair.truth.astype(np.float32)))
    (folder / "options.json").write_text(json.dumps(options))
