"""Makes examples for `earlyvision fit`, from public data and from generated scenes."""

import json
import zlib
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import flow_examples
import numpy as np
import stereo_examples
from PIL import Image
from simulated_sensors import SENSORS, Measurement, picture, read_scene, stored

from earlyvision.files.encode import encode
from earlyvision_sim import views

Example = tuple[str, Measurement, str]
"""A name that starts with its scene's, what the sensor saw, and the kind of its values."""


def thinned(random: np.random.Generator, truth: views.Frame) -> views.Frame:
    """A sensor that loses half of its pixels."""
    depth = views.time_of_flight(random, truth, mixing=False)
    return np.where(random.random(truth.shape) < 0.5, depth, np.nan)


def small(random: np.random.Generator, truth: views.Frame) -> views.Frame:
    """A sensor with spikes, and a quarter of its guide's size."""
    return views.time_of_flight(random, truth[2::4, 2::4], mixing=False)


def coaxial(random: np.random.Generator, truth: views.Frame) -> views.Frame:
    """A scanner on the camera's own axis, which sees through nothing."""
    y, x = np.indices(truth.shape)
    return np.where((y % 4 == 0) & (x % 2 == 0), truth + random.normal(0, 20, truth.shape), np.nan)


GENERATED = {
    "mixed": (views.room, views.time_of_flight),
    "poles": (partial(views.room, poles=True), partial(views.time_of_flight, mixing=False)),
    "patchy": (views.room, views.patchy),
    "holes": (lambda random: views.tiled(random, views.room(random)), views.holed),
    "ramp": (views.ramp, partial(views.time_of_flight, mixing=False)),
    "shadows": (views.room, views.structured_light),
    "road": (views.road, views.lidar),
    "street": (partial(views.road, cars=8), coaxial),
    "thinned": (partial(views.room, poles=True), thinned),
    "small": (views.room, small),
}


def simulated(scenes: Path) -> Iterator[Example]:
    for source in sorted(path.parent for path in scenes.glob("*/disparity.png")):
        scene = read_scene(source)
        for sensor, measure in SENSORS.items():
            name = f"{source.name.replace('-', '_')}-{sensor}"
            if sensor != "sparse":  # which is the guided one without its guide
                seen = measure(scene, zlib.crc32(name.encode()))
                yield name.removesuffix("-guided"), seen, "depth" if sensor == "camera" else "disparity"


def scanned(scenes: Path) -> Iterator[Example]:
    for source in sorted(path.parent for path in scenes.glob("*/sparse.png")):
        guide = picture(source / "color.png") if (source / "color.png").exists() else None
        yield (
            source.name,
            Measurement(stored(source / "sparse.png"), guide, stored(source / "truth.png")),
            "depth",
        )


def generated() -> Iterator[Example]:
    for seed, (name, (make_view, sensor)) in enumerate(GENERATED.items()):
        random = np.random.default_rng(seed)
        view = make_view(random)
        yield name, Measurement(sensor(random, view.truth), view.guide, view.truth), "depth"


def variants(name: str, seen: Measurement) -> Iterator[tuple[str, Measurement]]:
    """Yield an example without its guide and with it."""
    if seen.depth.shape == seen.truth.shape:  # smaller depth needs its guide
        yield name, replace(seen, guide=None)
    if seen.guide is not None:
        yield f"{name}-guided", seen


def write(folder: Path, seen: Measurement, kind: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for file, pixels in (("depth.tif", seen.depth), ("truth.tif", seen.truth.astype(np.float32))):
        (folder / file).write_bytes(encode(folder / file, pixels))
    (folder / "options.json").write_text(json.dumps({"kind": kind}))
    if seen.guide is not None:
        Image.fromarray(seen.guide).save(folder / "color.png")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder laid out as the manual's page on accuracy says")
    parser.add_argument("output", type=Path, help="the folder for the examples")
    parser.add_argument("--network", choices=["surface", "stereo", "flow"], default="surface")
    arguments = parser.parse_args()
    if arguments.network == "flow":
        if not (motions := [*flow_examples.public(arguments.data)]):
            parser.error(f"{arguments.data} has no scenes in flow/, flow-film/ or flow-road/")
        for example in [*motions, *flow_examples.generated()]:
            flow_examples.write(arguments.output, example)
        parser.exit()
    if arguments.network == "stereo":
        if not (pairs := [*stereo_examples.public(arguments.data)]):
            parser.error(f"{arguments.data} has no scenes in stereo/ or stereo-road/")
        for name, pair, options in [*pairs, *stereo_examples.generated()]:
            stereo_examples.write(arguments.output / name, pair, options)
        parser.exit()
    public = [*simulated(arguments.data / "stereo"), *scanned(arguments.data / "lidar")]
    if not public:
        parser.error(f"{arguments.data} has no scenes in stereo/ or lidar/")
    for name, measurement, kind in [*public, *generated()]:
        for variant, seen in variants(name, measurement):
            write(arguments.output / variant, seen, kind)
