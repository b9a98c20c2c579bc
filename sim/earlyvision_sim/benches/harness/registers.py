"""The sequencer's end of a register bus."""

from collections.abc import Iterable
from typing import Any

from earlyvision_hdl.engine.base import RegisterBus

from .drivers import Source

_WRITE = RegisterBus.members["payload"].shape


class RegisterWriter:
    def __init__(self, dut: Any, name: str = "registers") -> None:
        self._source = Source(dut, name)

    async def set(self, register: int, values: Iterable[int]) -> None:
        """Write words to consecutive registers."""
        writes = ({"address": address, "value": int(value)} for address, value in enumerate(values, register))
        await self._source.send(_WRITE.const(write).as_bits() for write in writes)
