"""The robot's state in plain words."""

import re
from dataclasses import dataclass
from typing import Literal

from mpact import Abilities, RobotStatus, TaskResult
from mpact_core.steps import Step, describe
from mpact_policy.skills.driving import Driving
from mpact_safety.faults import FAULTS, WARNINGS
from mpact_safety.findings import from_readings

_TERMINAL_ADVICE = "; see why with: mpact status"
_MODES = {
    "idle": "Not armed",
    "releasing": "Taking over from the factory controller",
    "ramping": "Moving to the starting pose",
    "holding": "Holding the standing pose",
    "standing": "Standing by",
    "fading": "Giving the arms back",
    "damping": "Limp",
    "off": "Switched off",
}
_NEEDS_RESET = {"fall", "joint_speed", "joint_range"}
# What stands in for the operator's hands at the emulator, by words of the supervisor's prompts.
_EMULATOR_COMMANDS = {
    "Lower the robot": "gantry lower",
    "SUPPORT THE ROBOT": "gantry lower",
    "F1+Down.": "press F1+Down",
    "F1+Up": "press F1+Up",
    "slacken": "gantry off",
}


@dataclass(frozen=True)
class Summary:
    """One line of status, and what to do next."""

    tone: Literal["ready", "busy", "waiting", "stopped", "fault"]
    headline: str
    advice: str


@dataclass(frozen=True)
class ControlLabel:
    """A steering control as people read it."""

    label: str
    per_amount: float = 1.0  # so many units are asked for by an amount of 1
    unit: str = ""


# The scales are those of docs/skills.md.
_CONTROLS = {
    "left_arm_up": ControlLabel("Left arm up", 57.3, "°"),
    "right_arm_up": ControlLabel("Right arm up", 57.3, "°"),
    "both_arms_up": ControlLabel("Both arms up", 57.3, "°"),
    "arms_out": ControlLabel("Arms out", 45.8, "°"),
    "high_steps": ControlLabel("Higher steps", 4, " cm"),
    "crouch": ControlLabel("Crouch", 6, " cm"),
    "turn": ControlLabel("Turn left", 34.4, "°/s"),
    "speed": ControlLabel("Forward speed", 0.3, " m/s"),
}


def label_of_control(name: str) -> ControlLabel:
    """A control of the user's own library has no unit."""
    return _CONTROLS.get(name, ControlLabel(label_of(name)))


def label_of(identifier: str) -> str:
    """Such as "Walk forward" for walk_forward."""
    return _capitalised(identifier.replace("_", " "))


def plain_reason(reason: str) -> str:
    """Without the advice for a terminal, since the page shows the status itself."""
    reason = reason.replace(_TERMINAL_ADVICE, "")
    skill_name = r"(skill|such as) \w+"
    return _capitalised(re.sub(skill_name, lambda found: found[0].replace("_", " "), reason))


def step_in_words(step: Step) -> str:
    """Such as "wave right" for the skill wave_right."""
    return describe(step).removeprefix("do ").replace("_", " ")


def can_resume(status: RobotStatus, abilities: Abilities) -> bool:
    """Whether clearing the faults can help. A simulated robot that has fallen cannot get up."""
    causes_are_gone = not set(status.faults) & set(status.conditions)
    return bool(status.faults) and causes_are_gone and not _is_down(status, abilities)


def summarise(
    status: RobotStatus,
    abilities: Abilities,
    task: TaskResult | None,
    *,
    is_own_stop: bool,
    is_teleop: bool,
) -> Summary:
    """`task` is the instruction that is under way; `is_own_stop`, whether the page stopped it."""
    prompt = status.prompt
    if abilities.platform == "emulator":
        prompt = _with_emulator_commands(prompt)
    if faults := [name for name in status.faults if name != "stop"]:
        advice = _advice_at_fault(status, abilities, prompt)
        return Summary("fault", _faults_in_words(faults, status), advice)
    if status.faults:
        headline = "Stopped by you" if is_own_stop else "Stopped"
        return Summary("stopped", headline, "Press Resume to go on.")
    if status.mode != "tracking":
        headline = _MODES.get(status.mode, label_of(status.mode))
        return Summary("waiting", headline, f"{_warnings(status)} {prompt}".strip())
    if activity := _activity(status, task):
        return Summary("busy", activity, _warnings(status) or "Stop or Escape ends all motion.")
    advice = "Type an instruction, or click a thing or the floor."
    if is_teleop:
        advice = "Hold a handle, a button or a clutch to move it."
    elif not abilities.takes_instructions:
        advice = "Choose a skill." if abilities.skills else "Move a hand with: mpact hand"
    return Summary("ready", "Ready", _warnings(status) or advice)


def _with_emulator_commands(prompt: str) -> str:
    commands = [f'"{command}"' for words, command in _EMULATOR_COMMANDS.items() if words in prompt]
    return f"{prompt} Here: mpact emulate --send {', then '.join(commands)}" if commands else prompt


def _faults_in_words(faults: list[str], status: RobotStatus) -> str:
    """The first fault, which is likely the cause of the others. A fall is never left out."""
    first, others = faults[0], len(faults) - 1
    if first == "fall":
        return "The robot has fallen"
    cause = FAULTS[first].meaning if first in FAULTS else first
    if measured := from_readings(status.readings).get(first):
        cause += f" ({measured.measurement.replace('_', ' ')})"
    if "fall" in faults:
        return f"The robot has fallen: {cause}"
    if others:
        cause += f", and {others} more {'fault' if others == 1 else 'faults'}"
    return _capitalised(cause)


def _advice_at_fault(status: RobotStatus, abilities: Abilities, prompt: str) -> str:
    has_fallen_in_emulator = abilities.platform == "emulator" and "fall" in status.conditions
    if _is_down(status, abilities) or has_fallen_in_emulator:
        return "Press Reset to stand it in a fresh scene."
    if status.mode == "damping":
        return "It is limp. Hang it upright on its gantry, press Resume, and arm it again."
    if not can_resume(status, abilities):
        return prompt or "Resume is offered once the cause is gone."
    if status.mode == "idle":  # the supervisor's prompt would send the user to a terminal
        return "Press Resume, and then arm it."
    return prompt or "Press Resume to go on."


def _is_down(status: RobotStatus, abilities: Abilities) -> bool:
    is_simulator = abilities.platform in ("simulator", "in_process")
    return is_simulator and (status.mode == "damping" or bool(_NEEDS_RESET & {*status.faults}))


def _warnings(status: RobotStatus) -> str:
    notes = [WARNINGS[name] for name in status.conditions if name in WARNINGS]
    if status.refusal:
        notes.append(f"it will not walk: {status.refusal}")
    return " ".join(f"{plain_reason(note)}." for note in notes)


def _activity(status: RobotStatus, task: TaskResult | None) -> str:
    if task and task.steps_done < len(task.steps):
        step = step_in_words(task.steps[task.steps_done])
        return f"Step {task.steps_done + 1} of {len(task.steps)}: {step}"
    if status.playing == Driving.name:
        driver = status.owners.get("base", "stream")
        return "Walking" if driver == "stream" else f"Walking for {driver}"
    if status.playing and (status.owners.get("base", "steering") != "steering"):
        return f"Playing {status.playing.replace('_', ' ')}"
    if arms := [part.replace("_", " ") for part in status.owners if part != "base"]:
        return "Moving both arms" if len(arms) > 1 else f"Moving the {arms[0]}"
    if status.steering:
        return "Being steered"
    return "Coming to a stand" if status.playing else ""


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
