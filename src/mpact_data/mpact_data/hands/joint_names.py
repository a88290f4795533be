"""Finding a G1's limbs among named values, however a data set spells the names."""

import re
from collections.abc import Sequence
from functools import cache

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_data.hands.options import HandOptions, HandType
from mpact_data.hands.robot import Limbs, SideReadings, unnamed_limb

_FINGERS: dict[HandType, list[str]] = {
    "dex3": [name.removeprefix("left_") for name in g1.JOINTS[g1.HAND["left"]]],
    "inspire": [
        f"hand {name}"
        for name in ["pinky", "ring", "middle", "index", "thumbbend", "thumbrotation"]
    ],
    "brainco": [
        f"hand {name}" for name in ["thumb", "thumbaux", "index", "middle", "ring", "pinky"]
    ],
    "dex1": ["gripper"],
    "none": [],
}
LIMB_NAMES = [
    *(list(g1.JOINTS[g1.ARM[side]]) for side in g1.SIDES),
    *([f"{side} {name}" for name in names] for side in g1.SIDES for names in _FINGERS.values()),
]


def plain(name: str) -> str:
    """The same for kLeftElbow, kLeftElbow.q, left_elbow_joint and "Left elbow (rad)"."""
    bare = re.sub(r"\.(q|pos)$|[_ (\[]+(m|s|rad)[)\]]?$", "", name.strip().lower())
    letters = re.sub(r"[^a-z0-9]", "", bare)
    return re.sub(r"^k(?=left|right)|joint$", "", letters)


def is_limb_name(name: str) -> bool:
    """Whether it names a joint of an arm or of any known hand."""
    return plain(name) in _plain_limb_names()


@cache
def _plain_limb_names() -> set[str]:
    return {plain(name) for group in LIMB_NAMES for name in group}


def named_limbs(names: Sequence[str], values: Floats, options: HandOptions) -> Limbs:
    """The limbs whose seven arm joints are all among `names`, the columns of `values`."""
    # Of two columns with one name, the first counts.
    columns = {plain(name): column for column, name in reversed(list(enumerate(names)))}

    def find(wanted: Sequence[str]) -> list[int] | None:
        keys = list(map(plain, wanted))
        return [columns[key] for key in keys] if columns.keys() >= set(keys) else None

    limbs = {}
    for side in g1.SIDES:
        if not (arm := find(g1.JOINTS[g1.ARM[side]])):
            continue
        hands = {
            kind: found
            for kind, fingers in _FINGERS.items()
            if (found := find([f"{side} {finger}" for finger in fingers])) is not None
        }
        kind = "none" if options.hand_type == "none" else next(iter(hands))
        limbs[side] = SideReadings(values[:, arm], values[:, hands[kind]], kind)
        if (kind, side) == ("dex3", "right") and options.right_dex3:
            # Converters label the motors by one side of the dispute, so the user overrules them.
            motors = values[:, sorted(hands[kind])]
            limbs[side] = unnamed_limb(side, values[:, arm], motors, options)
    return limbs
