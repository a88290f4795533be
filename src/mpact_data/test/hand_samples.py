"""One known motion of a person's hands, written in each format."""

import json

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.spatial.transform import Rotation

from mpact_core import g1
from mpact_core.embodiment import as_right_hand
from mpact_core.hand import HandState
from mpact_data.hands.formats import open_dataset
from mpact_data.hands.options import HandOptions

FRAMES = 40
TIMES_S = np.arange(FRAMES) / 30
WAVE = np.sin(3 * TIMES_S)[:, None]


def picture(frame):
    return np.full((16, 32, 3), 3 * frame, np.uint8)


def shown_frame(image):
    return round(image.mean() / 3)


def read(path, index=0, **options):
    return open_dataset(path, HandOptions(**options)).read(index)


def assert_same(hand, expected):
    assert hand.vector() == pytest.approx(expected.vector(), abs=2e-5, nan_ok=True)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, pa.Table):
        pq.write_table(content, path, row_group_size=25)
    elif isinstance(content, bytes):
        path.write_bytes(content)
    else:
        path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def lines(rows):
    return "\n".join(map(json.dumps, rows))


def human_hand(side):
    """In the level frame at the head, not mirrored."""
    size = 1 if side == "right" else 0.2
    rotation = Rotation.from_rotvec([0.3, -0.2, 0.5] + size * WAVE * [0.4, 0.2, -0.3]).as_matrix()
    position_m = [0.35, -0.2 * g1.PINCH_SIGN[side], -0.3] + size * WAVE * [0.1, 0.05, -0.04]
    return HandState(position_m, rotation, 0.05 + 0.03 * WAVE)


def matrices(position_m, rotation):
    poses = np.tile(np.eye(4), (FRAMES, 1, 1))
    poses[:, :3, :3], poses[:, :3, 3] = rotation, position_m
    return poses


LEVEL = matrices([1.0, -2.0, 1.5], Rotation.from_euler("z", 3.0).as_matrix())
NODDING_HEAD = LEVEL @ matrices(0, Rotation.from_rotvec((0.4 + 0.2 * WAVE) * [0, 1, 0]).as_matrix())


def joints_in_world(side, fingers=(1, 0, 0), thumb=(0, 0, 1)):
    """Wrist, thumb tip and index tip, for a source whose wrist axes point as given."""
    hand = human_hand(side)
    wrist = LEVEL @ matrices(hand.position_m, hand.rotation)
    own_axes = matrices(0, [fingers, np.cross(thumb, fingers), thumb])
    tips = [wrist @ matrices([0.1, 0, 0] + hand.aperture_m * [0, 0, z], np.eye(3)) for z in (1, 0)]
    return [wrist @ own_axes, *tips]


def pose_rows(poses):
    quat_wxyz = Rotation.from_matrix(poses[:, :3, :3]).as_quat(scalar_first=True)
    return np.hstack([poses[:, :3, 3], quat_wxyz])


def egodex(folder, lost=slice(0), **attributes):
    y_up = np.eye(4)[[1, 2, 0, 3]]
    optical = matrices(0, [[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
    (folder / "task").mkdir(parents=True, exist_ok=True)
    with h5py.File(folder / "task/0.hdf5", "w") as file:
        file.attrs.update({"llm_type": "reset", "llm_description": "wave"} | attributes)
        file["transforms/camera"] = y_up @ NODDING_HEAD @ optical
        for side, sign in (("left", 1), ("right", -1)):
            poses = joints_in_world(side, (sign, 0, 0), (0, 0, -sign))
            for name, pose in zip(("Hand", "ThumbTip", "IndexFingerTip"), poses, strict=True):
                file[f"transforms/{side}{name}"] = y_up @ pose
                file[f"confidences/{side}{name}"] = np.full(FRAMES, 0.9 if name == "Hand" else 0.3)
        file["confidences/rightHand"][lost] = 0.2
    return folder


START_TICKS = 637932485936817647


def holoassist(folder, flags=1, change=lambda rows: None):
    def save(name, rows):
        stamps = [(time_s + 369, START_TICKS + round(time_s * 1e7)) for time_s in TIMES_S.tolist()]
        text = ("\t".join(map(str, [*a, *b])) for a, b in zip(stamps, rows.tolist(), strict=True))
        write(folder / "R01-coffee/Export_py" / name, "\n".join(text) + "\n")

    save("Video/Pose_sync.txt", NODDING_HEAD.reshape(FRAMES, 16))
    for side in g1.SIDES:
        joints = np.zeros((26, FRAMES, 4, 4))
        joints[[1, 5, 10]] = joints_in_world(side, thumb=(0, g1.PINCH_SIGN[side], 0))
        rows = np.hstack([np.ones((FRAMES, flags)), *joints.reshape(26, FRAMES, 16)])
        rows = np.hstack([rows, np.ones((FRAMES, 52))])
        if side == "right":
            change(rows)
        save(f"Hands/{side.title()}_sync.txt", rows)
    write(
        folder / "data-annotation-trainval.json", [{"video_name": "R01-coffee", "taskType": "wave"}]
    )
    return folder


def clips(folder):
    wrist = np.stack([pose_rows(joints_in_world(side)[0]) for side in g1.SIDES], axis=1)
    arrays = {"head": pose_rows(NODDING_HEAD), "wrist": wrist, "lengths": [FRAMES]}
    aperture_m = human_hand("left").aperture_m.repeat(2, axis=1)
    np.savez(folder / "clips.npz", fps=30, tasks=["wave"], aperture=aperture_m, **arrays)
    return folder / "clips.npz"


def table_text(scale=1.0, **wrist_axes):
    names, columns = ["time"], [TIMES_S[:, None]]
    poses = {side: joints_in_world(side, **wrist_axes)[0] for side in g1.SIDES}
    for body, pose in {"head": NODDING_HEAD, **poses}.items():
        names += [f"{body}_{part}" for part in ("x", "y", "z", "qw", "qx", "qy", "qz")]
        columns.append(pose_rows(pose) * np.repeat([scale, 1], [3, 4]))
    values = np.hstack([*columns, human_hand("left").aperture_m.repeat(2, axis=1)])
    rows = [",".join(f"{value:.7f}" for value in row) + ",wave" for row in values]
    return "\n".join([",".join([*names, "left_aperture", "right_aperture", "task"]), *rows]) + "\n"


def table(folder):
    return write(folder / "hands.csv", table_text())


def assert_human_motion(recording):
    assert (recording.task, recording.busiest_side) == ("wave", "right")
    for side, track in zip(g1.SIDES, recording.tracks(), strict=True):
        assert_same(track, as_right_hand(human_hand(side), side))
