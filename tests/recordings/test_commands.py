"""Recordings, scans and calibrations through the verbs and their twins in Python."""

import copy
import json
import logging
import threading
import tracemalloc
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

import earlyvision
from earlyvision.cli import main
from earlyvision.files.read import read_depth
from earlyvision.networks.flow import sources as flow_sources
from earlyvision_sim import model

KITTI = """\
P0: 50 0 20 0 0 50 15 0 0 0 1 0
P1: 50 0 20 -5 0 50 15 0 0 0 1 0
P2: 50 0 20 0 0 50 15 0 0 0 1 0
P3: 50 0 20 -5 0 50 15 0 0 0 1 0
R0_rect: 1 0 0 0 1 0 0 0 1
Tr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 0
"""
TEXTURE = ndimage.gaussian_filter(np.random.default_rng(2).normal(128, 120, (30, 60)), 0.8).astype(np.uint8)
LEFT, RIGHT = TEXTURE[:, :40], TEXTURE[:, 4:44]
"""A wall at a disparity of 4, which is 1.25 metres away."""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("calib.txt").write_text(KITTI)
    Image.fromarray(LEFT).save("left.png")
    Image.fromarray(RIGHT).save("right.png")
    Image.fromarray(np.full((30, 40), 2000, np.uint16)).save("depth.png")


def run(line):
    return main([*line.split(), "--effort", "quick"])


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def distance(cloud):
    return np.median(earlyvision.read_scan(cloud)[:, 2])


def wall(maker, count, shape=(30, 40)):
    """A bag of a wall that is 2 metres away, with a hole in it."""
    for camera in "depth", "rgb":
        maker.info(f"/{camera}/camera_info", size=shape[::-1])
    for number in range(count):
        depth = np.random.default_rng(number).integers(1995, 2006, shape, np.uint16)
        depth[10:13, 10:13] = 0
        maker.image("/rgb/image", 33 * number, np.full((*shape, 3), (200, 100, 50), np.uint8), "rgb8")
        maker.image("/depth/image", 33 * number + 2, depth, "16UC1")
    return maker.save()


def clip(count):
    with earlyvision.VideoWriter("clip.mp4") as video:
        for number in range(count):
            video.write(TEXTURE[:, number : number + 40])


def test_a_bag_gives_files_and_clouds_that_python_gives_too(any_bag):
    bag = wall(any_bag, 2)
    assert run(f"surface {bag} -o filled --cloud clouds") == 0
    assert names("filled") == ["000000.png", "000001.png"]
    assert distance("clouds/000001.ply") == pytest.approx(2, abs=0.01)
    for frame in earlyvision.surface_from(bag, effort="quick"):
        assert np.array_equal(frame.result.depth, read_depth(Path(f"filled/{frame.name}.png")))
        assert np.array_equal(frame.cloud().points, earlyvision.read_scan(f"clouds/{frame.name}.ply"))
        assert frame.result.depth.all() and (frame.cloud().colours == (200, 100, 50)).all()


def test_a_bag_gives_a_bag(any_bag):
    bag, out = wall(any_bag, 2), f"out.{any_bag.kind}"
    assert run(f"surface {bag} -o {out}") == 0
    for before, after in zip(earlyvision.depth_frames(bag), earlyvision.depth_frames(out), strict=True):
        assert (after.stamp, after.camera) == (before.stamp, before.camera) and after.depth.all()


def test_a_ros_2_bag_can_be_a_folder(make_bag):
    assert run(f"surface {wall(make_bag(), 1)} -o out --format bag") == 0
    assert "metadata.yaml" in names("out")


def test_plots_go_to_a_video_and_frames_to_the_viewers_file(make_bag):
    assert run(f"surface {wall(make_bag(), 2)} -o filled --plot plots.mp4 --record seen.rrd") == 0
    assert len([*earlyvision.picture_frames("plots.mp4")]) == 2
    assert all(panel in Path("seen.rrd").read_bytes() for panel in (b"cloud", b"lines", b"confidence"))


def test_a_truncated_bag_gives_its_whole_frames_and_names_the_fault(make_bag, capsys, caplog):
    bag = wall(make_bag("bag"), 12)
    bag.write_bytes(bag.read_bytes()[: bag.stat().st_size // 2])
    assert run(f"surface {bag} -o filled --json") == earlyvision.InputError.exit_code
    out, err = capsys.readouterr()
    assert 3 <= json.loads(out)["frames"] == len(names("filled")) < 12
    assert "the whole frames before the fault were read" in err
    caplog.clear()
    assert len([*earlyvision.surface_from(bag, effort="quick")]) == len(names("filled"))
    assert any(each.levelno == logging.WARNING and "fault" in each.message for each in caplog.records)


def test_ten_times_the_frames_take_the_same_memory(make_bag, monkeypatch):
    def peak(count):
        bag = wall(make_bag("bag"), count, (72, 96))
        tracemalloc.start()
        try:
            assert run(f"surface {bag} -o filled --cloud clouds -q") == 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # The model is slow while memory is traced, so each frame is given the first one's result.
    solve, results = model.run, []
    monkeypatch.setattr(model, "run", lambda job: results.append(solve(job)) or results[0])
    assert run(f"surface {wall(make_bag('bag'), 1, (72, 96))} -o filled --cloud clouds") == 0
    monkeypatch.setattr(model, "run", lambda _: copy.deepcopy(results[0]))
    assert peak(80) < peak(8) + 72 * 72 * 96 * 5 / 2  # half of what keeping the frames would take


def test_a_recording_does_not_replace_other_pictures(make_bag, capsys):
    bag = wall(make_bag(), 1)
    Path("left.png").rename("000000.png")
    assert run(f"surface {bag} -o .") != 0 and "--overwrite" in capsys.readouterr().err
    assert np.array_equal(read_depth(Path("000000.png")), LEFT)
    assert run(f"surface {bag} -o . --overwrite") == 0


def test_a_scan_gives_dense_depth_in_metres():
    sideways = np.random.default_rng(3).uniform(-2, 2, (600, 2))
    np.column_stack([np.full(600, 5), sideways, np.zeros(600)]).astype("<f4").tofile("scan.bin")
    assert run("surface scan.bin --guide left.png --calibration calib.txt -o dense.pfm --cloud s.ply") == 0
    assert read_depth(Path("dense.pfm")) == pytest.approx(np.full((30, 40), 5), abs=0.01)
    [frame] = earlyvision.surface_from("scan.bin", "left.png", calibration="calib.txt", effort="quick")
    assert len(frame.cloud()) > 600 and np.array_equal(frame.cloud().points, earlyvision.read_scan("s.ply"))


def test_data_set_folders_are_read_as_they_are(capsys):
    for folder, file in {
        "tum/depth": "depth",
        "tum/rgb": "left",
        "k/image_2": "left",
        "k/image_3": "right",
    }.items():
        Path(folder).mkdir(parents=True)
        Path(folder, "0.png").write_bytes(Path(f"{file}.png").read_bytes())
    for stream in "depth", "rgb":
        Path(f"tum/{stream}.txt").write_text(f"1.5 {stream}/0.png\n")
    Path("k/calib.txt").write_text(KITTI)
    assert run("surface tum --calibration calib.txt -o filled --cloud desk") == 0
    assert distance("desk/0.ply") == pytest.approx(0.4)
    assert run("stereo k -o disparity --cloud road") == 0
    assert distance("road/0.ply") == pytest.approx(1.25, abs=0.05)
    assert run("surface tum -o tum/depth --overwrite") != 0 and "own frames" in capsys.readouterr().err


def test_a_depth_files_unit_is_stated_or_given(capsys):
    line = "surface depth.png --calibration calib.txt -o out.png --cloud out.ply"
    assert run(line) == 0 and "millimetres" in capsys.readouterr().err
    assert distance("out.ply") == pytest.approx(2)
    assert run(f"{line} --depth-unit 0.0002") == 0 and "millimetres" not in capsys.readouterr().err
    assert distance("out.ply") == pytest.approx(0.4)


def test_scattered_points_are_gridded_where_they_lie():
    x, y = np.random.default_rng(4).uniform(0, 30, (2, 400))
    np.savetxt("points.csv", np.column_stack([x, y, x - 15]), delimiter=",", header="x,y,z", comments="")
    assert run("surface points.csv --cell 1 -o grid.tif --cloud grid.ply") == 0
    points = earlyvision.read_scan("grid.ply")
    assert len(points) > 400 and np.median(abs(points[:, 0] - 15 - points[:, 2])) < 0.5
    with tifffile.TiffFile("grid.tif") as grid:
        assert grid.pages.first.tags["ModelTiepointTag"].value[3:5] == (x.min() - 0.5, y.max() + 0.5)


def test_a_calibrated_pair_gives_a_cloud():
    assert run("stereo left.png right.png --calibration calib.txt -o d.pfm --cloud room.ply") == 0
    assert distance("room.ply") == pytest.approx(1.25, abs=0.05)
    [frame] = earlyvision.stereo_from("left.png", "right.png", calibration="calib.txt")
    assert np.array_equal(frame.cloud().points, earlyvision.read_scan("room.ply"))


def test_a_stereo_bag_has_its_own_rig_and_is_not_rectified_twice(make_bag):
    maker = make_bag()
    for side, picture, baseline in ("left", LEFT, 0), ("right", RIGHT, 0.1):
        maker.info(f"/{side}/camera_info", baseline=baseline)
        maker.image(f"/{side}/image_rect", 0, np.ascontiguousarray(picture), "mono8")
    bag = maker.save()
    assert run(f"stereo {bag} -o out --cloud room.ply") == 0
    assert distance("room.ply") == pytest.approx(1.25, abs=0.05)
    lens = earlyvision.Camera(np.array([[50, 0, 20], [0, 50, 15], [0, 0, 1]]), (40, 30), [-0.3, 0, 0, 0])
    shift = np.eye(4)
    shift[0, 3] = -0.1
    [frame] = earlyvision.stereo_from(bag, calibration=earlyvision.Calibration(lens, lens, shift))
    assert np.array_equal(frame.result.disparity, read_depth(Path("out/000000.pfm")))


def test_a_video_gives_its_flow():
    clip(3)
    assert run("flow clip.mp4 -o motion --record seen.rrd") == 0
    assert names("motion") == ["000000.flo", "000001.flo"] and Path("seen.rrd").exists()
    flows = [frame.result.flow for frame in earlyvision.flow_from("clip.mp4", effort="quick")]
    assert np.median(flows, axis=(0, 1, 2)) == pytest.approx([-1, 0], abs=0.2)


def test_a_camera_drops_the_frames_that_would_wait(monkeypatch):
    ended = threading.Event()

    def pictures():
        yield from (earlyvision.PictureFrame(f"{number:06d}", number, LEFT) for number in range(200))
        ended.set()

    camera = earlyvision.Recording(Path("camera:0"), pictures, live=True)
    monkeypatch.setattr(flow_sources, "picture_frames", lambda *_, **__: camera)
    assert run("flow camera:0 -o motion") == 0
    assert ended.is_set() and len(names("motion")) < 50 and names("motion")[-1] == "000198.flo"


def test_a_viewer_with_no_display_is_refused_at_once(refusal, monkeypatch):
    clip(2)
    monkeypatch.setattr("sys.platform", "linux")
    for name in "DISPLAY", "WAYLAND_DISPLAY":
        monkeypatch.delenv(name, raising=False)
    assert "no display" in refusal("flow clip.mp4 -o motion --view", earlyvision.InputError.exit_code)


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("surface depth.png -o out.png --cloud out.ply", "--calibration"),
        ("stereo left.png right.png -o out.pfm --cloud out.ply", "--calibration"),
        ("surface scan.bin -o out.pfm", "--calibration"),
        ("surface depth.png -o out.png --topic /depth", "only a recording has topics"),
        ("surface depth.png -o out.bag", "only a bag gives a bag"),
        ("surface {bag} --guide left.png -o out", "--guide-topic"),
        ("surface {bag} --topic /other -o out", "/depth/image"),
        ("surface {bag} -o out --cloud out.ply", "name a folder"),
        ("surface {bag} depth.png -o out", "the only input"),
        ("flow {bag} -o out.mcap", "only `surface` writes a bag"),
    ],
)
def test_a_refusal_names_the_remedy(line, remedy, refusal, make_bag):
    Path("scan.bin").touch()
    assert remedy in refusal(line.format(bag=wall(make_bag(), 2)), earlyvision.InputError.exit_code)


def test_a_viewer_that_never_answers_is_an_error(capsys, monkeypatch):
    silent = MagicMock(**{"flush.side_effect": RuntimeError("timed out")})
    monkeypatch.setattr(earlyvision.Viewer, "_start_viewer", lambda _: None)
    monkeypatch.setattr(earlyvision.Viewer, "_new_stream", lambda _: silent)
    assert run("flow left.png right.png -o out.flo --view") == earlyvision.MissingToolError.exit_code
    assert capsys.readouterr().err == "earlyvision: the Rerun viewer does not answer; record to a file\n"


def test_points_that_the_colour_camera_does_not_see_are_grey(make_bag):
    bag = make_bag()
    bag.info("/depth/camera_info", "depth")
    bag.info("/rgb/camera_info", "colour")
    bag.transform("depth", "colour", (0.2, 0, 0))
    bag.image("/depth/image", 0, np.full((30, 40), 1000, np.uint16), "16UC1", "depth")
    bag.image("/rgb/image", 0, np.full((30, 40, 3), (255, 0, 0), np.uint8), "rgb8", "colour")
    [frame] = earlyvision.surface_from(bag.save(), effort="quick")
    colours = frame.cloud().colours.reshape(30, 40, 3)
    assert (colours[:, :10] == 200).all() and (colours[:, 10:] == (255, 0, 0)).all()


@pytest.mark.parametrize("inner", ["training", "sequences/00"])
def test_a_download_with_several_recordings_lists_them(inner):
    Path("kitti", inner, "image_2").mkdir(parents=True)
    for verb in earlyvision.surface_from, earlyvision.stereo_from, earlyvision.flow_from:
        with pytest.raises(earlyvision.InputError, match=f"name one of kitti/{inner}"):
            verb("kitti")
    assert len([*earlyvision.surface_from(".", effort="quick")]) == 3


def test_a_cloud_in_map_coordinates_names_its_origin(caplog):
    caplog.set_level("INFO")
    Path("map.csv").write_text("x,y,z\n500000,4100000,1\n500001,4100000,2\n500000,4100001,3\n")
    [frame] = earlyvision.surface_from("map.csv", effort="quick")
    assert frame.cloud().origin == (500000, 4100001, 0) and "from 500000, 4100001" in caplog.text


def test_a_scan_whose_guide_is_refused_is_not_blamed_on_its_calibration(caplog):
    caplog.set_level("INFO")
    rows, columns = np.indices((96, 128))
    near = (abs(rows - 50) < 30) & (columns % 31 < 15)
    depth = np.where((rows % 5 == 0) & (columns % 2 == 0), np.where(near, 8.0, 30.0) + 0.002 * rows, np.nan)
    earlyvision.surface(depth, np.roll(200 * near.astype(np.uint8), 2, axis=1), effort="quick")
    assert "common with a scan" in caplog.text and "register it" not in caplog.text


def test_another_calibration_does_not_bend_a_recordings_scan(caplog):
    for stream in "velodyne", "image_2":
        Path("drive", stream).mkdir(parents=True)
    Path("drive/calib.txt").write_text(KITTI)
    Path("other.txt").write_text(KITTI.replace("50", "100"))
    Image.fromarray(LEFT).save("drive/image_2/000000.png")
    y, z = np.mgrid[-2:2:0.1, -2:2:0.1].reshape(2, -1)
    np.column_stack([5 + 0 * y, y, z, 0 * y]).astype("<f4").tofile("drive/velodyne/000000.bin")
    [frame] = earlyvision.surface_from("drive", calibration="other.txt", effort="quick")
    assert frame.cloud().points[:, 0].min() == pytest.approx(-2, abs=0.11)
    assert "--calibration is not used" in caplog.text
