"""The stereo engine's generated Verilog, bit for bit against the model."""

from functools import partial

import pytest
from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from earlyvision_hdl.raster.chain import Chain
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.stereo import features, median, volume
from earlyvision_hdl.stereo.engine import StereoEngine
from earlyvision_hdl.stereo.winner import CHOICE
from earlyvision_sim.benches.harness.engine import run_engine
from earlyvision_sim.benches.harness.frames import run_frames
from earlyvision_sim.benches.harness.mutants import Mutant
from earlyvision_sim.benches.stereo import cases
from earlyvision_sim.model.stereo.stimulus import random_job

SHAPES = [(9, 11), (6, 11), (5, 8), (2, 7), (7, 3), (1, 1), (1, 6), (5, 1), (4, 2)]


class Framed(wiring.Component):
    """The volume, with the ports of a block that works through frames."""

    def __init__(self, inner):
        self.inner = inner
        shared = {name: inner.signature.members[name] for name in ("registers", "i", "o")}
        super().__init__({**shared, "width": In(5), "height": In(5), "start": In(1)})

    def elaborate(self, platform):
        m = Module()
        m.submodules.inner = inner = self.inner
        wiring.connect(m, wiring.flipped(self.registers), inner.registers)
        wiring.connect(m, wiring.flipped(self.i), inner.i)
        wiring.connect(m, inner.o, wiring.flipped(self.o))
        m.d.comb += [inner.last_column.eq(self.width - 1), inner.room.eq(1)]
        return m


def features_bench(folder):
    chain = Chain({features.BondCoder: 1, features.Describer: 1}, [*features.DESCRIBED.members], 11)
    run_frames(chain, folder, features.DESCRIBED, cases.description, SHAPES)


def volume_bench(folder):
    shapes = [(4, 20), (3, 20), (3, 17), (2, 9), (3, 12), (1, 1), (3, 1), (2, 2), (2, 6)]
    run_frames(Framed(volume.Volume(2, 20)), folder, CHOICE, partial(cases.choices, 16), shapes)


def median_bench(folder):
    chain = Chain({median.Stacker: 1, median.Median: 1}, [*median.FILLED.members], 11)
    run_frames(chain, folder, median.FILLED, cases.median, SHAPES)


BENCHES = {features: features_bench, volume: volume_bench, median: median_bench}


@pytest.mark.parametrize("module", BENCHES, ids=lambda module: module.__name__.split(".")[-1])
def test_block(module, tmp_path):
    BENCHES[module](tmp_path)


MUTANTS = [
    Mutant("counts an equal as darker", features, "other < own", "other <= own", BENCHES[features]),
    Mutant(
        "keeps the last pass's floor",
        volume,
        "path.clear.eq(passes.clear)",
        "path.clear.eq(0)",
        BENCHES[volume],
    ),
]


@pytest.mark.parametrize("mutant", MUTANTS, ids=str)
def test_a_bench_notices_gateware_that(mutant, tmp_path):
    mutant.assert_caught(tmp_path)


@pytest.mark.parametrize("lanes", [2, 4])
def test_every_lane_count_gives_the_models_bits(lanes, tmp_path):
    limits = Limits(lanes, line_width=20, memory_words=1024)
    jobs = [random_job(0, 4, 20, 16), random_job(1, 3, 13, 7), random_job(2, 5, 1, 2), random_job(4, 1, 6, 1)]
    run_engine(StereoEngine, tmp_path, limits, jobs, cut=(1, 450))
