"""The simulated robots on which `mpact.rehearsal` tries a motion before a robot plays it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np

from mpact.rehearsal import Mishap
from mpact_core import g1
from mpact_core.errors import InputError, MotionError
from mpact_policy.ownership import FINISHED, Claim
from mpact_policy.skills.choreography import Choreography
from mpact_safety.faults import FAULTS
from mpact_sim_bridge.in_process import InProcessStack

_COMING_TO_REST_S = 2.0
# What a policy that follows velocities is asked for, each for a while: forward, left and turn.
_VELOCITIES = np.array([[0, 0, 0], [0.6, 0, 0], [0.3, 0.2, 0.4], [-0.3, 0, -0.4], [0, 0, 0]])
_VELOCITY_S = 2.0


@dataclass(frozen=True)
class _Variation:
    """How one simulated robot differs from the stock model. Each has its own sensor errors."""

    description: str
    delay_ms: int = 5
    torso_kg: float = 0.0
    torso_forward_m: float = 0.0
    friction_share: float = 1.0


_VARIATIONS = (
    _Variation("the stock robot"),
    _Variation("a heavier robot with more delay", 15, 1.5, 0.015),
    _Variation("a lighter robot on a smoother floor", 10, -1.0, -0.015, 0.7),
)


class SimulatedRehearsal:
    """The whole stack on a flat floor, with the parameters of the robot that is to play."""

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self._stack = InProcessStack({**parameters, "scene": "flat"})
        self._model = model = self._stack.world.model
        self._torso = model.body(g1.TORSO_FRAME)
        self._stock_kg, self._stock_centre_m = self._torso.mass.copy(), self._torso.ipos.copy()
        self._stock_friction = model.geom_friction[:, 0].copy()
        self._order = list(enumerate(_VARIATIONS))

    def first_mishap(self, choreography: Choreography) -> Mishap | None:
        """Play it on each robot until one falls or sets off a guard. None if all get through."""
        for place, (seed, variation) in enumerate(self._order):
            if mishap := self._play(choreography, seed, variation):
                self._order.insert(0, self._order.pop(place))  # it is likely to fail a repair too
                return mishap
        return None

    def _play(self, choreography: Choreography, seed: int, variation: _Variation) -> Mishap | None:
        stack = self._stack
        self._vary(variation)
        # Seeds far from those of simulations, so that no run is ever its own rehearsal.
        stack.reset(2**62 + seed, delay_ms=variation.delay_ms)
        assert stack.world.model is self._model, "a reset must keep the varied model"
        player = stack.arbiter.player
        try:
            claim = stack.start_playing(choreography)
        except InputError as error:
            raise MotionError(str(error)) from error
        played_s = rested_s = driven_s = 0.0
        while rested_s < _COMING_TO_REST_S:
            if player.awaits_velocity and not claim.outcome:
                step = min(int(driven_s / _VELOCITY_S), len(_VELOCITIES) - 1)
                stack.arbiter.teleoperate("the rehearsal", _VELOCITIES[step])
                driven_s += g1.TICK_S
                is_last = played_s > choreography.cues[-1].at_s
                if is_last and driven_s > len(_VELOCITIES) * _VELOCITY_S:
                    stack.arbiter.ownership.end(claim, FINISHED)
            stack.tick()
            played_s += g1.TICK_S
            if claim.outcome:
                rested_s += g1.TICK_S
            if cause := self._cause(claim, variation.description):
                return Mishap(played_s, cause)
            if claim.outcome and not stack.arbiter.playing:  # it stands still again
                break
        return None

    def _vary(self, variation: _Variation) -> None:
        model = self._model
        self._torso.mass = self._stock_kg + variation.torso_kg
        self._torso.ipos = self._stock_centre_m + np.array([variation.torso_forward_m, 0, 0])
        model.geom_friction[:, 0] = self._stock_friction * variation.friction_share
        mujoco.mj_setConst(model, mujoco.MjData(model))

    def _cause(self, claim: Claim, robot: str) -> str:
        """What has gone wrong, in words; empty while nothing has."""
        latched = self._stack.supervisor.latched
        if self._stack.referee.fell or "fall" in latched:
            return f"{robot} falls"
        for name, finding in latched.items():
            measured = f" ({finding.measurement})" if finding.measurement else ""
            return f"the supervisor stops {robot} with {name}: {FAULTS[name].meaning}{measured}"
        return "" if claim.outcome in ("", FINISHED) else claim.outcome
