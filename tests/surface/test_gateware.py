"""The surface engine's generated Verilog, from its cells up, bit for bit against the model."""

from functools import partial

import pytest

from earlyvision_hdl.lattice.line_processor import LineProcessor
from earlyvision_hdl.lattice.neuron import NeuronCell
from earlyvision_hdl.raster.chain import Chain
from earlyvision_hdl.raster.downsampler import SampleDownsampler
from earlyvision_hdl.raster.upsampler import Upsampler
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.surface.assessor import Assessor
from earlyvision_hdl.surface.engine import SurfaceEngine
from earlyvision_hdl.surface.limiter import Limiter
from earlyvision_hdl.surface.screen import Screen
from earlyvision_hdl.surface.stage import Stage
from earlyvision_hdl.surface.strain import StrainCell
from earlyvision_hdl.surface.upsampler import VoidUpsampler
from earlyvision_sim.benches.harness.engine import run_engine
from earlyvision_sim.benches.harness.frames import run_frames
from earlyvision_sim.benches.harness.launch import run_bench
from earlyvision_sim.benches.raster.cases import WORD, downsampling, shapes, upsampling
from earlyvision_sim.benches.surface.cases import assessing, job_with_voids, run_filter, screening
from earlyvision_sim.model.surface.stimulus import random_job


@pytest.mark.parametrize(
    ("cell", "name"),
    [
        (StrainCell, "strain_cell"),
        (LineProcessor, "line_cell"),
        (NeuronCell, "neuron_cell"),
    ],
)
def test_cell(cell, name, tmp_path):
    run_bench(cell(), "surface.cells", tmp_path, only=f"{name}$")


def test_limiter(tmp_path):
    run_bench(Limiter(), "surface.cells", tmp_path, only="limiter_cell")


@pytest.mark.parametrize("line_width", [11, 12])
@pytest.mark.parametrize(("kind", "make_case"), [(Screen, screening), (Assessor, assessing)])
def test_filter(kind, make_case, line_width, tmp_path):
    run_filter(kind, make_case, line_width, tmp_path)


def test_stage(tmp_path):
    run_bench(Stage(line_width=16), "surface.chain", tmp_path, only="stage$", line_width=16)


@pytest.mark.parametrize(("stages", "line_width"), [(1, 9), (4, 12)])
def test_chain(stages, line_width, tmp_path):
    chain = Chain({Stage: stages}, ["state"], line_width)
    run_bench(chain, "surface.chain", tmp_path, only=r"\.chain_", stages=stages, line_width=line_width)


@pytest.mark.parametrize("line_width", [15, 16])
@pytest.mark.parametrize(("block", "make_case"), [(SampleDownsampler, downsampling), (Upsampler, upsampling)])
def test_pyramid(block, make_case, line_width, tmp_path):
    run_frames(block(line_width), tmp_path, WORD, make_case, shapes(line_width))


@pytest.mark.parametrize("line_width", [15, 16])
def test_upsampling_around_voids(line_width, tmp_path):
    run_frames(VoidUpsampler(line_width), tmp_path, WORD, partial(upsampling, voids=True), shapes(line_width))


@pytest.mark.parametrize("stages", [1, 2, 3])
def test_every_stage_count_gives_the_models_bits(stages, tmp_path):
    limits = Limits(stages, line_width=12, memory_words=4096)
    sizes = {5: (7, 12), 3: (5, 7), 10: (1, 9), 6: (6, 1), 1: (1, 1)}
    jobs = [
        random_job(seed, *shape, levels=3 if seed == 5 else 2 - seed // 10) for seed, shape in sizes.items()
    ]
    run_engine(SurfaceEngine, tmp_path, limits, jobs)


@pytest.mark.parametrize("stages", [1, 2])
def test_masking_seeding_and_assessing_keep_their_order(stages, tmp_path):
    limits = Limits(stages, line_width=12, memory_words=4096)
    run_engine(SurfaceEngine, tmp_path, limits, [job_with_voids()] * 2)
