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
    direct: bool = False
    """Whether the memory answers at once, a word at a time. That is slower than bursts, but far smaller."""

    def __post_init__(self) -> None:
        if self.direct and self.burst_bits:
            raise ValueError(f"a direct port has no bursts, so `burst_bits` must be 0, not {self.burst_bits}")
        if self.direct and self.address_bits > WORD_BITS:
            raise ValueError(f"a direct port has {WORD_BITS} address bits at most, not {self.address_bits}")

    @property
    def burst_words(self) -> int:
        return 1 << self.burst_bits


class BurstPort(wiring.Signature):
    """A memory port, as its client sees it.

    `command` asks for a burst of `extra + 1` words. Bursts are carried out in the order accepted, and
    several may be outstanding. A client asks only for what it can finish: it holds every word of a write,
    and has room for every word of a read. The memory then takes `w` and gives `r` at its own pace, up to
    a word a clock, and never waits for the client, so no client can hang it, even by being reset.

    A *direct* port has bursts of one word, and fixed timing: it takes `w` together with a write's command,
    and gives `r` on the clock after a read's. So its clients need no FIFOs, and keep no count of their debts.
    """

    def __init__(self, params: PortParams) -> None:
        self.params = params
        burst = data.StructLayout({"address": params.address_bits, "extra": params.burst_bits, "write": 1})
        super().__init__(
            {
                "command": Out(stream.Signature(burst)),
                "w": Out(stream.Signature(WORD_BITS, always_valid=True, always_ready=params.direct)),
                "r": In(stream.Signature(WORD_BITS, always_ready=True)),
            }
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BurstPort) and other.params == self.params
