"""The step that a clause about walking or turning means."""

from mpact_core import g1
from mpact_core.steps import Move, Skill
from mpact_planner.sentences.clause import Clause, Unclear, along


def travel_step(clause: Clause, previous: Clause) -> Move | Skill:
    """A distance to cover, or else a gait to play."""
    way = clause.way or clause.usual
    if not way or (clause.axis and way not in g1.SIDES):
        raise Unclear("it does not say which way", "move 1 m to the left")
    if clause.hurry and clause.gait != "jog":
        raise Unclear("the robot walks at one speed", "jog forward for 3 seconds")
    if clause.distance is not None:
        if clause.any_part and previous.do == "arm" and previous.distance:
            instead = f"walk {way} {clause.distance:g} m"
            raise Unclear('"move" could mean the hand again, or the whole robot', instead)
        if clause.seconds is not None or clause.awhile:
            raise Unclear("give either a distance or a time, not both")
        if clause.gait:
            instead = f"walk {way} {clause.distance:g} m"
            raise Unclear("only a plain walk can be given a distance", instead)
        return Move(**along(way, clause.distance))
    if clause.times is not None:
        raise Unclear("a walk takes a distance or a time, not a count", f"walk {way} 1 m")
    if clause.loose_verb and clause.loose_way and clause.seconds is None:
        raise Unclear("it does not say how far, or to what place", f"walk {way} 1 m")
    if clause.gait == "sneak":
        if way != "forward":
            raise Unclear("the robot can sneak only forward", "sneak forward")
        return Skill("crouch_walk", clause.seconds)
    return Skill(f"{clause.gait or 'walk'}_{way.replace('back', 'backward')}", clause.seconds)


def turn_step(clause: Clause) -> Move | Skill:
    """An angle to turn by, or else a turning gait to play."""
    degrees = clause.angle
    if clause.turns is not None:
        if degrees is not None:
            raise Unclear("it gives two angles")
        degrees = 360 * clause.turns
    if degrees is None and clause.around and clause.seconds is None:
        if clause.times and not clause.spin:
            raise Unclear("that could mean half turns or whole ones", "turn left 360 degrees")
        degrees = 360.0 if clause.spin else 180.0
    if not clause.way and (degrees is None or degrees % 180):
        raise Unclear("it does not say which way", f"turn left {degrees or 90:g} degrees")
    if degrees is None:
        if clause.times is not None:
            raise Unclear("a turn takes an angle or a time", f"turn {clause.way} 90 degrees")
        return Skill(f"turn_{clause.way}", clause.seconds)
    if clause.seconds is not None:
        raise Unclear("give either an angle or a time, not both")
    return Move(turn_deg=round(-degrees if clause.way == "right" else degrees, 3))
