"""Recordings and live sources: folders on the command line, and iterators in Python."""

import json
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import earlyvision
from earlyvision.cli import main
from earlyvision.diagnostics.demo import compare_with_model
from earlyvision.files.listing import listed, partners
from earlyvision.link.serial_port import SerialPort
from earlyvision.networks.common.steady import Steady
from earlyvision.networks.surface.api import Problem
from earlyvision_hdl.spec import networks
from earlyvision_sim import scenes

SCENE = scenes.steps(24, 32)
NAMES = ["1", "2", "9", "10"]
TEXTURE = np.random.default_rng(0).integers(256, size=(12, 30), dtype=np.uint8).repeat(2, 0).repeat(2, 1)


def depth(seed, scene=SCENE, noise=5):
    return np.rint(scene.truth + np.random.default_rng(seed).normal(0, noise, scene.truth.shape)).astype(
        np.uint16
    )


DEPTHS = [depth(seed) for seed in range(len(NAMES))]
PICTURES = [TEXTURE[:, n : n + 40] for n in range(len(NAMES) + 3)]


def save(folder, frames, names=NAMES):
    Path(folder).mkdir(exist_ok=True)
    for name, pixels in zip(names, frames, strict=False):
        Image.fromarray(pixels).save(f"{folder}/{name}.png")


def load(folder):
    return [
        np.load(path) if path.suffix == ".npy" else np.array(Image.open(path))
        for path in listed([Path(folder)], [".png", ".npy"])
    ]


def command(line):
    return main(line.split())


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("depth", DEPTHS)
    save("colour", [SCENE.guide] * len(NAMES))
    save("left", PICTURES)
    save("right", PICTURES[3:])


def test_a_count_after_a_dot_is_no_fraction():
    names = [Path(f"take1.{number}.png") for number in range(12)]
    assert listed(names[::-1], []) == names


@pytest.mark.parametrize(
    ("frames", "others", "expected"),
    [
        ("cam0_0 cam0_2 cam0_3", "cam1_00 cam1_01 cam1_03", "cam1_00 - cam1_03"),
        ("3 4 5", "5 6 7", "- - 5"),
        ("7.02 7.05 7.08 7.11", "6.99 7.025 7.075 7.11", "7.025 - 7.075 7.11"),
        ("100000000 100000033", "99999970 100000003 100000036", "100000003 100000036"),
        ("d5", "c4 c5", "c5"),
        ("a b", "x y", "x y"),
    ],
)
def test_frames_are_paired_by_number_or_time(frames, others, expected):
    found = partners(
        *([Path(f"{name}.png") for name in names.split()] for names in (frames, others)), "guides"
    )
    assert " ".join(path.stem if isinstance(path, Path) else "-" for path in found) == expected


def test_two_recordings_in_one_folder_are_told_apart(capfd):
    save("both", DEPTHS[:2], ["f0.depth", "f1.depth"])
    save("both", [SCENE.guide] * 2, ["f0.colour", "f1.colour"])
    assert command("flow both -o out") == 2
    assert "two recordings, f*.colour.png and f*.depth.png" in capfd.readouterr().err
    assert command("surface both/f0.depth.png both/f1.depth.png --guide both -o out") == 0
    np.testing.assert_array_equal(load("out")[0], earlyvision.surface(DEPTHS[0], SCENE.guide))


def test_one_hot_pixel_does_not_dim_the_later_frames():
    frames = [each * np.uint16(16) + 1 for each in PICTURES[:4]]
    frames[0][0, 0] = 65535
    *_, last = earlyvision.flow_sequence(frames, effort="quick")
    np.testing.assert_array_equal(last, earlyvision.flow(*frames[2:], effort="quick"))


def test_an_item_of_the_wrong_form_is_a_bad_frame():
    items = [[DEPTHS[0], SCENE.guide], (DEPTHS[0], SCENE.guide, 1), None, DEPTHS[0].tolist()]
    assert [each is None for each in earlyvision.surface_sequence(items)] == [False, True, True, False]
    assert list(earlyvision.stereo_sequence([None])) == [None]


@pytest.mark.parametrize("engine", [*networks.NETWORKS][1:])
def test_every_engine_runs_from_each_third_of_the_frame_store(engine):
    with earlyvision.open_device("virtual", engine=engine) as device:
        jobs = networks.load(networks.NETWORKS[engine].stimulus)(device.identity.limits)
        job = list(jobs.values())[1]
        assert [compare_with_model(job, run.result)[1] for run in device.run_all([job] * 3)] == [0, 0, 0]


def test_numbers_and_time_stamps_go_by_value():
    names = ["f2.png", "F9.PNG", "f10.png", "t1.25.png", "t1.5.png", "t12.png"]
    for name in [*names, "notes.txt", "._f2.png"]:
        Path(name).touch()
    assert [path.name for path in listed([Path()], [".png"])] == names


@pytest.mark.parametrize(
    "inputs",
    [
        "depth --guide colour",
        "depth/1.png depth/10.png depth/2.png depth/9.png --guide colour",
        "depth --guide colour/1.png",
        "depth --guide colour/1.png colour/10.png colour/2.png colour/9.png",
    ],
)
def test_a_folder_gives_what_the_iterator_does(capfd, inputs):
    assert command(f"surface {inputs} -o out/new --lines lines --json") == 0
    results = list(earlyvision.surface_sequence(((each, SCENE.guide) for each in DEPTHS), lines=True))
    np.testing.assert_array_equal(load("out/new"), [result.depth for result in results], strict=True)
    np.testing.assert_array_equal(load("lines"), [255 * result.lines for result in results])
    np.testing.assert_array_equal(results[0].depth, earlyvision.surface(DEPTHS[0], SCENE.guide).depth)
    out, err = capfd.readouterr()
    assert json.loads(out)["frames"] == 4 and "4/4" in err


def test_flow_goes_from_each_frame_to_the_next():
    assert (
        command("flow left/1.png left/10.png -o out left/2.png left/9.png --format npy --effort quick") == 0
    )
    np.testing.assert_array_equal(load("out"), list(earlyvision.flow_sequence(PICTURES[:4], effort="quick")))
    np.testing.assert_allclose(np.median(load("out"), axis=(1, 2)), [[-1, 0]] * 3, atol=0.1)


@pytest.mark.parametrize(
    "inputs", ["left right", "left/1.png left/2.png left/9.png left/10.png --right right"]
)
def test_stereo_pairs_the_eyes(inputs):
    assert command(f"stereo {inputs} -o out --format npy --disparities 8") == 0
    pairs = zip(PICTURES, PICTURES[3:], strict=False)
    np.testing.assert_array_equal(load("out"), list(earlyvision.stereo_sequence(pairs, disparities=8)))
    np.testing.assert_allclose(np.median(load("out"), axis=(1, 2)), 3, atol=0.2)


def test_a_filter_is_applied_to_a_folder():
    operator = earlyvision.learn_filter([(TEXTURE, TEXTURE / 2)], window=3, effort="quick").operator
    operator.save("filter.npz")
    assert command("apply filter.npz left -o out") == 0
    np.testing.assert_array_equal(load("out"), [earlyvision.apply(operator, each) for each in PICTURES[:4]])


@pytest.mark.parametrize("device", ["model", "virtual --board icebreaker", "virtual --board ulx3s-12f"])
def test_bad_frames_are_reported_and_the_others_kept_over_one_connection(capfd, monkeypatch, device):
    Path("depth/3.png").write_text("cut short")
    large = depth(5, scenes.steps(100, 128))  # over a third of an iCEBreaker's memory
    save("depth", [0 * DEPTHS[0], np.tile(DEPTHS[0], 41), large], ["0", "4", "5"])
    connections, connect = [], SerialPort.__init__
    monkeypatch.setattr(SerialPort, "__init__", lambda *words: connections.append(connect(*words)))
    assert command(f"surface depth -o out --effort quick --device {device} --json") == 2

    frames = [*DEPTHS[:2], np.tile(DEPTHS[0], 41), large, *DEPTHS[2:]]
    expected, bad = list(earlyvision.surface_sequence(frames, effort="quick")), ["0", "3"]
    if device != "model":
        bad, expected = [*bad, "4"], expected[:2] + expected[3:]
    for kept, result in zip(load("out"), expected, strict=True):
        np.testing.assert_array_equal(kept, result.depth)
    out, err = capfd.readouterr()
    assert json.loads(out)["failed"] == [f"depth/{name}.png" for name in bad]
    assert "no samples" in err and "damaged" in err and f"{len(bad)} of 8 frames" in err
    assert len(connections) == (device != "model")


def test_a_frame_without_its_guide_fails_alone(capfd):
    Path("colour/2.png").unlink()
    assert command("surface depth --guide colour -o out") == 2
    assert len(load("out")) == 3 and "depth/2.png: none of the guides" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("surface depth -o depth", "also an input"),
        ("surface depth -o out.png", "name a folder"),
        ("surface depth left -o out", "two outputs"),
        ("surface depth -o out --lines out", "two outputs"),
        ("surface depth --guide colour/1.png left/1.png -o out", "cannot be paired"),
        ("surface depth --guide depth -o out", "but the frames themselves"),
        ("surface depth --guide absent -o out", "no such file"),
        ("surface depth/1.png -o out.png --format npy", "for a sequence"),
        ("flow left/1.png -o out.flo", "two frames"),
        ("stereo left/1.png left/2.png right/1.png -o out", "after --right"),
        ("stereo left right -o out --disparities 0", "outside the limit"),
    ],
)
def test_a_sequence_that_cannot_work_is_refused_at_once(capfd, words, cause):
    assert command(f"{words} --device ./absent-port") == 2
    assert cause in capfd.readouterr().err


def test_ctrl_c_leaves_only_whole_files():
    save("depth", [DEPTHS[0]] * 300, range(300))
    line = "-m earlyvision surface depth -o out --lines lines --device virtual --board icebreaker -q"
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with subprocess.Popen(
        [sys.executable, *line.split()], stderr=subprocess.PIPE, preexec_fn=heed
    ) as process:
        while not Path("out/1.png").exists():
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1] == b"earlyvision: interrupted\n"
    assert process.returncode == 130
    assert sorted(path.name for path in Path("out").iterdir()) == sorted(
        path.name for path in Path("lines").iterdir()
    )
    assert 1 <= len(load("out")) < 300
    assert all(np.array_equal(each, load("out")[0]) for each in load("out"))


def test_memory_does_not_grow_with_length():
    program = "import resource, sys; from earlyvision.cli import main; assert not main(sys.argv[1:]); "
    program += "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
    peaks = {}
    for length in (10, 100):
        save(f"in{length}", [depth(0, scenes.steps(120, 160))] * length, range(length))
        words = ["surface", f"in{length}", "-o", f"out{length}", "--effort", "quick", "-q"]
        peaks[length] = int(subprocess.check_output([sys.executable, "-c", program, *words]))
    assert peaks[100] < 1.02 * peaks[10], peaks


def test_a_live_source_may_reuse_its_buffer_go_blank_and_fail(caplog):
    def camera():
        buffer = DEPTHS[0].copy()
        for each in (*DEPTHS[:2], 0, DEPTHS[2]):
            buffer[:] = each
            yield buffer
        raise OSError("unplugged")

    results = []
    with pytest.raises(OSError, match="unplugged"):
        results.extend(
            earlyvision.surface_sequence(camera(), device="virtual", board="icebreaker", effort="quick")
        )
    assert results.pop(2) is None and "frame 2 has no result" in caplog.text
    np.testing.assert_array_equal(results, list(earlyvision.surface_sequence(DEPTHS[:3], effort="quick")))


def test_a_board_takes_no_other_job_until_its_sequence_is_closed():
    with earlyvision.open_device("virtual", board="icebreaker") as device:
        results = earlyvision.surface_sequence(DEPTHS, device=device)
        first = next(results)
        with pytest.raises(earlyvision.DeviceError, match="busy with a sequence"):
            earlyvision.surface(DEPTHS[0], device=device)
        results.close()
        np.testing.assert_array_equal(earlyvision.surface(DEPTHS[0], device=device), first)


@pytest.mark.parametrize("link", ["serial", "ethernet"])
@pytest.mark.parametrize("drop_frames", [False, True])
def test_closing_a_board_ends_its_sequence_at_once(link, drop_frames):
    def camera():
        while True:
            yield DEPTHS[0][:8, :12]
            time.sleep(0.02)

    with earlyvision.open_device("virtual", board="ulx3s-12f", link=link) as device:
        results = earlyvision.surface_sequence(
            camera(), device=device, effort="quick", drop_frames=drop_frames
        )
        next(results)
        start = time.monotonic()
    assert time.monotonic() - start < 4
    with pytest.raises(earlyvision.DeviceError, match="has been closed"):
        list(results)


@pytest.mark.parametrize("scale", [np.uint16(1), np.float32(0.001)])
def test_what_moves_on_one_side_does_not_make_the_other_flicker(scale):
    still = depth(0, scenes.steps(48, 128))
    frames = [still.copy() for _ in range(4)]
    for number, each in enumerate(frames):
        each[10:30, 104:124] = 2600 - 150 * number
        each[:, 128 - 8 * number :] = 0

    def flicker(results):
        return np.abs(np.diff([result.unrounded[:, :32] / scale for result in results], axis=0)).mean()

    alone = flicker(earlyvision.surface(each * scale) for each in frames)
    assert flicker(earlyvision.surface_sequence(each * scale for each in frames)) < alone / 2


@pytest.mark.parametrize("scale", [np.uint16(1), np.float32(0.001)])
def test_a_frame_unlike_the_last_has_its_own_parameters_and_its_whole_range(scale):
    steady, scene = Steady(), scenes.steps(48, 64)
    for frame in (
        np.full((48, 64), 7, np.uint16),
        depth(0, scene, noise=1),
        depth(1, scene) * np.uint16(9),
        depth(2, scene),
    ):
        held, own = Problem.pose(frame * scale, steady=steady), Problem.pose(frame * scale)
        assert own.units.step <= held.units.step < 4 * own.units.step
        np.testing.assert_allclose(held.units.to_depth(held.job.samples), frame * scale, atol=held.units.step)
    *_, last = earlyvision.surface_sequence([depth(0, scene, noise=0) * scale, frame * scale])
    assert scene.error(last.unrounded / scale) < 1.1 * scene.error(earlyvision.surface(frame).unrounded)
