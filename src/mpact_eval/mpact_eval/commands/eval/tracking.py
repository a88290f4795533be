"""Score how well the tracker follows motion files in MuJoCo.

A clip succeeds while the pelvis, ankles and wrists stay within 0.25 m of the reference's height
and the pelvis within 1 rad of its orientation. Errors are means over 14 links and the
successful clips.
"""

import argparse
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mpact_bringup.arguments import count, positive, seed
from mpact_bringup.commands.data.convert import add_motion_arguments
from mpact_core import g1
from mpact_core.bodies import FULL_BODIES, STOCK_BODY
from mpact_core.errors import InputError

if TYPE_CHECKING:
    from mpact_core.motion import MotionClip
    from mpact_training.validation.policies import Policy


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_motion_arguments(parser)
    add = parser.add_argument_group("what is scored").add_argument
    add("--start", type=_time, action="append", metavar="S", help="repeat it for several stretches")
    add("--seconds", type=positive, metavar="S", help="default: to the end of each clip")
    add("--split", choices=("training", "validation"), help="only that side of the split by take")
    add("--only", metavar="PATTERN", help="only clips whose names match, such as 'cmu/16_*'")

    add = parser.add_argument_group("policy").add_mutually_exclusive_group().add_argument
    add("--tracker", type=Path, metavar="BUNDLE", help="default: the shipped tracker")
    add("--wbc", type=Path, metavar="ONNX", help="wbc's policy, with its config.yaml beside it")
    add("--twist2", type=Path, metavar="ONNX", help="TWIST2's policy")

    add = parser.add_argument_group("conditions").add_argument
    add(
        "--odometry",
        choices=("true", "legs", "none"),
        default="true",
        help="the position that anchors the reference (default: true, as in the paper)",
    )
    add("--hands", choices=g1.HANDS, default="none", help="default: %(default)s")
    add("--body", choices=FULL_BODIES.values(), default=STOCK_BODY, help="default: %(default)s")
    add(
        "--model-file",
        type=Path,
        metavar="XML",
        help="a MuJoCo scene with another G1 model, such as unitree_mujoco's scene_29dof.xml",
    )
    add(
        "--delay-ms",
        type=int,
        choices=range(0, 101, 5),
        default=5,
        metavar="MS",
        help="from a state to its answer, in steps of 5 up to 100 (default: 5)",
    )
    add("--noise", action="store_true", help="add offsets and noise to every sensor")
    add("--seed", type=seed, default=0, help="of the noise")

    add = parser.add_argument_group("further results").add_argument
    add("--standing", action="store_true", help="ankle torque and delay margin of a stand")
    add("--delay-margin", action="store_true", help="of these clips; takes five times as long")
    add("--bodies", action="store_true", help="score each mode_machine, and say which pass")
    add("--plot", type=Path, metavar="FILE", help="a .png, .svg or .pdf of the errors")
    add("--video", type=Path, metavar="FILE", help="an .mp4, with the reference as a ghost")
    add("--video-clips", type=count, default=1, metavar="N", help="film the N worst (default: 1)")


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from mpact_data.video import require_video_path, write_video
    from mpact_eval.tracking import ghost, plot, robustness
    from mpact_training.validation import bodies, scoring
    from mpact_training.validation.rollout import Conditions

    has_own_robot = arguments.hands != "none" or arguments.body != STOCK_BODY or arguments.bodies
    if arguments.model_file and has_own_robot:
        raise InputError(
            "--model-file brings its own robot; leave out --hands, --body and --bodies"
        )
    if arguments.plot:
        plot.require_plot_path(arguments.plot)
    if arguments.video:
        require_video_path(arguments.video)
    policy = _policy(arguments)
    clips, too_short = scoring.windows(_clips(arguments), arguments.start or [0], arguments.seconds)
    noise_seed = arguments.seed if arguments.noise else None
    conditions = Conditions(
        arguments.odometry,
        arguments.hands,
        arguments.delay_ms,
        noise_seed,
        arguments.body,
        arguments.model_file,
    )
    rollouts = scoring.evaluate(policy, clips, conditions)

    report = scoring.report(rollouts, conditions)
    if arguments.standing:
        report |= robustness.standing(policy, conditions)
        report["standing_delay_margin_ms"] = robustness.standing_delay_margin_ms(policy, conditions)
    if arguments.delay_margin:
        report["delay_margin_ms"] = robustness.tracking_delay_margin_ms(
            policy, rollouts, conditions
        )
    if arguments.bodies:
        report["per_body"] = bodies.score_bodies(policy, clips, conditions)
    if arguments.plot:
        title = (
            f"{policy.name}, odometry {conditions.odometry}: {report['success_rate']:.1%} succeed"
        )
        plot.write_plot(arguments.plot, rollouts, title)
    if arguments.video:
        worst = scoring.worst_first(rollouts)[: arguments.video_clips]
        write_video(arguments.video, ghost.ghost_frames(worst), ghost.FPS)
    return {**report, "end_before_start": too_short, "policy": policy.name, **vars(conditions)}


def _time(text: str) -> float:
    return 0.0 if float(text) == 0 else positive(text)


def _policy(arguments: argparse.Namespace) -> "Policy":
    from mpact_eval.tracking.peers import Twist2Policy, WbcPolicy
    from mpact_policy.model import TrackerModel
    from mpact_training.validation.policies import SkillPolicy

    if arguments.wbc:
        return WbcPolicy(arguments.wbc)
    if arguments.twist2:
        return Twist2Policy(arguments.twist2)
    return SkillPolicy(TrackerModel(arguments.tracker) if arguments.tracker else TrackerModel())


def _clips(arguments: argparse.Namespace) -> list["MotionClip"]:
    from mpact_data.motions import load_clips, split_by_take

    clips = everything = load_clips(arguments.paths, arguments.fps, arguments.quaternion)
    if arguments.split:
        clips = split_by_take(clips)[arguments.split == "validation"]
    if arguments.only:
        clips = [clip for clip in clips if fnmatchcase(clip.name, arguments.only)]
    if not clips:
        raise InputError(
            f"--split and --only leave none of the {len(everything)} clips, "
            f"which have names such as {everything[0].name}"
        )
    return clips
