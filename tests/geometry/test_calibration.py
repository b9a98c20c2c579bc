"""One rig, written in each format, must rectify and measure the same scene."""

import cv2
import numpy as np
import pytest
import yaml

from earlyvision.geometry.calibration import rigid
from earlyvision.geometry.camera import Camera
from earlyvision.geometry.reading import read_calibration
from earlyvision.geometry.rectification import Rectifier
from earlyvision.geometry.scans import scan_depth
from earlyvision_hdl.spec.errors import InputError

SIZE, SHAPE = (240, 160), (160, 240)
K1 = np.array([[200.0, 0, 118], [0, 201, 82], [0, 0, 1]])
K2 = np.array([[203.0, 0, 123], [0, 202, 77], [0, 0, 1]])
D = np.array([-0.2, 0.05, 0.001, -0.002])
R, T = cv2.Rodrigues(np.array([0.02, -0.01, 0.015]))[0], np.array([[-0.2], [0.004], [0.003]])


def storage(path, **entries):
    file = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for name, value in entries.items():
        file.write(name, value)
    file.release()
    return path


def dumped(folder, left, right, prefix=""):
    for name, entries in {"left.yaml": left, "right.yaml": right}.items():
        (folder / name).write_text(prefix + yaml.safe_dump(entries))
    return folder / "left.yaml", folder / "right.yaml"


def data(matrix):
    return {"data": np.ravel(matrix).tolist()}


def euroc(folder, model="radial-tangential"):
    body = rigid(cv2.Rodrigues(np.array([0.3, 1.0, -0.5]))[0], [1, 2, 3])
    cameras = (
        {
            "T_BS": data(pose),
            "resolution": list(SIZE),
            "intrinsics": matrix.ravel()[[0, 4, 2, 5]].tolist(),
            "distortion_model": model,
            "distortion_coefficients": D.tolist(),
        }
        for matrix, pose in ((K1, body), (K2, body @ np.linalg.inv(rigid(R, T))))
    )
    return dumped(folder, *cameras, "%YAML:1.0\n")


def ros(folder):
    r1, r2, p1, p2 = cv2.stereoRectify(K1, D, K2, D, SIZE, R, T, flags=0)[:4]
    names = "camera_matrix", "distortion_coefficients", "rectification_matrix", "projection_matrix"
    size = {"image_width": SIZE[0], "image_height": SIZE[1]}
    cameras = (K1, D, r1, p1), (K2, D, r2, p2)
    return dumped(folder, *(size | dict(zip(names, map(data, each), strict=True)) for each in cameras))


FORMATS = {
    "euroc": euroc,
    "fisheye": lambda folder: euroc(folder, "equidistant"),
    "ros": ros,
    "xml": lambda folder: [storage(folder / "a.xml", K1=K1, D1=D[None], K2=K2, D2=D[None], R=R, T=T)],
    "json": lambda folder: [
        storage(folder / "a.json", K1=K1, D1=D[None], K2=K2, D2=D[None], R=R, T=1000 * T)
    ],
    "parts": lambda folder: [
        storage(folder / "intrinsics.yml", M1=K1, D1=D[None], M2=K2, D2=D[None]),
        storage(folder / "extrinsics.yml", R=R, T=T, R1=R, R2=R, P1=np.eye(3, 4), P2=np.eye(3, 4)),
    ],
}


def spot(camera, point):
    column, row = camera.project(point[0] / point[2], point[1] / point[2])
    rows, columns = np.indices(SHAPE)
    return np.exp(-((columns - column) ** 2 + (rows - row) ** 2) / 6).astype(np.float32)


@pytest.mark.parametrize("name", FORMATS)
def test_rows_line_up_and_disparity_gives_the_distance(name, tmp_path):
    rectify = Rectifier(read_calibration(*FORMATS[name](tmp_path)), SHAPE)
    model = "equidistant" if name == "fisheye" else "plumb_bob"
    for point in np.array([[0.6, 0.4, 2], [-0.3, -0.3, 1.5]]):
        left = spot(Camera(K1, SIZE, D, model), point)
        right = spot(Camera(K2, SIZE, D, model), R @ point + T.ravel())
        (y, x), (y2, x2) = ((np.indices(SHAPE) * p).sum((1, 2)) / p.sum() for p in rectify(left, right))
        depth = rectify.depth(np.full(SHAPE, x - x2))[round(y), round(x)]
        distance = depth * np.linalg.norm(np.linalg.solve(rectify.camera.matrix, [x, y, 1]))
        assert abs(y - y2) < 0.1
        assert distance == pytest.approx(np.linalg.norm(point), rel=0.01)


def test_one_opencv_camera(tmp_path):
    entries = {
        "camera_matrix": K1,
        "distortion_coefficients": D[None],
        "image_width": 240,
        "image_height": 160,
    }
    assert read_calibration(storage(tmp_path / "a.yml", **entries)).camera == Camera(K1, SIZE, D)


def kitti(path, header="", **entries):
    lines = (f"{name}: {' '.join(map(str, np.ravel(value)))}\n" for name, value in entries.items())
    path.write_text(header + "".join(lines))
    return path


@pytest.mark.parametrize("layout", ["object", "odometry", "raw"])
def test_kitti_follows_its_published_formula(layout, tmp_path):
    p2, p3 = (K1 @ rigid(np.eye(3), [x, 0.001, 0.003])[:3] for x in (0.06, -0.48))
    pose = rigid([[0, -1, 0], [0, 0, -1], [1, 0, 0]], [0.01, -0.08, -0.27])
    header = "calib_time: 09-Jan-2012 13:57:47\n"
    paths = {
        "object": [kitti(tmp_path / "a", P2=p2, P3=p3, R0_rect=R, Tr_velo_to_cam=pose[:3])],
        "odometry": [kitti(tmp_path / "b", P2=p2, P3=p3, Tr=(rigid(R) @ pose)[:3])],
        "raw": [
            kitti(tmp_path / "imu", header, R=np.eye(3), T=[1, 2, 3]),
            kitti(tmp_path / "velo", header, R=pose[:3, :3], T=pose[:3, 3], delta_f=[0, 0]),
            kitti(tmp_path / "cam", header, P_rect_02=p2, P_rect_03=p3, R_rect_00=R, S_rect_02=SIZE),
        ],
    }
    calibration = read_calibration(*paths[layout])
    u, v, z = p2 @ rigid(R) @ pose @ [4, 1, 0.5, 1]
    assert scan_depth([[4, 1, 0.5]], calibration, SHAPE)[round(v / z), round(u / z)] == pytest.approx(z)
    rectify, picture = Rectifier(calibration, SHAPE), np.zeros(SHAPE)
    assert rectify.baseline == pytest.approx(0.54)
    assert rectify(picture, picture)[1] is picture


@pytest.mark.parametrize("write", [euroc, ros])
@pytest.mark.parametrize(
    ("order", "cause"), [((1, 0), "left of its first"), ((0, 0), "no baseline"), ((0,), "one camera")]
)
def test_files_that_make_no_rig_are_refused(write, order, cause, tmp_path):
    paths = write(tmp_path)
    with pytest.raises(InputError, match=cause):
        Rectifier(read_calibration(*(paths[index] for index in order)), SHAPE)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"", "no camera matrix"),
        (b"\x89PNG", "not a calibration file"),
        (b"camera_matrix: [1, 2", "damaged"),
        (b"camera_matrix: [1, 2]", "has 2 numbers, not 9"),
        (b"camera_matrix: [0, 0, 0, 0, 0, 0, 0, 0, 0]", "focal length"),
        (b"P2: 1 2 x", "not a list of numbers"),
        (b"<?xml version='1.0'?>\n<opencv_storage><K", "OpenCV cannot parse"),
        (b"intrinsics: [1, 1, 1, 1]\ndistortion_model: fov\ndistortion_coefficients: [1]", "'fov'"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(text, cause, tmp_path):
    (tmp_path / "bad.yaml").write_bytes(text)
    with pytest.raises(InputError, match=rf"bad\.yaml.*{cause}"):
        read_calibration(tmp_path / "bad.yaml")


def test_coefficients_that_are_named_one_by_one(tmp_path):
    path = storage(tmp_path / "a.yml", K=K1, k1=-0.2, k2=0.05, p1=0.001, p2=-0.002)
    assert read_calibration(path).camera == Camera(K1, None, [*D, 0])
