"""The driver and the devices, against the virtual board."""

import os
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from earlyvision.devices.opening import VIRTUAL_PATIENCE_SECONDS, open_device
from earlyvision.link.connection import Connection
from earlyvision.link.driver import Driver
from earlyvision.link.serial_port import SerialPort
from earlyvision_hdl.spec.errors import DeviceError, InputError
from earlyvision_hdl.spec.job import Extent, Program
from earlyvision_hdl.spec.packets import (
    DEFAULT_BAUD,
    HEADER_BYTES,
    Command,
    JobState,
    MemoryState,
    Request,
    frame,
)
from earlyvision_hdl.spec.script import Script
from earlyvision_sim import model
from earlyvision_sim.model.surface.stimulus import random_job
from earlyvision_sim.virtual import serve
from earlyvision_sim.virtual.faults import Lossy, Tap

BOARD = "icebreaker"
JOB = random_job(1, 45, 61)
HALT = Program([(0, Script().assemble())], entry=0, reads=[Extent(0, 1)], max_cycles=1000)


@pytest.fixture
def path():
    with serve(BOARD, "surface") as path:
        yield path


@pytest.fixture
def port(path):
    with closing(SerialPort(path, DEFAULT_BAUD, VIRTUAL_PATIENCE_SECONDS)) as port:
        yield port


@pytest.fixture
def silent_path():
    ends = os.openpty()
    yield os.ttyname(ends[1])
    for end in ends:
        os.close(end)


def connect(transport, patience=5):
    return Driver(Connection(transport, "the board", baud=DEFAULT_BAUD, patience=patience))


def assert_right(result, job):
    expected = model.run(job)
    np.testing.assert_array_equal(result.surface, expected.surface)
    np.testing.assert_array_equal(result.lines, expected.lines)


def run(driver, job=JOB):
    return job.decode(driver.run(job.compile(driver.identity.limits)).reads)


def rewriting(command, offset, data):
    def on_reply(packet):
        at = HEADER_BYTES + offset
        return packet[:at] + data + packet[at + len(data) :] if packet[0] == command else packet

    return on_reply


def test_the_virtual_board_equals_the_model_and_reports_each_job(capsys):
    with open_device("virtual", engine="surface", board=BOARD, progress=True) as device:
        for job in (JOB, random_job(6, 1, 7)):
            done = device.run(job)
            assert_right(done.result, job)
            program, report = job.compile(device.identity.limits), done.report
            assert 0 < report.cycles <= program.max_cycles
            assert 0 < report.bytes_sent - sum(words.nbytes for _, words in program.writes) < 8000
            assert report.bytes_received > done.result.surface.nbytes
    assert (report.device, report.clock_hz, report.baud) == (
        "virtual",
        device.identity.clock_hz,
        DEFAULT_BAUD,
    )
    assert device.identity.board == BOARD
    output = capsys.readouterr()
    assert not output.out
    assert all(phase in output.err for phase in ("upload", "run", "download"))


def test_the_model_needs_no_amaranth():
    program = """
import sys
from earlyvision import open_device
from earlyvision_sim.model.surface.stimulus import random_job
with open_device(engine="surface") as device:
    report = device.run(random_job(0, 2, 3)).report
print(device.identity, report.device, report.cycles, "amaranth" in sys.modules)
"""
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert printed.stdout == "None model None False\n"


def test_a_hopeless_line_fails_and_the_next_job_is_right(port):
    line = Lossy(port, 0, seed=1)
    driver = connect(line, patience=1)
    line.rate = 0.01
    with pytest.raises(DeviceError, match="cable"):
        run(driver)
    assert_right(run(connect(port)), JOB)


def test_a_job_runs_once_when_every_request_arrives_twice(port):
    program = JOB.compile(connect(port).identity.limits)
    reads = connect(Tap(port, on_request=lambda packet: port.write(frame(packet)))).run(program).reads
    assert_right(JOB.decode(reads), JOB)


def test_a_job_taken_over_by_another_program_is_noticed(port):
    def intrude(packet):
        if packet[0] == Command.ABORT:
            intrude.token = int.from_bytes(packet[4:6], "little") ^ 1
        if packet[0] == Command.READ:
            port.write(frame(Request(Command.ABORT, intrude.token).pack(0)))

    with pytest.raises(DeviceError, match="another program"):
        connect(Tap(port, intrude)).run(HALT)


def test_an_engine_past_its_clocks_is_hung_and_the_next_job_is_right(port):
    driver = connect(port)
    endless = random_job(0, 90, 121, steps=400, levels=1).compile(driver.identity.limits)
    with pytest.raises(DeviceError, match="has not finished"):
        driver.run(replace(endless, max_cycles=1000))
    assert_right(run(driver), JOB)


def test_a_counter_that_stands_still_is_hung(port):
    def freeze(packet):
        done = packet[0] == Command.STATUS and packet[HEADER_BYTES] == JobState.DONE
        return rewriting(Command.STATUS, 0, bytes([JobState.RUNNING]))(packet) if done else packet

    with pytest.raises(DeviceError, match="has not finished"):
        connect(Tap(port, on_reply=freeze), patience=1).run(HALT)


@pytest.mark.parametrize(
    ("on_reply", "message"),
    [
        (
            rewriting(Command.IDENTIFY, 0, b"\x63\x00"),
            "protocol version 99.*`earlyvision flash icebreaker surface`",
        ),
        (rewriting(Command.STATUS, 1, bytes([MemoryState.FAULT])), "fault in its memory"),
        (rewriting(Command.STATUS, 1, bytes([MemoryState.STARTING])), "does not become ready"),
        (lambda packet: packet[:HEADER_BYTES] if packet[0] == Command.READ else packet, "could not read"),
        (lambda packet: b"not a reply", "sends bytes but no reply"),
    ],
    ids=["version", "fault", "starting", "unread", "stranger"],
)
def test_a_board_that_cannot_be_used_is_named(port, on_reply, message):
    with pytest.raises(DeviceError, match=message):
        connect(Tap(port, on_reply=on_reply), patience=1).run(HALT)


def refusal(name, engine="surface", **options):
    with pytest.raises(DeviceError) as caught, open_device(name, engine=engine, **options):
        pass
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_the_wrong_engine_is_named_and_the_port_is_freed(path):
    assert "holds the surface engine, not flow" in refusal(path, "flow")
    with open_device(path, engine="surface") as device:
        assert device.identity.board == BOARD


def test_a_port_cannot_be_shared(path, port):
    assert "in use by another program" in refusal(path)


def test_a_port_that_is_absent_or_a_plain_file_is_named(tmp_path):
    assert "does not exist" in refusal(str(tmp_path / "absent"))
    (tmp_path / "file").write_text("kept")
    assert "cannot be opened as a serial port" in refusal(str(tmp_path / "file"))
    assert (tmp_path / "file").read_text() == "kept"


def test_a_silent_port_is_named(silent_path):
    assert "does not answer" in refusal(silent_path)


def test_an_impossible_baud_rate_is_refused(silent_path):
    with pytest.raises(InputError, match="not positive"), open_device(silent_path, engine="surface", baud=0):
        pass
    assert "cannot run at" in refusal(silent_path, baud=10**12)


def test_an_unplugged_port_is_named():
    board_end, host_end = os.openpty()
    with closing(SerialPort(os.ttyname(host_end), DEFAULT_BAUD, 1)) as port:
        os.close(board_end)
        os.close(host_end)
        with pytest.raises(DeviceError, match="stopped working"):
            connect(port)
