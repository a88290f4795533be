"""Play a skill, a motion file or a choreography on the running stack; add a skill; or list them.

Users' motion is first rehearsed in simulation, and repaired or refused.
A new skill takes over from the one that is playing. Ctrl-C fades to standing.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpact_bringup import arguments
from mpact_bringup.task_requests import play_report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", help="a skill, or a .csv, .npz, .pkl or .yaml file")
    parser.add_argument(
        "--seconds", type=arguments.positive, help="default: a clip's length, or 10"
    )
    parser.add_argument(
        "--mix", default="", metavar="NAME", help="a second library skill to blend in"
    )
    parser.add_argument("--weight", type=float, default=0.5, help="the second's share")
    parser.add_argument("--add", type=Path, metavar="FILE", help="keep this motion under the name")
    parser.add_argument("--loop", action="store_true", help="the added skill repeats")
    arguments.add_motion_format(parser)
    arguments.add_clip_choice(parser)
    # With --add there need be no running stack to ask for these.
    arguments.add_parameters(parser, "hands", "body", "tracker", file=False)


def run(options: Namespace) -> dict[str, Any]:
    import mpact
    from mpact.choreographies import choreography_for
    from mpact_core.errors import InputError
    from mpact_policy.settings import OWN_SKILLS
    from mpact_policy.skills.choreography import skill_name
    from mpact_policy.skills.clips import OwnSkills

    if options.add:
        return _add(options)
    if arguments.given_parameters(options):
        raise InputError("--hands, --body and --tracker go with --add; a stack has its own")
    if not options.name:
        return {"shipped": _shipped_names(), "own": OwnSkills(OWN_SKILLS).names()}
    mix = {"mix": skill_name(options.mix), "weight": options.weight}
    choreography = choreography_for(
        options.name, options.seconds, arguments.clip_choice(options), **mix
    )
    with mpact.connect() as robot:
        result = robot.play(choreography)
    return {"success": result.success, **play_report(result)}


def _add(options: Namespace) -> dict[str, Any]:
    """Keep a clip as it came through its rehearsal, since a sentence plays it without another."""
    from mpact.choreographies import one_clip
    from mpact.rehearsal import Rehearsal
    from mpact_core.bodies import RobotSettings
    from mpact_core.errors import InputError
    from mpact_policy.settings import OWN_SKILLS, TrackerSettings
    from mpact_policy.skills.choreography import skill_name
    from mpact_policy.skills.clips import OwnSkills

    own, name = OwnSkills(OWN_SKILLS), skill_name(options.name or options.add.stem)
    if name in (*_shipped_names(), "policy"):
        raise InputError(f"{name} is a shipped skill; choose another name")
    own.free_path(name)
    given = arguments.given_parameters(options)
    rehearsal = Rehearsal(RobotSettings.parse_own(given), TrackerSettings.parse_own(given))
    clip = one_clip(options.add, arguments.clip_choice(options))
    rehearsed = rehearsal.passed_as_skill(name, clip, options.start, loops=options.loop)
    clip = rehearsed.choreography.clips[name]
    return {
        "skill": name,
        "seconds": clip.duration_s,
        "file": own.add(name, clip, loops=options.loop),
        "at_full_speed": rehearsed.at_full_speed,
        "changes": rehearsed.changes,
    }


def _shipped_names() -> list[str]:
    from mpact_core.bundle import Bundle
    from mpact_policy.settings import SHIPPED_LIBRARY

    return list(Bundle.load(SHIPPED_LIBRARY, "library")["loops"])
