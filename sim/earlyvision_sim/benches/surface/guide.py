"""A guide's pyramid against the host's contrasts, at every level."""

from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import with_timeout
from numpy.typing import NDArray

from earlyvision_hdl.spec.raster import BOND
from earlyvision_hdl.video.register_file import table_writes

from ..harness.drivers import (
    CLOCK_NS,
    EVERY_WAY,
    Pauses,
    Sink,
    Source,
    assert_same,
    pack_all,
    power_up,
    pulse,
    reset,
)
from ..harness.launch import setting

PICTURES: list[NDArray] = setting("pictures")
CONTRASTS: list[list[NDArray]] = setting("contrasts")
"""For each picture and level, the contrasts of the north bonds and of the west ones."""
TABLES: NDArray = setting("tables")


async def set_up(dut: Any, pauses: Pauses) -> tuple[Source, list[Sink]]:
    source = Source(dut, "i", pauses.gaps)
    sinks = [Sink(dut, f"planes__{level}", pauses.stalls, seed=level) for level in range(len(CONTRASTS[0]))]
    dut.start.value = dut.tables__valid.value = dut.tables__payload.value = 0
    await power_up(dut)
    return source, sinks


async def check(dut: Any, source: Source, sinks: list[Sink], number: int, tables: NDArray = TABLES) -> None:
    picture = PICTURES[number]
    dut.height.value, dut.width.value, _ = picture.shape
    await pulse(dut, dut.start)
    await source.send(picture.reshape(-1, 3) @ [1, 1 << 8, 1 << 16])
    for level, (sink, contrast) in enumerate(zip(sinks, CONTRASTS[number], strict=True)):
        north, west = tables[min(level, len(tables) - 1)][contrast]
        expected = np.pad((north | west << BOND.bits).ravel(), (0, north.size % 2)).view("<u2")
        assert_same(await sink.take(len(expected)), expected, f"{sink.name} of a {picture.shape} picture")


@cocotb.test()
@cocotb.parametrize(pauses=[*EVERY_WAY, Pauses(stalls=0.95)])
async def consecutive_pictures_give_their_codes(dut: Any, pauses: Pauses) -> None:
    source, sinks = await set_up(dut, pauses)
    for number in range(len(PICTURES)):
        await check(dut, source, sinks, number)
    for sink in sinks:
        await sink.expect_silence()


@cocotb.test()
async def it_takes_a_pixel_every_other_clock(dut: Any) -> None:
    source, sinks = await set_up(dut, Pauses())
    await with_timeout(check(dut, source, sinks, 0), CLOCK_NS * (2 * PICTURES[0][..., 0].size + 70), "ns")


@cocotb.test()
async def a_reset_loses_no_write_to_a_table(dut: Any) -> None:
    """Every level reads entry 0, at the frame's edges, so the coarsest table's is written last."""
    source, sinks = await set_up(dut, Pauses())
    tables = np.subtract(BOND.highest, TABLES)
    table, entry = np.indices(tables.shape)
    layout = table_writes(len(TABLES)).members["payload"].shape
    writes = pack_all(layout, table=table, entry=entry[:, ::-1], value=tables[:, ::-1])
    await Source(dut, "tables").send(writes)
    await reset(dut)
    await check(dut, source, sinks, 0, tables)
