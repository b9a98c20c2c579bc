"""The sequencer's end of a register bus."""

from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from earlyvision_hdl.engine.base import RegisterBus
from earlyvision_hdl.spec.registers import Entry

from .drivers import Source

_WRITE = RegisterBus.members["payload"].shape


def writes(entry: Entry, value: Any = None, /, **fields: ArrayLike) -> dict[int, list[int]]:
    """Return an entry's words by their first address, as the `registers` of a `frames.Case`."""
    return {entry.address: entry.words(value, **fields)}


class RegisterWriter:
    def __init__(self, dut: Any, name: str = "registers") -> None:
        self._source = Source(dut, name)

    async def write(self, entry: Entry, value: Any = None, /, **fields: ArrayLike) -> None:
        """Write an entry of a register map, as `Script.write` does."""
        await self.set(entry.address, entry.words(value, **fields))

    async def set(self, register: int, values: Iterable[int]) -> None:
        """Write words to consecutive registers."""
        transfers = (
            {"address": address, "value": int(value)} for address, value in enumerate(values, register)
        )
        await self._source.send(_WRITE.const(write).as_bits() for write in transfers)
