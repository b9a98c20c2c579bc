"""The driver and the virtual board's gateware, with faults on the Ethernet between them."""

import logging
import socket
import threading
from contextlib import closing, contextmanager
from itertools import count, islice
from types import SimpleNamespace

import numpy as np
import pytest

from earlyvision.devices.board import BoardDevice
from earlyvision.diagnostics.demo import compare_with_model
from earlyvision.link import lanes
from earlyvision.link.connection import Connection
from earlyvision.link.driver import Driver
from earlyvision.link.serial_port import SerialPort
from earlyvision_hdl.spec.errors import DeviceError
from earlyvision_hdl.spec.ethernet import PREFIX, PhyState, unwrap, wrap
from earlyvision_hdl.spec.job import Extent, Program
from earlyvision_hdl.spec.networks import NETWORKS
from earlyvision_hdl.spec.packets import (
    DEFAULT_BAUD,
    HEADER_BYTES,
    READ_CODINGS,
    TAG_BITS,
    Command,
    Request,
)
from earlyvision_hdl.spec.script import Script
from earlyvision_sim.model.flow import stimulus as flow
from earlyvision_sim.model.match import stimulus as match
from earlyvision_sim.model.matrix import stimulus as matrix
from earlyvision_sim.model.plate import stimulus as plate
from earlyvision_sim.model.stereo import stimulus as stereo
from earlyvision_sim.model.surface import stimulus as surface
from earlyvision_sim.virtual import Network, serve
from earlyvision_sim.virtual.faults import Tap, Unreliable, unrelated_frames
from earlyvision_sim.virtual.network import udp_frame

BOARD = "ulx3s-12f"
PATIENCE = 3
WAIT_SECONDS = 60
TINY_JOBS = {
    "surface": lambda seed: surface.random_job(seed, 3, 5, steps=1, levels=1),
    "flow": lambda seed: flow.random_job(seed, 3, 4, steps=1, rounds=1, probes=1),
    "stereo": lambda seed: stereo.random_job(seed, 2, 5, 4),
    "match": lambda seed: match.random_match(seed, 2, 3, sweeps=1),
    "matrix": lambda seed: matrix.random_job(seed, 2, 3),
    "plate": lambda seed: plate.random_job(seed, 3, 5, steps=1),
}
JOBS = [TINY_JOBS["surface"](seed) for seed in range(5)]


@contextmanager
def powered(board, engine, *, module=True):
    with (
        Network() as network,
        serve(board, engine, cable=network.cable if module else None) as path,
        closing(SerialPort(path, DEFAULT_BAUD, WAIT_SECONDS)) as port,
    ):
        yield SimpleNamespace(network=network, port=port)


@pytest.fixture(scope="module")
def shared_rig():
    """One board meets every fault in turn, with no power cycle."""
    with powered(BOARD, "surface") as rig:
        yield rig


@pytest.fixture
def rig(shared_rig):
    mend(shared_rig.network)
    return shared_rig


def mend(network):
    network.up = network.down = lambda datagram: [datagram]


@contextmanager
def connected(rig, line=None, *, routes=None, required=True):
    with closing(
        Connection(line or rig.port, "the board", baud=DEFAULT_BAUD, patience=PATIENCE)
    ) as connection:
        connection.use_ethernet(routes or rig.network.routes, required=required)
        yield BoardDevice("virtual", Driver(connection, start_up=WAIT_SECONDS))


def check(board, jobs):
    """Return the link that carried each job. Whatever a sequence gives before it ends or fails is right."""
    links = []
    for number, (job, run) in enumerate(zip(jobs, board.run_all(jobs), strict=True)):
        assert compare_with_model(job, run.result)[1] == 0, f"job {number}"
        links.append(run.report.link)
    return links


def echo(board, planes, coding=READ_CODINGS[0]):
    """Store the planes, and check that they come back."""
    script = Script().assemble()
    places = np.cumsum([script.size] + [each.size for each in planes]).tolist()
    writes = list(zip(places, planes, strict=False))
    reads = [Extent(at, each.size) for at, each in writes]
    done = board.driver.run(Program([*writes, (0, script)], 0, reads, 1000, [coding] * len(reads)))
    for number, (read, each) in enumerate(zip(done.reads, planes, strict=True)):
        np.testing.assert_array_equal(read, each, f"plane {number}")
    return done.link


def noise(seed, words):
    return np.random.default_rng(seed).integers(1 << 16, size=words, dtype=np.uint16)


def command_of(datagram):
    return datagram[PREFIX.size] % 16


class Cut:
    """Holds back every datagram from the `number`th with this command on."""

    def __init__(self, command, number=1):
        self.held, self._command, self._left = [], command, number

    def __call__(self, datagram):
        self._left -= command_of(datagram) == self._command
        if self._left > 0:
            return [datagram]
        self.held.append(datagram)
        return []


def mistreat(network, rate, seed):
    network.up, network.down = ways = Unreliable(rate, 2 * seed), Unreliable(rate, 2 * seed + 1)
    return lambda: all(all(way.faults.values()) for way in ways)


@pytest.mark.parametrize("engine", NETWORKS)
def test_mistreated_datagrams_change_no_bit_of_any_engine(engine):
    with powered("ulx3s-85f", engine) as rig, connected(rig) as board:
        had_every_fault, seeds = mistreat(rig.network, 0.04, seed=10), count()
        while not had_every_fault():
            assert check(board, [*map(TINY_JOBS[engine], islice(seeds, 4))]) == ["ethernet"] * 4
        assert board.driver.exchange.requests_resent


@pytest.mark.parametrize("coding", READ_CODINGS)
def test_mistreated_datagrams_change_no_bit_of_a_long_transfer(rig, coding):
    with connected(rig) as board:
        mistreat(rig.network, 0.04, seed=int(coding))
        for seed in (2 * coding, 2 * coding + 1):
            assert echo(board, [noise(seed, 7000), noise(seed, 3001) >> 11], coding) == "ethernet"
        assert board.driver.exchange.requests_resent


@pytest.mark.parametrize("way", ["up", "down"])
def test_every_datagram_may_come_again_in_each_later_job(rig, way):
    seen = []

    def haunt(datagram):
        again = seen.copy() if command_of(datagram) in (Command.RUN, Command.READ) else []
        if len(seen) < 60:
            seen.append(datagram)
        return [*again, datagram]

    with connected(rig) as board:
        setattr(rig.network, way, haunt)
        assert check(board, JOBS) == ["ethernet"] * len(JOBS)
        assert way == "down" or board.driver.connection.ethernet_status().refused


def test_a_write_that_comes_whole_jobs_late_is_not_stored(rig):
    late = []

    def delay(datagram):
        if command_of(datagram) == Command.WRITE and not late:
            late.append(datagram)
            return []
        return [*late, datagram] if command_of(datagram) == Command.READ else [datagram]

    with connected(rig) as board:
        rig.network.up = delay
        assert [echo(board, [noise(seed, 100)]) for seed in range(3)] == ["ethernet"] * 3


def test_the_writes_of_an_earlier_host_do_not_answer_for_a_lost_one(rig, monkeypatch):
    """The board's streak goes on if the first tag that it sees happens to follow the earlier host's last."""
    tags = []

    def note(datagram):
        if command_of(datagram) == Command.WRITE:
            tags.append(int.from_bytes(datagram[PREFIX.size + 2 :][:2], "little"))
        return [datagram]

    with connected(rig) as board:
        rig.network.up = note
        echo(board, [noise(0, 1000)])
    monkeypatch.setattr(
        lanes, "secrets", SimpleNamespace(randbits=lambda _: (tags[-1] - 1) % (1 << TAG_BITS))
    )
    writes = count()
    rig.network.up = lambda each: [] if command_of(each) == Command.WRITE and not next(writes) else [each]
    with connected(rig) as board:
        echo(board, [noise(1, 1000)])


@pytest.mark.parametrize(
    ("way", "command"),
    [("up", Command.WRITE), ("up", Command.REOPEN), ("down", Command.RUN), ("down", Command.READ)],
)
def test_a_run_goes_on_over_serial_when_the_cable_is_pulled_and_says_why(rig, caplog, way, command):
    """What was on its way arrives after all, in the middle of the later jobs."""
    cut = Cut(command, 2)

    def deliver(packet):
        if way == "up" and packet[0] == Command.RUN:
            for datagram in cut.held:
                rig.network.send_frame(udp_frame(suffix, 1, datagram))

    with connected(rig, Tap(rig.port, deliver)) as board:
        connection, suffix = board.driver.connection, board.driver.connection.suffix
        setattr(rig.network, way, cut)
        assert check(board, JOBS)[2:] == ["serial"] * 3
        assert check(board, JOBS[:1]) == ["serial"]
    assert "Ethernet stopped answering" in connection.why_serial
    [record] = caplog.records
    assert record.levelno == logging.WARNING and connection.why_serial in record.getMessage()


def test_a_read_that_the_cable_cuts_short_ends_over_serial(rig):
    with connected(rig) as board:
        rig.network.down = Cut(Command.READ, 3)
        assert echo(board, [noise(0, 4000)]) == "serial"


def test_a_job_fails_when_both_cables_are_pulled_and_the_next_is_right(rig):
    pulled = threading.Event()
    line = SimpleNamespace(read=rig.port.read, write=lambda data: pulled.is_set() or rig.port.write(data))
    with connected(rig, line) as board:
        pulled.set()
        rig.network.up = Cut(Command.RUN)
        with pytest.raises(DeviceError, match="check the cable"):
            board.run(JOBS[0])
        pulled.clear()
        mend(rig.network)
        assert check(board, JOBS[1:3]) == ["ethernet"] * 2


def test_a_flood_of_unrelated_frames_changes_no_bit(rig):
    with connected(rig) as board:
        frames = unrelated_frames(board.driver.connection.suffix, seed=0)

        def flood(datagram):
            for frame in islice(frames, 6):
                rig.network.send_frame(frame)
            return [datagram]

        rig.network.up = flood
        assert check(board, JOBS[:3]) == ["ethernet"] * 3
        status = board.driver.connection.ethernet_status()
    assert status.refused and status.damaged


@pytest.mark.parametrize("replaying", [False, True], ids=["wrong key", "replay"])
def test_a_second_host_is_neither_served_nor_answered(rig, replaying):
    with connected(rig) as board, socket.socket(type=socket.SOCK_DGRAM) as second:
        connection, seen = board.driver.connection, []
        second.bind(("127.0.0.1", 0))

        def intrude(datagram):
            key, number, _ = unwrap(datagram)
            forged = wrap(key ^ 1 << number % 32, number + 1000, Request(Command.ABORT).pack(0))
            for each in seen[:1] + seen[-2:] if replaying else [forged]:
                rig.network.send_frame(udp_frame(connection.suffix, second.getsockname()[1], each))
            seen.append(datagram)
            return [datagram]

        rig.network.up = intrude
        assert check(board, JOBS) == ["ethernet"] * len(JOBS)
        assert connection.ethernet_status().refused >= len(JOBS)
        with pytest.raises(BlockingIOError):
            second.recv(1, socket.MSG_DONTWAIT)


@pytest.mark.parametrize("command", [Command.WRITE, Command.RUN, Command.READ])
@pytest.mark.parametrize("link", ["ethernet", "serial"])
def test_the_next_host_is_right_after_one_is_killed(rig, command, link):
    """The dead host leaves the board paired, and its last datagrams arrive during the next one's jobs."""
    dead = Connection(rig.port, "the board", baud=DEFAULT_BAUD, patience=PATIENCE)
    dead.use_ethernet(rig.network.routes, required=True)
    cut = Cut(command, 2)

    def kill(datagram):
        if not (passed := cut(datagram)):
            dead.exchange.cancelled.set()
        return passed

    def deliver(first_byte):
        if first_byte % 16 == Command.RUN:
            for datagram in cut.held:
                rig.network.send_frame(udp_frame(dead.suffix, 1, datagram))

    rig.network.up = kill
    with closing(dead.exchange.link), pytest.raises(DeviceError, match="cancelled"):
        check(BoardDevice("virtual", Driver(dead, start_up=WAIT_SECONDS)), JOBS)
    rig.network.up = lambda datagram: deliver(command_of(datagram)) or [datagram]
    line, routes = (
        Tap(rig.port, lambda packet: deliver(packet[0])),
        None if link == "ethernet" else lambda _: [],
    )
    with connected(rig, line, routes=routes, required=False) as board:
        assert check(board, JOBS[2:]) == [link] * 3


def test_a_board_is_silent_once_its_host_has_closed(rig):
    seen = []
    rig.network.up = lambda datagram: seen.append(datagram) or [datagram]
    with connected(rig) as board:
        suffix = board.driver.connection.suffix
    key, number, packet = unwrap(seen[-1])
    answered = threading.Event()

    def listen(datagram):
        if unwrap(datagram)[0] == number + 100:
            answered.set()
        return []

    rig.network.down = listen
    rig.network.send_frame(udp_frame(suffix, 1, wrap(key, number + 100, packet)))
    assert not answered.wait(0.5)


def test_a_result_comes_while_the_source_is_still_blocked(rig):
    taken = threading.Semaphore(0)

    def source():
        for job in JOBS:
            yield job
            assert taken.acquire(timeout=WAIT_SECONDS), "the result waited for the next frame"

    with connected(rig) as board:
        for job, run in zip(JOBS, board.run_all(source()), strict=True):
            assert compare_with_model(job, run.result)[1] == 0
            taken.release()


def test_a_link_that_fails_between_two_frames_fails_the_next(rig, monkeypatch):
    failed = threading.Event()

    def source():
        yield JOBS[0]
        assert failed.wait(WAIT_SECONDS)
        yield JOBS[1]

    with connected(rig) as board:
        runs, serve_queue = board.run_all(source()), board.driver.serve

        def serve_and_tell(queue):
            fail = queue.fail
            queue.fail = lambda error: (fail(error), failed.set())
            serve_queue(queue)

        monkeypatch.setattr(board.driver, "serve", serve_and_tell)
        next(runs)
        board.driver.exchange.cancelled.set()
        with pytest.raises(DeviceError, match="cancelled"):
            next(runs)


def check_stays_serial(rig, caplog, reason, level, line=None, routes=None):
    """Without Ethernet a run goes on and says why, unless Ethernet is required."""
    caplog.set_level(logging.INFO, "earlyvision.link")
    with connected(rig, line, routes=routes, required=False) as board:
        assert reason in board.driver.connection.why_serial
        assert check(board, JOBS[:1]) == ["serial"]
    [record] = (each for each in caplog.records if each.name.startswith("earlyvision.link"))
    assert record.levelno == level and reason in record.getMessage()
    refusal = pytest.raises(DeviceError, match=f"cannot use Ethernet, because .*{reason}")
    with refusal, connected(rig, line, routes=routes):
        pass


@pytest.mark.parametrize(
    ("board", "reason"), [(BOARD, "no Ethernet module answers"), ("icebreaker", "has no Ethernet")]
)
def test_a_board_with_no_module_uses_serial_without_a_warning(caplog, board, reason):
    with powered(board, "surface", module=False) as rig:
        check_stays_serial(rig, caplog, reason, logging.INFO)


@pytest.mark.parametrize(
    ("state", "reason"),
    [
        (PhyState.NO_CLOCK, "50 MHz clock"),
        (PhyState.NO_CABLE, "no cable"),
        (PhyState.WRONG_MODE, "full duplex"),
    ],
)
def test_a_fault_of_the_module_is_named(rig, caplog, state, reason):
    def report(packet):
        faulty = packet[:HEADER_BYTES] + bytes([state]) + packet[HEADER_BYTES + 1 :]
        return faulty if packet[0] == Command.ETHERNET else packet

    check_stays_serial(rig, caplog, reason, logging.WARNING, Tap(rig.port, on_reply=report))


def test_a_network_that_brings_no_reply_is_named(rig, caplog):
    rig.network.down = lambda _: []
    check_stays_serial(rig, caplog, "no reply reaches this computer", logging.WARNING)


def test_a_computer_with_no_ipv6_is_named(rig, caplog, tmp_path):
    unusable = [(socket.AF_UNIX, str(tmp_path / "absent"))]
    check_stays_serial(rig, caplog, "has IPv6 on", logging.WARNING, routes=lambda _: unusable)
