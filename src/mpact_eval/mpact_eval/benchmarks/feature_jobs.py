"""One job for each feature, at any multiple of its usual size."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np

import mpact
from mpact_core.camera import CameraFrame, Intrinsics
from mpact_core.errors import SetupError
from mpact_core.motion import RATE_HZ
from mpact_data.camera_frames import read_frame, write_frame
from mpact_data.motions import write_corpus
from mpact_perception.clip import Clip
from mpact_perception.perception import Perception
from mpact_planner.known_names import known_names
from mpact_planner.sentences import parse
from mpact_planner.settings import PlannerSettings
from mpact_tools.recording import newest_recording
from mpact_tools.report.writing import write_report
from mpact_training.generated_motion import generate_clips
from mpact_training.teaching.learning import learn_task, read_folder

PLACES_FILE, DEMOS = "places.yaml", "demos"  # in the folder that each job is given
_THINGS = ("lemon", "apple", "banana", "bowl", "blue cup", "green can", "fork", "hat", "key", "pen")


@dataclass(frozen=True)
class Job:
    """The same work, as a call and as a command."""

    size: str  # in words
    call: Callable[..., object]  # takes a `Robot` if there is a scene
    command: list[str] | None  # what follows `mpact`
    scene: str | None = None  # for a fresh robot; None if the job needs no robot


def _look(times: int, _: Path) -> Job:
    names = _THINGS[:times]
    return Job(f"names: {times}", lambda robot: robot.look(*names), ["look", *names], "everyday")


def _saved_frame(times: int, folder: Path) -> Job:
    with mpact.simulate(scene="everyday") as robot:
        frame = robot.look().frame
    assert frame and frame.intrinsics and frame.depth_m is not None
    zoom, lens = times**0.5, frame.intrinsics
    rows, columns = (np.arange(0, side, 1 / zoom).astype(int) for side in frame.depth_m.shape)
    pixels = np.ix_(rows, columns)
    zoomed = Intrinsics(zoom * lens.fx, zoom * lens.fy, zoom * lens.cx, zoom * lens.cy)
    path = write_frame(
        folder / "frame", CameraFrame(frame.colour[pixels], frame.depth_m[pixels], zoomed)
    )
    clip = Clip("")
    return Job(
        f"pixels: {len(columns)} x {len(rows)}",
        lambda: Perception(clip).look(read_frame(path), names=["lemon"], name_all=True),
        ["look", "lemon", "--frame", str(path)],
    )


def _plan(times: int, _: Path) -> Job:
    text = ", ".join(["put the cup in the bowl"] * times)
    known = known_names(PlannerSettings())
    return Job(f"steps: {2 * times}", lambda: parse(text, known), ["plan", text])


def _do(times: int, _: Path) -> Job:
    text = ", then ".join(f"touch the {name}" for name in islice(cycle(_THINGS[:2]), times))
    return Job(f"touches: {times}", lambda robot: robot.do(text), ["do", text], "everyday")


def _go_to(times: int, folder: Path) -> Job:
    place = {"x_m": times, "y_m": 0, "yaw_deg": 0}
    (folder / PLACES_FILE).write_text(json.dumps({"door": place}))
    command = ["do", "go to the door"]
    return Job(f"metres: {times}", lambda robot: robot.go_to("door"), command, "flat")


def _places(times: int, folder: Path) -> Job:
    places = {f"desk {n}": {"x_m": n, "y_m": 0.5, "yaw_deg": 90} for n in range(20 * times)}
    (folder / PLACES_FILE).write_text(json.dumps(places))
    return Job(
        f"places: {len(places)}",
        lambda robot: (robot.teach_place("door"), robot.places()),
        ["places", "--teach", "door"],
        "flat",
    )


def _scene(times: int, folder: Path) -> Job:
    objects = [
        {"name": f"{name} {n}", "position_m": [0.4 + 0.25 * (n // 5), 0.25 * (n % 5 - 2)]}
        for n, name in enumerate(_THINGS[:5] * times)
    ]
    table = {"position_m": [1.6, 0], "size_m": [2.7, 1.4]}
    (path := folder / "scene.yaml").write_text(json.dumps({"tables": [table], "objects": objects}))
    return Job(
        f"objects: {len(objects)}",
        lambda robot: robot.reset(0, str(path)),
        ["reset", "--scene", str(path)],
        "flat",
    )


def _stream(times: int, _: Path) -> Job:
    period_s, chunk_s = 0.05 / times, 0.5

    def stream(robot: mpact.Robot) -> mpact.StreamResult:
        for start_s in np.arange(0, 5, chunk_s):
            heights_m = 0.15 + 0.05 * np.sin(2 * (start_s + np.arange(0, 2 * chunk_s, period_s)))
            hands = [mpact.HandTarget([0.25, -0.2, z_m], np.eye(3), 0.08) for z_m in heights_m]
            result = robot.stream([mpact.Targets(right=hand) for hand in hands], period_s=period_s)
            robot.sleep(chunk_s)
        return result

    return Job(f"5 s of targets, Hz: {20 * times}", stream, None, "flat")


def _rehearsal(times: int, folder: Path) -> Job:
    (clip,) = generate_clips(0.01, kinds=["squat"])
    there = clip.qpos[: 3 * RATE_HZ]
    qpos = np.concatenate(list(islice(cycle([there, there[::-1]]), times)))
    write_corpus(path := folder / "clip.npz", [replace(clip, qpos=qpos)])
    return Job(
        f"seconds: {3 * times}",
        lambda robot: robot.play(path, wait=False),
        ["skill", f"timed_{times}", "--add", str(path)],
        "flat",
    )


def _teach(times: int, folder: Path) -> Job:
    if not (episodes := sorted((folder / DEMOS).glob("*.npz"))):
        raise SetupError("teach is timed on a task's episodes; name their folder with --demos")
    (copies := folder / f"copies{times}").mkdir()
    for number, episode in enumerate(islice(cycle(episodes), 20 * times)):
        (copies / f"{number}.npz").symlink_to(episode)
    return Job(
        f"episodes: {20 * times}",
        lambda: learn_task(read_folder(copies)[0]),
        ["teach", "do the timed task", str(copies), "--replace"],
    )


def _report(times: int, folder: Path) -> Job:
    recordings, seconds = folder / f"recordings{times}", 20 * times
    with mpact.simulate(
        ros=True, lock_step=True, scene="flat", frame_rate_hz=2.0, recordings=str(recordings)
    ) as robot:
        robot.play("march", seconds=seconds)
    log, out = newest_recording(recordings), folder / "report"
    command = ["report", str(log), "--out", str(out)]
    return Job(f"seconds: {seconds}", lambda: write_report(log, out), command)


JOBS: dict[str, Callable[[int, Path], Job]] = {
    "look": _look,
    "frame": _saved_frame,
    "plan": _plan,
    "do": _do,
    "go_to": _go_to,
    "places": _places,
    "scene": _scene,
    "stream": _stream,
    "rehearsal": _rehearsal,
    "teach": _teach,
    "report": _report,
}
