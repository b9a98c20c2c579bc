"""The wire's code, against a plain reference that goes bit by bit, and the requests that carry it."""

import struct
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from earlyvision.link import transfers
from earlyvision_hdl.spec.coding import BLOCK_WORDS, Blocks, from_residuals, to_residuals, unpack
from earlyvision_hdl.spec.ethernet import OVERHEAD_BYTES
from earlyvision_hdl.spec.job import Coding, Extent
from earlyvision_hdl.spec.packets import (
    HEADER_BYTES,
    LENGTH_BITS,
    MAX_PACKET_BYTES,
    MAX_WORDS,
    READ_CODINGS,
    READ_UNIT_WORDS,
    WRITE_CODINGS,
    WRITE_UNIT_WORDS,
)

CODINGS = [each for each in Coding if each != Coding.PLAIN]
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=30)


def plane(seed, length):
    """Stretches of noise of any width, on a void, a level or a slope, and with any share of zeros."""
    rng, stretches = np.random.default_rng(seed), []
    while sum(map(len, stretches)) < length:
        size = int(rng.integers(1, 2 + length // 3))
        noise = rng.integers(1 << rng.integers(17), size=size) * (
            rng.random(size) < rng.choice([0.1, 0.8, 1])
        )
        ground = rng.choice([0, 0x8000, 0xFFFF, rng.integers(1 << 16)]) + rng.choice([0, 0, -3]) * np.arange(
            size
        )
        stretches.append(ground + noise)
    return np.concatenate(stretches)[:length].astype(np.uint16)


def planes(longest):
    return st.builds(plane, st.integers(0, 2**32), st.integers(1, 40) | st.integers(longest // 4, longest))


def bits_of(value, count):
    return [value >> place & 1 for place in range(count)]


def value_of(bits):
    return sum(bit << place for place, bit in enumerate(bits))


def folded(step, bits):
    step = (step + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)
    return 2 * step if step >= 0 else -2 * step - 1


def woven(values, bits):
    return value_of([value >> place & 1 for place in range(bits) for value in values])


def plain_residuals(words, coding, seed=0):
    last, last_but_one = seed, 0
    for word in map(int, words):
        if coding == Coding.BYTES:
            low, high = word % 256, word // 256
            yield woven([folded(low - last // 256, 8), folded(high - low, 8)], 8)
        elif coding == Coding.NIBBLES:
            yield woven([word >> place & 15 for place in (0, 4, 8, 12)], 4)
        else:
            guesses = {Coding.STEPS: last, Coding.SLOPES: 2 * last - last_but_one, Coding.PAIRS: last_but_one}
            yield folded(word - guesses.get(coding, 0), 16)
        last, last_but_one = word, last


def plain_bits(residuals):
    residuals, bits = [*residuals], []
    for start in range(0, len(residuals), 16):
        block = (residuals[start : start + 16] + [0] * 16)[:16]
        width = max(block).bit_length()
        masked = block.count(0) >= 3 and width >= 2
        bits += [*bits_of(width, 5), int(masked), *(int(each != 0) for each in block if masked)]
        bits += [bit for each in block if each or not masked for bit in bits_of(each, width)]
    return bits


def plain_code(residuals):
    bits = plain_bits(residuals)
    bits += [0] * (-len(bits) % 16)
    return bytes(value_of(bits[start : start + 8]) for start in range(0, len(bits), 8))


def test_a_code_worked_out_by_hand():
    """The residuals are 6, 0, 0, 4, 1 and zeros. The code is the width, the flag, the mask, 6, 4 and 1."""
    words = np.array([3, 3, 3, 5, 4], np.uint16)
    code = (3 | 1 << 5 | 0b11001 << 6 | 6 << 22 | 4 << 25 | 1 << 28).to_bytes(4, "little")
    assert Blocks(to_residuals(words, Coding.STEPS)).pack(np.array([0])) == [code]
    assert plain_code(plain_residuals(words, Coding.STEPS)) == code


@pytest.mark.parametrize("coding", CODINGS)
@seeded
@given(planes(300))
def test_residuals_are_the_references_and_give_the_words_back(coding, words):
    residuals = to_residuals(words, coding)
    assert residuals.tolist() == [*plain_residuals(words, coding)]
    np.testing.assert_array_equal(from_residuals(residuals, coding), words, strict=True)


def check_blocks(residuals, cuts):
    blocks, count = Blocks(residuals), -(-residuals.size // BLOCK_WORDS)
    edges = sorted({0, count, *(cut % count for cut in cuts)})
    runs = [residuals[a * BLOCK_WORDS : b * BLOCK_WORDS].tolist() for a, b in pairwise(edges)]
    codes = blocks.pack(np.array(edges[:-1]))
    assert codes == [plain_code(run) for run in runs]
    assert np.add.reduceat(blocks.bits, edges[:-1]).tolist() == [len(plain_bits(run)) for run in runs]
    padded = np.pad(residuals, (0, -residuals.size % BLOCK_WORDS))
    np.testing.assert_array_equal(unpack(codes, np.diff(edges).tolist()), padded, strict=True)


@seeded
@given(planes(800), st.sampled_from(CODINGS), st.lists(st.integers(0, 99), max_size=5))
def test_blocks_pack_as_the_reference_does_wherever_they_are_cut(words, coding, cuts):
    check_blocks(to_residuals(words, coding), cuts)


def test_every_width_packs_with_every_number_of_zeros():
    rng = np.random.default_rng(0)
    rows = [[0] * zeros + [(1 << width) - 1] * (16 - zeros) for width in range(17) for zeros in range(17)]
    check_blocks(rng.permuted(rng.permutation(rows), axis=1).astype(np.uint16).ravel(), [7, 8, 200])


@seeded
@example(np.zeros(9000, np.uint16), 0, 0, 0)
@example(np.zeros(9000, np.uint16), 0, 0, 0.375)
@example(np.zeros(9000, np.uint16), 0, 0, 0.75)
@given(planes(5000), st.integers(0, 100), st.integers(0, 5), st.sampled_from([0, 0.375, 0.75]))
def test_coded_writes_fit_their_packets_and_cover_the_words(words, address, zero_bits, pace):
    words, start = words << zero_bits, 0
    for request in transfers.coded_writes(address, words, pace):
        first, seed = struct.unpack_from("<HH", request.payload)
        shift, length = divmod(first, 1 << LENGTH_BITS)
        assert request.argument == address + start and request.coding in WRITE_CODINGS
        assert length > 0 and shift < 4
        assert len(request.payload) == 2 * WRITE_UNIT_WORDS * request.count <= MAX_PACKET_BYTES - HEADER_BYTES
        on_the_wire = len(request.pack(0)) + OVERHEAD_BYTES
        assert on_the_wire >= int(pace * length)
        stored = words[start : start + length]
        assert not (stored % (1 << shift)).any()
        assert request.payload[4:].startswith(
            plain_code(plain_residuals(stored >> shift, request.coding, seed))
        )
        start += length
    assert start == words.size


@pytest.mark.parametrize("coding", WRITE_CODINGS)
def test_a_plane_goes_up_in_the_coding_that_suits_it(coding):
    rng, size = np.random.default_rng(0), 20_000
    words = {
        Coding.STEPS: np.cumsum(rng.integers(-300, 300, size)),
        Coding.BYTES: np.cumsum(rng.integers(-2, 3, 2 * size)).astype(np.uint8).view("<u2"),
        Coding.SPARSE: rng.integers(1 << 12, size=size) * (rng.random(size) < 0.05),
        Coding.NIBBLES: rng.integers(1 << 16, size=size) & 0x1111,
    }[coding]
    assert {each.coding for each in transfers.coded_writes(0, words.astype(np.uint16), 0)} == {coding}


@seeded
@given(planes(2000), st.integers(0, 100))
def test_plain_writes_fit_their_packets_and_cover_the_words(words, address):
    requests = transfers.plain_writes(address, words)
    assert all(0 < each.count == len(each.payload) // 2 <= MAX_WORDS for each in requests)
    assert [each.argument for each in requests] == [*np.cumsum([address] + [r.count for r in requests])[:-1]]
    assert b"".join(each.payload for each in requests) == words.astype("<u2").tobytes()


def test_no_words_need_no_request():
    nothing = np.zeros(0, np.uint16)
    assert transfers.plain_writes(5, nothing) == transfers.coded_writes(5, nothing, 0) == []
    download = transfers.Download([Extent(5, 0)], [], READ_UNIT_WORDS)
    assert not download.requests and [each.size for each in download.decode()] == [0]


def replies(memory, request, rng):
    """A board's, but cut at any blocks."""
    if request.coding == Coding.PLAIN:
        return [memory[request.argument :][: request.count].astype("<u2").tobytes()]
    words = memory[request.argument :][: request.count * READ_UNIT_WORDS]
    residuals, count = [*plain_residuals(words, request.coding)], words.size // BLOCK_WORDS
    return [
        struct.pack("<H", a) + plain_code(residuals[a * BLOCK_WORDS : b * BLOCK_WORDS]) + struct.pack("<H", b)
        for a, b in pairwise(sorted({0, count, *rng.integers(count, size=3).tolist()}))
    ]


@seeded
@given(
    st.integers(0, 2**32),
    st.lists(st.builds(Extent, st.integers(0, 900), st.integers(1, 9) | st.integers(1, 900)), max_size=4),
    st.lists(st.sampled_from(READ_CODINGS), max_size=4),
    st.sampled_from([None, READ_UNIT_WORDS, 4 * READ_UNIT_WORDS]),
)
def test_reads_that_overlap_break_off_and_come_in_any_order_each_get_their_words(
    seed, extents, codings, words_a_read
):
    rng, memory = np.random.default_rng(seed), plane(seed, 2000)
    download = transfers.Download(extents, codings, words_a_read)
    answers = [(request, replies(memory, request, rng)) for request in download.requests]
    answers += [(request, payloads[: rng.integers(3)]) for request, payloads in answers]
    for number in rng.permutation(len(answers)):
        request, payloads = answers[number]
        for payload in payloads:
            download.store(request, payload)
    assert not download.refused
    for extent, read in zip(extents, download.decode(), strict=True):
        np.testing.assert_array_equal(read, memory[extent.address :][: extent.length], strict=True)
