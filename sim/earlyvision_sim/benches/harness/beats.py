"""Drives a cell whose registers all move on one `advance` input."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from cocotb.triggers import RisingEdge
from numpy.typing import ArrayLike, NDArray


async def play(
    dut: Any, inputs: Mapping[str, tuple[ArrayLike, int]], outputs: Mapping[str, int], count: int, gaps: float
) -> dict[str, NDArray[np.int64]]:
    """Give each input `count` values, one a beat, and return as many of each output, as unsigned numbers.

    Both say how many beats late their values are. On a share `gaps` of clocks there is no beat, and the
    inputs hold junk. An output that is X reads −1.
    """
    rng, edge = random.Random(count), RisingEdge(dut.clk)
    columns: dict[str, Sequence[int]] = {
        name: [0] * lag + np.ravel(values).tolist() + [0] * max(outputs.values())
        for name, (values, lag) in inputs.items()
    }
    seen: dict[str, list[int]] = {name: [] for name in outputs}
    for beat in range(count + max(outputs.values())):
        while rng.random() < gaps:
            dut.advance.value = 0
            for name in inputs:
                dut[name].value = rng.getrandbits(len(dut[name]))
            await edge
        dut.advance.value = 1
        for name, column in columns.items():
            dut[name].value = int(column[beat]) % (1 << len(dut[name]))
        await edge
        for name, values in seen.items():
            values.append(int(dut[name].value) if dut[name].value.is_resolvable else -1)
    dut.advance.value = 0
    return {name: np.array(seen[name][lag : lag + count]) for name, lag in outputs.items()}
