"""Videos, cameras, and the folders of TUM and KITTI."""

import av
import imagecodecs
import numpy as np
import pytest

from earlyvision import InputError
from earlyvision.recordings.api import depth_frames, picture_frames, stereo_frames
from earlyvision.recordings.kinds import is_recording

PICTURES = np.random.default_rng(4).integers(0, 256, (30, 32, 48, 3), np.uint8)


def film(path, rotation=0, **options):
    with av.open(path, "w", options=options) as container:
        codec, layout = ("ffv1", "bgr0") if path.suffix == ".mkv" else ("png", "rgb24")
        stream = container.add_stream(codec, 10, width=48, height=32, pix_fmt=layout)
        if rotation:
            stream.set_display_rotation(rotation)
        for picture in PICTURES:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())
    return path


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(imagecodecs.png_encode(content) if path.suffix == ".png" else content)


@pytest.mark.parametrize("turns", [0, 1, -1])
def test_a_video_is_turned_upright(tmp_path, turns):
    recording = picture_frames(film(tmp_path / "clip.mov", 90 * turns))
    frames = list(recording)
    assert recording.count == 30 and frames[3].stamp == 300_000_000
    assert np.array_equal([frame.picture for frame in frames], np.rot90(PICTURES, turns, (1, 2)))


@pytest.mark.parametrize("suffix", ["mov", "mkv", "avi"])
def test_a_truncated_video_gives_its_whole_frames(tmp_path, suffix):
    path = film(tmp_path / f"clip.{suffix}", **({"movflags": "faststart"} if suffix == "mov" else {}))
    assert not any(isinstance(frame, InputError) for frame in picture_frames(path))
    path.write_bytes(path.read_bytes()[:80_000])
    *frames, fault = picture_frames(path)
    assert "truncated" in str(fault) and len(frames) > 12
    assert np.array_equal([frame.picture for frame in frames], PICTURES[: len(frames)])


def test_two_videos_are_a_stereo_pair_and_neither_is_depth(tmp_path):
    path = film(tmp_path / "clip.mov")
    assert [np.array_equal(each.left, each.right) for each in stereo_frames(path, path)] == [True] * 30
    with pytest.raises(InputError, match="not 16-bit depth"):
        depth_frames(path)


def test_a_camera_is_opened_only_when_it_is_read(tmp_path, monkeypatch):
    path, real, opened = film(tmp_path / "clip.mov"), av.open, []
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr(av, "open", lambda name, format: opened.append((name, format)) or real(path))
    recording = picture_frames("camera:7")
    assert recording.live and recording.count is None and not opened
    assert next(iter(recording)).name == "000000" and opened == [("/dev/video7", "v4l2")]


def test_a_tum_folder_is_paired_by_time(tmp_path):
    folder = tmp_path / "rgbd_dataset_freiburg1_desk"
    for stream, times in ("depth", ["5.04", "5.07", "5.10"]), ("rgb", ["5.00", "5.03", "5.06", "5.09"]):
        put(
            folder / f"{stream}.txt",
            "".join(["# list\n", *(f"{t} {stream}/{t}.png\n" for t in times)]).encode(),
        )
        for number, time in enumerate(times):
            pixels = np.full((480, 640), number, np.uint16 if stream == "depth" else np.uint8)
            put(folder / stream / f"{time}.png", pixels)
    (folder / "depth/5.07.png").unlink()
    first, lost, last = depth_frames(folder)
    assert (first.name, first.stamp, first.guide[0, 0], last.guide[0, 0]) == ("5.04", 5_040_000_000, 1, 3)
    assert first.metres_per_unit == 1 / 5000 and first.camera.matrix[0, 0] == 517.3
    assert isinstance(lost, InputError) and picture_frames(folder).count == 4
    assert is_recording(folder) and not is_recording(folder / "rgb")


@pytest.mark.parametrize("layout", ["raw", "odometry", "object"])
def test_a_kitti_folder_gives_scans_pairs_and_pictures(tmp_path, layout):
    folder, left, right = tmp_path / "drive", "50 0 24 0 0 50 16 0 0 0 1 0", "50 0 24 -25 0 50 16 0 0 0 1 0"
    streams = ["velodyne", "image_2", "image_3"]
    if layout == "raw":
        streams = ["velodyne_points/data", "image_02/data", "image_03/data"]
        put(
            tmp_path / "calib_cam_to_cam.txt",
            f"calib_time: 15-Mar-2012 11:37:16\nP_rect_02: {left}\nP_rect_03: {right}\n".encode(),
        )
        put(
            tmp_path / "calib_velo_to_cam.txt",
            b"calib_time: 15-Mar-2012 11:37:16\nR: 0 -1 0 0 0 -1 1 0 0\nT: 0 0 0\ndelta_f: 0 0\n",
        )
        put(folder / "velodyne_points/timestamps.txt", b"1970-01-01 00:00:02.000000001\n")
    else:
        text = f"P2: {left}\nP3: {right}\nTr: 0 -1 0 0 0 0 -1 0 1 0 0 0\n".encode()
        put(folder / ("calib.txt" if layout == "odometry" else "calib/000000.txt"), text)
        put(folder / "times.txt", b"2.000000001e+00\n")
    put(folder / streams[0] / "000000.bin", np.float32([[5, -1, 0, 0.5]]).tobytes())
    for stream, picture in zip(streams[1:], PICTURES, strict=False):
        put(folder / stream / "000000.png", picture)
    (frame,), (pair,), (single,) = depth_frames(folder), stereo_frames(folder), picture_frames(folder)
    assert frame.depth[16, 34] == 5 and frame.stamp == 2_000_000_001
    assert np.array_equal([frame.guide, single.picture, pair.right], PICTURES[[0, 0, 1]])
    assert pair.calibration.left_to_right[0, 3] == -0.5
