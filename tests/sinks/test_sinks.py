"""Clouds, videos and the viewer's files, read back by their own libraries."""

import sys
from collections import Counter
from io import BytesIO
from unittest.mock import MagicMock

import av
import numpy as np
import pytest
import trimesh
from PIL import Image
from rerun.chunk import RrdReader

from earlyvision.geometry.metric import Cloud
from earlyvision.sinks.ply import encode_ply
from earlyvision.sinks.video import VIDEO_SUFFIXES, VideoWriter
from earlyvision.sinks.viewer import Viewer
from earlyvision_hdl.spec.errors import InputError

RANDOM = np.random.default_rng(1)
CLOUD = Cloud(RANDOM.normal(size=(50, 3)).astype(np.float32), RANDOM.integers(0, 256, (50, 3), np.uint8))
DEPTH = RANDOM.uniform(1, 2, (12, 16))


def test_a_ply_file_keeps_points_and_colours():
    content = encode_ply(CLOUD)
    assert b"vertex 50\nproperty float x\nproperty float y\nproperty float z\n" in content
    loaded = trimesh.load(BytesIO(content), "ply")
    np.testing.assert_array_equal(loaded.vertices, CLOUD.points)
    np.testing.assert_array_equal(loaded.colors[:, :3], CLOUD.colours)
    assert encode_ply(Cloud(CLOUD.points[:0])).endswith(b"end_header\n")


def greys(path):
    with av.open(str(path)) as video:
        return [frame.to_ndarray(format="rgb24")[8, 8, 0] for frame in video.decode(video=0)]


@pytest.mark.parametrize("suffix", VIDEO_SUFFIXES)
def test_a_video_takes_plots_of_odd_and_changing_sizes(suffix, tmp_path):
    plot = BytesIO()
    Image.new("RGBA", (90, 70), (200, 200, 200, 255)).save(plot, "png")
    with VideoWriter(tmp_path / f"a{suffix}", 29.97) as video:
        video.write(np.full((33, 47), 40, np.uint8))
        video.write(np.full((32, 48, 3), 120, np.uint8))
        video.write(plot.getvalue())
    [path] = tmp_path.iterdir()
    np.testing.assert_allclose(greys(path), [40, 120, 200], atol=6)


def test_an_interrupted_video_keeps_its_frames(tmp_path):
    with pytest.raises(KeyboardInterrupt), VideoWriter(tmp_path / "a.mp4") as video:
        video.write(np.zeros((32, 32), np.uint8))
        raise KeyboardInterrupt
    assert len(greys(tmp_path / "a.mp4")) == 1


def test_no_frames_make_no_files(tmp_path):
    with VideoWriter(tmp_path / "a.mp4"), Viewer(record=tmp_path / "a.rrd"):
        pass
    assert not list(tmp_path.iterdir())


def rows(path):
    counts = Counter()
    for chunk in RrdReader(path).stream():
        counts[chunk.entity_path.strip("/")] += chunk.num_rows
    return counts


@pytest.mark.filterwarnings("error")
def test_a_recording_has_each_part_of_each_frame(tmp_path):
    parts = {"picture": DEPTH / 2, "samples": DEPTH, "lines": DEPTH > 1.5, "confidence": DEPTH - 1}
    with Viewer(record=tmp_path / "a.rrd") as viewer:
        viewer.show(**parts, result=DEPTH, cloud=CLOUD, seconds=0)
        viewer.show(**parts, result=0 * DEPTH, cloud=Cloud(CLOUD.points[:0], CLOUD.colours[:0]), seconds=1)
        viewer.show(**parts, result=np.dstack([DEPTH, -DEPTH]))
    counts = rows(tmp_path / "a.rrd")
    assert {counts[name] for name in [*parts, "result", "cloud"]} == {3}


def test_a_viewer_that_is_closed_does_not_end_the_run(monkeypatch, caplog):
    rerun = MagicMock()
    rerun.RecordingStream.return_value.flush.side_effect = [None, RuntimeError("gone")]
    monkeypatch.setitem(sys.modules, "rerun", rerun)
    monkeypatch.setenv("DISPLAY", "none")
    with Viewer(view=True) as viewer:
        for _ in range(4):
            viewer.show(result=DEPTH)
    rerun.spawn.assert_called_once()
    assert caplog.text.count("no longer answers") == 1


def test_outputs_that_cannot_be_written_are_refused_at_once(tmp_path):
    with pytest.raises(InputError, match=r"\.rrd"):
        Viewer(record=tmp_path / "a.png")
    with pytest.raises(InputError, match=r"\.mp4"):
        VideoWriter(tmp_path / "a.png")
    with pytest.raises(InputError, match="no folder"):
        VideoWriter(tmp_path / "absent" / "a.mp4")
