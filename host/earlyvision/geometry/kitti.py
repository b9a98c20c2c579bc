"""KITTI's calibration files, which describe four rectified cameras and a scanner."""

import numpy as np

from .calibration import Calibration, Matrix, rigid, rigid_rows
from .camera import Camera
from .entries import Entries, needed, numbers


def is_kitti(entries: Entries) -> bool:
    opencv_stereo = entries.keys() & {"m1", "k1", "cameramatrix1", "q", "r1"}
    return not opencv_stereo and bool(entries.keys() & {"p0", "p2", "prect00", "prect02", "calibtime", "tr"})


def kitti_calibration(files: list[Entries], number: int) -> Calibration:
    """Describe the camera `number`, and its right neighbour if it is the left one of a pair."""
    entries = {name: value for each in files for name, value in each.items()}
    camera, projection = _camera(entries, number)
    to_camera = _scan_to_reference(entries, files)
    if to_camera is not None:
        to_camera = rigid(np.eye(3), np.linalg.solve(camera.matrix, projection[:, 3])) @ to_camera
    if number % 2 or not entries.keys() & {f"p{number + 1}", f"prect0{number + 1}"}:
        return Calibration(camera, scan_to_camera=to_camera)
    right, second = _camera(entries, number + 1)
    rig = Calibration.from_projections(camera, right, np.eye(3), np.eye(3), projection, second)
    return Calibration(camera, right, rig.left_to_right, to_camera, rig.rectification)


def _camera(entries: Entries, number: int) -> tuple[Camera, Matrix]:
    names = [f"P{number}", f"P_rect_0{number}"]
    projection = needed(entries, *names[:: -1 if "calibtime" in entries else 1], counts=(12,)).reshape(3, 4)
    size = numbers(entries, f"S_rect_0{number}", counts=(2,))
    return Camera(projection[:, :3], None if size is None else (int(size[0]), int(size[1]))), projection


def _scan_to_reference(entries: Entries, files: list[Entries]) -> Matrix | None:
    """Return the transform from the scanner to the rectified camera 0."""
    # The raw sets' calib_imu_to_velo.txt also has R and T, and only the scanner's file has delta_f.
    poses = sorted((each for each in files if "r" in each), key=lambda each: "deltaf" not in each)
    if (rows := numbers(entries, "Tr_velo_to_cam", "Tr_velo_cam", "Tr", counts=(12, 16))) is not None:
        transform = rigid_rows(rows)
    elif poses:
        transform = rigid(needed(poses[0], "R", counts=(9,)), needed(poses[0], "T", counts=(3,)))
        if abs(transform[2, 2]) > 0.9:  # The scanner's z is up, so this is the pose of the IMU.
            return None
    else:
        return None
    turn = numbers(entries, "R0_rect", "R_rect_00", "R_rect", counts=(9,))
    return transform if turn is None else rigid(turn) @ transform
