"""Human motion on the G1: feet go where the human's do, to scale, and limbs point as theirs do."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d
from tqdm import tqdm

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_core.motion import (
    FOOT_LINKS,
    JOINTS,
    POSITION,
    QPOS_SIZE,
    QUAT,
    RATE_HZ,
    MotionClip,
    resampled,
)
from mpact_core.rotations import quat_from_matrix
from mpact_core.whole_body import LinkGoal, whole_body
from mpact_data.motions.arm_clearance import with_arms_clear
from mpact_data.motions.corpus import kind_from_words
from mpact_data.motions.editing import without_spikes
from mpact_data.motions.human import Human, landmarks, unit
from mpact_data.motions.loading import read_each
from mpact_data.motions.readers.amc import read_amc
from mpact_data.motions.readers.bvh import Capture, read_bvh
from mpact_data.motions.readers.npz_file import npz_keys
from mpact_data.motions.readers.pickle_file import read_pickle, refuse_smpl
from mpact_data.motions.readers.stored_motion import require_plausible

_LEG_M = 0.635  # a little under the G1's, so that a straight human knee is a slightly bent one
_HIP_M = np.array([0.0, 0.1165, -0.103])  # the left one, in the pelvis frame
_THIGH_M, _UPPER_ARM_M, _FOREARM_M = 0.337, 0.185, 0.184
_SHOULDER_M = np.array([0.0, 0.141, 0.289])  # from the pelvis, in the torso's axes
_STANCE_WIDENING_M = 0.03  # the G1's legs are thicker than a human's of its height
_ARM_SPLAY = 0.2  # and its hips wider, so hanging arms lean outwards
_SMOOTHING_S = 0.015
_FASTEST_ARM_RAD_S = 20.0

_RELAXED_RAD = [-0.2, 0, 0, 0.5, -0.3, 0] * 2 + [0] * 3 + [0, 0.2, 0, 0.8, 0, 0, 0]
_RELAXED_RAD += [0, -0.2, 0, 0.8, 0, 0, 0]
_POSTURE_WEIGHT = np.array([0.01] * 15 + [0.005, 0.005, 0.02, 0.005, 1, 1, 1] * 2)


def retarget_files(
    paths: Sequence[Path], up: str | None = None, hands: g1.Hands = "dex3"
) -> list[MotionClip]:
    """A clip for each BVH or AMC file, with its arms clear of the body but not yet on the floor.

    `cleaning.cleaned` puts it there. A bad file inside a folder is skipped with a warning.
    """
    clips = []

    def read(name: str, path: Path) -> None:
        capture = _read_capture(path)
        # IK costs the same for every frame, so those beyond the control rate are left out.
        every = max(1, min(int(capture.fps / RATE_HZ + 0.01), len(capture.channels) - 1))
        capture = replace(capture, channels=capture.channels[::every], fps=capture.fps / every)
        qpos = retarget(landmarks(capture, up))
        qpos[:, JOINTS] = gaussian_filter1d(qpos[:, JOINTS], _SMOOTHING_S * capture.fps, axis=0)
        require_plausible(qpos, capture.fps)
        qpos = resampled(qpos, capture.fps)
        # An arm that changes to another solution has to get there.
        arms_rad = qpos[:, JOINTS][:, g1.ARMS]
        arms_rad[:] = without_spikes(arms_rad, _FASTEST_ARM_RAD_S)[0]
        qpos = with_arms_clear(qpos, hands)
        clips.append(MotionClip(name, kind_from_words(path.stem), qpos))
        progress.update()

    with tqdm(desc="retargeting", unit="file", disable=None, leave=False) as progress:
        read_each(paths, [".bvh", ".amc"], read)
    return clips


def _read_capture(path: Path) -> Capture:
    """A file of another kind is named for what it is, where its suffix shows that."""
    suffix = path.suffix.lower()
    if suffix == ".npz":
        refuse_smpl(npz_keys(path))
    elif suffix == ".pkl":
        read_pickle(path)  # refuses SMPL
    if suffix in (".npz", ".pkl", ".csv", ".tsv"):
        raise InputError("it is no BVH or AMC; mpact data convert reads a G1's own motion")
    if suffix in (".fbx", ".glb", ".gltf", ".c3d", ".trc"):
        raise InputError(f"it is {suffix[1:].upper()}; export it as BVH, as Blender can")
    return read_amc(path) if suffix == ".amc" else read_bvh(path)


def retarget(human: Human) -> Floats:
    """qpos for each of the human's frames."""
    leg_m = _LEG_M * (human.leg - (0, 0, human.leg[:, 2, :, 2].min()))
    pelvis_m = leg_m[:, 0].mean(axis=0) - human.pelvis[:, :, 2] * _HIP_M[2]

    def goal(
        link: str, position_m: Floats, rotation: Floats, per_m: float, per_rad: float
    ) -> LinkGoal:
        return LinkGoal(link, position_m, rotation, np.repeat([per_m, per_rad], 3))

    goals = [
        goal(g1.PELVIS_FRAME, pelvis_m, human.pelvis, 1.0, 0.4),
        goal(g1.TORSO_FRAME, pelvis_m, human.torso, 0.0, 0.4),
    ]
    for index, side in enumerate(g1.SIDES):
        mirror = np.array([1, 1 - 2 * index, 1])
        hip_m, knee_m, ankle_m = leg_m[index]
        knee_m = pelvis_m + human.pelvis @ (_HIP_M * mirror) + _THIGH_M * unit(knee_m - hip_m)
        ankle_m = ankle_m + _STANCE_WIDENING_M * mirror[1] * human.foot[index][:, :, 1]
        bones = unit(np.diff(human.arm[index], axis=0))
        hanging = np.vecdot(bones, -human.torso[:, :, 2]).clip(0)[..., None]
        upper, lower = unit(bones + _ARM_SPLAY * hanging * mirror[1] * human.torso[:, :, 1])
        elbow_m = pelvis_m + human.torso @ (_SHOULDER_M * mirror) + _UPPER_ARM_M * upper
        goals += [
            goal(f"{side}_knee_link", knee_m, human.pelvis, 0.3, 0.0),
            goal(FOOT_LINKS[index], ankle_m, human.foot[index], 3.0, 0.3),
            goal(f"{side}_elbow_link", elbow_m, human.torso, 0.4, 0.0),
            goal(g1.WRIST_FRAME[side], elbow_m + _FOREARM_M * lower, human.torso, 0.4, 0.0),
        ]
    posture = np.empty((len(pelvis_m), QPOS_SIZE))
    posture[:, POSITION], posture[:, QUAT] = pelvis_m, quat_from_matrix(human.pelvis)
    posture[:, JOINTS] = _RELAXED_RAD
    return whole_body().solve(goals, posture, _POSTURE_WEIGHT, unwind=True)
