"""Simulated robots that follow the clips, episode after episode."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from mpact_core import g1
from mpact_core.motion import JOINTS, QUAT, MotionClip
from mpact_policy.model import TrackerModel
from mpact_policy.observation import HISTORY_ROWS, WINDOW_FRAMES
from mpact_sim_bridge.world import STEPS_PER_TICK
from mpact_training.skills.codec import SkillEncoder
from mpact_training.skills.frames import QPOS, QVEL, VELOCITY, ClipFrames
from mpact_training.skills.observation import (
    anchor,
    anchored_frames,
    heading,
    history_row,
    seen_from,
)
from mpact_training.tracking.floor import onto_level_floor, onto_slope
from mpact_training.tracking.physics import Physics, ThreadedPhysics
from mpact_training.tracking.policy import PolicyNetwork
from mpact_training.tracking.robots import Robots, draw_robots, training_model
from mpact_training.tracking.settings import TrackerTrainingSettings
from mpact_training.tracking.task import TrackingStatus, TrackingTask

# Mean times between things that happen to a robot at random.
_EPISODE_S, _PUSH_S, _SWITCH_S, _STOP_S = 6.0, 5.0, 25.0, 25.0
_MAX_SWITCH_M_S, _MAX_STOP_M_S = 1.5, 2.5  # a greater jump in the reference's velocity just falls
_STAND_TICKS = 100  # from a stop to the episode's end
_ODOMETRY_ERROR_M = 0.03  # about what leg odometry loses in the time between two pushes
_FOOT_REACH_M = 0.2
_MAX_PUSH_M_S = 0.6
_MAX_UNSEEN_DRIFT_M = 0.2
# The largest deviations of a start from its reference, along a state.
_START_NOISE = (0.05, 0.05, 0, *[0.015] * 4, *[0.03] * 29, *[0.1] * 3, *[0.2] * 3, *[0.3] * 29)
_STRETCH_FRAMES = 50
_HARD_STRETCH_WEIGHT = 40.0
_FOCUS_SHARE = 0.75
_MEMORY = 0.9999  # of the failure counts, for each step
_STARTS_DRAWN_AHEAD = 4096


def encode(encoder: SkillEncoder, state: Tensor, window: Tensor, robots: Robots) -> Tensor:
    """The skill for a window of the reference, whose row 0 is where the robot should be now."""
    origin = anchor(state, window[:, 0], robots.has_odometry, robots.has_heading)
    skill: Tensor = encoder(anchored_frames(window[:, 1:], *origin))
    return skill


def remember(
    history: Tensor, state: Tensor, target_rad: Tensor, sensor_error: Tensor, policy: PolicyNetwork
) -> Tensor:
    """The history after the robot has measured its new state."""
    row = history_row(state[:, QPOS], state[:, QVEL], target_rad, policy.default_pose_rad)
    return torch.cat([history[:, 1:], (row + sensor_error)[:, None]], 1)


def moved_onto(state: Tensor, reference: Tensor, shifted: Tensor, turned: Tensor) -> Tensor:
    """Robots put on the reference's spot, or turned its way, which they cannot feel.

    The two flags are (batch, 1).
    """
    (cos, sin), (goal_cos, goal_sin) = (heading(s[:, QUAT]).T for s in (state, reference))
    yaw_rad = (goal_sin.atan2(goal_cos) - sin.atan2(cos))[:, None] * turned
    w, x, y, z = state[:, QUAT].T
    result = state.clone()
    result[:, :2] = torch.where(shifted, reference[:, :2], state[:, :2])
    half_turned = torch.stack([-z, -y, x, w], 1)
    result[:, QUAT] = (yaw_rad / 2).cos() * state[:, QUAT] + (yaw_rad / 2).sin() * half_turned
    back = torch.cat([yaw_rad.cos(), -yaw_rad.sin()], 1)
    result[:, VELOCITY] = seen_from(back, state[:, VELOCITY])
    return result


def _stand(servos: TrackerModel) -> MotionClip:
    """What a robot follows when it is told to stop."""
    qpos = [0, 0, servos.standing_height_m, 1, 0, 0, 0, *servos.default_pose_rad]
    return MotionClip("stand", "stand", np.tile(qpos, (_STAND_TICKS, 1)))


class Starts:
    """Where episodes begin: anywhere, but more often just before the stretches that fail."""

    def __init__(self, frames: ClipFrames, focus_clips: int = 0, end: int | None = None) -> None:
        """Episodes begin before the frame `end`, and most of them in the first `focus_clips`."""
        self._frames, self._end = frames, end or len(frames)
        stretches = -(-self._end // _STRETCH_FRAMES)
        self.counts = frames.states.new_zeros(2, stretches)  # steps, and failures
        self._drawn = frames.last[:0]
        self._in_focus = frames.clip[: self._end : _STRETCH_FRAMES] < focus_clips

    def count(self, frame: Tensor, failed: Tensor) -> None:
        """Note one step of every robot, and which of them failed in it."""
        # A fall is blamed on the second before it.
        cause = (frame - _STRETCH_FRAMES // 2).maximum(self._frames.first[frame])
        events = torch.stack([torch.ones_like(failed), failed]).float()
        counted = cause < self._end
        stretch = cause[counted] // _STRETCH_FRAMES
        self.counts.mul_(_MEMORY).index_add_(1, stretch, events[:, counted])

    def draw(self, count: int) -> Tensor:
        """Frames for new episodes to begin at."""
        frames = self._frames
        if len(self._drawn) < count:
            steps, failures = self.counts
            hazard = (failures / (1 + steps / _STRETCH_FRAMES)).clamp(max=0.5)
            weights = 1 + _HARD_STRETCH_WEIGHT * hazard
            focus, others = weights * self._in_focus, weights * ~self._in_focus
            if focus.any() and others.any():
                weights = torch.lerp(others / others.sum(), focus / focus.sum(), _FOCUS_SHARE)
            stretch = weights.multinomial(count + _STARTS_DRAWN_AHEAD, replacement=True)
            frame = stretch * _STRETCH_FRAMES + torch.randint_like(stretch, _STRETCH_FRAMES)
            frame = frame.clamp(max=self._end - 1)
            self._drawn = (frame - _STRETCH_FRAMES // 2).maximum(frames.first[frame])
        drawn, self._drawn = self._drawn[:count], self._drawn[count:]
        return drawn


class Environment:
    """Call `advance` and then `carry_on` for each step. Attributes have a row for each robot."""

    def __init__(
        self,
        clips: Sequence[MotionClip],
        encoder: SkillEncoder,
        policy: PolicyNetwork,
        servos: TrackerModel,
        settings: TrackerTrainingSettings,
        focus_clips: int = 0,
    ) -> None:
        self.encoder, self.policy = encoder, policy
        self.device = device = policy.default_pose_rad.device
        self.frames = frames = ClipFrames([*clips, _stand(servos)], device)
        self._stand_frame = len(frames) - _STAND_TICKS
        self.count = count = settings.robots
        self._randomisation = settings.randomisation
        model = training_model(settings.self_collision)
        self.task = TrackingTask(model, policy.action_scale_rad).to(device)
        self.robots, fields = draw_robots(model, servos, count, settings.randomisation, device)
        self._physics: Physics
        if settings.simulator == "warp":
            from mpact_training.tracking.warp_physics import WarpPhysics  # slow to import

            self._physics = WarpPhysics(model, fields, count, device)
        else:
            self._physics = ThreadedPhysics(model, fields, count)
        self._start_noise = torch.tensor(_START_NOISE, device=device)
        self.starts = Starts(frames, focus_clips, end=self._stand_frame)
        self.frame = self.starts.draw(count)
        self.state = self._start_states()
        self.target_rad = self._older_target_rad = self.state[:, JOINTS].clone()
        self.history = self.robots.sensor_bias[:, None].repeat(1, HISTORY_ROWS, 1)
        self._sense(torch.ones_like(self.frame, dtype=torch.bool))

    def window(self) -> Tensor:
        """Each robot's reference: where it should be now, and the ten frames that follow."""
        return self.frames.around(self.frame, 0, WINDOW_FRAMES + 1)

    def skill(self) -> Tensor:
        """The skill that each robot is to carry out now."""
        return encode(self.encoder, self.state, self.window(), self.robots)

    def advance(self, target_rad: Tensor) -> TrackingStatus:
        """Simulate one tick. Each robot keeps its old target for as long as its delay."""
        robots = self.robots
        elapsed = torch.arange(STEPS_PER_TICK, device=self.device) / STEPS_PER_TICK
        late_share = (robots.delay_share - elapsed)[..., None]
        older_nm, old_nm, new_nm = (
            (robots.kp_nm_rad * robots.motor_target_rad(target))[:, None]
            for target in (self._older_target_rad, self.target_rad, target_rad)
        )
        control_nm = torch.where(late_share > 0, old_nm, new_nm)
        control_nm = torch.where(late_share > 1, older_nm, control_nm)
        level = onto_level_floor(self.state, robots.floor_normal)
        state = onto_slope(self._physics.advance(level, control_nm), robots.floor_normal)
        self.state, self._older_target_rad, self.target_rad = state, self.target_rad, target_rad
        self.frame = (self.frame + 1).minimum(self.frames.last[self.frame])
        return self.task.status(self.state, self.frames.states[self.frame])

    def carry_on(self, failed: Tensor) -> tuple[Tensor, Tensor]:
        """Restart, switch and push robots. Returns which were restarted, and which left alone."""
        self.starts.count(self.frame, failed)
        ended = failed | (self.frame == self.frames.last[self.frame]) | self._every(_EPISODE_S)
        stopped = self._every(_STOP_S) & ~ended
        switched = (self._every(_SWITCH_S) | stopped) & ~ended
        renewed = ended | switched
        self.frame = self.frame.masked_scatter(renewed, self.starts.draw(int(renewed.sum())))
        self.frame = self.frame.masked_fill(stopped, self._stand_frame)
        reference = self.frames.states[self.frame]
        jump_m_s = (reference - self.state)[:, VELOCITY].norm(dim=1)
        ended |= switched & (jump_m_s > torch.where(stopped, _MAX_STOP_M_S, _MAX_SWITCH_M_S))
        # What a robot cannot sense it cannot undo, so its drift is forgiven before that ends it.
        drift = (self.state - reference)[:, :2].norm(dim=1) > _MAX_UNSEEN_DRIFT_M
        forgiven = drift & ~self.robots.has_odometry[:, 0]
        turned = switched[:, None] | (forgiven[:, None] & ~self.robots.has_heading)
        state = moved_onto(self.state, reference, (switched | forgiven)[:, None], turned)
        pushed = self._every(_PUSH_S)
        push_m_s = self._randomisation * _MAX_PUSH_M_S * (2 * torch.rand_like(state[:, :2]) - 1)
        state[:, VELOCITY][:, :2] += pushed[:, None] * push_m_s * torch.rand_like(state[:, :1])
        # To the policy, an error of its odometry is the same as being moved without feeling it.
        slip_m = self._randomisation * _ODOMETRY_ERROR_M * torch.randn_like(state[:, :2])
        state[:, :2] += pushed[:, None] * slip_m
        self.state = torch.where(ended[:, None], self._start_states(), state)
        self.target_rad, self._older_target_rad = (
            torch.where(ended[:, None], self.state[:, JOINTS], target_rad)
            for target_rad in (self.target_rad, self._older_target_rad)
        )
        self._sense(ended)
        return ended, ~(renewed | forgiven | pushed)

    def figures(self, status: TrackingStatus) -> dict[str, float]:
        """How the robots are doing, for the progress bar."""
        fine = ~status.failed
        on_path = fine & self.robots.has_odometry[:, 0]
        return {
            "local_mm": 1e3 * float(status.local_error_m[fine].mean()),
            "global_mm": 1e3 * float(status.global_error_m[on_path].mean()),
            "falls_per_minute": float(status.failed.float().mean()) * 60 / g1.TICK_S,
        }

    def _every(self, mean_s: float) -> Tensor:
        return torch.rand(self.count, device=self.device) < g1.TICK_S / mean_s

    def _start_states(self) -> Tensor:
        state = self.frames.states[self.frame]
        state[:, 2] += _FOOT_REACH_M * self.robots.floor_normal[:, :2].norm(dim=1)
        size = self._randomisation * torch.rand_like(state[:, :1])
        state = state + size * self._start_noise * torch.randn_like(state)
        state[:, QUAT] /= state[:, QUAT].norm(dim=1, keepdim=True)
        return state

    def _sense(self, restarted: Tensor) -> None:
        robots = self.robots
        noise = robots.sensor_noise * torch.randn_like(robots.sensor_noise)
        self.sensor_error = robots.sensor_bias + noise
        history = remember(
            self.history, self.state, self.target_rad, self.sensor_error, self.policy
        )
        self.history = torch.where(restarted[:, None, None], history[:, -1:], history)
