"""Does human motion save robot data? One task from few demonstrations, moved in three ways.

For each number of demonstrations the three share the key poses, the regressed aim and the
layouts. They differ only in what turns an aim into motion.
"""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from typing_extensions import override

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bundle import write_bundle
from mpact_core.embodiment import G1_WITH_DEX3
from mpact_core.errors import InputError
from mpact_core.hand import EFFECT_SIZE
from mpact_data.hands.segmentation import segment
from mpact_data.hands.segments import Segments, usable_segments
from mpact_eval.primitives.fitting import fitted_codec, fitted_segmenter
from mpact_eval.tasks.episodes import TaskTrial
from mpact_eval.tasks.evaluation import evaluate_task
from mpact_eval.tasks.simulators import scored_robot
from mpact_planner.decoder import Decoder
from mpact_planner.manipulation.predictor import PredictorInput
from mpact_planner.predictor import Candidate, Decision
from mpact_planner.primitive import TRANSLATION_CODES, Primitive
from mpact_planner.taught.choosing import TokenChooser
from mpact_training.teaching.learning import learn_task, read_folder, shared_track
from mpact_training.teaching.reading import Demonstration

TASK_NAME = "do the studied task"
_REPORTED = ("episodes", "success_rate", "false_done", "falls", "primitives_per_episode")

_log = logging.getLogger("mpact")


class _PlainRegression(TokenChooser):
    """Carries out the regressed effect itself. Its token means nothing."""

    @override
    def realized(self, situation: PredictorInput, aim: Floats, side: g1.Side) -> Decision:
        no_codes = np.zeros(TRANSLATION_CODES), np.zeros((TRANSLATION_CODES, EFFECT_SIZE))
        return Decision([Candidate(Primitive(0, 0, np.zeros(3)), aim)], 0.0, 1.0, 1.0, *no_codes)


def data_study(
    folder: Path, sizes: Sequence[int], trials: Sequence[TaskTrial], *, steps: int
) -> Iterator[dict[str, Any]]:
    """A row for each size and each way. A size takes the first episodes of the folder."""
    demonstrations, _ = read_folder(folder, max(sizes))
    if len(demonstrations) < max(sizes):
        raise InputError(
            f"{folder} has {len(demonstrations)} usable episodes; give smaller --sizes"
        )
    torch.set_num_threads(1)
    with (
        tempfile.TemporaryDirectory() as scratch,
        scored_robot("in-process", {"own_tasks": scratch, "scene": "flat"}) as scored,
    ):
        assert scored.stack
        performer, human = scored.stack.executive.taught, scored.stack.executive.decoder
        for size in sizes:
            task, _ = learn_task(demonstrations[:size])
            performer.own.save(TASK_NAME, task)
            own = _own_vocabulary(demonstrations[:size], Path(scratch) / "decoder", steps)
            for way, chooser in (
                ("human vocabulary", TokenChooser(human)),
                ("own vocabulary", TokenChooser(own)),
                ("plain regression", _PlainRegression(human)),
            ):
                performer.chooser = chooser
                report = evaluate_task(scored, trials)
                _log.info("%d demonstrations, %s: %.2f", size, way, report["success_rate"])
                yield {"demonstrations": size, "way": way} | {key: report[key] for key in _REPORTED}


def _own_vocabulary(demonstrations: Sequence[Demonstration], folder: Path, steps: int) -> Decoder:
    """SkillSeg, EPMT and the residual codes, from these demonstrations alone."""
    tracks = [shared_track(shown, side) for shown in demonstrations for side in shown.sides]
    torch.manual_seed(0)
    segmenter = fitted_segmenter([tracks], steps)
    segments = Segments.joined(usable_segments(one, segment(one, segmenter))[0] for one in tracks)
    codec = fitted_codec([segments], steps)
    write_bundle(
        folder,
        kind="decoder",
        domain="simulation",
        provenance={"data": [shown.name for shown in demonstrations], "steps": steps},
        properties={"robot": g1.VARIANT, "embodiment": asdict(G1_WITH_DEX3)},
        graphs={"decoder": codec.decoder.export()},
        arrays=vars(codec.residuals),
    )
    return Decoder(folder)
