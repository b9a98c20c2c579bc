"""The two ends of a burst port, for benches: a memory that serves a design, and a client that uses one."""

import random
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import RisingEdge

from earlyvision_hdl.spec.job import WORD_BITS, Words
from earlyvision_hdl.store.port import BurstPort, PortParams

from .drivers import Sink, Source, assert_same

_OUTSTANDING_BURSTS = 3
_LONGEST_LATENCY = 12


@dataclass(frozen=True)
class Burst:
    address: int
    length: int
    write: bool

    @classmethod
    def decode(cls, port: PortParams, bits: int) -> "Burst":
        fields = _command_layout(port).from_bits(bits)
        return cls(fields.address, fields.extra + 1, bool(fields.write))

    def encode(self, port: PortParams) -> int:
        fields = {"address": self.address, "extra": self.length - 1, "write": self.write}
        return int(_command_layout(port).const(fields).as_bits())

    @property
    def addresses(self) -> range:
        return range(self.address, self.address + self.length)


def _command_layout(port: PortParams) -> Any:
    return BurstPort(port).members["command"].signature.members["payload"].shape


class FrameStore:
    """Serves the burst ports `names` from one array, `words`, and fails a client that breaks their rules.

    Each port moves up to a word a clock, and rests on a share `pauses` of them. Unless that is 0, reads
    have a random latency, so later writes overtake them; a direct port only refuses commands. `words` starts
    as junk, as real memory does. A reset forgets the outstanding bursts.
    """

    def __init__(
        self, dut: Any, names: Sequence[str], port: PortParams, words: int, pauses: float = 0.0, seed: int = 3
    ) -> None:
        self.words: Words = np.random.default_rng(seed).integers(1 << WORD_BITS, size=words, dtype=np.uint16)
        self.port = port
        self.pauses = pauses
        self.random = random.Random(seed)
        server = _DirectServer if port.direct else _BurstServer
        self._servers = [server(self, dut, name) for name in names]
        cocotb.start_soon(self._serve(dut))

    @property
    def idle(self) -> bool:
        """Every accepted burst has been carried out."""
        return all(server.idle for server in self._servers)

    async def _serve(self, dut: Any) -> None:
        edge, reset = RisingEdge(dut.clk), dut.rst
        while True:
            await edge
            resetting = reset.value != 0
            for server in self._servers:
                if resetting:
                    server.forget()
                else:
                    server.sample()
                    server.drive()


class _Server(ABC):
    """One port of a `FrameStore`. After each rising edge it samples its inputs, and drives its outputs."""

    def __init__(self, store: FrameStore, dut: Any, name: str) -> None:
        self._store, self._name = store, name
        self._command, self._command_valid = dut[f"{name}__command__payload"], dut[f"{name}__command__valid"]
        self._command_ready = dut[f"{name}__command__ready"]
        self._w = dut[f"{name}__w__payload"]
        self._r, self._r_valid = dut[f"{name}__r__payload"], dut[f"{name}__r__valid"]
        self.forget()

    @property
    @abstractmethod
    def idle(self) -> bool: ...

    @abstractmethod
    def sample(self) -> None: ...

    @abstractmethod
    def drive(self) -> None: ...

    def forget(self) -> None:
        self._stalled: int | None = None
        self._accepting = False
        self._command_ready.value = self._r_valid.value = self._r.value = 0

    def _accepted(self) -> Burst | None:
        """The burst whose command was accepted at this edge, if any."""
        offered = int(self._command.value) if self._command_valid.value else None
        assert self._stalled in (None, offered), f"{self._name} changed its command while stalled"
        self._stalled = None if self._accepting else offered
        if offered is None or not self._accepting:
            return None
        store = self._store
        burst = Burst.decode(store.port, offered)
        first, last = burst.addresses[0], burst.addresses[-1]
        assert (first ^ last) >> store.port.burst_bits == 0, f"{self._name}: {burst} leaves its block"
        assert last < len(store.words), f"{self._name}: {burst} leaves the memory"
        return burst


class _DirectServer(_Server):
    """It gives junk on `r` whenever that is not valid, because a client must not count on it to hold."""

    @property
    def idle(self) -> bool:
        return self._reply is None

    def forget(self) -> None:
        super().forget()
        self._reply: int | None = None

    def sample(self) -> None:
        burst, self._reply = self._accepted(), None
        if burst and burst.write:
            self._store.words[burst.address] = int(self._w.value)
        elif burst:
            self._reply = int(self._store.words[burst.address])

    def drive(self) -> None:
        store = self._store
        self._r_valid.value = self._reply is not None
        self._r.value = store.random.getrandbits(WORD_BITS) if self._reply is None else self._reply
        self._accepting = store.random.random() >= store.pauses
        self._command_ready.value = self._accepting


class _BurstServer(_Server):
    def __init__(self, store: FrameStore, dut: Any, name: str) -> None:
        self._w_ready = dut[f"{name}__w__ready"]
        self._clock = 0
        super().__init__(store, dut, name)

    @property
    def idle(self) -> bool:
        return not self._bursts and not self._replies and self._writing is None

    def forget(self) -> None:
        super().forget()
        self._bursts: deque[tuple[bool, deque[int]]] = deque()  # whether it writes, and the addresses left
        self._replies: deque[tuple[int, int]] = deque()  # the clock at which a word is due, and the word
        self._writing: int | None = None
        self._latency = 0
        self._w_ready.value = 0

    def sample(self) -> None:
        if self._writing is not None:
            self._store.words[self._writing] = int(self._w.value)
        if burst := self._accepted():
            store = self._store
            self._bursts.append((burst.write, deque(burst.addresses)))
            self._latency = store.random.randrange(_LONGEST_LATENCY) if store.pauses else 0

    def drive(self) -> None:
        store = self._store
        self._clock += 1
        resting = store.random.random() < store.pauses
        writing = None
        if self._bursts and not resting:
            write, addresses = self._bursts[0]
            address = addresses.popleft()
            if not addresses:
                self._bursts.popleft()
            if write:
                writing = address
            else:
                self._replies.append((self._clock + self._latency, int(store.words[address])))
        self._writing = writing
        self._w_ready.value = writing is not None

        replying = bool(self._replies) and self._replies[0][0] <= self._clock
        self._r_valid.value = replying
        if replying:
            self._r.value = self._replies.popleft()[1]

        self._accepting = len(self._bursts) < _OUTSTANDING_BURSTS and store.random.random() >= store.pauses
        self._command_ready.value = self._accepting


class Client:
    """Uses the burst port `name` of a design, and checks that it reads back what it wrote."""

    def __init__(self, dut: Any, name: str, port: PortParams, gaps: float = 0.0, *, seed: int = 4) -> None:
        self._dut, self._name, self._port = dut, name, port
        self._edge = RisingEdge(dut.clk)
        self._commands = Source(dut, f"{name}__command", gaps, seed=seed)
        self._replies = Sink(dut, f"{name}__r")
        self._w = dut[f"{name}__w__payload"]
        self._w.value = 0
        self._random = random.Random(seed)
        self._written: dict[int, int] = {}

    def random_bursts(self, blocks: Sequence[int], count: int) -> list[Burst]:
        """Writes that fill `blocks`, then reads and writes within them, of every size and alignment."""
        size = self._port.burst_words
        bursts = [Burst(block * size, size, write=True) for block in blocks]
        for _ in range(count):
            length = self._random.choice([1, min(2, size), self._random.randint(1, size)])
            address = self._random.choice(blocks) * size + self._random.randint(0, size - length)
            bursts.append(Burst(address, length, write=self._random.random() < 0.5))
        return bursts

    def _word_taken(self) -> bool:
        if not self._port.direct:
            return bool(self._dut[f"{self._name}__w__ready"].value)
        valid, ready, command = (
            self._dut[f"{self._name}__command__{pin}"].value for pin in ("valid", "ready", "payload")
        )
        return bool(valid and ready) and Burst.decode(self._port, int(command)).write

    async def run(self, bursts: Sequence[Burst], patience: int = 2000) -> None:
        """Carry out `bursts`, writing random words. Fails if the port rests for `patience` clocks."""
        to_write, expected = [], []
        for burst in bursts:
            for address in burst.addresses:
                if burst.write:
                    self._written[address] = self._random.getrandbits(WORD_BITS)
                    to_write.append(self._written[address])
                else:
                    expected.append(self._written[address])

        cocotb.start_soon(self._commands.send(burst.encode(self._port) for burst in bursts))
        for word in to_write:
            self._w.value = word
            for _ in range(patience):
                await self._edge
                if self._word_taken():
                    break
            else:
                raise AssertionError(f"{self._name} stopped taking words")
        assert_same(
            await self._replies.take(len(expected), patience), expected, f"words read by {self._name}"
        )
