"""Scores the networks on seeded, generated scenes, and writes the manual's tables of them."""

from collections.abc import Iterator

import numpy as np
from manual import ACCURACY, table, write_measured

import earlyvision
from earlyvision.networks.match.bench import optimum
from earlyvision_sim import dots, examples, motions, pairs, scenes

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
            square, segments = scene.truth.any(axis=-1), earlyvision.flow(*scene.frames, lines=True).segments
            found = segments == np.bincount(segments[square]).argmax()
            overlaps.append((found & square).sum() / (found | square).sum())
        yield [side, move, f"{np.mean(overlaps):.2f}", f"{min(overlaps):.2f}"]


def others() -> Rows:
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
