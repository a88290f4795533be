"""Building the skill library for a tracker. All that goes in has been run behind the supervisor."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, islice, product
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from mpact_core.arrays import Floats
from mpact_core.bundle import require_bundle_destination, write_bundle
from mpact_core.motion import MotionClip
from mpact_policy.model import TrackerModel
from mpact_policy.skills.choreography import Cue
from mpact_policy.skills.library import STAND, Control, GaitGrid, Loop, SkillLibrary, sample_loop
from mpact_training.library import contents, controls, generated, loops
from mpact_training.library.trial import SkillBench

_GRID_PHASES = 40
_SPECTRAL_AMOUNT = 2.0  # the paper's
_SHRINK, _SMALLEST_SHARE = 0.75, 0.2
_CANDIDATE_LOOPS = 8
STEERING_S = 3.5

_log = logging.getLogger("mpact")


def build_library(model: TrackerModel, takes: Sequence[MotionClip], folder: Path) -> dict[str, Any]:
    """Make the loops, the gait grid and the controls, try them, and write their bundle."""
    require_bundle_destination(folder)
    library = SkillLibrary(_generated_loops(model), _gait_grid(model), {})
    bench = SkillBench(model, library)
    origins = _add_recorded_loops(bench, library, takes)

    bases = [library.loops[name] for name in controls.BASES]
    for name, (change, amounts) in controls.NAMED.items():
        library.controls[name] = Control(controls.solve_control(model, bases, change), *amounts)
    for index, direction in enumerate(model.bundle["spectral_directions"]):
        library.controls[f"d{index}"] = Control(
            np.array(direction), -_SPECTRAL_AMOUNT, _SPECTRAL_AMOUNT
        )
    _narrow_to_safe_amounts(bench, library)

    arrays = {"gaits": library.gaits.skills, "gait_period_ticks": library.gaits.period_ticks}
    for name, loop in library.loops.items():
        arrays |= {f"skills/{name}": loop.skills, f"feet/{name}": loop.foot_heights_m}
    arrays |= {f"controls/{name}": control.direction for name, control in library.controls.items()}
    write_bundle(
        folder,
        kind="library",
        domain="simulation",
        provenance={
            "data": ["generated gaits and gestures", *origins],
            "checked_on_tracker": model.bundle.id,
        },
        properties={
            "encoder_probe": model.encoder_probe(),
            "loops": {
                name: {"is_gait": loop.is_gait, "travel_m_s": loop.travel_m_s.round(3).tolist()}
                for name, loop in library.loops.items()
            },
            "gait_axes": contents.GRID_AXES,
            "controls": {name: [c.lowest, c.highest] for name, c in library.controls.items()},
        },
        graphs={},
        arrays={name: values.astype(np.float16) for name, values in arrays.items()},
    )
    ranges = {
        name: [library.controls[name].lowest, library.controls[name].highest]
        for name in controls.NAMED
    }
    return {"bundle": folder, "skills": list(library.loops), "safe_amounts": ranges}


def _generated_loops(model: TrackerModel) -> dict[str, Loop]:
    periods = {STAND: generated.standing_qpos(model.default_pose_rad, model.standing_height_m)}
    periods |= {name: gait.qpos() for name, gait in contents.GAITS.items()}
    periods |= {name: generated.gesture_qpos(poses) for name, poses in contents.GESTURES.items()}
    return {
        name: loops.loop_of_period(model, name, qpos, is_gait=name in contents.GAITS)
        for name, qpos in periods.items()
    }


def _gait_grid(model: TrackerModel) -> GaitGrid:
    def gait(forward: float, left: float = 0, turning: float = 0) -> generated.Gait:
        running = float(np.interp(forward, contents.RUNS_BETWEEN_M_S, [0, 1]))
        return generated.Gait((forward, left, turning), running)

    def by_phase(skills: Floats) -> list[Floats]:
        return [sample_loop(skills, phase) for phase in np.arange(_GRID_PHASES) / _GRID_PHASES]

    axes = [np.array(axis) for axis in contents.GRID_AXES]
    skills = [by_phase(loops.encode(model, gait(*velocity).qpos())) for velocity in product(*axes)]
    periods = np.array([gait(forward).period_ticks for forward in axes[0]], float)
    return GaitGrid(axes, np.reshape(skills, (*map(len, axes), _GRID_PHASES, -1)), periods)


def _add_recorded_loops(
    bench: SkillBench, library: SkillLibrary, takes: Sequence[MotionClip]
) -> list[str]:
    """Returns where each came from."""
    by_name, origins = {clip.name: clip for clip in takes}, []
    for name, sources in contents.RECORDED.items():
        candidates = (
            (source, loop)
            for source in sources
            if source in by_name
            for loop in islice(
                loops.loops_of_take(bench.model, name, by_name[source].qpos), _CANDIDATE_LOOPS
            )
        )
        for source, library.loops[name] in candidates:
            cues = [Cue(0, name), Cue(10, "walk_forward"), Cue(12, name), Cue(15, STAND)]
            if bench.perform(cues, 17).is_clean:
                origins.append(f"{name}: a loop of {source}")
                break
        else:
            library.loops.pop(name, None)
            _log.warning("Left out %s: no usable loop in %s", name, " or ".join(sources))
    return origins


def _narrow_to_safe_amounts(bench: SkillBench, library: SkillLibrary) -> None:
    """Shrink each range until it runs cleanly on every base, alone and in named pairs."""
    tried = dict(library.controls)
    ends = [
        (name, end) for name, c in tried.items() for end in ("lowest", "highest") if getattr(c, end)
    ]
    pairs = [
        (a, b)
        for a, b in combinations(ends, 2)
        if a[0] != b[0] and {a[0], b[0]} <= controls.NAMED.keys()
    ]
    strong_pairs = [
        pair for pair in pairs if all(abs(getattr(tried[n], end)) >= 1 for n, end in pair)
    ]
    for group in tqdm([*((end,) for end in ends), *strong_pairs], desc="steering", disable=None):
        for base in controls.BASES:
            while any(
                (amounts := {n: getattr(library.controls[n], end) for n, end in group}).values()
            ):
                if bench.perform([Cue(0, base), Cue(0.7, steer=amounts)], STEERING_S).is_clean:
                    break
                for name, end in group:
                    amount = _SHRINK * amounts[name]
                    amount *= amount / getattr(tried[name], end) >= _SMALLEST_SHARE
                    library.controls[name] = replace(
                        library.controls[name], **{end: round(amount, 2)}
                    )
