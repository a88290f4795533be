"""Every fault trial, run and counted."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from mpact_core import g1
from mpact_core.errors import InputError, MpactError
from mpact_eval.trials.client_trials import client_trials
from mpact_eval.trials.firmware_trials import FirmwareTrial, firmware_trials
from mpact_eval.trials.guard_trials import GuardTrial, guard_trials
from mpact_eval.trials.hand_trials import HandTrial, hand_trials
from mpact_eval.trials.live_site import live_site
from mpact_eval.trials.motion_trials import MotionTrial, motion_trials
from mpact_eval.trials.process_trials import ProcessTrial, process_trials


def evaluate_faults(tracker: Path, only: Sequence[str] = ()) -> dict[str, Any]:
    """`only` keeps the trials whose titles hold one of its words."""

    def is_wanted(title: str) -> bool:
        return not only or any(word in title for word in only)

    in_process: list[GuardTrial | FirmwareTrial | HandTrial | MotionTrial] = [
        *guard_trials(),
        *firmware_trials(),
        *hand_trials(),
        *motion_trials(),
    ]
    on_bench = [trial for trial in in_process if is_wanted(trial.title)]
    live = [trial for trial in (*client_trials(), *process_trials()) if is_wanted(trial.title)]
    if not (on_bench or live):
        raise InputError(f"no trial's title holds any of: {', '.join(only)}")

    def outcomes() -> Iterator[dict[str, Any]]:
        for trial in on_bench:
            yield _outcome(trial.title, partial(trial.run, tracker))
        for control in g1.CONTROLS:
            if trials := [trial for trial in live if trial.control == control]:
                yield from _run_live(trials, tracker)

    rows = list(tqdm(outcomes(), total=len(on_bench) + len(live), unit="trial", disable=None))
    handled = sum(row["handled"] for row in rows)
    return {
        "trials": rows,
        "faults": len(rows),
        "handled": handled,
        "success": handled == len(rows),
    }


def _run_live(trials: Sequence[ProcessTrial], tracker: Path) -> Iterator[dict[str, Any]]:
    with live_site(trials[0].control, scene="flat", tracker=str(tracker)) as site:
        site.arm()
        for trial in trials:
            yield (outcome := _outcome(trial.title, partial(trial.run, site)))
            if trial is not trials[-1] and (trial.ends or not outcome["handled"]):
                site.start_over()
                site.arm()


def _outcome(title: str, run: Callable[[], str | None]) -> dict[str, Any]:
    try:
        return {"trial": title, "handled": True, "note": run()}
    except MpactError as error:
        return {"trial": title, "handled": False, "note": str(error)}
