"""Times each source and sink on a small and a large generated input, and writes the manual's table."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from manual import PERFORMANCE, table, write_measured
from PIL import Image

import earlyvision
from earlyvision.recordings.example import write_rgbd_bag

SIZES = (120, 160, 5_000), (720, 1280, 120_000)
"""A frame's rows and columns, and a scan's points."""
FRAMES = 4

Case = tuple[str, int, Callable[[], object]]
"""A title, the number of frames or files, and the work."""


def drain(opener: Callable[[str], Iterable[object]], path: str) -> None:
    assert sum(not isinstance(frame, Exception) for frame in opener(path)) == FRAMES


def scans(points: np.ndarray) -> Iterator[Case]:
    count = len(points)
    np.column_stack([points, np.zeros(count)]).astype("<f4").tofile("scan.bin")
    earlyvision.write_ply("binary.ply", earlyvision.Cloud(points))
    fields = "".join(f"property float {axis}\n" for axis in "xyz")
    pcd = "VERSION .7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\n"
    pcd += f"WIDTH {count}\nHEIGHT 1\nPOINTS {count}\n"
    Path("binary.pcd").write_bytes(f"{pcd}DATA binary\n".encode() + points.tobytes())
    rows = "".join(f"{x:.3f} {y:.3f} {z:.3f}\n" for x, y, z in points.tolist())
    Path("text.ply").write_text(f"ply\nformat ascii 1.0\nelement vertex {count}\n{fields}end_header\n{rows}")
    Path("text.pcd").write_text(f"{pcd}DATA ascii\n{rows}")
    Path("points.csv").write_text("x,y,z\n" + rows.replace(" ", ","))
    yield "Read a KITTI scan", 1, partial(earlyvision.read_scan, "scan.bin")
    for suffix in "ply", "pcd":
        for form in "binary", "text":
            yield (
                f"Read a {form} {suffix.upper()} scan",
                1,
                partial(earlyvision.read_scan, f"{form}.{suffix}"),
            )
    yield "Read and grid a CSV file", 1, partial(earlyvision.read_scattered, "points.csv")


def folders(depth: np.ndarray, picture: np.ndarray) -> Iterator[Case]:
    for folder, pixels in {"tum/depth": depth, "tum/rgb": picture, "kitti/image_2": picture}.items():
        Path(folder).mkdir(parents=True)
        Image.fromarray(pixels).save(f"{folder}/0.png", compress_level=1)
        for number in range(1, FRAMES):
            Path(folder, f"{number}.png").hardlink_to(f"{folder}/0.png")
    for stream in "depth", "rgb":
        Path(f"tum/{stream}.txt").write_text("".join(f"{n} {stream}/{n}.png\n" for n in range(FRAMES)))
    yield "Read depth and colour from a TUM folder", FRAMES, partial(drain, earlyvision.depth_frames, "tum")
    yield "Read colour from a KITTI folder", FRAMES, partial(drain, earlyvision.picture_frames, "kitti")


def cases(height: int, width: int, count: int) -> Iterator[Case]:
    random, (y, x) = np.random.default_rng(0), np.mgrid[:height, :width]
    depth = random.normal(2000 + x + y, 3).astype(np.uint16)
    picture = (np.dstack([x, y, x + y]) % 200 + random.integers(0, 8, (height, width, 3))).astype(np.uint8)
    camera = earlyvision.Camera(np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]]))
    make_cloud = partial(earlyvision.point_cloud, depth, camera, picture, metres_per_unit=0.001)

    def copy_bag(source: str, target: str) -> None:
        recording: Any = earlyvision.depth_frames(source)
        with earlyvision.write_bag(target, recording) as write:
            for frame in recording:
                write(frame, frame.depth)

    def write_video() -> None:
        with earlyvision.VideoWriter("clip.mp4") as video:
            for number in range(FRAMES):
                video.write(np.roll(picture, number, axis=1))

    def record() -> None:
        with earlyvision.Viewer(record="seen.rrd") as viewer:
            for _ in range(FRAMES):
                viewer.show(picture=picture, samples=depth, result=depth, cloud=cloud)

    cloud = make_cloud()
    bags = {"ROS 1": ("in.bag", "out.bag"), "SQLite": ("db3", "out.db3"), "MCAP": ("mcap", "out.mcap")}
    for kind, (source, target) in bags.items():
        write_rgbd_bag(source, [(depth, picture)] * FRAMES, camera.matrix)
        yield (
            f"Read depth and colour from a bag, {kind}",
            FRAMES,
            partial(drain, earlyvision.depth_frames, source),
        )
        yield f"Read a bag and write another, {kind}", FRAMES, partial(copy_bag, source, target)
    yield from folders(depth, picture)
    yield "Write an H.264 video", FRAMES, write_video
    yield "Read an H.264 video", FRAMES, partial(drain, earlyvision.picture_frames, "clip.mp4")
    yield "Make a cloud and write it as PLY", 1, lambda: earlyvision.write_ply("cloud.ply", make_cloud())
    yield "Record for the viewer", FRAMES, record
    yield from scans(random.uniform(0, 100, (count, 3)).astype(np.float32))


def milliseconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return 1000 * (time.process_time() - start)


def main() -> None:
    rows: dict[str, list[str]] = {}
    for size in SIZES:
        with TemporaryDirectory() as folder, chdir(folder):
            for title, count, work in cases(*size):
                least = min(milliseconds(work) for _ in range(2))  # the first may import a library
                rows.setdefault(title, [title]).append(f"{least / count:.1f}")
    write_measured(PERFORMANCE, "files", table(["Source or sink", "Small, ms", "Large, ms"], rows.values()))


if __name__ == "__main__":
    main()
