"""The matrix engine's demo: a denoising filter, learned on part of a photograph and applied to another."""

import numpy as np

from earlyvision_hdl.spec.colours import luma
from earlyvision_sim import pairs

from ...choices import Effort
from ...devices.opening import Device
from ...diagnostics.demo import Demo
from ..common.plots import panels, to_png
from .apply import apply
from .learn import learn_filter

NOISE, WINDOW = 20, 7


def run(device: Device, effort: Effort) -> Demo:
    clean = luma(pairs.motorcycle().left).astype(float)
    noisy = clean + np.random.default_rng(0).normal(0, NOISE, clean.shape)
    taught, shown = np.s_[:, :370], np.s_[110:350, 390:710]
    learned = learn_filter([(noisy[taught], clean[taught])], WINDOW, device=device, effort=effort)
    result = apply(learned.operator, noisy[shown], device=device)

    images = {"Noisy": noisy[shown], "Filtered": result.outputs, "Clean": clean[shown]}
    errors = {name.lower(): float(np.std(images[name] - clean[shown])) for name in ("Noisy", "Filtered")}
    figure, grid = panels({name: np.dstack([image.clip(0, 255) / 255] * 3) for name, image in images.items()})
    kernel = learned.operator.matrix.reshape(WINDOW, WINDOW)
    inset = grid[1].inset_axes((0.74, 0.02, 0.25, 0.3), xticks=[], yticks=[])
    inset.imshow(kernel, "RdBu_r", vmin=-kernel.max(), vmax=kernel.max())
    title = f"A {WINDOW}x{WINDOW} filter (inset), learned on the other half of Middlebury's Motorcycle"
    return Demo(title, result.report, errors, "grey levels", to_png(figure, title))
