"""Breaks the gateware on purpose, to see that the contracts notice, from a reset and at the ports."""

from functools import partial

import pytest

from earlyvision_hdl.lib import streams
from earlyvision_hdl.store import arbiter
from earlyvision_hdl.store.port import PortParams
from earlyvision_sim.benches.harness.mutants import Mutant
from earlyvision_sim.proofs.arbiter import ArbiterContract, DirectArbiterContract
from earlyvision_sim.proofs.launch import ProofError, search
from earlyvision_sim.proofs.streams import FifoContract, SkidBufferContract

CLOCKS = 10


def fifo(folder):
    search(FifoContract(streams.Fifo(2, 4)), folder, CLOCKS)


def skid_buffer(folder):
    search(SkidBufferContract(streams.SkidBuffer(2)), folder, CLOCKS)


def two_clients(folder):
    """Bursts of one word keep the longest legal wait, and so the search, short."""
    search(ArbiterContract(arbiter.Arbiter(PortParams(address_bits=1, burst_bits=0), 2)), folder, CLOCKS)


def two_direct_clients(folder):
    port = PortParams(address_bits=1, burst_bits=0, direct=True)
    search(DirectArbiterContract(arbiter.DirectArbiter(port, 2)), folder, CLOCKS)


breach = partial(Mutant, error=ProofError)
MUTANTS = [
    breach(
        "fetches over a waiting word", streams, "advance | ~fetched", "1", fifo, "offers each payload on time"
    ),
    breach(
        "forgets its spare", streams, "offered.eq(spare)", "offered.eq(0)", skid_buffer, "keeps the payloads"
    ),
    breach(
        "gives a read to the wrong client", arbiter, "reader[n]", "asker[n]", two_clients, "their owner alone"
    ),
    breach(
        "hangs on a client that withdraws",
        arbiter,
        "~(asking & occupied)",
        "asking & ~occupied",
        two_clients,
        "serves a waiting client in time",
    ),
    breach(
        "is idle too soon",
        arbiter,
        "occupied, reader, writer",
        "occupied, reader",
        two_clients,
        "is idle when",
    ),
    breach("serves two at once", arbiter, "lowest(asking)", "asking", two_direct_clients, "changes no|owner"),
]


@pytest.mark.parametrize("mutant", MUTANTS, ids=str)
def test_a_contract_notices_gateware_that(mutant, tmp_path):
    mutant.assert_caught(tmp_path)
