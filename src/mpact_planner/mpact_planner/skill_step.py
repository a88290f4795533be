"""The `skill` step: by the language flow for a time, or by the skill itself for a count."""

from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.bundle import Bundle
from mpact_core.steps import Skill
from mpact_planner.context import TaskContext
from mpact_planner.language import MOTION_S, REPLAN_TICKS, LanguagePlanner, load_language_planner
from mpact_planner.settings import PlannerSettings
from mpact_policy.link import BodyLink
from mpact_policy.skills.choreography import Choreography, Cue
from mpact_policy.skills.clips import LEAD_IN_TICKS, OwnSkills
from mpact_policy.skills.library import STAND


class SkillPerformer:
    """Carries out `skill` steps. Each ends with the robot standing still."""

    def __init__(self, settings: PlannerSettings) -> None:
        self.language = load_language_planner(settings)
        self._own = OwnSkills(Path(settings.own_skills))
        self._loop_ticks: dict[str, int] = {}
        if settings.library:
            library = Bundle.load(Path(settings.library), "library")
            arrays = library.arrays()
            self._loop_ticks = {name: len(arrays[f"skills/{name}"]) for name in library["loops"]}

    async def perform(self, task: TaskContext, step: Skill) -> None:
        """Play a skill as often or as long as the step says, or else as the request does."""
        body, seconds = task.body, step.seconds or task.request.seconds
        task.result.skill = step.name
        if step.name == STAND:
            await body.hold("base")
            await body.stand_still()
            await body.wait_until(body.state.stamp_ns + round(seconds * 1e9))
            return
        if step.times:
            await self._repeat(body, step.name, step.times)
        elif self.language and step.name in self.language.skills:
            await flow(body, self.language, step.name, seconds or MOTION_S)
        else:
            await body.play(Choreography([Cue(skill=step.name)], seconds))
        await body.hold("base")
        await body.stand_still()

    async def _repeat(self, body: BodyLink, name: str, times: int) -> None:
        """The flow keeps no count, so the loop itself goes round; a clip is played anew."""
        ticks = times * self._loop_ticks.get(name, 0)
        if name in self._own.names():
            clip, loops = self._own.load(name)
            ticks = LEAD_IN_TICKS + times * (len(clip) - 1) if loops else 0
        for _ in range(1 if ticks else times):
            await body.play(Choreography([Cue(skill=name)], ticks * g1.TICK_S))


async def flow(body: BodyLink, planner: LanguagePlanner, skill: str, seconds: float) -> None:
    """Play a skill by the language flow, which plans anew from the robot's states as it goes."""
    intent, rng = planner.intent_of(skill), np.random.default_rng(0)
    start_ns = body.state.stamp_ns
    while (now_ns := body.state.stamp_ns) < start_ns + seconds * 1e9:
        skills = planner.plan(intent, body.recent_states, rng)
        await body.follow_plan(skill, skills, now_ns, is_first=now_ns == start_ns)
        await body.wait_until(now_ns + REPLAN_TICKS * g1.TICK_NS)
    await body.hold()
