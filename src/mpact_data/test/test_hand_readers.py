"""One known motion is written in each format, and must read back the same."""

import json
import pickle
import shutil
from contextlib import suppress
from dataclasses import replace

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from mpact_core import g1
from mpact_core.embodiment import G1_WITH_DEX3, as_right_hand
from mpact_core.errors import InputError, MpactError
from mpact_core.hand import HandState
from mpact_core.kinematics import Kinematics
from mpact_data.episodes import Episode, decode_image, encode_png
from mpact_data.hands.episode_recorder import EpisodeRecorder
from mpact_data.hands.formats import open_dataset
from mpact_data.hands.lerobot_writer import write_lerobot
from mpact_data.hands.options import HandOptions, OptionError
from mpact_data.hands.recording import HandRecording
from mpact_data.video import write_video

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


# People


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


@pytest.mark.parametrize("make", [egodex, holoassist, clips, table])
def test_people_reach_the_shared_convention(tmp_path, make):
    source = pickle.loads(pickle.dumps(open_dataset(make(tmp_path))))
    assert (len(source), source.is_robot, source.embodiment) == (1, False, None)
    assert_human_motion(source.read(0))
    with pytest.raises(InputError, match="not a recording of a G1"):
        source.read(0).episode()


@pytest.mark.parametrize(
    ("attributes", "task"),
    [
        ({"llm_type": "reversible", "which_llm_description": "1"}, "wave"),
        ({"llm_type": "reversible", "which_llm_description": "2"}, "back"),
        ({"llm_description": "None", "task": "add_remove_lid"}, "add remove lid"),
    ],
)
def test_egodex_descriptions(tmp_path, attributes, task):
    assert read(egodex(tmp_path, llm_description2="back", **attributes)).task == task


def test_short_gaps_are_bridged_and_long_ones_split(tmp_path):
    expected = human_hand("right")
    (bridged,) = read(egodex(tmp_path, lost=slice(18, 21))).tracks("right")
    assert bridged.vector() == pytest.approx(expected.vector(), abs=0.02)

    recording = read(egodex(tmp_path, lost=slice(12, 25)))
    before, after = recording.tracks("right")
    assert_same(before, expected[:12])
    assert_same(after, expected[25:])
    assert np.isfinite(recording.track("right").vector()).sum() == FRAMES * 10


@given(st.integers(0, 2**32 - 1), st.floats(5, 200))
def test_any_rate_with_jitter_and_losses_keeps_a_steady_motion(seed, fps):
    rng = np.random.default_rng(seed)

    def steady(times_s):
        rotation = Rotation.from_rotvec(times_s[:, None] * [0.6, 0, 1.8]).as_matrix()
        return HandState(times_s[:, None] * [0.1, 0.2, 0], rotation, times_s[:, None] * 0.02)

    times_s = np.append(0, np.cumsum(rng.uniform(0.8, 1.2, round(3 * fps)))) / fps
    hand = steady(times_s)
    hand.position_m[1:-1][rng.random(len(hand) - 2) < 0.1] = np.nan
    track = HandRecording("", "", times_s + 1.7e9, {"left": hand}).track("left")
    assert abs(len(track) - 30 * times_s[-1]) <= 1.01
    assert_same(track[:-1], steady(np.arange(len(track) - 1) / 30))


def test_lost_fingers_leave_only_the_aperture_unknown():
    hand = human_hand("right")
    hand.aperture_m[[3, *range(15, 30)]] = np.nan
    (track,) = HandRecording("", "", TIMES_S, {"right": hand}).tracks()
    assert np.flatnonzero(np.isnan(track.vector()).any(axis=1)).tolist() == list(range(15, 30))
    assert track.position_m == pytest.approx(hand.position_m)


def test_holoassist_rows_that_cannot_be_trusted_are_lost(tmp_path):
    def spoil(rows):
        rows[5, 2], rows[5, 3:-52] = 0, np.nan  # inactive
        rows[9, -25] = 0  # valid, but not tracked
        rows[14, 3 + 16 + np.array([3, 7, 11])] = (LEVEL[0] @ [-0.3, 0, 0, 1])[:3]  # behind

    hand = read(holoassist(tmp_path, flags=3, change=spoil)).hands["right"]
    assert np.flatnonzero(np.isnan(hand.position_m[:, 0])).tolist() == [5, 9, 14]
    with pytest.raises(InputError, match=r"line 1 of Left_sync\.txt has 470 fields"):
        read(holoassist(tmp_path, flags=0))


def test_holoassist_images_follow_the_videos_own_clock(tmp_path):
    export = holoassist(tmp_path) / "R01-coffee/Export_py"
    write_video(export / "Video_pitchshift.mp4", map(picture, range(50)), 20)
    write(export / "Video/VideoMp4Timing.txt", f"{START_TICKS - 5_500_000}\n{START_TICKS + 10**8}")
    recording = read(export.parent)
    assert recording.task == "wave" and shown_frame(decode_image(recording.images[30])) == 30


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode(),
        lambda text: text.replace(",", "\t").encode("utf-16"),
        lambda text: text.replace(",", "  ").replace("\n", "\n\n").encode(),
        lambda text: ("Trial 3, Monday\n,,\n" + text + ",,,\n# end\n").encode("utf-8-sig"),
        lambda text: text.replace("right_", "Right ").replace("time", "Time (s)").encode(),
        lambda text: "\n".join(f"{n},{row}," for n, row in enumerate(text.split())).encode(),
    ],
)
def test_a_table_reads_the_same_however_it_is_saved(tmp_path, resave):
    assert_human_motion(read(write(tmp_path / "hands.csv", resave(table_text()))))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table_text().replace("left_qw", "left_w"), "lacks the columns left_qw"),
        (table_text().replace("0.1000000", "soon"), "line 5 has 'soon' under 'time'"),
        (table_text().replace("0.1000000", "0.01"), "runs backwards at frame 4"),
        (table_text().replace("wave", "wave, twice"), "line 2 has 26 cells"),
        (table_text().replace("head_x", "time"), "two columns 'time'"),
        (table_text().replace("head_qw,head_qx,head_qy,head_qz", "a,b,c,d"), "head_qw"),
        (table_text().replace("time", "stamp"), "give --fps"),
        (table_text(scale=1000), "lengths must be in metres"),
        (table_text().split()[0], "no rows"),
        ("1,2,3\n4,5,6", "no header"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_table_names_its_cause(tmp_path, text, message):
    with pytest.raises(MpactError, match=message):
        read(write(tmp_path / "hands.csv", text))


def test_a_table_of_another_robot_is_scaled_aligned_and_calibrated(tmp_path):
    path = write(tmp_path / "a.csv", table_text(scale=0.5, fingers=(0, -1, 0), thumb=(1, 0, 0)))
    track = read(path, wrist_axes="-y,x", arm_scale=0.5, finger_range=(0.02, 0.08)).track("right")
    hand = human_hand("right")
    assert_same(track, replace(hand, aperture_m=(hand.aperture_m - 0.02) / 0.06 * 0.11))


def test_a_table_holds_episodes_with_empty_cells_and_images(tmp_path):
    header, *rows = table_text().split()
    cells = rows[7].split(",")
    holed = [*rows[:7], ",".join([*cells[:15], *[""] * 7, *cells[22:]]), *rows[8:]]
    text = [header + ",episode,image", rows[0] + ",a,a.png", *rows[1:], holed[0] + ",b", *holed[1:]]
    write(tmp_path / "a.png", encode_png(picture(9)))
    source = open_dataset(write(tmp_path / "hands.csv", "\n".join(text)))
    (_, first), (_, second) = source.recordings()
    assert source.names == ["episode a", "episode b"] and list(first.images) == [0]
    assert_human_motion(first)
    assert np.isnan(second.hands["right"].position_m[7]).all() and len(second.tracks()) == 2


# Robots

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


@pytest.mark.parametrize("make", [*ROBOTS, episode_folder])
def test_robots_reach_the_shared_convention(tmp_path, make):
    source = pickle.loads(pickle.dumps(open_dataset(make(tmp_path))))
    assert (source.is_robot, source.simulated, source.embodiment) == (True, False, G1_WITH_DEX3)
    assert_robot_motion(source.read(0))
    assert shown_frame(source.read(0).episode().image(20)) == 20


@pytest.mark.parametrize("make", [lerobot_2, lerobot_3])
def test_images_are_read_in_any_order(tmp_path, make):
    episode, order = read(make(tmp_path)).episode(), [30, 31, 31, 39, 2, 0, 26]
    assert [shown_frame(episode.image(frame)) for frame in order] == order


@pytest.mark.parametrize("kind", ["dex1", "inspire", "brainco"])
def test_every_hand_gives_the_aperture_of_a_dex3_opened_as_far(tmp_path, kind):
    path = write(tmp_path / "data.json", xr_content(kind, hand_key="hand"))
    assert_robot_motion(read(path, hand_type=kind))
    assert np.isnan(read(path, hand_type="none").track("right").aperture_m).all()


def test_what_a_file_cannot_settle_is_asked_for(tmp_path):
    source = open_dataset(lerobot_2(tmp_path, named=False))
    with pytest.raises(OptionError, match="--hand-type inspire or brainco"):
        list(source.recordings())
    assert_robot_motion(read(tmp_path, hand_type="inspire"))
    with pytest.raises(OptionError, match="the choices are: head"):
        read(tmp_path, camera="top")
    with pytest.raises(InputError, match="--finger-range"):
        read(tmp_path, hand_type="inspire", finger_range=(0, 0.1))
    assert read(tmp_path, hand_type="inspire", fps=15).duration_s == pytest.approx(2 * TIMES_S[-1])


def test_the_right_dex3s_finger_order_is_a_setting(tmp_path):
    content = xr_content()
    for frame in content["data"]:
        for limbs in (frame["states"], frame["actions"]):
            fingers = limbs["right_ee"]["qpos"]
            fingers[3:] = *fingers[5:], 0.0, 0.0
    path = write(tmp_path / "data.json", content)
    assert_robot_motion(read(path, right_dex3="index-first"))
    assert read(path).track("right").aperture_m.min() > 0.08


def test_missing_commands_fall_back_on_the_state(tmp_path):
    assert_same(
        read(lerobot_3(tmp_path / "a", latent=True)).episode().commanded, robot_hand(MEASURED)
    )
    frames = everyday_frames()
    frames[0]["actions"], frames[1]["actions"]["sol_q"] = None, None
    commanded = read(write(tmp_path / "b/data.json", frames)).episode().commanded
    assert_same(commanded, robot_hand(np.vstack([MEASURED[:2], COMMANDED[2:]])))


def test_xr_teleoperates_placeholder_and_dropped_frames(tmp_path):
    content = xr_content(goal="Pick up the red cup on the table.")
    del content["data"][10]
    path = write(tmp_path / "data.json", content)
    assert (read(path).task, read(path, task_text="wave").task) == ("", "wave")
    assert_same(read(path).episode().measured[11:], robot_hand(MEASURED)[11:])
    assert read(path).episode().imitate.all()
    del content["data"][10:24]
    imitate = read(write(path, content)).episode().imitate
    assert np.flatnonzero(~imitate).tolist() == list(range(14, 21))


def test_damaged_episodes_are_named_counted_and_skipped(tmp_path, caplog):
    text = json.dumps(xr_content())
    write(tmp_path / "episode_1/data.json", "")
    write(tmp_path / "episode_2/data.json", text[:5000])
    write(tmp_path / "episode_3/colors/0.jpg", "")
    write(tmp_path / "episode_4/data.json", text.replace('"qpos"', '"other"'))
    write(tmp_path / "episode_10/data.json", text.replace(", ", ",\r\n").encode("utf-8-sig"))
    write(tmp_path / "labels.json", "[]")
    source = open_dataset(tmp_path)
    assert [index for index, _ in source.recordings()] == [4]
    assert source.summary().endswith("5 real recordings, of which 4 skipped")
    causes = ("ends early", "ends early", "no data.json", "no joint angles")
    for number, (cause, message) in enumerate(zip(causes, caplog.messages[:4], strict=True), 1):
        assert f"episode_{number} " in message and cause in message


def test_other_robots_and_other_files_are_refused(tmp_path):
    with pytest.raises(InputError, match="shows an H1"):
        read(everyday_lerobot(tmp_path / "mixed"), 1)
    info = json.loads((lerobot_2(tmp_path / "aloha", named=False) / "meta/info.json").read_text())
    write(tmp_path / "aloha/meta/info.json", info | {"robot_type": "aloha"})
    with pytest.raises(InputError, match="its robot is 'aloha'"):
        open_dataset(tmp_path / "aloha")
    with pytest.raises(InputError, match="name each one"):
        open_dataset(tmp_path)
    with pytest.raises(InputError, match=r"those are: .*EgoDex"):
        open_dataset(write(tmp_path / "notes/README.txt", "hello").parent)
    with (tmp_path / "huge.csv").open("w") as file:
        file.truncate(2**29)
    with pytest.raises(InputError, match="the limit is 256 MiB"):
        open_dataset(tmp_path / "huge.csv")


@pytest.mark.parametrize("joints", [None, np.stack([MEASURED, COMMANDED], axis=1)])
def test_episodes_come_back_from_lerobot(tmp_path, joints):
    episode = own_episode(domain="simulation", joint_rad=joints)
    replace(episode, instruction="fly", declined=True).save(tmp_path / "in/a.npz")
    episode.save(tmp_path / "in/b.npz")
    write(tmp_path / "in/c.npz", "cut short")
    report = write_lerobot(tmp_path / "in", tmp_path / "out")
    assert (report["episodes"], report["skipped"]) == (2, 1)

    source = open_dataset(tmp_path / "out")
    first, second = (recording.episode() for _, recording in source.recordings())
    assert_robot_motion(source.read(1))
    assert source.simulated and (first.instruction, first.declined) == ("fly", True)
    assert not second.declined and np.array_equal(second.imitate, episode.imitate)
    assert [shown_frame(second.image(frame)) for frame in second.image_frames] == [0, 20, 39]
    stats = json.loads((tmp_path / "out/meta/stats.json").read_text())["index"]
    assert (stats["mean"], stats["count"]) == ([39.5], [80])
    assert stats["std"] == pytest.approx([np.arange(80).std()])


def test_a_refused_export_leaves_nothing_and_overwrites_nothing(tmp_path):
    own_episode(pngs={}).save(tmp_path / "in/a.npz")
    own_episode(pngs={}, fps=50.0).save(tmp_path / "in/b.npz")
    with pytest.raises(InputError, match=r"b\.npz differs from the first episode in its rate"):
        write_lerobot(tmp_path / "in", tmp_path / "out")
    with pytest.raises(InputError, match="already there"):
        write_lerobot(tmp_path / "in", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_a_take_matches_messages_by_stamp_and_refuses_a_hole(standing_state):
    take, tick_ns = EpisodeRecorder(), g1.TICK_NS

    def publish(ticks):
        for tick in ticks:
            stamp_ns, joints = tick * tick_ns, MEASURED[0] + tick / 1000
            take.add_state(
                replace(standing_state, stamp_ns=stamp_ns, joint_rad=joints, following=True)
            )
            take.add_reference(stamp_ns, joints + 0.1)
            if tick % 10 == 2:
                take.add_image(stamp_ns - 4 * tick_ns, picture(tick // 10))

    publish(range(1, 201))
    take.start_ns = take.now_ns
    publish([*range(201, 220), 3, *range(223, 251)])  # one stale state, and three lost
    episode = take.finish("wave", "real")
    assert episode.joint_rad[:, 0] == pytest.approx(
        MEASURED[0] + np.arange(200, 251)[:, None] / 1000
    )
    assert np.diff(episode.joint_rad, axis=1) == pytest.approx(0.1)
    shown = {frame: shown_frame(episode.image(frame)) for frame in episode.image_frames}
    assert shown == {0: 20, 8: 21, 28: 23, 38: 24}

    take.start_ns = take.now_ns
    publish(range(290, 320))
    with pytest.raises(InputError, match=r"no state arrived for 0\.80 s"):
        take.finish("wave", "real")


# Fuzzing


@pytest.fixture(scope="module", params=[egodex, holoassist, clips, table, episode_folder, *ROBOTS])
def sample(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    path = request.param(folder)
    return path, sorted(f for f in folder.rglob("*.*") if f.is_file() and f.suffix != ".mp4")


def assert_read_or_refused(path):
    with suppress(MpactError):
        for _, recording in open_dataset(path).recordings():
            for track in recording.tracks():
                assert np.isfinite(track.vector()[:, :9]).all()
            if recording.robot:
                assert np.isfinite(recording.episode().measured.position_m).all()


SCRAPS = [
    b"",
    b"\n",
    b",",
    b'"',
    b"-",
    b"e99",
    b"null",
    b"[]",
    b"{",
    b"nan",
    b"\0",
    b"\xff",
    b"9" * 30,
]


@settings(max_examples=25)
@given(st.integers(0, 2**32 - 1))
def test_any_damage_gives_recordings_or_a_message(sample, seed):
    rng = np.random.default_rng(seed)
    path, files = sample
    file = files[rng.integers(len(files))]
    sound = file.read_bytes()
    at, scrap = int(len(sound) * rng.random() ** 2), SCRAPS[rng.integers(len(SCRAPS))]
    file.write_bytes(sound[:at] + scrap + sound[at + rng.choice([0, len(scrap), 20, 10**7]) :])
    try:
        assert_read_or_refused(path)
    finally:
        file.write_bytes(sound)


@given(
    st.integers(0, 2**32 - 1),
    st.sampled_from([None, "x", 1e300, -1, [], [[1]], {}, {"a": 1}, True]),
)
def test_any_json_value_anywhere_gives_recordings_or_a_message(tmp_path_factory, seed, value):
    rng = np.random.default_rng(seed)
    holder = content = xr_content() if seed % 2 else everyday_frames()
    while True:
        keys = list(holder) if isinstance(holder, dict) else range(len(holder))
        key = keys[rng.integers(len(keys))]
        if not isinstance(holder[key], dict | list) or rng.random() < 0.25:
            break
        holder = holder[key]
    holder[key] = value
    assert_read_or_refused(write(tmp_path_factory.getbasetemp() / "fuzzed/data.json", content))


# Real files


def test_real_egodex_has_level_wrists_ahead_and_an_idle_hand_at_rest(real_data):
    recordings = [one for _, one in open_dataset(real_data("data/hands/egodex")).recordings()]
    assert len(recordings) == 9 and recordings[0].task.startswith("Remove the lid")
    for side in g1.SIDES:
        tracks = [track for recording in recordings for track in recording.tracks(side)]
        x_m, y_m, z_m, ahead, _, _, _, inward, up, aperture_m = np.median(
            np.concatenate([track.vector() for track in tracks]), axis=0
        )
        assert x_m > 0.1 and y_m < 0 and z_m < -0.1 and 0.02 < aperture_m < 0.08
        assert ahead > 0.7 and inward > 0.5 and up < 0  # the palm faces in and down
    steps_m = np.concatenate([np.diff(one.track("left").position_m, axis=0) for one in recordings])
    assert np.median(np.linalg.norm(steps_m, axis=1)) * 30 < 0.01


def test_the_real_g1_set_moves_its_right_hand_and_survives_damage(real_data, tmp_path):
    folder = shutil.copytree(
        real_data("data/hands/g1_bottle"), tmp_path / "set", copy_function=shutil.copyfile
    )
    write(folder / "data/chunk-000/episode_000007.parquet", "version https://git-lfs")
    source = open_dataset(folder)
    episodes = [recording.episode() for _, recording in source.recordings()]
    assert (len(episodes), source.skipped) == (99, 1)
    assert {(one.side, len(one.image_frames)) for one in episodes} == {("right", 0)}
    assert (
        0.1 < np.median([np.ptp(one.measured.position_m, axis=0).max() for one in episodes]) < 0.2
    )


@pytest.mark.parametrize(("name", "count"), [("humoto.npz", 61), ("cmu.npz", 73)])
def test_real_clips_have_their_hands_below_the_head_on_their_own_side(real_data, name, count):
    recordings = [one for _, one in open_dataset(real_data(f"data/hands/{name}")).recordings()]
    position_m = np.concatenate([one.track("left").position_m for one in recordings])
    assert len(recordings) == count and (np.median(position_m, axis=0)[1:] < -0.15).all()
