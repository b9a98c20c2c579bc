from earlyvision_hdl.store.arbiter import Arbiter
from earlyvision_hdl.store.port import PortParams
from earlyvision_hdl.store.ram import RamStore
from earlyvision_hdl.store.reader import Reader
from earlyvision_hdl.store.writer import Writer
from earlyvision_sim.benches.harness.launch import run_bench

PORT = PortParams(address_bits=8, burst_bits=4)


def test_reader(tmp_path):
    run_bench(Reader(PORT), "store.transfers", tmp_path, only="reader_", port=PORT)


def test_writer(tmp_path):
    run_bench(Writer(PORT), "store.transfers", tmp_path, only="writer_", port=PORT)


def test_arbiter(tmp_path):
    run_bench(Arbiter(PORT, 3), "store.arbiter", tmp_path, port=PORT, clients=3)


def test_ram_store(tmp_path):
    run_bench(RamStore(PORT, 256), "store.ram", tmp_path, port=PORT)
