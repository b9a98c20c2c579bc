"""The examples for `earlyvision fit flow`, which `make_examples.py` writes."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from simulated_sensors import picture, stored

from earlyvision.files.truth import read_field
from earlyvision_sim import motions
from earlyvision_sim.pairs import texture

_SHAPE = 240, 320


class Example(NamedTuple):
    name: str
    """It starts with its scene's."""
    frames: NDArray
    truth: NDArray
    error: str = "mean"


def example_name(folder: Path) -> str:
    """Sintel's renderings of a scene differ in their last word. Other folders are scenes of their own."""
    words = folder.name.split("-")
    return "_".join(words[:2]) + "".join(f"-{word}" for word in words[2:])


def public(data: Path) -> Iterator[Example]:
    """Yield the scenes of flow, and those of stereo as a flow to the left."""
    for kind in ("flow", "flow-film", "flow-road", "stereo", "stereo-road"):
        error = "outliers" if kind.endswith("road") else "mean"
        for folder in sorted(path for path in (data / kind).glob("*") if path.is_dir()):
            if kind.startswith("flow"):
                name, stems, truth = (
                    example_name(folder),
                    ("frame10", "frame11"),
                    read_field(folder / "flow10.flo"),
                )
            else:
                name, stems = f"{example_name(folder)}-stereo", ("left", "right")
                u = -stored(folder / "disparity.png")
                u[np.arange(u.shape[1]) + u < 0] = np.nan
                truth = np.dstack([u, 0 * u])
            yield Example(name, np.array([picture(folder / f"{stem}.png") for stem in stems]), truth, error)


def _filmed(name: str, views: list[NDArray], truth: NDArray, noise: float = 1) -> Example:
    frames = views + np.random.default_rng(0).normal(0, noise, np.shape(views))
    return Example(name, np.rint(frames).clip(0, 255).astype(np.uint8), truth)


def generated() -> Iterator[Example]:
    """Yield repeated patterns, small fast objects, blank walls and large pans."""
    random, (y, x) = np.random.default_rng(0), np.indices(_SHAPE)
    for number in range(4):
        side = random.integers(9, 32)
        u, v = random.integers(-side // 3, side // 3), random.integers(-2, 3)
        boards = [np.where(((x - n * u) // side + (y - n * v) // side) % 2, 200, 50) for n in (0, 1)]
        yield _filmed(f"board{number}", boards, np.tile([u, v], (*_SHAPE, 1)))

        u, v = random.integers(-20, 21, 2)
        ball = np.hypot(x - 160, y - 120) < random.integers(18, 27)
        ground, skin = (texture(_SHAPE, grain=2, contrast=40, seed=2 * number + n) for n in (0, 1))
        views = [np.where(np.roll(ball, by, (0, 1)), np.roll(skin, by, (0, 1)), ground) for by in (0, (v, u))]
        scored = np.where(ball | (random.random(_SHAPE) < 0.02), ball, np.nan)
        yield _filmed(f"ball{number}", views, np.dstack([u * scored, v * scored]))

        yield _filmed(f"wall{number}", [np.full(_SHAPE, 128)] * 2, np.zeros((*_SHAPE, 2)), noise=1 + number)

        shift = complex(random.integers(-160, 161), random.integers(-96, 97))
        pan = motions.layers(360, 512, motions.similarity(shift=shift), objects=0)
        yield Example(f"pan{number}", pan.frames, pan.truth)


def write(examples: Path, example: Example) -> None:
    (folder := examples / example.name).mkdir(parents=True, exist_ok=True)
    for stem, frame in zip(("first", "second"), example.frames, strict=True):
        Image.fromarray(frame).save(folder / f"{stem}.png", compress_level=1)
    np.save(folder / "truth.npy", example.truth.astype(np.float32))
    (folder / "options.json").write_text(json.dumps({"error": example.error}))
