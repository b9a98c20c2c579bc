"""Seeded mutations of good frames, and a judge of which reply each deserves."""

import random
from ipaddress import IPv6Address

from scapy.utils import checksum

from earlyvision_hdl.spec.ethernet import MAX_ECHO_FRAME_BYTES, PORT, ip_address, unwrap
from earlyvision_hdl.spec.packets import Command, Request

from .peer import (
    BOARD,
    HOST,
    KEY,
    SOLICITED_GROUP,
    SUFFIX,
    Peer,
    Station,
    advertisement,
    assert_frame,
    echo,
    ping,
    solicitation,
)
from .wire import with_check_sequence

_HEADERS, _UDP, _ICMP = 54, 17, 58
_REQUEST = Request(Command.CALIBRATION).pack(0)


def _payload(frame: bytes) -> bytes:
    return frame[_HEADERS:][: int.from_bytes(frame[18:20])]


def _checksum(frame: bytes) -> int:
    return checksum(frame[22:_HEADERS] + frame[18:20] + b"\0" + frame[20:21] + _payload(frame))


def _resummed(frame: bytes) -> bytes:
    """Mend the checksum, so that it does not hide what the parser makes of the rest."""
    at = 60 if frame[20] == _UDP else 56
    blank = frame[:at] + bytes(2) + frame[at + 2 :]
    return frame[:at] + (_checksum(blank) or 0xFFFF).to_bytes(2) + frame[at + 2 :]


def _flip(frame: bytes, chance: random.Random) -> bytes:
    at = chance.randrange(len(frame))
    return frame[:at] + bytes([frame[at] ^ 1 << chance.randrange(8)]) + frame[at + 1 :]


def _flip_and_mend(frame: bytes, chance: random.Random) -> bytes:
    return _resummed(_flip(frame, chance))


def _truncate(frame: bytes, chance: random.Random) -> bytes:
    return frame[: chance.randrange(len(frame))]


def _misstate_length(frame: bytes, chance: random.Random) -> bytes:
    true = len(frame) - _HEADERS
    length = chance.choice([0, 7, chance.randrange(true), true - 1, true + 5, true + 2048, 2047, 65535])
    return _resummed(frame[:18] + length.to_bytes(2) + frame[20:])


def _garble(frame: bytes, chance: random.Random) -> bytes:
    at = chance.randrange(len(frame))
    return frame[:at] + chance.randbytes(len(frame) - at + chance.randrange(8))


_MUTATIONS = [_truncate, _misstate_length, _garble, _flip, *[_flip_and_mend] * 4]


def _destination(frame: bytes) -> tuple[str, str]:
    return frame[:6].hex(":"), str(IPv6Address(frame[38:_HEADERS]))


async def _take_any_due_reply(peer: Peer, frame: bytes) -> None:
    payload = _payload(frame)
    if len(payload) < 8 or len(payload) != int.from_bytes(frame[18:20]) or _checksum(frame):
        return
    if frame[12:14] != b"\x86\xdd" or frame[14] >> 4 != 6 or frame[22:24] != b"\xfe\x80":
        return
    asker = Station(frame[6:12].hex(":"), str(IPv6Address(frame[22:38])), int.from_bytes(payload[:2]))
    unicast = _destination(frame) == (BOARD.mac, BOARD.ip)
    addressed = unicast or _destination(frame) == (SOLICITED_GROUP.mac, SOLICITED_GROUP.ip)
    for_port = unicast and frame[20] == _UDP and payload[2:4] == PORT.to_bytes(2)
    kind = (frame[20], *payload[:2])

    if unicast and kind == (_ICMP, 128, 0) and _HEADERS + len(payload) < MAX_ECHO_FRAME_BYTES:
        expected = echo(payload[8:], asker, int.from_bytes(payload[4:6]), int.from_bytes(payload[6:8]))
        assert_frame(await peer.wire.receive(), expected)
    elif addressed and kind == (_ICMP, 135, 0) and frame[21] == 255 and payload[8:24] == ip_address(SUFFIX):
        assert_frame(await peer.wire.receive(), advertisement(asker))
    elif for_port and unwrap(payload[8:]) == (KEY, peer.sequence, _REQUEST):
        peer.station = asker
        assert await peer.reply() == _REQUEST
        peer.station = HOST


async def send_batch(peer: Peer, seed: int, frames: int) -> None:
    """A reply that nothing deserved is left on the wire, where it fails whatever is expected next."""
    chance = random.Random(seed)
    for number in range(frames):
        good = [peer.next_frame(_REQUEST), ping(b"odd"), solicitation()][number % 3]
        frame = chance.choice(_MUTATIONS)(bytes(good), chance)
        try:
            await peer.wire.send_raw(with_check_sequence(frame))
            await _take_any_due_reply(peer, frame)
        except AssertionError as error:
            raise AssertionError(f"seed {seed}, frame {number}, {frame.hex()}: {error}") from error
