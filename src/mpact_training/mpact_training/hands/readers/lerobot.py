"""LeRobot data sets of a G1."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from mpact_training.hands.images import video_frames
from mpact_training.hands.joint_names import named_limbs
from mpact_training.hands.json_file import read_json, read_json_lines
from mpact_training.hands.recording import Recording
from mpact_training.hands.robot import Limbs, robot_motion
from mpact_training.hands.source import Source
from mpact_training.hands.timing import regular_times_s


class LeRobot(Source):
    format = "LeRobot"
    is_robot = True

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return (path / "meta/info.json").is_file()

    def _list(self) -> list[str]:
        self._info = read_json(self.path / "meta/info.json")
        self._episodes = read_json_lines(self.path / "meta/episodes.jsonl")
        return [f"episode {episode['episode_index']}" for episode in self._episodes]

    def _read(self, index: int) -> Recording:
        info, number = self._info, self._episodes[index]["episode_index"]
        place = {"episode_index": number, "episode_chunk": number // info["chunks_size"]}
        with pq.ParquetFile(self.path / info["data_path"].format(**place)) as file:
            table = file.read(["observation.state", "action"])

        def limbs(column: str) -> Limbs:
            values = np.array(table[column].to_pylist(), dtype=np.float64)
            names = np.ravel(info["features"][column]["names"]).tolist()
            return named_limbs(names, values, self.options)

        times_s = regular_times_s(len(table), self.options.fps or info["fps"])
        robot = robot_motion(limbs("observation.state"), limbs("action"), self.options)
        videos = [key for key, feature in info["features"].items() if feature["dtype"] == "video"]
        video = self.path / info["video_path"].format(video_key=videos[0], **place)
        images = video_frames(video, dict(enumerate(times_s.tolist())))
        task = self._episodes[index]["tasks"][0]
        return Recording.of_robot(self.names[index], task, times_s, robot, images)
