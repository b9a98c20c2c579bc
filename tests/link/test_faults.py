"""Seeded property tests of the driver against virtual boards, with the codec and without."""

import random
import struct
from contextlib import closing, contextmanager
from itertools import count

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from earlyvision.devices.board import BoardDevice
from earlyvision.diagnostics.demo import compare_with_model
from earlyvision.link.connection import Connection
from earlyvision.link.driver import Driver
from earlyvision.link.serial_port import SerialPort
from earlyvision_firmware.images import find_image
from earlyvision_hdl.spec.errors import DeviceError
from earlyvision_hdl.spec.job import Coding
from earlyvision_hdl.spec.packets import (
    CODED_READS,
    CODED_WRITES,
    DEFAULT_BAUD,
    FLAG,
    QUIET,
    WRITE_UNIT_WORDS,
    Command,
    frame,
)
from earlyvision_sim.model.surface.stimulus import random_job
from earlyvision_sim.virtual import serve_image
from earlyvision_sim.virtual.faults import Lossy, Tap

JOBS = [random_job(seed, 21, 37, steps=2) for seed in range(3)]
SEEDS = st.integers(0, 2**32)


def examples(number):
    return settings(
        derandomize=True, database=None, deadline=None, max_examples=number, phases=[Phase.generate]
    )


@contextmanager
def powered(image):
    with serve_image(image) as path, closing(SerialPort(path, DEFAULT_BAUD, 30)) as port:
        yield port


@pytest.fixture(scope="module", params=["icebreaker", "ulx3s-12f"])
def image(request):
    return find_image(request.param, "surface")


@pytest.fixture(scope="module")
def port(image):
    """One board meets every fault in turn, with no power cycle."""
    with powered(image) as port:
        yield port


def connect(transport, patience=4):
    connection = Connection(transport, "the board", baud=DEFAULT_BAUD, patience=patience)
    return BoardDevice("virtual", Driver(connection))


def check(board, jobs):
    """Whatever a sequence gives before it ends or fails is right."""
    for job, run in zip(jobs, board.run_all(jobs), strict=True):
        assert compare_with_model(job, run.result)[1] == 0


def at_request(number, action):
    requests = count()
    return lambda packet: action(packet) if next(requests) == number else None


@examples(3)
@given(SEEDS)
def test_a_lossy_line_changes_no_bit(port, seed):
    line = Lossy(port, 1e-4, seed)
    check(connect(line), [random_job(seed + n, 70, 121, steps=1) for n in range(2)])
    assert all(line.faults.values())


def test_a_last_reply_that_is_damaged_again_and_again_still_comes(port):
    damaged = count()

    def spoil(reply):
        return reply[1:] if reply[0] % 16 == Command.READ and next(damaged) < 15 else reply

    line = Tap(port, on_reply=spoil)
    check(connect(line, patience=2), [random_job(8, 3, 5)])
    assert next(damaged) > 15


@examples(8)
@given(st.integers(1, 45), SEEDS)
def test_the_next_job_is_right_after_a_killed_host_and_garbage(port, request_number, seed):
    def die(packet):
        rng = random.Random(seed)
        port.write(rng.randbytes(rng.randrange(3000)) + frame(packet)[: rng.randrange(12)])
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        check(connect(Tap(port, at_request(request_number, die))), JOBS * 2)
    check(connect(port), JOBS[:1])


FIRST_BYTES = [
    each.opcode_byte(coding) | flag for each in Command for coding in Coding for flag in (0, QUIET)
]
EDGES = [0, 31, 0xFFFF, 0xFF_FFF0, 0xFFFF_FFFF]


@st.composite
def malformed(draw):
    """Intact on the line, with any fields. Half of them are as long as they claim."""
    first = draw(
        st.sampled_from([Command.WRITE, *FIRST_BYTES])
        | st.sampled_from(CODED_WRITES + CODED_READS)
        | st.integers(0, 255)
    )
    words, address = draw(st.integers(0, 255)), draw(st.sampled_from(EDGES) | st.integers(0, 2**32 - 1))
    claimed = 2 * words * (WRITE_UNIT_WORDS if first in CODED_WRITES else first == Command.WRITE)
    length = draw(st.just(claimed) | st.integers(0, 1200))
    return struct.pack("<BBHI", first, words, 0, address) + random.Random(draw(SEEDS)).randbytes(length)


@examples(12)
@given(st.lists(malformed(), min_size=4, max_size=12))
def test_no_packet_hangs_the_board(port, packets):
    for packet in packets:
        port.write(bytes([FLAG]) + frame(packet))
    check(connect(port), JOBS[:1])


@pytest.mark.parametrize("command", [Command.WRITE, Command.RUN, Command.REOPEN, Command.READ])
@pytest.mark.parametrize("frame_number", [1, 2])
def test_a_reset_is_never_mistaken_for_a_finished_job(image, port, command, frame_number):
    runs = []

    def reset(packet):
        runs.extend([packet] * (packet[0] == Command.RUN))
        if packet[0] % 16 == command and len(runs) >= frame_number:
            tap.port = freshly_reset

    with powered(image) as freshly_reset:
        tap = Tap(port, reset)
        board = connect(tap)
        with pytest.raises(DeviceError, match="was reset during the job"):
            check(board, JOBS * 2)  # the third job may be loaded before the second runs
        check(board, JOBS[:1])
