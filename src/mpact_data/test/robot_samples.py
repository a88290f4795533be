"""One known motion of a G1's arms and hands, written in each format."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from hand_samples import FRAMES, TIMES_S, WAVE, assert_same, lines, picture, write

from mpact_core import g1
from mpact_core.embodiment import G1_WITH_DEX3
from mpact_core.hand import HandState
from mpact_core.kinematics import Kinematics
from mpact_data.episodes import Episode, encode_png
from mpact_data.video import write_video

OPENING = 0.5 + 0.4 * WAVE
ARM_NAMES = [
    "k" + name.removesuffix("_joint").title().replace("_", "") for name in g1.JOINTS[g1.ARMS]
]


INSPIRE = ("Pinky", "Ring", "Middle", "Index", "ThumbBend", "ThumbRotation")


def joint_rad(offset_rad=0.0):
    joints = np.random.default_rng(0).uniform(-0.5, 0.5, 43) + offset_rad + 0.02 * WAVE
    joints[:, g1.ARM["right"]] += 0.3 * WAVE
    pinch_rad = (1 - OPENING) * g1.CLOSED_PINCH_RAD + OPENING * g1.OPEN_PINCH_RAD
    joints[:, g1.FINGERS] = np.hstack([-pinch_rad, pinch_rad])
    return joints


MEASURED, COMMANDED = joint_rad(), joint_rad(0.05)


def robot_hand(joints, side="right"):
    kinematics = Kinematics("dex3")
    vectors = [kinematics.hand_in_torso(frame, side).vector() for frame in joints]
    return HandState.from_vector(np.array(vectors))


def readings(kind, side):
    return {
        "dex3": MEASURED[:, g1.HAND[side]],
        "dex1": 5.4 * OPENING,
        "inspire": OPENING * [0, 0, 0, 1, 1, 0],
        "brainco": 1 - OPENING * [1, 0, 1, 0, 0, 0],
    }[kind]


def xr_content(kind="dex3", hand_key="ee", goal="wave"):
    def limbs(joints, frame):
        parts = {f"{side}_arm": joints[frame, g1.ARM[side]] for side in g1.SIDES}
        parts |= {f"{side}_{hand_key}": readings(kind, side)[frame] for side in g1.SIDES}
        return {name: {"qpos": part.tolist()} for name, part in parts.items()} | {"body": None}

    frames = [
        {
            "idx": frame,
            "colors": {f"color_{n}": f"colors/{frame}_{n}.png" for n in (0, 1)},
            "states": limbs(MEASURED, frame),
            "actions": limbs(COMMANDED, frame),
        }
        for frame in range(FRAMES)
    ]
    return {"info": {"image": {"fps": 30}}, "text": {"goal": goal}, "data": frames}


def xr_teleoperate(folder):
    write(folder / "episode_0001/colors/20_0.png", encode_png(picture(20)))
    write(folder / "episode_0001/data.json", xr_content())
    return folder


def everyday_frames():
    return [
        {
            "time": 1.7e9 + TIMES_S[frame],
            "robot_type": "G1",
            "image": f"color/{frame}.png",
            "states": {
                "arm_state": MEASURED[frame, g1.ARMS].tolist(),
                "hand_state": MEASURED[frame, g1.FINGERS].tolist(),
            },
            "actions": {
                "sol_q": COMMANDED[frame, g1.ARMS].tolist(),
                **{f"{side}_angles": COMMANDED[frame, g1.HAND[side]].tolist() for side in g1.SIDES},
            },
        }
        for frame in range(FRAMES)
    ]


def everyday(folder):
    write(folder / "wave/episode_0/color/20.png", encode_png(picture(20)))
    write(folder / "wave/episode_0/data.json", everyday_frames())
    return folder


def lerobot_rows(number, columns):
    numbers = {"episode_index": [number] * FRAMES, "task_index": [0] * FRAMES}
    lists = {key: list(values) for key, values in columns.items()}
    return pa.table(lists | numbers | {"frame_index": range(FRAMES)})


V2 = {
    "codebase_version": "v2.1",
    "robot_type": "Unitree_G1_Inspire",
    "fps": 30,
    "chunks_size": 2,
    "data_path": "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet",
    "video_path": "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4",
}


def lerobot_2(folder, named=True):
    """Inspire hands, with inline images."""
    names = [[*ARM_NAMES, *(f"k{side.title()}Hand{one}" for side in g1.SIDES for one in INSPIRE)]]
    feature = {"dtype": "float32", "shape": [26], "names": names if named else None}
    features = {"observation.state": feature, "action": feature, "head": {"dtype": "image"}}
    hands = [readings("inspire", side) for side in g1.SIDES]
    columns = {
        "observation.state": np.hstack([MEASURED[:, g1.ARMS], *hands]),
        "action": np.hstack([COMMANDED[:, g1.ARMS], *hands]),
        "head": [{"bytes": encode_png(picture(frame)), "path": ""} for frame in range(FRAMES)],
    }
    write(folder / "meta/info.json", V2 | {"features": features})
    write(folder / "meta/episodes.jsonl", lines([{"episode_index": 3, "tasks": ["wave"]}]))
    write(folder / "data/chunk-001/episode_000003.parquet", lerobot_rows(3, columns))
    return folder


def lerobot_3(folder, latent=False):
    """Dex1 grippers after a lift's value; two episodes share their files."""
    names = [f"{name}.q" for name in (*ARM_NAMES, "kHighLift", "kLeftGripper", "kRightGripper")]
    feature = {"dtype": "float32", "shape": [17], "names": names}
    features = {
        "observation.state": feature,
        "action": feature | {"names": None} if latent else feature,
        **{f"observation.images.{name}": {"dtype": "video"} for name in ("left_wrist", "high")},
    }
    file = "chunk-{chunk_index:03d}/file-{file_index:03d}"
    paths = {"data_path": f"data/{file}.parquet", "video_path": f"videos/{{video_key}}/{file}.mp4"}
    write(
        folder / "meta/info.json", V2 | paths | {"codebase_version": "v3.0", "features": features}
    )
    rest = np.hstack([99 + WAVE, 5.4 * OPENING, 5.4 * OPENING])
    columns = {
        "observation.state": np.hstack([MEASURED[:, g1.ARMS], rest]),
        "action": np.hstack([COMMANDED[:, g1.ARMS], rest]),
    }
    other = lerobot_rows(1, {key: 0 * values for key, values in columns.items()})
    write(
        folder / "data/chunk-000/file-002.parquet",
        pa.concat_tables([other, lerobot_rows(0, columns)]),
    )
    video = "videos/observation.images.high"
    places = {"data/chunk_index": 0, "data/file_index": 2, f"{video}/chunk_index": 0}
    episodes = [
        places
        | {"episode_index": number, f"{video}/file_index": 1, f"{video}/from_timestamp": start}
        for number, start in ((0, 70 / 30), (1, 0.0))
    ]
    write(folder / "meta/episodes/chunk-000/file-000.parquet", pa.Table.from_pylist(episodes))
    write(
        folder / "meta/tasks.parquet", pa.table({"task_index": [0], "__index_level_0__": ["wave"]})
    )
    write_video(
        folder / video / "chunk-000/file-001.mp4", map(picture, [0] * 70 + [*range(40)]), 30
    )
    return folder


def lerobot_columns(folder, robot_type, columns, names):
    features = {
        key: {"dtype": "float32", "shape": [values[0].size], "names": names.get(key)}
        for key, values in columns.items()
    }
    write(folder / "meta/info.json", V2 | {"robot_type": robot_type, "features": features})
    write(folder / "meta/episodes.jsonl", lines([{"episode_index": 0, "tasks": ["wave"]}]))
    write(folder / "data/chunk-000/episode_000000.parquet", lerobot_rows(0, columns))
    return folder


def lerobot_whole_body(folder):
    """As GR00T-WholeBodyControl saves it, with speeds under the same names before the commands."""
    columns = {
        "observation.velocity": 0 * MEASURED,
        "observation.state": MEASURED,
        "action.eef": COMMANDED[:, :14],
        "action.joint_vel": 0 * COMMANDED,
        "action.wbc": COMMANDED,
    }
    names = {key: g1.JOINTS for key in columns if key != "action.eef"}
    return lerobot_columns(folder, None, columns, names)


def lerobot_by_limb(folder):
    """As Unitree's Dex1 sets: a column for each arm and gripper, and for each wrist's pose."""
    columns = {}
    for kind, joints in (("observation", MEASURED), ("action", COMMANDED)):
        for side in g1.SIDES:
            columns[f"{kind}.{side}_arm"] = joints[:, g1.ARM[side]]
            columns[f"{kind}.{side}_ee"] = joints[:, :6]
            columns[f"{kind}.{side}_gripper"] = readings("dex1", side)[:, 0]
    return lerobot_columns(folder, "Unitree_G1_Dex1", columns, {})


def everyday_lerobot(folder):
    columns = {
        "observation.arm_joints": MEASURED[:, g1.ARMS],
        "observation.hand_joints": MEASURED[:, g1.FINGERS],
        "action": np.hstack([COMMANDED[:, g1.FINGERS], COMMANDED[:, g1.ARMS]]),
    }
    features = {key: {"dtype": "float32", "shape": [-1]} for key in columns}
    info = {"codebase_version": "2.0.1", "robot_type": "mixed", "video_path": "{episode_index}.mp4"}
    write(folder / "meta/info.json", V2 | info | {"features": features | {"v": {"dtype": "video"}}})
    episodes = [
        {"episode_index": number, "tasks": [0], "robot_type": robot, "instruction": "wave"}
        for number, robot in enumerate(("g1", "h1"))
    ]
    write(folder / "meta/episodes.jsonl", lines(episodes))
    write(folder / "meta/tasks.jsonl", lines([{"task_index": 0, "task": "basic/wave"}]))
    for number in (0, 1):
        write(
            folder / f"data/chunk-000/episode_00000{number}.parquet", lerobot_rows(number, columns)
        )
    write_video(folder / "0.mp4", map(picture, range(FRAMES)), 30)
    return folder


def joint_table(folder):
    names = ["time", *g1.JOINTS[15:], *(f"command_{name}" for name in g1.JOINTS[15:]), "task,image"]
    values = np.hstack([TIMES_S[:, None], MEASURED[:, 15:], COMMANDED[:, 15:]]).tolist()
    rows = [",".join(map(str, [*row, "wave", f"{n}.png"])) for n, row in enumerate(values)]
    write(folder / "20.png", encode_png(picture(20)))
    return write(folder / "joints.csv", "\n".join([",".join(names), *rows])).parent


def own_episode(**changes):
    hands = robot_hand(MEASURED), robot_hand(COMMANDED)
    pngs = {frame: encode_png(picture(frame)) for frame in (0, 20, 39)}
    return replace(Episode("wave", "right", "real", 30.0, *hands, TIMES_S > 0.2, pngs), **changes)


def episode_folder(folder):
    own_episode().save(folder / "a.npz")
    return folder


def assert_robot_motion(recording):
    episode = recording.episode()
    assert (episode.instruction, episode.side, episode.fps) == ("wave", "right", 30)
    assert_same(episode.measured, robot_hand(MEASURED))
    assert_same(episode.commanded, robot_hand(COMMANDED))
    for side in recording.sides:
        shared = G1_WITH_DEX3.shared_state(robot_hand(COMMANDED, side), side)
        assert_same(recording.track(side), shared)


ROBOTS = [xr_teleoperate, everyday, everyday_lerobot, lerobot_2, lerobot_3, joint_table]
