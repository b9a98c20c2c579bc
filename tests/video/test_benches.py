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
from earlyvision_hdl.spec.surface.video import with_guide_levels
from earlyvision_hdl.spec.video.preset import Preset
from earlyvision_sim.benches.harness.launch import run_verilog
from earlyvision_sim.benches.video.ports import Scene
from earlyvision_sim.model.video import input_data, output_data

STAGES, LINE_WIDTH, GUIDE_LEVELS = 2, 26, 4
MEMORY_BITS = {"surface": 64, "flow": 128, "stereo": 32}
BOTH = {"confidence": True, "lines": True}
RECIPES = {  # the one that the core holds, and another
    "surface": (
        SurfaceRecipe(noise=30, farthest=9000, **BOTH),
        SurfaceRecipe("quick", density=0.1, nearest=2005, farthest=2040, **BOTH),
    ),
    "flow": (FlowRecipe(**BOTH), FlowRecipe("quick", **BOTH)),
    "stereo": (StereoRecipe(disparities=6), StereoRecipe(disparities=3)),
}


def brief_level(number, level):
    """The finest level masks, so that a small frame has voids."""
    *_, last = level.rounds
    steps = replace(last, steps=last.steps[:2], data_resistances=last.data_resistances[:2])
    return replace(level, rounds=[steps], masking=number == 0)


def brief_round(round_):
    search = round_.search and replace(round_.search, probes=round_.search.probes[:2])
    return replace(round_, steps=round_.steps[:2], search=search)


def brief(engine, job):
    if engine == "surface":
        # The small frame has fewer levels than the core, and the large one has them all.
        levels = job.levels[: GUIDE_LEVELS if job.samples.size > 100 else 2]
        return replace(job, levels=[brief_level(*each) for each in enumerate(levels)])
    if engine == "flow":
        # Levels that share their tables load them once.
        fine, coarse, *_ = job.levels
        levels = fine, replace(coarse, constants=fine.constants)
        return replace(job, levels=[replace(each, rounds=[brief_round(each.rounds[0])]) for each in levels])
    return job


def staged(engine, recipe, frame, count, origin):
    """A preset, and a scene for it."""
    rng = np.random.default_rng(count)
    pictures = [
        rng.integers(40 << n % 3, size=(2, *frame, 3), dtype=np.uint8) + np.uint8(9 * n) for n in range(count)
    ]
    pictures[1][:] = rng.choice([0, 255], size=(2, *frame, 3))
    for number, (left, right) in enumerate(pictures):
        right[:] = np.roll(left, -(number % 3), axis=1)  # so that most of a narrow frame has a match
    if engine == "surface":
        inputs = [[rng.integers(2000, 2100, frame) * (rng.random(frame) < 0.7), each[0]] for each in pictures]
        inputs[1][0][:3, :3] = 0
    else:
        inputs = [[each[0, ..., 0]] if engine == "flow" else [*each] for each in pictures]
    seen = [[*inputs[n - 1], *each] if engine == "flow" else each for n, each in enumerate(inputs)]
    jobs = [brief(engine, recipe.job(*each)) for each in seen]

    whole = recipe.preset(frame, STAGES)
    program = recipe.program(jobs[0], Limits(STAGES, LINE_WIDTH, 8192, origin))
    preset = Preset.of(program, frame, confidence=recipe.confidence, lines=recipe.lines)
    outputs = [output_data(job, whole.scaling) for job in jobs]
    assert len({each[recipe.streams.outputs[0].name].tobytes() for each in outputs}) == count, (
        "a stale frame would pass for another"
    )
    outputs[0] = None if engine == "flow" else outputs[0]
    scene = Scene([[input_data(each) for each in frames] for frames in inputs], outputs)
    if engine == "surface":
        assert outputs[1]["surface"][0, 0] == 0, "there is no void"
        preset = with_guide_levels(preset, GUIDE_LEVELS)
        scene = replace(scene, errors=["TOO_FAR", "TOO_NEAR"] if recipe.nearest else [])
    return replace(preset, scaling=whole.scaling, tables=whole.tables), scene


@cache
def exported(engine, frame=(4, 7)):
    preset, scene = staged(engine, RECIPES[engine][0], frame, 6, origin=0)
    other_preset, other_scene = staged(engine, RECIPES[engine][1], (23, 26), 2, origin=2037)
    shape, base = (
        fit_shape(
            engine,
            STAGES,
            LINE_WIDTH,
            [preset, other_preset],
            streams=RECIPES[engine][0].streams,
            memory_bits=MEMORY_BITS[engine],
        ),
        0x3000 if engine == "stereo" else None,
    )
    settings = {"preset": preset, "scene": scene, "other_preset": other_preset, "other_scene": other_scene}
    return core_verilog(make_core(shape, preset, base)), {"shape": shape, "base": base, **settings}


ENGINES_OWN = "consecutive_frames|bad_framing|extra_start|reset_in_mid_frame|another_preset"
"""The cases in which an engine's own planes matter. The others try the shell that all cores share."""


@pytest.mark.parametrize(
    ("engine", "standard", "only"),
    [
        ("surface", 2005, None),
        *((engine, 2005, ENGINES_OWN) for engine in ("flow", "stereo")),
        *(pytest.param(engine, 2005, None, marks=pytest.mark.slow) for engine in ("flow", "stereo")),
        *((engine, 2012, "no_output_is_unknown") for engine in RECIPES),
    ],
)
def test_core(engine, standard, only, tmp_path):
    verilog, settings = exported(engine)
    run_verilog(
        verilog, f"earlyvision_{engine}", "video.core", tmp_path, only=only, standard=standard, **settings
    )


def test_cameras_that_cannot_wait(tmp_path):
    """Five lines are the fewest that can be cut into pieces which differ by over half a frame."""
    verilog, settings = exported("surface", (5, 5))
    run_verilog(
        verilog, "earlyvision_surface", "video.cameras", tmp_path, only=None, standard=2005, **settings
    )
