import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earlyvision_hdl.spec.job import Coding, Limits
from earlyvision_hdl.spec.packets import (
    ESCAPE,
    FLAG,
    PROTOCOL_VERSION,
    Command,
    Identity,
    Request,
    Unframer,
    frame,
)

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
packets = st.lists(st.sampled_from([FLAG, ESCAPE, 0x5E, 0x5D]) | st.integers(0, 255), min_size=1).map(bytes)


def test_the_crc_has_the_published_check_value():
    assert frame(b"123456789") == b"123456789" + (0xCBF43926).to_bytes(4, "little") + b"\x7e"


def test_a_request_on_the_line():
    line = frame(Request(Command.WRITE, 0x012345, 1, b"\x7e\x7d").pack(tag=0x0607))
    assert line.startswith(bytes.fromhex("02 01 0706 45230100 7d5e 7d5d"))


def test_a_quiet_coded_write_has_its_coding_and_its_flag_in_the_first_byte():
    assert Request(Command.WRITE, coding=Coding.SPARSE).pack(0, quiet=True)[0] == 0b1_011_0010


@seeded
@given(st.lists(packets), st.binary(), st.integers(1, 20))
def test_packets_survive_garbage_before_them_and_any_chunking(sent, garbage, chunk):
    line = garbage + bytes([FLAG]) + b"".join(map(frame, sent))
    unframer = Unframer()
    assert [p for at in range(0, len(line), chunk) for p in unframer.feed(line[at : at + chunk])] == sent


@seeded
@given(packets, st.data())
def test_a_damaged_packet_never_passes_for_another(packet, data):
    line = bytearray(frame(packet))
    at = data.draw(st.integers(0, len(line) - 2))
    line[at : at + data.draw(st.integers(0, 1))] = data.draw(st.binary(max_size=1))
    assert Unframer().feed(bytes(line)) in ([], [packet])


@pytest.mark.parametrize(("board", "coded", "ethernet"), [("odd", 0, 0), ("even", 1, 0), ("odd", 1, 1)])
def test_an_identity_is_whole_words_and_comes_back(board, coded, ethernet):
    limits = Limits(24, 1280, 1 << 24)
    identity = Identity(board, "surface", limits, 10**8, fifo_bytes=8192, coded=coded, ethernet=ethernet)
    payload = identity.pack()
    assert len(payload) % 2 == 0
    assert Identity.version(payload) == PROTOCOL_VERSION
    assert Identity.unpack(payload) == identity


@pytest.mark.parametrize("size", [512, 1500, 65536])
def test_an_unusable_packet_fifo_is_refused(size):
    with pytest.raises(ValueError, match="power of two"):
        Identity("board", "surface", Limits(1, 8, 64), 1, fifo_bytes=size)


@pytest.mark.parametrize(
    ("part", "message"), [("coded", "2048 bytes or more"), ("ethernet", "needs the codec")]
)
def test_a_part_without_what_it_needs_is_refused(part, message):
    with pytest.raises(ValueError, match=message):
        Identity("board", "surface", Limits(1, 8, 64), 1, fifo_bytes=1024, **{part: True})
