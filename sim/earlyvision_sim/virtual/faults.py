"""Injects faults between a driver and a virtual board, on its serial line or on its network."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator

from earlyvision_hdl.spec.ethernet import HEADERS_BYTES, MAX_DATAGRAM_BYTES, mac_address, wrap
from earlyvision_hdl.spec.packets import Command, Request, Unframer, frame
from earlyvision_hdl.spec.transport import Transport

from .network import udp_frame

DATAGRAM_FAULTS = ("lost", "duplicated", "reordered", "delayed", "damaged")

_NEAR, _FAR = (1, 3), (10, 200)
"""How many datagrams overtake one that is reordered, and one that is delayed. A small job has about 15."""
_STRANGERS_PORT = 9
_JUMBO_BYTES = 9000


class Lossy:
    """Drops, corrupts and inserts bytes in both directions, each at `rate`, and counts those `faults`."""

    def __init__(self, port: Transport, rate: float, seed: int) -> None:
        self.rate = rate
        self.faults = {"up": 0, "down": 0}
        self._port = port
        self._rngs = {way: random.Random(f"{way} {seed}") for way in self.faults}

    def write(self, data: bytes) -> None:
        self._port.write(self._damage(data, "up"))

    def read(self) -> bytes:
        return self._damage(self._port.read(), "down")

    def _damage(self, data: bytes, way: str) -> bytes:
        rng, damaged = self._rngs[way], bytearray()
        for byte in data:
            if rng.random() < 3 * self.rate:
                self.faults[way] += 1
                damaged.extend(rng.choice([[], [byte ^ rng.randrange(1, 256)], [rng.randrange(256), byte]]))
            else:
                damaged.append(byte)
        return bytes(damaged)


class Tap:
    """Calls `on_request` before each request is sent, and passes each reply through `on_reply`."""

    def __init__(
        self,
        port: Transport,
        on_request: Callable[[bytes], object] = lambda packet: None,
        on_reply: Callable[[bytes], bytes] = lambda packet: packet,
    ) -> None:
        self.port = port
        self._on_request, self._on_reply = on_request, on_reply
        self._unframer = Unframer()

    def write(self, data: bytes) -> None:
        for packet in Unframer().feed(data):
            self._on_request(packet)
        self.port.write(data)

    def read(self) -> bytes:
        return b"".join(frame(self._on_reply(packet)) for packet in self._unframer.feed(self.port.read()))


class Unreliable:
    """A `Network`'s `up` or `down`. It does each of `DATAGRAM_FAULTS` at `rate`, and counts those `faults`.

    A duplicate follows at once, soon or whole jobs later. Damage has a right UDP checksum, as it has when a
    switch or a network card is at fault, so that only the datagram's own CRC can show it.
    """

    def __init__(self, rate: float, seed: int) -> None:
        self.rate = rate
        self.datagrams = 0
        self.faults = dict.fromkeys(DATAGRAM_FAULTS, 0)
        self._rng = random.Random(seed)
        self._due: defaultdict[int, list[bytes]] = defaultdict(list)

    def __call__(self, datagram: bytes) -> list[bytes]:
        self.datagrams += 1
        rng, fault = self._rng, None
        if rng.random() < self.rate * len(DATAGRAM_FAULTS):
            fault = rng.choice(DATAGRAM_FAULTS)
            self.faults[fault] += 1
        near, far = rng.randint(*_NEAR), rng.randint(*_FAR)
        lags = {
            "lost": [],
            "duplicated": [0, rng.choice([0, near, far])],
            "reordered": [near],
            "delayed": [far],
        }
        for lag in lags.get(fault or "", [0]):
            self._due[self.datagrams + lag].insert(
                0, _damaged(datagram, rng) if fault == "damaged" else datagram
            )
        return self._due.pop(self.datagrams, [])


def unrelated_frames(suffix: int, seed: int) -> Iterator[bytes]:
    """Yield frames for ever, of which the board with this suffix must serve none. Many come close."""
    rng = random.Random(seed)
    while True:
        abort = wrap(rng.getrandbits(32), rng.getrandbits(31), Request(Command.ABORT).pack(0))
        stranger = udp_frame(suffix, _STRANGERS_PORT, abort)
        noise = rng.randbytes(rng.choice([1, 46, rng.randrange(200), rng.randrange(MAX_DATAGRAM_BYTES)]))
        destination = rng.choice([mac_address(suffix), b"\xff" * 6, b"\x33\x33\0\0\0\x01", rng.randbytes(6)])
        kind = rng.choice([b"\x08\x00", b"\x08\x06", b"\x81\x00", b"\x86\xdd"])  # IPv4, ARP, a VLAN and IPv6
        yield stranger
        yield _damaged(stranger, rng)
        yield stranger[: rng.randrange(HEADERS_BYTES)] + noise
        yield destination + rng.randbytes(6) + kind + noise
        yield udp_frame(suffix, _STRANGERS_PORT, noise)
        yield udp_frame(suffix ^ 1 << rng.randrange(32), _STRANGERS_PORT, abort)
        if rng.random() < 0.05:
            yield udp_frame(suffix, _STRANGERS_PORT, rng.randbytes(_JUMBO_BYTES))


def _damaged(data: bytes, rng: random.Random) -> bytes:
    """Flip a bit, change a byte, cut the end off, or add to it."""
    at = rng.randrange(len(data))
    changed = data[at] ^ rng.choice([1 << rng.randrange(8), rng.randrange(1, 256)])
    altered = data[:at] + bytes([changed]) + data[at + 1 :]
    return rng.choice(
        [altered, altered, data[: max(at, 1)], data[: MAX_DATAGRAM_BYTES - 2] + rng.randbytes(2)]
    )
