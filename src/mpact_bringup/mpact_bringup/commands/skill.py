"""Play a skill, a motion file or a choreography on the running stack; add a skill; or list them.

A new skill takes over from the one that is playing. Ctrl-C fades to standing.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpact_bringup import arguments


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


def run(options: Namespace) -> dict[str, Any]:
    import mpact
    from mpact.choreographies import choreography_for, one_clip
    from mpact_core.bundle import Bundle
    from mpact_core.errors import InputError
    from mpact_policy.settings import OWN_SKILLS, SHIPPED_LIBRARY
    from mpact_policy.skills.choreography import skill_name
    from mpact_policy.skills.clips import OwnSkills

    own, shipped = OwnSkills(OWN_SKILLS), list(Bundle.load(SHIPPED_LIBRARY, "library")["loops"])
    if options.add:
        if (name := skill_name(options.name or options.add.stem)) in (*shipped, "policy"):
            raise InputError(f"{name} is a shipped skill; choose another name")
        clip = one_clip(options.add, options.fps, options.quaternion)
        return {
            "skill": name,
            "seconds": clip.duration_s,
            "file": own.add(name, clip, loops=options.loop),
        }
    if not options.name:
        return {"shipped": shipped, "own": own.names()}

    mix = {"mix": skill_name(options.mix), "weight": options.weight}
    choreography = choreography_for(
        options.name, options.seconds, options.fps, options.quaternion, **mix
    )
    with mpact.connect() as robot:
        result = robot.play(choreography)
    return {"success": result.success, "outcome": result.reason}
