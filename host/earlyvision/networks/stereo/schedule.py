"""Plans a stereo job: the pictures in the engine's colours, and the network's constants."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.colours import stereo_words
from earlyvision_hdl.spec.raster import CODED_CONTRASTS, CUT
from earlyvision_hdl.spec.stereo.job import Constants, StereoJob

from ...fitting.preset import Preset, shipped
from ..common.steady import Steady
from . import presets

_SAME_EXPOSURE = 0.05
"""Two views at one exposure can differ by about this share in mean brightness, as they see different things.
"""
_SAME_GAIN = 1.03


def chosen(preset: Preset | None) -> Constants:
    """Return the engine's constants for a preset, which by default is the shipped one."""
    return constants((preset or shipped("stereo")).sets[presets.SET])


def constants(values: Mapping[str, float]) -> Constants:
    """Quantise one set of a preset."""
    lines = 1 / (1 + np.exp((values["edge_contrast"] - CODED_CONTRASTS[:CUT]) / values["edge_softness"]))
    gates = values["flat_gate"] + (values["edge_gate"] - values["flat_gate"]) * lines
    caps = {name: round(values[f"{name}_cap"]) for name in ("census", "colour", "slope")}
    return Constants(
        caps=caps | {"outside": round(values["outside_cost"])},
        penalties={name: round(values[f"{name}_penalty"]) for name in ("across", "down")},
        gates={
            "across": np.rint(gates).astype(int),
            "down": np.rint(values["down_share"] * gates).astype(int),
        },
    )


def schedule(
    pair: NDArray[np.uint8], disparities: int, steady: Steady, preset: Preset | None = None
) -> StereoJob:
    """Plan a job for a 2×H×W×3 `pair`. If the exposures differ, the right picture is scaled to match."""
    left, right = pair.mean(axis=(1, 2, 3))
    gain = steady.size("gain", left / right if right else 1, factor=_SAME_GAIN)
    if abs(gain - 1) > _SAME_EXPOSURE:
        pair = np.array([pair[0], np.rint(pair[1] * gain).clip(max=255)], np.uint8)
    return StereoJob(stereo_words(pair), disparities, chosen(preset))
