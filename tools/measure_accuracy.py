"""Scores the surface, flow and stereo beside their peers on public data, and writes the manual's table."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import simulated_sensors as sensors
from flow_examples import example_name
from manual import ACCURACY, read_measured, table, write_measured
from numpy.typing import NDArray
from simulated_sensors import picture, read_scene, stored

import earlyvision
from earlyvision.files.truth import read_field
from earlyvision.fitting.preset import shipped
from earlyvision.networks.flow import peers as flow_peers
from earlyvision.networks.stereo import peers as stereo_peers
from earlyvision.networks.surface import peers as surface_peers
from earlyvision_hdl.spec.colours import luma
from earlyvision_sim.pairs import Pair, photographed

FLOW_FITTED = {
    example for report in shipped("flow").report.values() for example in report["fitted"]["examples"]
}
SURFACE_FITTED = {
    example.partition("-")[0]
    for report in shipped("surface").report.values()
    for example in report["fitted"]["examples"]
}
STEREO_FITTED = {
    example.partition("-")[0].replace("_", "-")
    for report in shipped("stereo").report.values()
    for example in report["fitted"]["examples"]
}
UNITS = {"mean": "mean error", "bad": "% wrong by over 1", "outliers": "% outliers"}


@dataclass(frozen=True)
class Trial:
    """One scene of a task."""

    truth: NDArray
    ours: Callable[[str], NDArray]
    """The answer at an effort."""
    peers: Mapping[str, Callable[[], NDArray]]


def depth_trial(
    truth: NDArray, depth: NDArray, guide: NDArray | None, peers: Mapping[str, Callable]
) -> Trial:
    return Trial(
        truth,
        lambda effort: earlyvision.surface(depth, guide, effort=effort).depth,
        {name: partial(peer, depth) for name, peer in peers.items()},
    )


def sparse(folder: Path, *, guided: bool) -> Trial:
    seen = sensors.sparse(read_scene(folder), guided=guided)
    peers = {"triangles": surface_peers.triangles, "weighted median": surface_peers.nearest_and_median}
    if guided:
        peers = {
            "global smoother": partial(surface_peers.smoother, guide=seen.guide, strength=21.6, colour=5.71),
            "smoother, weighted median": partial(surface_peers.smoother_and_median, guide=seen.guide),
        }
    return depth_trial(seen.truth, seen.depth, seen.guide, peers)


def dense(folder: Path) -> Trial:
    seen = sensors.dense(read_scene(folder))
    peers = {
        "global smoother": partial(surface_peers.smoother, guide=seen.guide, strength=15, colour=8),
        "total variation": surface_peers.total_variation,
    }
    return depth_trial(seen.truth, seen.depth, seen.guide, peers)


def camera(folder: Path) -> Trial:
    """The network takes the camera's millimetres. The peers take its disparities, in which all are scored."""
    scene = read_scene(folder)
    seen = sensors.camera(scene)
    disparity = sensors.reciprocal(seen.depth)
    return Trial(
        scene.truth,
        lambda effort: sensors.reciprocal(earlyvision.surface(seen.depth, seen.guide, effort=effort).depth),
        {
            "background fill, weighted median": partial(
                surface_peers.background_and_median, disparity, seen.guide
            )
        },
    )


def lidar(folder: Path) -> Trial:
    guide = picture(folder / "color.png") if (folder / "color.png").exists() else None
    peers = {"nearest": surface_peers.nearest, "visible triangles": surface_peers.visible_triangles}
    depth = surface_peers.as_frame(stored(folder / "sparse.png"))
    return depth_trial(stored(folder / "truth.png"), depth, guide, peers)


def stereo(folder: Path, disparities: int | None = None, *, rough: bool = False) -> Trial:
    truth, pair = stored(folder / "disparity.png"), [picture(folder / f"{n}.png") for n in ("left", "right")]
    if rough:
        seen = photographed(Pair(pair[0], pair[1], truth), noise=3, gain=0.85, rows=(0.5, 1, 0))
        pair = [seen.left, seen.right]
    disparities = disparities or 16 * (int(np.nanmax(truth)) // 16 + 1)
    disparity = earlyvision.stereo(*pair, disparities=disparities).disparity
    tunings = {"texture": stereo_peers.TEXTURED, "rooms": stereo_peers.INDOORS, "roads": stereo_peers.ROAD}
    tunings["noise"] = stereo_peers.NOISY
    peers = {
        f"SGBM for {name}": partial(stereo_peers.semi_global, *map(luma, pair), disparities, tuning)
        for name, tuning in tunings.items()
    }
    return Trial(truth, lambda effort: disparity, peers)


def flow(folder: Path) -> Trial:
    frames = np.array([picture(folder / f"frame{number}.png") for number in (10, 11)])
    truth = read_field(folder / "flow10.flo")
    peers = {
        "DIS": partial(flow_peers.dense_inverse_search, luma(frames)),
        "DIS at half size": partial(flow_peers.dense_inverse_search, luma(frames), finest_level=1),
        "DeepFlow": partial(flow_peers.deep_flow, luma(frames)),
    }
    return Trial(truth, lambda effort: earlyvision.flow(*frames, effort=effort).flow, peers)


TASKS: list[tuple[str, str, str, Callable[[Path], Trial]]] = [
    ("Depth from 5% samples", "stereo", "mean", partial(sparse, guided=False)),
    ("Depth from 5% samples and a guide", "stereo", "mean", partial(sparse, guided=True)),
    ("Depth from a dense, noisy sensor", "stereo", "mean", dense),
    ("Depth from a stereo camera", "stereo", "mean", camera),
    ("Depth from LiDAR, in metres", "lidar", "mean", lidar),
    ("Stereo indoors", "stereo", "bad", stereo),
    ("Stereo from a cheap rig", "stereo", "bad", partial(stereo, rough=True)),
    ("Stereo on the road", "stereo-road", "outliers", partial(stereo, disparities=128)),
    ("Flow in the laboratory", "flow", "mean", flow),
    ("Flow in a rendered film", "flow-film", "mean", flow),
    ("Flow on the road", "flow-road", "outliers", flow),
]
"""Each task's title, its folder of scenes, the error that counts, and what makes a trial of a scene."""


def errors(trial: Trial, kind: str) -> dict[str, float]:
    methods = {effort: partial(trial.ours, effort) for effort in ("full", "quick")} | dict(trial.peers)
    return {name: getattr(earlyvision.score(method(), trial.truth), kind) for name, method in methods.items()}


def is_fitted(title: str, scene: str) -> bool:
    if title.startswith("Stereo"):
        return scene in STEREO_FITTED
    if title.startswith("Flow"):
        return example_name(Path(scene)) in FLOW_FITTED
    return scene.partition("-")[0] in SURFACE_FITTED


def rows(data: Path, only: str) -> Iterator[list[str]]:
    for title, folder, kind, make_trial in TASKS:
        if not title.startswith(only):
            yield from (
                row for row in read_measured(ACCURACY, "public data") if row[0].startswith(f"{title}:")
            )
            continue
        scenes = {path.name: errors(make_trial(path), kind) for path in sorted((data / folder).iterdir())}
        for fitted, group in ((False, "outside the fit"), (True, "in the fit")):
            chosen = [each for name, each in scenes.items() if is_fitted(title, name) == fitted]
            if not chosen:
                continue
            means = {method: float(np.mean([each[method] for each in chosen])) for method in chosen[0]}
            full, quick = means.pop("full"), means.pop("quick")
            best = min(means, key=means.__getitem__)
            figures = [f"{error:#.3g}" for error in (means[best], full, quick)]
            yield [
                f"{title}: {UNITS[kind]}",
                f"{len(chosen)} {group}",
                best,
                *figures,
                f"{full / means[best]:.2f}",
            ]


parser = ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="a folder laid out as the manual's page on accuracy says")
parser.add_argument("--only", default="", help="measure only the tasks whose titles start with this word")
arguments = parser.parse_args()
titles = ["Task", "Scenes", "Best peer", "Its error", "`full`", "`quick`", "`full` ÷ peer"]
write_measured(ACCURACY, "public data", table(titles, rows(arguments.data, arguments.only)))
