"""Transports that inject faults, to put between a driver and a virtual board."""

import random
from collections.abc import Callable

from earlyvision_hdl.spec.packets import Unframer, frame
from earlyvision_hdl.spec.transport import Transport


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
