"""The host's end of the link, for benches: one request at a time, and no second try."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable

import numpy as np

from earlyvision_hdl.spec.job import Program, Words
from earlyvision_hdl.spec.packets import (
    FLAG,
    HEADER_BYTES,
    MAX_WORDS,
    Command,
    JobState,
    Request,
    Status,
    Unframer,
    frame,
)


class Host(ABC):
    """Makes requests over some link."""

    def __init__(self) -> None:
        self._tag = 0

    @abstractmethod
    async def post(self, packet: bytes) -> None: ...

    @abstractmethod
    async def reply(self) -> bytes:
        """Return the next packet from the board, or fail in bounded time."""

    async def ask(self, request: Request) -> bytes:
        """The payload of the next reply, which must be the one to `request`."""
        self._tag += 1
        packet = request.pack(self._tag)
        await self.post(packet)
        reply = await self.reply()
        header = packet[:HEADER_BYTES]
        assert reply.startswith(header), f"the reply to {header.hex()} began {reply[:HEADER_BYTES].hex()}"
        return reply[HEADER_BYTES:]

    async def status(self) -> Status:
        return Status.unpack(await self.ask(Request(Command.STATUS)))

    async def write(self, address: int, words: Words) -> None:
        for start in range(0, words.size, MAX_WORDS):
            part = words[start : start + MAX_WORDS].astype("<u2")
            assert not await self.ask(Request(Command.WRITE, address + start, part.size, part.tobytes()))

    async def read(self, address: int, length: int) -> Words:
        data = b""
        for start in range(0, length, MAX_WORDS):
            data += await self.ask(Request(Command.READ, address + start, min(MAX_WORDS, length - start)))
        return np.frombuffer(data, "<u2")

    async def open_job(self, token: int) -> None:
        await self.ask(Request(Command.ABORT, token))
        for _ in range(20):
            if (status := await self.status()).job != JobState.STOPPING:
                break
        assert (status.job, status.token, status.cycles) == (JobState.OPEN, token, 0), status

    async def start(self, program: Program, token: int) -> None:
        await self.open_job(token)
        for address, words in program.writes:
            await self.write(address, words)
        await self.ask(Request(Command.RUN, program.entry))

    async def finish(self, program: Program) -> list[Words]:
        while (status := await self.status()).job == JobState.RUNNING:
            assert status.cycles <= program.max_cycles, f"still running after {status.cycles} clocks"
        assert status.job == JobState.DONE, status
        return [await self.read(extent.address, extent.length) for extent in program.reads]


class Requester(Host):
    """Talks in bytes, through `send` and `receive`, which gives one or fails in bounded time."""

    def __init__(self, send: Callable[[bytes], Awaitable[None]], receive: Callable[[], Awaitable[int]]):
        super().__init__()
        self.send = send
        self._receive = receive

    async def post(self, packet: bytes) -> None:
        await self.send(frame(packet))

    async def reply(self) -> bytes:
        data = bytearray()
        while FLAG not in data[-1:]:
            data.append(await self._receive())
        packets = Unframer().feed(bytes(data))
        assert packets, f"a damaged reply: {data.hex()}"
        assert frame(packets[0]) == data, f"a reply escaped wrongly: {data.hex()}"
        return packets[0]
