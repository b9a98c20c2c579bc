"""Breaks the gateware on purpose, to see that the contracts notice, from a reset and at the ports."""

import pytest

from earlyvision_hdl.lib import streams
from earlyvision_hdl.store import arbiter
from earlyvision_hdl.store.port import PortParams
from earlyvision_sim.benches.harness.mutants import mutant
from earlyvision_sim.proofs.arbiter import ArbiterContract
from earlyvision_sim.proofs.launch import ProofError, search
from earlyvision_sim.proofs.streams import FifoContract, SkidBufferContract


def fifo(*change):
    return FifoContract(mutant(streams, *change).Fifo(2, 4))


def skid_buffer(*change):
    return SkidBufferContract(mutant(streams, *change).SkidBuffer(2))


def two_client_arbiter(*change):
    """Bursts of one word keep the longest legal wait, and so the search, short."""
    return ArbiterContract(mutant(arbiter, *change).Arbiter(PortParams(address_bits=1, burst_bits=0), 2))


FAULTS = {
    "fetches over a waiting word": (fifo, "advance | ~fetched", "1", "offers each payload on time"),
    "forgets its spare": (skid_buffer, "offered.eq(spare)", "offered.eq(0)", "keeps the payloads"),
    "gives a read to the wrong client": (two_client_arbiter, "reader[n]", "asker[n]", "their owner alone"),
    "hangs on a client that withdraws": (
        two_client_arbiter,
        "~(asking & occupied)",
        "asking & ~occupied",
        "serves a waiting client in time",
    ),
    "is idle too soon": (two_client_arbiter, "occupied, reader, writer", "occupied, reader", "is idle when"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_contract_notices_gateware_that(fault, tmp_path):
    contract, original, replacement, rule = FAULTS[fault]
    with pytest.raises(ProofError, match=rule):
        search(contract(original, replacement), tmp_path, clocks=10)
