"""Makes examples for `earlyvision fit surface`, by simulating depth sensors on stereo scenes."""

import zlib
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from simulated_sensors import SENSORS, read_scene

from earlyvision.files.encode import encode


def make_examples(scenes: Path, output: Path, sensors: Sequence[str]) -> None:
    """Write a folder `SCENE-SENSOR` for each pair, so that a fit keeps a scene's examples together."""
    for source in sorted(path.parent for path in scenes.glob("*/disparity.png")):
        scene, name = read_scene(source), source.name.replace("-", "_")
        for sensor in sensors:
            measured = SENSORS[sensor](scene, zlib.crc32(f"{name}-{sensor}".encode()))
            folder = output / f"{name}-{sensor}"
            folder.mkdir(parents=True, exist_ok=True)
            for file, pixels in (
                ("depth.tif", measured.depth),
                ("truth.tif", measured.truth.astype(np.float32)),
            ):
                (folder / file).write_bytes(encode(folder / file, pixels))
            if measured.guide is not None:
                Image.fromarray(measured.guide).save(folder / "color.png")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, help="a folder of scenes, each with left.png and disparity.png")
    parser.add_argument("output", type=Path, help="the folder for the examples")
    parser.add_argument("--sensors", nargs="+", choices=SENSORS, default=[*SENSORS], help="default: all")
    arguments = parser.parse_args()
    if not any(arguments.scenes.glob("*/disparity.png")):
        parser.error(f"no folder in {arguments.scenes} has a disparity.png")
    make_examples(arguments.scenes, arguments.output, arguments.sensors)
