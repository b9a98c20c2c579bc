"""The burst memory port, which every client of the frame store speaks and every memory serves."""

from dataclasses import dataclass

from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..spec.job import WORD_BITS


@dataclass(frozen=True)
class PortParams:
    address_bits: int
    burst_bits: int
    """A burst stays within one aligned block of `2**burst_bits` words, and so within one SDRAM row."""

    @property
    def burst_words(self) -> int:
        return 1 << self.burst_bits


class BurstPort(wiring.Signature):
    """A memory port, as its client sees it.

    `command` asks for a burst of `extra + 1` words. Bursts are carried out in the order accepted, and
    several may be outstanding. A client asks only for what it can finish: it holds every word of a write,
    and has room for every word of a read. The memory then takes `w` and gives `r` at its own pace, up to
    a word a clock, and never waits for the client, so no client can hang it, even by being reset.
    """

    def __init__(self, params: PortParams) -> None:
        self.params = params
        burst = data.StructLayout({"address": params.address_bits, "extra": params.burst_bits, "write": 1})
        super().__init__(
            {
                "command": Out(stream.Signature(burst)),
                "w": Out(stream.Signature(WORD_BITS, always_valid=True)),
                "r": In(stream.Signature(WORD_BITS, always_ready=True)),
            }
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BurstPort) and other.params == self.params
