"""Bags as sources and as a sink."""

import sqlite3
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from earlyvision import InputError
from earlyvision.recordings.api import depth_frames, picture_frames, stereo_frames
from earlyvision.recordings.kinds import is_recording
from earlyvision.recordings.pairing import pair_by_time
from earlyvision.recordings.sink import write_bag

WALL = np.full((30, 40), 1000, np.uint16)
RAMP = np.tile(np.arange(40, dtype=np.uint8), (30, 1))


def test_topics_units_and_intrinsics_are_found_on_any_thread(any_bag):
    depths = any_bag.rgbd(8)
    for path in any_bag.save(), any_bag.file:
        recording = depth_frames(path)
        assert is_recording(path) and recording.count == 8
        with ThreadPoolExecutor(1) as pool:
            frames = pool.submit(list, iter(recording)).result()
        assert np.array_equal([frame.depth for frame in frames], depths)
        assert [frame.guide[0, 0, 0] for frame in frames] == [*range(8)]
        last = frames[-1]
        assert (last.name, last.stamp, last.metres_per_unit) == ("000007", any_bag.START + 240 * 10**6, 0.001)
        assert last.camera.matrix[0, 0] == 50 and last.camera.size == (40, 30)
    assert [frame.picture[0, 0, 0] for frame in picture_frames(path)] == [*range(8)]


def test_a_bag_needs_neither_definitions_nor_metadata(make_bag):
    bag = make_bag("db3")
    bag.rgbd(3)
    bag.save()
    with closing(sqlite3.connect(bag.file)) as database, database:
        database.execute("DELETE FROM message_definitions")
    assert [frame.name for frame in depth_frames(bag.path)] == ["000000", "000001", "000002"]
    (bag.path / "metadata.yaml").unlink()
    *frames, fault = depth_frames(bag.path)
    assert len(frames) == 3 and "not closed properly" in str(fault)


@pytest.mark.parametrize(
    ("frames", "others", "expected"),
    [
        ([0, 30, 60, 90], [2, 32, 92], [2, 32, None, 92]),
        ([100, 200], range(1, 300, 30), [91, 211]),
        ([0, 30, 60], [], [None] * 3),
        ([500, 530, 560, 0, 30], [501, 531, 561, 1, 31], [501, 531, 561, 1, 31]),
    ],
)
def test_frames_pair_with_the_nearest_in_time(frames, others, expected):
    assert [other for _, other in pair_by_time(frames, others, int)] == expected


def test_a_choice_is_listed_with_its_option(make_bag):
    bag = make_bag()
    bag.rgbd(1)
    bag.image("/rear/depth", 0, WALL / np.float32(1000), "32FC1")
    bag.image("/rear/mono", 0, RAMP, "mono8")
    path = bag.save()
    with pytest.raises(InputError, match=r"/depth/image.*/rear/depth.*--topic"):
        depth_frames(path)
    with pytest.raises(InputError, match=r"/rear/mono.*/rgb/image.*--guide-topic"):
        depth_frames(path, topic="/rear/depth")
    with pytest.raises(InputError, match=r"no depth on /absent; choose from"):
        depth_frames(path, topic="/absent")
    (frame,) = depth_frames(path, topic="rear/depth", guide_topic="none")
    assert frame.guide is None and frame.metres_per_unit == 1


def test_colour_is_registered_through_fixed_and_moving_transforms(any_bag):
    any_bag.info("/depth/camera_info", "depth")
    any_bag.info("/rgb/camera_info", "colour")
    any_bag.transform("base", "depth", (0.5, 0, 0))
    for time, place in (0, 0.6), (100, 0.4):
        any_bag.transform("/base", "colour", (place, 0, 0), topic="/tf", time=time)
        any_bag.image("/depth/image", time, WALL, "16UC1", "depth")
        any_bag.image("/rgb/image", time, RAMP, "mono8", "colour")
    assert [frame.guide[15, 20] for frame in depth_frames(any_bag.save())] == [15, 25]


def test_a_realsense_states_its_unit_and_its_extrinsics(make_bag, tmp_path):
    bag, depth, colour = make_bag("bag"), "/device_0/sensor_0/Depth_0", "/device_0/sensor_1/Color_0"
    bag.add("/device_0/sensor_0/option/Depth Units/value", 0, bag.new("std_msgs/Float32", 0.0005))
    for stream, shift, pixels, encoding in (depth, 0, WALL, "mono16"), (colour, 0.05, RAMP, "mono8"):
        bag.info(f"{stream}/info/camera_info", "")
        bag.add(f"{stream}/tf/0", 0, bag.pose((shift, 0, 0)))
        bag.image(f"{stream}/image/data", 0, pixels, encoding, "0")
    recording = depth_frames(bag.save())
    (frame,) = recording
    assert frame.metres_per_unit == 0.0005 and frame.guide[15, 20] == 25
    with write_bag(tmp_path / "out.bag", recording) as write:
        write(frame, frame.depth)
    (again,) = depth_frames(tmp_path / "out.bag")
    assert np.allclose(again.depth * again.metres_per_unit, 0.5) and again.camera == frame.camera


def test_a_cloud_is_projected_into_the_camera(any_bag, tmp_path):
    points = np.array([[5, -1, 0, 9], [np.nan] * 4, [-5, 0, 0, 9]], np.float32)
    fields = [
        any_bag.new("sensor_msgs/PointField", name, 4 * place, 7, 1) for place, name in enumerate("xyz")
    ]
    layout = 1, 3, fields, False, 16, 48, points.view(np.uint8).ravel(), False
    any_bag.add("/points", 0, any_bag.new("sensor_msgs/PointCloud2", any_bag.header(0, "lidar"), *layout))
    any_bag.transform("lidar", "camera", (1, 0, 0), (-0.5, 0.5, -0.5, 0.5))
    any_bag.info("/rgb/camera_info")
    any_bag.image("/rgb/image", 0, RAMP, "mono8")
    recording, output = depth_frames(any_bag.save()), tmp_path / f"out.{any_bag.kind}"
    (frame,) = recording
    assert np.count_nonzero(frame.depth) == 1 and frame.depth[15, 32:34].sum() == pytest.approx(4)
    with write_bag(output, recording) as write:
        write(frame, frame.depth)
    (again,) = depth_frames(output)
    assert np.array_equal(np.nan_to_num(again.depth), frame.depth) and again.camera == frame.camera


def test_stereo_pairs_have_their_baseline_and_a_lone_picture_is_an_error(any_bag):
    for side, baseline, times in ("left", 0, [0, 50, 100, 150]), ("right", 0.12, [0, 50, 150]):
        any_bag.info(f"/{side}/camera_info", baseline=baseline)
        for time in times:
            any_bag.image(f"/{side}/image_rect", time, RAMP + time, "mono8")
    first, _, lone, last = stereo_frames(any_bag.save())
    assert first.calibration.left_to_right[0, 3] == pytest.approx(-0.12)
    assert np.array_equal(last.left, last.right) and "no picture on /right/image_rect" in str(lone)


@pytest.mark.parametrize("compressed", [False, True])
def test_a_truncated_bag_gives_its_whole_frames_and_names_the_fault(any_bag, compressed):
    depths = any_bag.rgbd(40, (60, 80))
    any_bag.save(compressed)
    whole = any_bag.file.read_bytes()
    for share in 0.9, 0.613:
        any_bag.file.write_bytes(whole[: int(share * len(whole))])
        *frames, fault = depth_frames(any_bag.path)
        assert "truncated" in str(fault) and len(frames) >= 40 * share - 10
        assert np.array_equal([frame.depth for frame in frames], depths[: len(frames)])
    any_bag.file.write_bytes(whole[:10])
    with pytest.raises(InputError, match="no message in it"):
        depth_frames(any_bag.path)


def test_a_bag_gives_a_bag_with_its_stamps_and_camera_info(any_bag, tmp_path):
    any_bag.rgbd(4)
    any_bag.transform("base", "camera", (0, 0, 1))
    recording, output = depth_frames(any_bag.save()), tmp_path / ("out.bag" if any_bag.ros1 else "out")
    with write_bag(output, recording) as write:
        for frame in recording:
            write(frame, frame.depth + 1)
        assert not output.exists()
    logs = []
    for path in any_bag.path, output:
        with AnyReader([path]) as reader:
            logs.append(sorted((time, connection.topic) for connection, time, _ in reader.messages()))
    assert logs[0] == logs[1] and (any_bag.ros1 or (output / f"out.{any_bag.kind}").exists())
    for old, new in zip(recording, depth_frames(output), strict=True):
        assert np.array_equal(new.depth, old.depth + 1) and (new.stamp, new.camera) == (old.stamp, old.camera)


def test_a_bag_is_written_whole_or_not_at_all_and_never_over_its_source(any_bag, tmp_path):
    any_bag.rgbd(2)
    recording = depth_frames(any_bag.save())
    for path in any_bag.path, any_bag.file:
        with pytest.raises(InputError, match="is the input"), write_bag(path, recording):
            pass
    with pytest.raises(KeyboardInterrupt), write_bag(tmp_path / f"out.{any_bag.kind}", recording) as write:
        write(next(iter(recording)), WALL)
        raise KeyboardInterrupt
    assert [*tmp_path.iterdir()] == [any_bag.path]


@pytest.mark.parametrize("kind", ["bag", "db3", "mcap"])
def test_ten_times_the_frames_take_the_same_memory(make_bag, kind):
    peaks = []
    for count in 12, 120:
        bag = make_bag(kind)
        bag.rgbd(count, (200, 240))
        recording = depth_frames(bag.save())
        tracemalloc.start()
        with write_bag(bag.path.with_name(f"out.{kind}"), recording) as write:
            for frame in recording:
                write(frame, frame.depth)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_a_killed_ros1_recorder_leaves_no_index_and_a_chunk_of_no_size(make_bag):
    bag = make_bag("bag")
    depths = bag.rgbd(2)
    data = bytearray(bag.save().read_bytes())
    index, chunk = data.index(b"index_pos=") + 10, data.index(b"size=") + 5
    data[index : index + 8], data[chunk : chunk + 8] = bytes(8), bytes(8)
    bag.path.write_bytes(data[: data.index(depths[1].tobytes()) + 100])
    frame, fault = depth_frames(bag.path)
    assert np.array_equal(frame.depth, depths[0]) and "index is missing" in str(fault)


def test_a_killed_ros2_recorder_leaves_messages_in_its_journal(make_bag, tmp_path):
    bag = make_bag("db3")
    bag.rgbd(2)
    bag.save()
    with closing(sqlite3.connect(bag.file, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode=WAL")
        database.execute(
            "INSERT INTO messages SELECT id + 99, topic_id, timestamp + 999999999, data FROM messages"
        )
        for name in "in.db3", "in.db3-wal":
            (tmp_path / name).write_bytes((bag.path / name).read_bytes())
    *frames, fault = depth_frames(tmp_path)
    assert len(frames) == 4 and "journal" in str(fault)
