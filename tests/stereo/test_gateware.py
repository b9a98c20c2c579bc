"""The stereo engine's generated Verilog, bit for bit against the model."""

from functools import partial

import pytest
from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from earlyvision_hdl.raster.chain import Chain
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.stereo import descriptors, median, support, sweeper, volume
from earlyvision_hdl.stereo.engine import StereoEngine
from earlyvision_hdl.stereo.uniqueness import CHECKED
from earlyvision_sim.benches.harness.engine import run_engine
from earlyvision_sim.benches.harness.frames import run_frames
from earlyvision_sim.benches.harness.mutants import Mutant
from earlyvision_sim.benches.stereo import cases
from earlyvision_sim.model.stereo.stimulus import random_job

SHAPES = [(9, 11), (8, 11), (5, 8), (2, 7), (7, 3), (1, 1), (1, 6), (5, 1), (4, 2)]


class Framed(wiring.Component):
    """The volume, with the ports of a block that works through frames. It finds the size in its registers."""

    def __init__(self, inner):
        self.inner = inner
        super().__init__({**inner.signature.members, "width": In(5), "height": In(5)})

    def elaborate(self, platform):
        m = Module()
        m.submodules.inner = inner = self.inner
        wiring.connect(m, wiring.flipped(self.registers), inner.registers)
        wiring.connect(m, wiring.flipped(self.i), inner.i)
        wiring.connect(m, inner.o, wiring.flipped(self.o))
        m.d.comb += inner.start.eq(self.start)
        return m


def descriptors_bench(folder):
    chain = Chain({descriptors.Blur: 1, descriptors.Describer: 1}, [*descriptors.DESCRIBED.members], 11)
    run_frames(chain, folder, descriptors.DESCRIBED, cases.description, SHAPES)


def volume_bench(folder):
    shapes = [(4, 20), (3, 20), (3, 17), (2, 9), (3, 12), (1, 1), (3, 1), (2, 2), (2, 6)]
    run_frames(Framed(volume.Volume(8, 20)), folder, CHECKED, partial(cases.winners, 20), shapes)


def support_bench(folder):
    run_frames(Chain({support.Support: 1}, [*CHECKED.members], 11), folder, CHECKED, cases.support, SHAPES)


def median_bench(folder):
    chain, shapes = Chain({median.Median: 1}, median.PIXELS, 11), [(9, 11), (17, 11), (1, 1), (3, 2), (2, 7)]
    run_frames(chain, folder, chain.o.payload.pixel.shape(), cases.medians, shapes)


BENCHES = {descriptors: descriptors_bench, volume: volume_bench, support: support_bench, median: median_bench}


@pytest.mark.parametrize("module", BENCHES, ids=lambda module: module.__name__.split(".")[-1])
def test_block(module, tmp_path):
    BENCHES[module](tmp_path)


MUTANTS = [
    Mutant("counts an equal as darker", descriptors, "[tap] < window", "[tap] <= window", descriptors_bench),
    Mutant(
        "gates a leftward sweep by the wrong bond",
        sweeper,
        "backward, east,",
        "backward, cell.west,",
        volume_bench,
    ),
]


@pytest.mark.parametrize("mutant", MUTANTS, ids=str)
def test_a_bench_notices_gateware_that(mutant, tmp_path):
    mutant.assert_caught(tmp_path)


def test_the_engine_gives_the_models_bits(tmp_path):
    limits = Limits(2, line_width=20, memory_words=1024)
    jobs = [
        random_job(0, 4, 20, 17),
        random_job(1, 3, 13, 7, -3),
        random_job(2, 2, 1, 2),
        random_job(4, 1, 6, 1, 2),
    ]
    run_engine(StereoEngine, tmp_path, limits, jobs, cut=(1, 600))
