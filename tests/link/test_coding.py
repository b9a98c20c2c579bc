"""The wire's codes, and the requests that carry them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earlyvision.link import transfers
from earlyvision_hdl.spec.coding import costs, decode, encode
from earlyvision_hdl.spec.job import Coding, Extent
from earlyvision_hdl.spec.packets import BLOCK_WORDS, MAX_WORDS

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
runs = st.tuples(st.integers(0, 40) | st.integers(0, 65535), st.integers(1, 3) | st.integers(1, 600))
planes = st.lists(runs, min_size=1, max_size=40).map(
    lambda each: np.repeat(*np.transpose(each)).astype(np.uint16)
)


def test_the_manuals_example():
    words = np.array([1000, 1000, 1000, 1002, 0, 0, 990], np.uint16)
    assert encode(words, Coding.DEPTH).hex() == "e69917301b0f"


@seeded
@given(planes, st.sampled_from([Coding.PLAIN, Coding.DEPTH, Coding.PAIRS]))
def test_words_come_back_and_cost_what_was_said(words, coding):
    code = encode(words, coding)
    np.testing.assert_array_equal(decode(code, coding), words, strict=True)
    assert len(code) == 2 * -(-costs(words, coding).sum() // 4)


@seeded
@given(planes, st.integers(0, 100), st.integers(0, 3000), st.integers(1, 9))
def test_writes_fit_their_packets_and_cover_the_words(words, address, spread, every):
    words = np.tile(words, 3)
    words[::every] += np.random.default_rng(0).integers(spread + 1, size=words[::every].size, dtype=np.uint16)
    start = 0
    for request, length in transfers.writes(address, words, coded=True):
        assert request.argument == address + start and 0 < request.count <= MAX_WORDS
        assert request.payload == encode(words[start : start + length], request.coding)
        start += length
    assert start == words.size


@pytest.mark.parametrize("coding", [Coding.PLAIN, Coding.DEPTH])
def test_reads_that_share_blocks_each_get_their_own_words(coding):
    memory = np.arange(5000, dtype=np.uint16)
    extents = [Extent(3, 5), Extent(8, 2), Extent(10, 4000), Extent(4010, 1)]
    download = transfers.Download(extents, coding)
    for request in reversed(download.requests):
        length = request.count * (BLOCK_WORDS if coding else 1)
        download.store(request, encode(memory[request.argument :][:length], coding))
    assert not download.missing
    np.testing.assert_array_equal(np.concatenate(download.reads), memory[3:4011])
