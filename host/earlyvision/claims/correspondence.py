"""Sections 4 and 6 of the memo: which dot went where."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from earlyvision_sim import dots
from earlyvision_sim.reference.match import Constants, Floats, MatchNetwork

from ..devices.opening import Device
from ..networks.match.api import match
from .finding import FIXED, FLOATS, Finding, row

Partners = NDArray[np.int64]

_STEPS = 30_000
_RIGIDITIES = 0.2, 1.0, 5.0
"""The memo gives no value for D, so the best result among these values is reported."""


def _settled(first: Floats, second: Floats, constants: Constants, steps: int = _STEPS) -> Floats:
    network = MatchNetwork(first, second, constants)
    for _ in range(steps):
        network.step()
    return network.matches


def _in_floats(first: Floats, second: Floats, **constants: float) -> Partners:
    return np.asarray(_settled(first, second, Constants(**constants)).argmax(axis=1))


def _on_device(first: Floats, second: Floats, device: str | Device, *, rigid: bool = False) -> Partners:
    found, partners = match(first, second, rigid=rigid, device=device), np.full(len(first), -1)
    partners[found.first[::-1]] = found.second[::-1]  # the strongest is written last
    return partners


def _right(scene: dots.Dots, found: Mapping[str, Partners]) -> dict[str, float]:
    return {name: float(np.mean(partners == scene.partners)) for name, partners in found.items()}


def _arrows(scene: dots.Dots, found: Mapping[str, Partners]) -> Figure:
    """Draw each network's matches as arrows, with the wrong ones in red."""
    figure, grid = row(*found, width=2.8)
    for axes, partners in zip(grid, found.values(), strict=True):
        for start, partner, true in zip(scene.first, partners, scene.partners, strict=True):
            if partner >= 0:
                axes.plot(
                    *np.transpose([start, scene.second[partner]]), "C0" if partner == true else "C3", lw=1
                )
        axes.plot(*scene.first.T, "k.")
        axes.plot(*scene.second.T, "ko", fillstyle="none", markersize=4)
        axes.set(xticks=[], yticks=[], aspect="equal", adjustable="datalim")
    return figure


def _scaled(scene: dots.Dots) -> dots.Dots:
    """Return the scene at the scale for which the memo gives its constants."""
    return dots.Dots(2 * scene.first, 2 * scene.second, scene.partners)


def thirty_dots(device: str | Device) -> Finding:
    shares = []
    for seed in range(5):
        scene = _scaled(dots.wandering(30, 0.2, seed=seed))
        first, second = scene.first, scene.second
        found = {FLOATS: _in_floats(first, second), FIXED: _on_device(first, second, device)}
        shares.append([*_right(scene, found).values()])
    means = zip(found, np.mean(shares, axis=0), strict=True)
    results = {name: (f"{share:.0%} right, over 5 seeds", share >= 0.9) for name, share in means}
    return Finding("Minimal mapping matches 30 dots", "4", results, _arrows(scene, found))


def splitting(device: str | Device) -> Finding:
    first, second = np.zeros((1, 2)), np.array([[-1.0, 0], [1, 0]])
    strengths = {
        FLOATS: _settled(first, second, Constants(), 200)[0],
        FIXED: match(first, second, device=device).strength,
    }
    results, (figure, grid) = {}, row(*strengths)
    for axes, (name, v) in zip(grid, strengths.items(), strict=True):
        results[name] = (
            "V = " + " and ".join(f"{each:.2f}" for each in v),
            len(v) == 2 and np.abs(v - 0.5).max() < 0.05,
        )
        axes.bar(["left", "right"][: len(v)], v)
        axes.set(ylim=(0, 1), ylabel="V")
    return Finding("A dot half way between two splits", "4", results, figure)


def _both_ways(
    scene: dots.Dots, device: str | Device, proximity: float
) -> tuple[dict[str, tuple[float, float]], Figure]:
    """By network, the share right by minimal mapping, and by rigidity."""
    first, second = scene.first, scene.second
    rigid = [_in_floats(first, second, rigidity=each, proximity=proximity) for each in _RIGIDITIES]
    found = {
        f"{FLOATS}: minimal mapping": _in_floats(first, second),
        f"{FLOATS}: rigidity": max(rigid, key=lambda partners: np.sum(partners == scene.partners)),
        f"{FIXED}: minimal mapping": _on_device(first, second, device),
        f"{FIXED}: rigidity": _on_device(first, second, device, rigid=True),
    }
    a, b, c, d = _right(scene, found).values()
    return {FLOATS: (a, b), FIXED: (c, d)}, _arrows(scene, found)


def rigidity(device: str | Device) -> Finding:
    first, second = 5 * dots.turning(20, 2).xy.reshape(2, -1, 2)
    shares, figure = _both_ways(dots.Dots(first, second, np.arange(len(first))), device, proximity=0)
    results = {
        name: (f"{rigid:.0%} right by rigidity, {near:.0%} by minimal mapping", rigid < near)
        for name, (near, rigid) in shares.items()
    }
    return Finding("Rigidity alone does worse than minimal mapping", "4", results, figure)


def order_reversal(device: str | Device) -> Finding:
    # Dots on an upright cylinder that turns by 20°. The first two pass each other at its limb.
    angles, heights = (
        np.radians([65, 95, -50, -20, 0, 20, -5, 35]),
        np.array([0, 0.3, 1, -3, 3, -1.5, -0.5, 2]),
    )
    first, second = (np.column_stack([4 * np.sin(angles + turn), heights]) for turn in np.radians([0, 20]))
    shares, figure = _both_ways(
        dots.Dots(first, second, np.arange(len(first))), device, Constants().proximity
    )
    results = {
        name: (f"{near:.0%} right by minimal mapping, {rigid:.0%} with rigidity", near < rigid == 1)
        for name, (near, rigid) in shares.items()
    }
    return Finding(
        "Minimal mapping errs where order reverses at an occluding boundary, and rigidity mends it",
        "4",
        results,
        figure,
    )


def leopard(device: str | Device) -> Finding:
    """A disc of spots leaps over spotted ground. The guess is a little off, as an outline's would be."""
    random, leap, radius = np.random.default_rng(0), np.array([3.0, 0]), 4
    grid = 2 * np.indices((7, 5)).reshape(2, -1).T - [4.5, 4]
    coat, ground = grid + random.uniform(-0.7, 0.7, (2, *grid.shape))
    coat = coat[np.hypot(*coat.T) < radius]
    before, after = (np.hypot(*(ground - centre).T) > radius for centre in (0, leap))
    guess, still = np.array([3.3, -0.2]), ground[before & after]
    second = np.vstack([coat + leap, still])
    found = {}
    for label, moved in (("no guess", coat), ("guess", coat + guess)):
        first = np.vstack([moved, still])
        found[f"{FLOATS}: {label}"] = _in_floats(first, second)[: len(coat)]
        found[f"{FIXED}: {label}"] = _on_device(first, second, device)[: len(coat)]
    scene = dots.Dots(coat, second, np.arange(len(coat)))
    a, b, c, d = _right(scene, found).values()
    results = {
        name: (f"{guided:.0%} right from the outline's motion, {blind:.0%} without", guided >= 0.9 > blind)
        for name, (blind, guided) in {FLOATS: (a, c), FIXED: (b, d)}.items()
    }
    return Finding(
        "A leopard's spots are matched once its outline gives a guess", "6", results, _arrows(scene, found)
    )
