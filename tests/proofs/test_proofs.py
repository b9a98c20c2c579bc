"""Proves the buffers and the arbiters for all time, and shows that their contracts allow real work."""

import pytest

from earlyvision_firmware.images import engines_for, find_image
from earlyvision_hdl.lib.streams import Fifo, SkidBuffer
from earlyvision_hdl.spec.job import WORD_BITS
from earlyvision_hdl.spec.networks import NETWORKS, load
from earlyvision_hdl.store.arbiter import Arbiter, DirectArbiter
from earlyvision_hdl.store.port import PortParams
from earlyvision_sim.proofs.arbiter import ArbiterContract, DirectArbiterContract
from earlyvision_sim.proofs.launch import cover, prove
from earlyvision_sim.proofs.streams import FifoContract, SkidBufferContract

SMALL_PORT = PortParams(address_bits=3, burst_bits=1)


def shipped_arbiters():
    """The port and the clients of each: the engine's channels, the link and the sequencer."""
    for board in ("icebreaker", "ulx3s-85f"):
        for name in engines_for(board):
            image = find_image(board, name)
            port = image.board.store(image.limits.memory_words, image.clock_hz).params
            engine = load(NETWORKS[name].engine)(image.limits, port)
            yield port, len(engine.memory) + 2


@pytest.mark.parametrize("depth", [4, 5, 512])
def test_fifo(depth, tmp_path):
    prove(FifoContract(Fifo(WORD_BITS, depth)), tmp_path)


def test_skid_buffer(tmp_path):
    prove(SkidBufferContract(SkidBuffer(WORD_BITS + 2)), tmp_path)


@pytest.mark.parametrize(("port", "clients"), [(SMALL_PORT, 1), *dict.fromkeys(shipped_arbiters())], ids=str)
def test_arbiter(port, clients, tmp_path):
    if port.direct:
        prove(DirectArbiterContract(DirectArbiter(port, clients)), tmp_path)
    else:
        prove(ArbiterContract(Arbiter(port, clients)), tmp_path)


def test_fifo_covers(tmp_path):
    cover(FifoContract(Fifo(2, 4)), tmp_path, clocks=12)


def test_skid_buffer_covers(tmp_path):
    cover(SkidBufferContract(SkidBuffer(2)), tmp_path, clocks=8)


def test_arbiter_covers(tmp_path):
    cover(ArbiterContract(Arbiter(SMALL_PORT, 3)), tmp_path, clocks=10)


def test_direct_arbiter_covers(tmp_path):
    cover(
        DirectArbiterContract(DirectArbiter(PortParams(3, burst_bits=0, direct=True), 3)), tmp_path, clocks=4
    )
