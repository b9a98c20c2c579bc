"""The flow's neuron cell alone, against the model, at the latencies that it states."""

from typing import Any

import cocotb
import numpy as np

from earlyvision_hdl.flow.neuron import DELTAS, MOVES, NeuronCell
from earlyvision_hdl.flow.pixels import LANES, TERMS
from earlyvision_hdl.spec import lattice
from earlyvision_hdl.spec.flow import formats
from earlyvision_hdl.spec.flow.registers import REGISTERS
from earlyvision_hdl.spec.formats import Format
from earlyvision_hdl.spec.lattice import BONDS

from ...model.flow.lattice import moves
from ...stimulus import random_values
from ..harness.beats import play
from ..harness.drivers import assert_same, pack_all, power_up, unpack_all
from ..harness.registers import RegisterWriter

COUNT = 250


@cocotb.test()
async def neuron_cell(dut: Any) -> None:
    registers = RegisterWriter(dut)
    await power_up(dut)
    for omega in [1, 16, 25, lattice.OMEGA.highest]:
        rng = np.random.default_rng(omega)
        resistances = rng.integers(120, size=(COUNT, 1)) + random_values(rng, Format(5), (COUNT, BONDS))
        deltas = random_values(rng, Format(16), (2, COUNT, BONDS)) * rng.choice([-1, 1], (2, COUNT, BONDS))
        deltas[:, COUNT // 3 :] >>= 7  # so that the residual stays within the table
        is_open = rng.random((COUNT, BONDS)) < np.linspace(-0.2, 0.8, COUNT)[:, None]
        resistances[is_open], deltas[:, is_open] = lattice.OPEN, 0
        state, normal = (random_values(rng, form, (2, COUNT)) for form in (formats.FLOW, formats.NORMAL))
        offset = random_values(rng, Format(12, signed=True), COUNT) - (np.add(*normal * state) >> 6)
        offset[:20] = random_values(rng, formats.OFFSET, 20)
        corrections = random_values(rng, formats.CORRECTION, formats.CORRECTION_ENTRIES)

        await registers.write(REGISTERS.corrections, corrections)
        dut.omega.value = omega
        terms = pack_all(TERMS, u=state[0], v=state[1], normal_u=normal[0], normal_v=normal[1], offset=offset)
        inputs = {
            "first": (np.arange(BONDS * (COUNT + NeuronCell.latency)) % BONDS == 0, 0),
            "resistance": (resistances, 0),
            "deltas": (pack_all(DELTAS, u=deltas[0], v=deltas[1]), NeuronCell.delta_lag),
            "terms": (np.array([[each, each, ~each, 0] for each in terms], object), NeuronCell.terms_lag),
        }
        got = await play(dut, inputs, {"moves": NeuronCell.latency}, BONDS * COUNT, gaps=0.3 * (omega % 2))

        by_bond = list(resistances.T), list(np.moveaxis(deltas, -1, 0))
        for lane, move in zip(LANES, moves(*by_bond, state, normal, offset, corrections, omega), strict=True):
            values = unpack_all(MOVES, lane, got["moves"][::BONDS].tolist())
            assert_same(values, move % (1 << MOVES[lane].width), f"{lane}, seed {omega}")
