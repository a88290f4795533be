"""The generators. Each draws a random plan of one kind."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.motion import RATE_HZ
from mpact_data.motions.signals import Range, glide, smoothstep, stretches, ticks, wander
from mpact_training.generated_motion.arms import CALM_RAD_S, FAST_RAD_S, random_arms
from mpact_training.generated_motion.plan import STANDING_HEIGHT_M, Plan

_REST_TICKS = 30  # at each end of a clip


def stand(rng: np.random.Generator, frames: int) -> Plan:
    """Arms at work, mostly over a quiet upright body."""
    plan = Plan.standing(rng, frames)
    plan.arm_rad = random_arms(rng, frames, CALM_RAD_S)
    if rng.random() < 0.5:
        plan.height_m[:], plan.half_width_m[:], plan.toe_out_rad[:] = STANDING_HEIGHT_M, 0.118, 0
    else:
        _sway(rng, plan, 1.0, (1.0, 3.0))
    return plan


def squat(rng: np.random.Generator, frames: int) -> Plan:
    """Crouches of up to 0.33 m, with the arms reaching."""
    plan = Plan.standing(rng, frames)
    plan.half_width_m += rng.uniform(0.02, 0.1)
    plan.toe_out_rad += rng.uniform(0.0, 0.25)
    depth_m = wander(rng, frames, -0.1, 0.33, (0.7, 2.0))[:, 0].clip(0)
    plan.height_m -= depth_m
    _sway(rng, plan, 0.5, (1.0, 3.0))
    plan.pelvis_rad[:, 1] += depth_m * rng.uniform(1.2, 2.6)
    plan.arm_rad = random_arms(rng, frames, CALM_RAD_S)
    plan.arm_rad[:, [0, 7]] -= depth_m[:, None]  # forward, to clear the thighs
    return plan


def walk(rng: np.random.Generator, frames: int) -> Plan:
    """Steps in every direction, turns on the spot and stops."""
    velocity = _commands(rng, frames, (-0.8, 1.4), 0.5, 1.6)
    plan = _gait(rng, velocity, runs_above_m_s=np.inf)
    if rng.random() < 0.25:
        crouch_m = rng.uniform(0.03, 0.13)
        plan.height_m -= crouch_m
        plan.pelvis_rad[:, 1] += 2.5 * crouch_m
    return plan


def run(rng: np.random.Generator, frames: int) -> Plan:
    """Jogs and runs along curves, and now and then backwards."""
    forward_m_s = (-1.6, 1.2) if rng.random() < 0.25 else (0.8, 2.8)
    return _gait(rng, _commands(rng, frames, forward_m_s, 0.6, 2.2), rng.uniform(0.2, 1.1))


def sprint(rng: np.random.Generator, frames: int) -> Plan:
    """Up to 4.5 m/s, nearly straight."""
    return _gait(rng, _commands(rng, frames, (2.6, 4.5), 0.2, 1.5), rng.uniform(0.6, 1.2))


def dash(rng: np.random.Generator, frames: int) -> Plan:
    """Running with sharp starts, turns and stops, and also sideways and backwards."""
    forward_m_s = (-2.0, 2.0) if rng.random() < 0.4 else (-0.5, 3.6)
    velocity = _commands(rng, frames, forward_m_s, 1.1, 3.2, rng.uniform(2.2, 3.6), (0.2, 1.3))
    return _gait(rng, velocity, rng.uniform(0.2, 1.0))


def spin(rng: np.random.Generator, frames: int) -> Plan:
    """Quick steps round and round, under moving arms."""
    velocity = _commands(rng, frames, (-0.4, 0.7), 0.4, 5.0, 3.0, (0.3, 1.5), turning_share=0.95)
    plan = _gait(rng, velocity, runs_above_m_s=rng.choice([-1.0, np.inf], p=[0.7, 0.3]))
    plan.arm_rad = random_arms(rng, frames, (2.0, 9.0))
    return plan


def hop(rng: np.random.Generator, frames: int) -> Plan:
    """Long bouts of hops, mostly on one foot, that travel and turn."""
    return jump(rng, frames, one_legged_share=0.7, longest_bout=12, travel_scale=1.6)


def kick(rng: np.random.Generator, frames: int) -> Plan:
    """Kicks up to the height of the chest, between quick steps."""
    return fight(rng, frames, kick_share=0.65, kick_height_m=(0.5, 0.95))


def jump(
    rng: np.random.Generator,
    frames: int,
    one_legged_share: float = 0.35,
    longest_bout: int = 6,
    travel_scale: float = 1.0,
) -> Plan:
    """Bouts of jumps on both feet or hops on one: on the spot, in any direction, and turning."""
    plan = Plan.standing(rng, frames)
    plan.height_m[:] = rng.uniform(0.74, 0.775)
    at = _REST_TICKS
    while True:
        one_legged = rng.random() < one_legged_share
        flight = ticks(rng, (0.1, 0.24) if one_legged else (0.16, 0.44))
        period = flight + ticks(rng, (0.24, 0.34)) + flight // 3
        room = (frames - 2 * _REST_TICKS - at) // period
        if room < 1:
            break
        stop = at + period * min(room, int(rng.integers(1, longest_bout + 1)))
        take_offs = np.arange(at, stop, period) + (period - flight) // 2
        for take_off in take_offs:
            plan.contact[take_off : take_off + flight] = False
        plan.swing_m[at - 15 : stop, 2] = rng.uniform(0.2, 0.7) * flight * g1.TICK_S
        if one_legged:
            plan.contact[at - 12 : stop + 12, rng.integers(2)] = False
            plan.swing_m[at - 12] = -0.1, -0.02, rng.uniform(0.18, 0.3)
        travel = rng.uniform([-0.5, -0.4, -1.5], [1.2, 0.4, 1.5]) * (rng.random(3) < 0.6)
        plan.velocity[at:stop] = travel_scale * travel * (0.7 if one_legged else 1.0)
        at = stop + ticks(rng, (0.7, 1.3))
    plan.velocity = gaussian_filter1d(plan.velocity, 3, axis=0)
    plan.pelvis_rad[:, 1] = rng.uniform(0.05, 0.25)
    if rng.random() < 0.6:
        plan.arm_rad = random_arms(rng, frames, (2.0, 8.0))
    return plan


def fight(
    rng: np.random.Generator,
    frames: int,
    kick_share: float = 0.4,
    kick_height_m: Range = (0.25, 0.6),
) -> Plan:
    """Quick footwork with kicks, under fast arms and a twisting trunk."""
    plan = Plan.standing(rng, frames)
    plan.height_m -= rng.uniform(0.0, 0.06)
    at, side = _REST_TICKS, int(rng.integers(2))
    while at < frames - 3 * _REST_TICKS:
        if rng.random() < kick_share:
            stop = at + ticks(rng, (0.65, 1.0))
            bearing_rad, reach_m = rng.uniform(0.0, 1.3), rng.uniform(0.3, 0.5)
            aim_m = reach_m * np.cos(bearing_rad), reach_m * np.sin(bearing_rad)
            plan.swing_m[at] = *aim_m, rng.uniform(*kick_height_m)
            plan.contact[at:stop, side] = False
            lean = np.sin(np.linspace(0, np.pi, stop - at)) ** 2
            plan.pelvis_rad[at:stop, :2] = np.outer(
                lean, [(1 - 2 * side) * aim_m[1], -aim_m[0] / 2]
            )
        else:
            step = ticks(rng, (0.26, 0.36))
            stop = at + 2 * step + 4
            plan.contact[at : at + step, side] = False
            plan.contact[stop - step : stop, 1 - side] = False
            plan.velocity[at : at + step] = rng.uniform([-1.0, 0, 0], [1.2, 0.7, 2.5])
            plan.velocity[at : at + step, 1:] *= 1 - 2 * side  # the first foot opens the stance
        at, side = stop + ticks(rng, (0.2, 0.7)), int(rng.integers(2))
    plan.velocity = gaussian_filter1d(plan.velocity, 4, axis=0)
    plan.half_width_m += rng.uniform(0.0, 0.05)
    _sway(rng, plan, 0.8, (0.3, 0.9))
    plan.arm_rad = random_arms(rng, frames, FAST_RAD_S)
    return plan


def _sway(rng: np.random.Generator, plan: Plan, amount: float, move_s: Range) -> None:
    frames = len(plan.contact)
    plan.pelvis_rad += amount * wander(rng, frames, [-0.08, -0.1, -0.3], [0.08, 0.4, 0.3], move_s)
    plan.waist_rad += amount * wander(rng, frames, [-0.8, -0.25, -0.2], [0.8, 0.25, 0.4], move_s)


def _commands(
    rng: np.random.Generator,
    frames: int,
    forward_m_s: Range,
    left_m_s: float,
    turn_rad_s: float,
    acceleration_m_s2: float = 1.7,  # on average over a change of speed, and sideways in a curve
    hold_s: Range = (0.5, 2.5),
    turning_share: float = 0.6,
) -> Floats:
    """Velocities that are held for a while each, from rest to rest."""
    parts: list[Floats] = [np.zeros((_REST_TICKS, 3))]
    while sum(map(len, parts)) < frames:
        goal = rng.uniform(
            [forward_m_s[0], -left_m_s, -turn_rad_s], [forward_m_s[1], left_m_s, turn_rad_s]
        )
        goal *= rng.random(3) < (0.9, 0.4, turning_share)
        change_s = max(0.6, abs(goal[0] - parts[-1][-1, 0]) / acceleration_m_s2)
        parts.append(glide(parts[-1][-1], goal, ticks(rng, (change_s, 1.5 * change_s))))
        parts.append(np.tile(goal, (ticks(rng, hold_s), 1)))
    velocity = np.concatenate(parts)[:frames]
    braking_s = max(0.6, np.abs(velocity[:, 0]).max() / acceleration_m_s2)
    ticks_left = np.arange(frames)[::-1] - 2 * _REST_TICKS
    velocity *= smoothstep(ticks_left / (braking_s * RATE_HZ))[:, None]
    sharpest_rad_s = acceleration_m_s2 / np.abs(velocity[:, 0]).clip(0.1)
    velocity[:, 2] = velocity[:, 2].clip(-sharpest_rad_s, sharpest_rad_s)
    return velocity


def _gait(rng: np.random.Generator, velocity: Floats, runs_above_m_s: float) -> Plan:
    """Alternating steps, which quicken with speed and leave the floor when running."""
    frames = len(velocity)
    plan = Plan.standing(rng, frames)
    plan.velocity = velocity
    speed_m_s = np.hypot(*velocity[:, :2].T)
    running = gaussian_filter1d(smoothstep((speed_m_s - runs_above_m_s) / 0.4), 8)
    walking_hz, running_hz = 1.75 + 0.5 * speed_m_s, 2.6 + 0.24 * speed_m_s
    step_hz = (walking_hz + running * (running_hz - walking_hz)) * rng.uniform(0.9, 1.12)
    running_duty = np.interp(speed_m_s, [1.0, 2.5, 4.3], [0.39, 0.32, 0.25]) * rng.uniform(0.9, 1.1)
    duty = 0.61 + running * (running_duty - 0.61)
    phase = step_hz.cumsum() * g1.TICK_S / 2 + rng.random()
    moving = maximum_filter1d(speed_m_s + 0.3 * np.abs(velocity[:, 2]), 25) > 0.03
    for side in range(2):
        # Stances are centred on their phase, so that a change of duty does not shift them.
        for start, stop in stretches(np.abs((phase + side / 2) % 1 - 0.5) > duty / 2):
            if start > 10 and stop < frames - 10 and moving[start:stop].any():
                plan.contact[start:stop, side] = False
    # Stepping sideways or round, the feet would otherwise cross.
    plan.half_width_m += np.abs(velocity[:, 1]) / step_hz / 2 - 0.02 * running
    plan.toe_out_rad += 0.3 * np.abs(velocity[:, 2]) / step_hz
    plan.swing_m[:, 2] = rng.uniform(0.04, 0.1) + running * speed_m_s * rng.uniform(0.015, 0.045)
    plan.height_m -= 0.015 * running
    acceleration_m_s2 = gaussian_filter1d(np.gradient(velocity[:, 0], g1.TICK_S), 8)
    plan.pelvis_rad[:, 0] = -0.06 * velocity[:, 0] * velocity[:, 2]
    plan.pelvis_rad[:, 1] = rng.uniform(0.02, 0.08) * velocity[:, 0] + 0.04 * acceleration_m_s2
    _sway(rng, plan, rng.uniform(0.0, 0.3), (1.0, 3.0))
    return plan
