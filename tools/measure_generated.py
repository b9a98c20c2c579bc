"""Scores the networks on seeded, generated scenes, and writes the manual's tables of them."""

from collections.abc import Iterator

import numpy as np
from manual import ACCURACY, table, write_measured
from numpy.typing import NDArray
from scipy import ndimage

import earlyvision
from earlyvision.choices import EFFORTS
from earlyvision.networks.flow.api import Problem
from earlyvision.networks.match.bench import optimum
from earlyvision_hdl.spec.flow.plan import Outlines
from earlyvision_hdl.spec.lattice import LINE_FULL
from earlyvision_sim import dots, examples, model, motions, pairs, scenes
from earlyvision_sim.model.flow.outlines import outline

Rows = Iterator[list[object]]
SAMPLE_SPACING = 4.5
"""The distance between samples, when one pixel in twenty has one."""


def plate() -> Rows:
    for slope, step, noise in (
        (4, 80, 1),
        (4, 80, 3),
        (4, 40, 1),
        (4, 200, 1),
        (2, 80, 1),
        (1, 20, 1),
        (0, 80, 1),
    ):
        scene, trials = scenes.roof(slope=slope, step=step), []
        for seed in range(3):
            samples = scene.measure(share=0.05, noise=noise, seed=seed)
            found = earlyvision.surface(samples, plate=True, lines=True)
            errors = [scene.error(result.depth) for result in (found, earlyvision.surface(samples))]
            edges = scenes.precision_and_recall(found.lines, scene.edges, SAMPLE_SPACING)
            creases = scenes.precision_and_recall(found.creases, scene.creases, SAMPLE_SPACING)
            trials.append([*errors, *edges, *creases])
        means = [f"{mean:.2f}" for mean in np.mean(trials, axis=0)]
        yield [slope, step, noise, *means[:2], ", ".join(means[2:4]), ", ".join(means[4:]) if slope else ""]


def squares() -> Rows:
    for side, move in (48, 1), (48, 4), (32, 4):
        overlaps = []
        for seed in range(20):
            scene = motions.moving_square(move, 0, side=side, seed=seed)
            overlaps.append(scene.overlaps(earlyvision.flow(*scene.frames, lines=True).segments)[1])
        yield [side, move, f"{np.mean(overlaps):.2f}", f"{min(overlaps):.2f}"]


def continuity() -> Rows:
    """Compare the shipped lines with those of no rewards, at the lowest threshold with no more false ones."""
    slow = [
        motions.moving_square(*move, size=96, side=40, grain=grain, seed=seed)
        for move in ((1, 0), (0, 1))
        for grain in (1.5, 3, 4)
        for seed in range(5)
    ]
    cameras = [motions.similarity(zoom) for zoom in (1.02, 1.05, 1.1)]
    cameras += [motions.similarity(turn=turn) for turn in (0.05, 0.14)] + [motions.driving(240, 1.1)]
    for task, group in (
        ("squares of smooth texture that move 1 pixel", slow),
        (
            "two objects under a camera that zooms, turns or drives",
            [motions.layers(240, 320, it) for it in cameras],
        ),
    ):
        jobs = [
            Problem.pose(*scene.frames, effort=effort, lines=True).job
            for scene in group
            for effort in EFFORTS
        ]
        trials = [
            (
                group[number // len(EFFORTS)],
                np.moveaxis(model.run(job).flow, -1, 0).astype(np.int32),
                job.outlines,
            )
            for number, job in enumerate(jobs)
        ]
        shipped = score_lines(trials, None)
        plain = next(
            it
            for factor in 1.05 ** np.arange(-10, 60)
            if (it := score_lines(trials, factor))[0] <= shipped[0]
        )
        result = (
            f"{shipped[1]:.0%} of outlines close, and a frame's lines are in {shipped[2]:.1f} pieces. "
            f"Without continuity, at as many false lines: {plain[1]:.0%} and {plain[2]:.1f}."
        )
        yield [f"`flow --lines` on {task}", len(trials), result]


def score_lines(trials: list[tuple[motions.Motion, NDArray, Outlines]], factor: float | None) -> list[float]:
    """Return the share of false lines, the share of closed outlines, and the number of pieces of line.

    A `factor` multiplies the threshold, and takes the rewards away.
    """
    false, closed, pieces = [], [], []
    for scene, flow, outlines in trials:
        if factor:
            outlines = Outlines(round(factor * outlines.threshold), 0 * outlines.rewards)
        lines = (outline(flow, outlines) > LINE_FULL / 2).any(axis=0)
        false.append(lines[~ndimage.maximum_filter(scenes.borders(scene.objects), 7)].mean())
        closed += [overlap > 0.5 for overlap in scene.overlaps(ndimage.label(~lines)[0])[1:]]
        pieces.append(ndimage.label(lines, np.ones((3, 3)))[1])
    return [float(np.mean(each)) for each in (false, closed, pieces)]


def others() -> Rows:
    yield from continuity()

    stereograms = [pairs.random_dots(seed=seed) for seed in range(5)]
    wrong = [
        it.percent_wrong(earlyvision.stereo(it.left, it.right, disparities=16).disparity)
        for it in stereograms
    ]
    yield ["`stereo` on random-dot stereograms", 5, f"{np.mean(wrong):.1f}% of pixels are wrong by over 1."]

    for count, trials in (30, 50), (128, 20), (256, 10):
        shares = []
        for scene in (dots.wandering(count, reach=1, seed=seed) for seed in range(trials)):
            found = earlyvision.match(scene.first, scene.second)
            best = dots.Dots(scene.first, scene.second, optimum(scene)[1])
            shares.append(best.share_right(found.first, found.second))
        result = f"{np.mean(shares):.1%} of matches equal scipy's optimum, and {min(shares):.1%} at worst."
        yield [f"`match` on {count} dots that move up to their spacing", trials, result]

    for reach in 0.1, 0.3, 0.5:
        shares = []
        for scene in (
            dots.wandering(100, reach, vanishing=10, appearing=20, seed=seed) for seed in range(10)
        ):
            found = earlyvision.match(scene.first, scene.second)
            left_alone = ~np.isin(np.flatnonzero(scene.partners < 0), found.first)
            shares.append([scene.share_right(found.first, found.second), left_alone.mean()])
        right, alone = np.mean(shares, axis=0)
        task = f"`match` on 100 dots that move up to {reach} of their spacing, while 10 vanish and 20 appear"
        yield [task, 10, f"{right:.0%} of true matches are found, and {alone:.0%} of vanished dots get none."]

    turned = [dots.rotated(32, degrees, missing=3) for degrees in range(0, 360, 15)]
    matched = [(scene, earlyvision.match(scene.first, scene.second, rigid=True)) for scene in turned]
    right = np.mean([scene.share_right(found.first, found.second) for scene, found in matched])
    task = "`match --rigid` on 32 dots turned by each multiple of 15°, with 3 missing from each frame"
    yield [task, len(turned), f"{right:.1%} of matches are right."]

    for count, labelled in (6, True), (30, True), (6, False), (30, False), (60, False):
        good = 0
        for tracks in (dots.turning(count, 109, seed=seed) for seed in range(10)):
            found = earlyvision.structure(tracks.frame, tracks.xy, tracks.point if labelled else None)
            good += tracks.correlation(found.z) >= 0.99
        points = f"{count} {'' if labelled else 'un'}labelled points"
        task = f"`structure` on {points}, after three turns in steps of 10°"
        yield [task, 10, f"The depths correlate at least 0.99 with the truth in {good} trials."]

    for make in examples.smoothing, examples.interpolation, examples.lightness:
        taught, test = make(4096, seed=0), make(4096, seed=1)
        best = test.error(test.inputs @ np.linalg.pinv(taught.inputs) @ taught.outputs)
        operator = earlyvision.learn(taught.inputs, taught.outputs).operator
        excess = test.error(earlyvision.apply(operator, test.inputs).outputs) / best - 1
        task = f"`learn` {make.__name__} from 4,096 noisy examples of 64 samples"
        yield [task, 1, f"The test error is {excess:.1%} over the pseudoinverse's."]

    recalled = []
    for rng in map(np.random.default_rng, range(20)):
        patterns = rng.choice([-1, 1], (10, 256))
        cues = patterns * rng.permuted(np.where(np.indices(patterns.shape)[1] < 26, -1, 1), axis=1)
        recalled.append((earlyvision.recall(patterns, cues).patterns == patterns).all(axis=1))
    task = "`recall` of 10 random patterns of 256 bits, from cues with a tenth flipped"
    yield [task, 20, f"{np.mean(recalled):.0%} of patterns come back exactly."]


titles = ["Slope", "Step", "Noise", "Plate's error", "Membrane's error", "Edges", "Creases"]
write_measured(ACCURACY, "plate", table(titles, plate()))
write_measured(ACCURACY, "squares", table(["Side", "Move", "Mean IoU", "Least IoU"], squares()))
write_measured(ACCURACY, "others", table(["Task", "Trials", "Result"], others()))
