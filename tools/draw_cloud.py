"""Draws the getting-started page's picture: the Motorcycle scene, from a recording's samples to a cloud."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from manual import DOCS
from matplotlib.figure import Figure

import earlyvision
from earlyvision.networks.common.plots import DEPTH_COLOURS
from earlyvision.recordings.example import write_rgbd_bag
from earlyvision_sim.pairs import motorcycle

FOCAL_LENGTH, CENTRE, OFFSET, BASELINE = 994.978, (311.193, 254.877), 31.086, 0.193001
"""The scene's calibration, as scikit-image documents it."""
YAW, PITCH = np.radians([24, 14])


def main() -> None:
    pair, random = motorcycle(), np.random.default_rng(0)
    metres = earlyvision.disparity_to_depth(pair.truth, FOCAL_LENGTH, BASELINE, OFFSET)
    kept = (metres > 0) & (random.random(metres.shape) < 0.2)
    depth = np.where(kept, random.normal(1000 * metres, 5), 0).round().astype(np.uint16)
    matrix = np.array([[FOCAL_LENGTH, 0, CENTRE[0]], [0, FOCAL_LENGTH, CENTRE[1]], [0, 0, 1]])
    with TemporaryDirectory() as folder:
        write_rgbd_bag(Path(folder, "scene.bag"), [(depth, pair.left)], matrix)
        [frame] = earlyvision.surface_from(Path(folder, "scene.bag"))

    figure = Figure((13, 3.3), layout="constrained")
    panels = figure.subplots(1, 3)
    for axes, values in zip(panels, (depth, frame.result.depth), strict=False):
        axes.imshow(
            np.ma.masked_equal(values, 0), DEPTH_COLOURS, vmin=2100, vmax=5000, interpolation="nearest"
        )
    cloud = frame.cloud()
    assert cloud.colours is not None
    x, y, z = (cloud.points - np.median(cloud.points, axis=0)).T
    x, z = x * np.cos(YAW) + z * np.sin(YAW), z * np.cos(YAW) - x * np.sin(YAW)
    y, z = y * np.cos(PITCH) - z * np.sin(PITCH), z * np.cos(PITCH) + y * np.sin(PITCH)
    order = np.argsort(-z)
    panels[2].scatter(x[order], y[order], c=cloud.colours[order] / 255, s=0.5, marker="s", linewidths=0)
    panels[2].set(aspect="equal", xlim=(-1.3, 2.3), ylim=(0.8, -1.62), facecolor="#1b1b1f")
    titles = "The bag's depth", "Filled", f"The cloud of {len(cloud):,} points, from the side"
    for axes, title in zip(panels, titles, strict=True):
        axes.set(title=title, xticks=[], yticks=[])
    figure.savefig(DOCS / "images" / "cloud.png", dpi=100, bbox_inches="tight", pil_kwargs={"optimize": True})


if __name__ == "__main__":
    main()
