"""Each of the surface lattice's cells alone, against the model, at the latencies that it states."""

from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import ClockCycles

from earlyvision_hdl.lattice.line_processor import LineProcessor
from earlyvision_hdl.lattice.neuron import DELTA, MOVE, NeuronCell
from earlyvision_hdl.spec import lattice
from earlyvision_hdl.spec.formats import Format
from earlyvision_hdl.spec.lattice import BONDS
from earlyvision_hdl.spec.surface import formats
from earlyvision_hdl.spec.surface.registers import REGISTERS
from earlyvision_hdl.spec.tables import Tables
from earlyvision_hdl.surface.strain import SURROUNDINGS, StrainCell

from ...model.common.lattice import drive, line, resistance
from ...model.surface import cells as model
from ...model.surface.engine import clip
from ...stimulus import random_values
from ..harness.beats import play
from ..harness.drivers import EVERY_WAY, Pauses, Sink, Source, assert_same, pack_all, power_up, pulse
from ..harness.registers import RegisterWriter

COUNT = 400


@cocotb.test()
async def strain_cell(dut: Any) -> None:
    await power_up(dut)
    flank = Format(lattice.STATE.bits - formats.SLOPE_DROPPED_BITS)
    for eta in range(formats.ETA.highest + 1):
        rng = np.random.default_rng(eta)
        own, neighbour = random_values(rng, lattice.STATE, (2, COUNT))
        after, before = random_values(rng, flank, (2, 2, COUNT))
        joined, flanked = rng.random((2, COUNT)) < 0.9
        bonds = pack_all(
            SURROUNDINGS,
            own=own,
            neighbour=neighbour,
            after=after[0] | after[1] << flank.bits,
            before=before[0] | before[1] << flank.bits,
            joined=joined,
            flanked=flanked,
        )
        dut.eta.value = eta
        outputs = {"delta": StrainCell.delta_latency, "strain": StrainCell.latency}
        got = await play(dut, {"i": (np.array(bonds, object), 0)}, outputs, COUNT, gaps=0.3 * (eta % 2))

        delta, slope = (neighbour - own) * joined, (after - before).sum(axis=0) * (joined & flanked)
        assert_same(got["delta"], delta % (1 << DELTA.width), f"Δ, seed {eta}")
        assert_same(got["strain"], model.strain(delta, slope, eta), f"strain, seed {eta}")


@cocotb.test()
async def line_cell(dut: Any) -> None:
    registers = RegisterWriter(dut)
    await power_up(dut)
    # Every mantissa of every octave, and the strain just under each.
    mantissas = (np.arange(16, 32)[:, None] << np.arange(16) >> 4).ravel()
    strains = np.concatenate([mantissas, mantissas - 1, [lattice.STRAIN.highest]])
    for seed, threshold in enumerate([lattice.THRESHOLD.lowest, -66, -1, 0, 40, lattice.THRESHOLD.highest]):
        rng = np.random.default_rng(seed)
        tables = Tables(
            random_values(rng, lattice.DRIVE, lattice.DRIVE_ENTRIES),
            rng.integers(lattice.EXCESS.highest + 1, size=lattice.SIGMOID_ENTRIES),
            rng.integers(lattice.LINE.highest + 1, size=lattice.SIGMOID_ENTRIES),
        )
        await registers.write(REGISTERS.drives, tables.drive)
        await registers.write(REGISTERS.sigmoid, excess=tables.excess, line=tables.line)
        dut.threshold.value = threshold % (1 << lattice.THRESHOLD.bits)
        bias = random_values(rng, lattice.BIAS, strains.size)
        joined = rng.random(strains.size) < 0.95
        inputs = {
            "strain": (strains, 0),
            "bias": (bias, LineProcessor.bias_lag),
            "joined": (joined, LineProcessor.joined_lag),
        }
        outputs = dict.fromkeys(["line", "resistance"], LineProcessor.latency)
        got = await play(dut, inputs, outputs, strains.size, gaps=0.3 * (seed % 2))

        u = drive(strains, threshold, tables) + bias
        assert_same(got["line"], line(u, tables) * joined, f"V, seed {seed}")
        assert_same(
            got["resistance"], np.where(joined, resistance(u, tables), lattice.OPEN), f"R, seed {seed}"
        )


@cocotb.test()
async def neuron_cell(dut: Any) -> None:
    await power_up(dut)
    for omega in [0, 1, 16, 24, lattice.OMEGA.highest]:
        rng = np.random.default_rng(omega)
        shape = (COUNT, BONDS + 1)
        resistances = rng.integers(120, size=(COUNT, 1)) + random_values(rng, Format(6), shape)
        resistances[:, -1] += random_values(rng, lattice.DATA_RESISTANCE, COUNT).clip(max=0)
        deltas = random_values(rng, lattice.STATE, shape) * rng.choice([-1, 1], shape)
        # Equal bonds with the greatest pull either way, and then with ties to round.
        resistances[:40] = 7
        deltas[:40] = np.array([lattice.STATE.highest, -lattice.STATE.highest, *range(-304, 304, 16)])[
            :, None
        ]
        is_open = (rng.random(shape) < np.linspace(-0.2, 0.8, COUNT)[:, None]).astype(bool)
        resistances[is_open], deltas[is_open] = lattice.OPEN, 0

        junk = rng.integers(200, size=(COUNT, BONDS - 1))
        dut.omega.value = omega
        inputs = {
            "first": (np.arange(BONDS * (COUNT + NeuronCell.latency)) % BONDS == 0, 0),
            "resistance": (resistances[:, :BONDS], 0),
            "data_resistance": (np.hstack([resistances[:, BONDS:], junk]), 0),
            "delta": (deltas[:, :BONDS], NeuronCell.delta_lag),
            "data_delta": (np.hstack([deltas[:, BONDS:], junk]), NeuronCell.delta_lag),
        }
        outputs = dict.fromkeys(["move", "connected"], NeuronCell.latency)
        got = await play(dut, inputs, outputs, BONDS * COUNT, gaps=0.3 * (omega % 2))

        move = model.move(list(resistances.T), list(deltas.T), omega)
        assert_same(got["move"][::BONDS], move % (1 << MOVE.width), f"move, seed {omega}")
        assert_same(got["connected"][::BONDS], ~is_open.all(axis=1), f"connected, seed {omega}")


@cocotb.test()
@cocotb.parametrize(pauses=EVERY_WAY)
async def limiter_cell(dut: Any, pauses: Pauses) -> None:
    """Each measurement replaces the last, and holds while words pass, clipped or not."""
    source, sink = Source(dut, "i", pauses.gaps), Sink(dut, "o", pauses.stalls)
    dut.start.value = dut.measuring.value = dut.clipping.value = 0
    await power_up(dut)
    for seed, samples in enumerate([[0, 9, 40_000, 0], [700], [1, 65_535], [0], [5000, 300, 0, 4000]]):
        dut.measuring.value = 1
        await pulse(dut, dut.start)
        await source.send(samples)
        await ClockCycles(dut.clk, 2)
        dut.measuring.value = 0
        words = np.append(random_values(np.random.default_rng(seed), lattice.STATE, 40), samples)
        for clipping in (0, 1):
            dut.clipping.value = clipping
            await pulse(dut, dut.start)
            cocotb.start_soon(source.send(words.tolist()))
            expected = clip(words, np.array(samples)) if clipping else words
            assert_same(np.array(await sink.take(words.size)), expected, f"seed {seed}")
            await sink.expect_silence(5)
