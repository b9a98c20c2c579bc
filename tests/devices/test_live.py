"""Host time, dropped frames and overlapped files, through devices that events hold back."""

import json
import signal
import threading
import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from queue import Queue, SimpleQueue
from threading import Event, Semaphore, Thread

import numpy as np
import pytest
from PIL import Image

import earlyvision
from earlyvision.cli import main
from earlyvision.devices import opening
from earlyvision.devices.runs import Report, Run
from earlyvision.files import overlap, read
from earlyvision.networks.common.call import Call
from earlyvision.networks.common.live import MAX_IN_FLIGHT
from earlyvision.networks.common.sequence import Task, answers
from earlyvision_hdl.spec.errors import DeviceError, InputError
from earlyvision_sim import model

PATIENCE = 20
REPORT = Report("fake", 0, link="ethernet", board_seconds=1, host_seconds=100)
TEXTURE = np.random.default_rng(0).integers(1, 256, size=(12, 30), dtype=np.uint8).repeat(2, 0).repeat(2, 1)
PICTURES = [TEXTURE[:, n : n + 40] for n in range(6)]
BAD = -1


class Board:
    """As a real one does, it draws on its jobs in a thread, and holds up to five."""

    identity = None

    def __init__(self, work=model.run):
        self.work, self.taken, self.busy = work, SimpleQueue(), False

    def run(self, job):
        return Run(self.work(job), REPORT)

    def run_all(self, jobs):
        held = Queue(5)

        def feed():
            try:
                for job in jobs:
                    self.taken.put(job)
                    held.put([job])
                held.put(None)
            except Exception as error:
                held.put(error)

        Thread(target=feed, daemon=True).start()
        self.busy = True
        try:
            while item := held.get(timeout=PATIENCE):
                if isinstance(item, Exception):
                    raise item
                yield item[0] if isinstance(item[0], InputError) else self.run(item[0])
        finally:
            self.busy = False


class Camera:
    """It shows numbers in one buffer. `show` returns once the sequence has asked for the frame after them."""

    def __init__(self):
        self._coming, self._taken, self.closed = SimpleQueue(), Semaphore(0), Event()

    def __iter__(self):
        buffer = np.zeros(1, int)
        try:
            while (value := self._coming.get(timeout=PATIENCE)) is not None:
                if isinstance(value, Exception):
                    raise value
                buffer[:] = value
                yield buffer
                buffer[:] = 999
                self._taken.release()
        finally:
            self.closed.set()

    def queue(self, value):
        self._coming.put(value)

    def show(self, *values):
        for value in values:
            self.queue(value)
            assert self._taken.acquire(timeout=PATIENCE)


def echo(frame):
    if frame[0] == BAD:
        raise InputError("it is bad")
    return Task([int(frame[0])], lambda run: run)


def echoes(frames, device, pose=echo, drop_frames=True):
    return answers(frames, pose, "surface", device, board="", link="auto", drop_frames=drop_frames)


def values(results):
    return [each and each.result for each in results]


def started(camera, device):
    results = echoes(camera, device)
    Thread(target=camera.show, args=[0]).start()
    assert next(results).result == device.taken.get() == 0
    for thread in threading.enumerate():
        if "(show)" in thread.name:
            thread.join()
    return results


def threads(name="earlyvision-"):
    return [each for each in threading.enumerate() if each.name.startswith(name)]


@pytest.fixture(autouse=True)
def no_thread_is_left():
    yield
    for thread in threads():
        thread.join(PATIENCE)
    assert not threads()


def test_a_slow_device_is_given_only_a_few_frames_and_then_the_newest(caplog):
    gate, camera = Semaphore(1), Camera()
    device = Board(lambda job: gate.acquire(timeout=PATIENCE) and job)
    results, first = started(camera, device), list(range(1, MAX_IN_FLIGHT + 1))
    for number in first:
        camera.show(number)
        assert device.taken.get(timeout=PATIENCE) == number
    camera.show(*range(MAX_IN_FLIGHT + 1, 10))
    camera.queue(None)
    for number in first:
        gate.release()
        assert next(results).result == number
    gate.release()
    assert values(results) == [None] * (8 - MAX_IN_FLIGHT) + [9]
    assert not caplog.text


def test_a_slow_consumer_gets_the_newest_result():
    camera, device = Camera(), Board(int)
    results = started(camera, device)
    camera.show(*range(1, 8))
    camera.queue(None)
    for thread in threads():
        thread.join(PATIENCE)
    assert values(results) == [None] * 6 + [7]


def test_a_bad_frame_warns_and_a_failing_source_comes_after_its_frames(caplog):
    camera = Camera()
    results = started(camera, Board(int))
    camera.show(BAD)
    assert next(results) is None and "frame 1 has no result: it is bad" in caplog.text
    camera.show(2)
    camera.queue(OSError("unplugged"))
    assert next(results).result == 2
    with pytest.raises(OSError, match="unplugged"):
        next(results)


def test_a_failing_device_ends_the_sequence_while_the_source_is_silent():
    def work(job):
        if job:
            raise DeviceError("it is silent")
        return job

    camera = Camera()
    results = started(camera, Board(work))
    camera.show(1)
    with pytest.raises(DeviceError, match="silent"):
        next(results)
    camera.queue(2)
    assert camera.closed.wait(PATIENCE)


@pytest.mark.parametrize("interrupt", [False, True])
def test_closing_or_ctrl_c_frees_the_device_while_the_source_is_silent(interrupt):
    camera, device = Camera(), Board(int)
    results = started(camera, device)
    if interrupt:
        usual = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            with pytest.raises(KeyboardInterrupt):
                threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
                next(results)
        finally:
            signal.signal(signal.SIGINT, usual)
    results.close()
    assert not device.busy and not threads("earlyvision-results") and not camera.closed.is_set()
    camera.queue(1)
    assert camera.closed.wait(PATIENCE)


@pytest.mark.parametrize("device", ["model", Board()])
def test_each_sequence_keeps_its_places_and_ends_with_the_last_frame(device):
    options = {"device": device, "effort": "quick", "drop_frames": True}
    flows = list(earlyvision.flow_sequence(PICTURES, **options))
    assert len(flows) == len(PICTURES) - 1
    assert all(abs(np.median(each.flow[..., 0]) + 1) < 0.1 for each in flows if each) and flows[-1]
    pairs = list(zip(PICTURES, PICTURES[2:], strict=False))
    for results in (
        list(earlyvision.stereo_sequence(pairs, disparities=8, **options)),
        list(earlyvision.surface_sequence(pairs, **options)),
    ):
        assert len(results) == len(pairs) and results[-1]


@pytest.fixture
def spend(monkeypatch):
    """Replace each thread's CPU clock with one that moves only when it is told to."""
    clock = threading.local()
    monkeypatch.setattr(time, "thread_time", lambda: getattr(clock, "now", 0))
    return lambda seconds: setattr(clock, "now", time.thread_time() + seconds)


class Blank:
    engine = "surface"


def test_host_time_has_posing_and_answering_once_and_not_the_source_or_the_device(spend):
    def pose(frame):
        spend(2)
        return Task([Blank()] * 3, lambda *runs: spend(3) or runs[-1])

    device, frames = Board(lambda job: spend(1000)), (spend(1000) for _ in range(4))
    assert [each.report.host_seconds for each in echoes(frames, device, pose, False)] == [105] * 4
    call = Call(lambda engine: spend(1000) or nullcontext(device))
    assert pose(None).solve(call).report.host_seconds == 105
    assert call.finish(Run(0, replace(REPORT, host_seconds=None))).report.host_seconds is None


POINTS, BITS = np.random.default_rng(0).normal(size=(8, 2)), np.array([[1, -1, 1, 1]])
CALLS = {
    "surface": [PICTURES[0]],
    "membrane": [PICTURES[0][0]],
    "stereo": PICTURES[:2],
    "flow": PICTURES[:2],
    "match": [POINTS, POINTS],
    "structure": [np.arange(8) // 4, POINTS],
    "apply": [np.eye(2), POINTS],
    "learn": [POINTS, POINTS],
    "learn_filter": [[(TEXTURE, TEXTURE)], 3],
    "recall": [BITS, BITS],
    "hopfield": [np.eye(2), [1, 0]],
}


@pytest.fixture
def links(monkeypatch):
    """Make every name open a `Board`, and note the link that was asked for."""
    asked = []
    monkeypatch.setattr(
        opening, "open_device", lambda name, link, **_: asked.append(link) or nullcontext(Board())
    )
    return asked


@pytest.mark.parametrize("name", CALLS)
def test_every_call_passes_its_link_on_and_adds_its_host_time(links, name):
    report = getattr(earlyvision, name)(*CALLS[name], device="fake", link="serial").report
    assert links == ["serial"] and 0 < report.host_seconds - 100 * report.board_seconds < 50


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for number, picture in enumerate(PICTURES):
        Image.fromarray(picture).save(f"in/{number}.png")


@pytest.mark.parametrize(
    ("words", "frames"), [("surface in -o out", 6), ("flow in/0.png in/1.png -o o.flo", 1)]
)
def test_json_has_totals_that_leave_the_files_out(folder, links, spend, monkeypatch, capfd, words, frames):
    decode, encode = read.imagecodecs.png_decode, read.imagecodecs.png_encode
    monkeypatch.setattr(read.imagecodecs, "png_decode", lambda *given: spend(7) or decode(*given))
    monkeypatch.setattr(
        read.imagecodecs, "png_encode", lambda *given, **rest: spend(7) or encode(*given, **rest)
    )
    assert (
        main(f"{words} --confidence c{'.png' * (frames == 1)} --effort quick --link ethernet --json".split())
        == 0
    )
    figures = json.loads(capfd.readouterr().out)
    assert links == [figures["link"]] == ["ethernet"]
    assert (figures["board_seconds"], figures["host_seconds"]) == (frames, 100 * frames)


def test_files_are_read_and_written_while_the_device_runs(folder, monkeypatch):
    reads, runs = [Event() for _ in PICTURES], [Event() for _ in PICTURES]
    decode, run, write_all = read.read_marked_depth, model.run, overlap.write_all

    def reading(path):
        reads[int(path.stem)].set()
        return decode(path)

    def running(job):
        number = sum(each.is_set() for each in runs)
        assert all(each.wait(PATIENCE) for each in reads[: number + 2])
        assert not any(each.is_set() for each in reads[number + 3 :])
        runs[number].set()
        return run(job)

    def writing(files):
        assert all(each.wait(PATIENCE) for each in runs[: int(next(iter(files)).stem) + 2])
        write_all(files)

    monkeypatch.setattr(read, "read_marked_depth", reading)
    monkeypatch.setattr(model, "run", running)
    monkeypatch.setattr(overlap, "write_all", writing)
    assert main(["surface", "in", "-o", "out", "--effort", "quick"]) == 0
    assert len(list(Path("out").iterdir())) == len(PICTURES)


@pytest.mark.parametrize("failing", [2, 5])
def test_nothing_is_written_after_a_write_fails(folder, monkeypatch, capfd, failing):
    write_all = overlap.write_all

    def writing(files):
        if Path(f"out/{failing}.png") in files:
            raise InputError("the disk is full")
        write_all(files)

    monkeypatch.setattr(overlap, "write_all", writing)
    assert main(["surface", "in", "-o", "out", "--effort", "quick"]) == 2
    assert len(list(Path("out").iterdir())) == failing and "disk is full" in capfd.readouterr().err
