"""The exported Verilog on Icarus, with short scripts so that it gets through many frames."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from earlyvision.networks.flow.recipe import FlowRecipe
from earlyvision.networks.stereo.recipe import StereoRecipe
from earlyvision.networks.surface.recipe import SurfaceRecipe
from earlyvision_firmware.export import fit_shape, make_core
from earlyvision_firmware.export.verilog import core_verilog
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.spec.video.preset import Preset
from earlyvision_sim.benches.harness.launch import run_verilog
from earlyvision_sim.benches.video.core import Scene
from earlyvision_sim.model.video import input_data, output_data

STAGES, LINE_WIDTH = 2, 26
RECIPES = {  # the one that the core holds, and another
    "surface": (SurfaceRecipe(noise=30, farthest=9000), SurfaceRecipe("quick", density=0.1, farthest=2000)),
    "flow": (FlowRecipe(), FlowRecipe("quick")),
    "stereo": (StereoRecipe(disparities=6), StereoRecipe(disparities=3)),
}


def brief(engine, job):
    if engine == "surface":
        return replace(job, levels=[replace(level, steps=level.steps[-2:]) for level in job.levels[:3]])
    if engine == "flow":
        [level, *_] = job.levels
        return replace(
            job, levels=[replace(level, rounds=[replace(level.rounds[0], steps=level.rounds[0].steps[:2])])]
        )
    return job


def staged(engine, recipe, frame, count, origin):
    """A preset, and a scene for it."""
    rng = np.random.default_rng(count)
    pictures = [
        rng.integers(40 << n % 3, size=(2, *frame, 3), dtype=np.uint8) + np.uint8(9 * n) for n in range(count)
    ]
    pictures[1][:] = rng.choice([0, 255], size=(2, *frame, 3))
    for number, (left, right) in enumerate(pictures):
        right[:] = np.roll(left, -number, axis=1)
    if engine == "surface":
        inputs = [[rng.integers(2000, 2100, frame) * (rng.random(frame) < 0.7), each[0]] for each in pictures]
    else:
        inputs = [[each[0, ..., 0]] if engine == "flow" else [*each] for each in pictures]
    seen = [[*inputs[n - 1], *each] if engine == "flow" else each for n, each in enumerate(inputs)]
    jobs = [brief(engine, recipe.job(*each)) for each in seen]

    whole = recipe.preset(frame, STAGES)
    preset = Preset.of(jobs[0].compile(Limits(STAGES, LINE_WIDTH, 8192, origin)), frame)
    outputs = [output_data(job, whole.shift) for job in jobs]
    assert len({each.tobytes() for each in outputs}) == count, "a stale frame would pass for another"
    outputs[0] = None if engine == "flow" else outputs[0]
    scene = Scene([[input_data(each) for each in frames] for frames in inputs], outputs)
    return replace(preset, shift=whole.shift, tables=whole.tables), scene


@cache
def exported(engine):
    preset, scene = staged(engine, RECIPES[engine][0], (4, 7), 6, origin=0)
    other_preset, other_scene = staged(engine, RECIPES[engine][1], (23, 26), 2, origin=2037)
    shape, base = (
        fit_shape(engine, STAGES, LINE_WIDTH, [preset, other_preset]),
        0x3000 if engine == "stereo" else None,
    )
    settings = {"preset": preset, "scene": scene, "other_preset": other_preset, "other_scene": other_scene}
    return core_verilog(make_core(shape, preset, base)), {"shape": shape, "base": base, **settings}


@pytest.mark.parametrize("engine", RECIPES)
@pytest.mark.parametrize(("standard", "only"), [(2005, None), (2012, "no_output_is_unknown")])
def test_core(engine, standard, only, tmp_path):
    verilog, settings = exported(engine)
    run_verilog(
        verilog, f"earlyvision_{engine}", "video.core", tmp_path, only=only, standard=standard, **settings
    )
