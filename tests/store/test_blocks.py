# amaranth: UnusedElaboratable=no
import pytest

from earlyvision_hdl.engine import channel_bank
from earlyvision_hdl.spec.formats import Format
from earlyvision_hdl.spec.registers import ReadChannel, Register, RegisterMap, WriteChannel
from earlyvision_hdl.store import run_writer
from earlyvision_hdl.store.arbiter import Arbiter, DirectArbiter
from earlyvision_hdl.store.port import PortParams
from earlyvision_hdl.store.ram import RamStore
from earlyvision_hdl.store.reader import Reader
from earlyvision_hdl.store.writer import Writer
from earlyvision_sim.benches.harness.launch import run_bench
from earlyvision_sim.benches.harness.mutants import Mutant

PORT = PortParams(address_bits=8, burst_bits=4)
DIRECT = PortParams(address_bits=8, burst_bits=0, direct=True)


class Banked(RegisterMap):
    """Some of its channels lie at even addresses, and some at odd."""

    first = ReadChannel("")
    second = WriteChannel("")
    between = Register("", Format(16))
    third = ReadChannel("")
    fourth = ReadChannel("")
    fifth = WriteChannel("")


def bank(folder):
    channels = Banked().channels
    run_bench(
        channel_bank.ChannelBank(DIRECT, channels), "store.bank", folder, port=DIRECT, channels=channels
    )


def spaced_runs(folder):
    run_bench(run_writer.RunWriter(PORT), "store.transfers", folder, only="spaced_runs", port=PORT)


def test_reader(tmp_path):
    run_bench(Reader(PORT), "store.transfers", tmp_path, only="reader_", port=PORT)


def test_writer(tmp_path):
    run_bench(Writer(PORT), "store.transfers", tmp_path, only="writer_", port=PORT)


def test_run_writer(tmp_path):
    spaced_runs(tmp_path)


def test_a_bench_notices_a_run_writer_that_ignores_the_stride(tmp_path):
    Mutant("ignores it", run_writer, "+ self.stride", "+ self.length", spaced_runs).assert_caught(tmp_path)


def test_arbiter(tmp_path):
    run_bench(Arbiter(PORT, 3), "store.arbiter", tmp_path, only="routes|turns|survives", port=PORT, clients=3)


def test_urgent_arbiter(tmp_path):
    arbiter = Arbiter(PORT, 4, urgent=True)
    run_bench(arbiter, "store.arbiter", tmp_path, only="routes|urgent|survives", port=PORT, clients=4)


def test_direct_arbiter(tmp_path):
    run_bench(
        DirectArbiter(DIRECT, 3), "store.arbiter", tmp_path, only="routes|survives", port=DIRECT, clients=3
    )


@pytest.mark.parametrize("port", [PORT, DIRECT], ids=["bursts", "direct"])
def test_ram_store(port, tmp_path):
    run_bench(RamStore(port, 256), "store.ram", tmp_path, port=port)


def test_channel_bank(tmp_path):
    bank(tmp_path)


MUTANTS = [
    Mutant(
        "counts on through a stall",
        channel_bank,
        "read.en.eq(turn.advance)",
        "read.en.eq(1)",
        bank,
        "changed",
    ),
    Mutant("is idle with a word in hand", channel_bank, ", *holding)", ")", bank),
]


@pytest.mark.parametrize("mutant", MUTANTS, ids=str)
def test_a_bench_notices_a_bank_that(mutant, tmp_path):
    mutant.assert_caught(tmp_path)


@pytest.mark.parametrize(
    ("address_bits", "burst_bits", "message"), [(8, 1, "no bursts"), (17, 0, "16 address bits")]
)
def test_a_port_that_cannot_be_direct_is_refused(address_bits, burst_bits, message):
    with pytest.raises(ValueError, match=message):
        PortParams(address_bits, burst_bits, direct=True)


def test_a_bank_refuses_a_port_with_bursts():
    with pytest.raises(ValueError, match="direct port"):
        channel_bank.ChannelBank(PORT, Banked().channels)
