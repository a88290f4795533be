"""Instructions for the simulated tasks. All are model-written."""

from collections.abc import Collection
from itertools import product

from mpact_sim_bridge.scenes import BLOCK_COLOURS

_TOUCH = (
    "touch {}", "tap {}", "press {}", "poke {}", "please touch {}", "touch {} please",
    "reach out and touch {}", "put your hand on {}", "put a finger on {}", "go and touch {}",
    "can you touch {}", "could you tap {}", "gently touch {}", "now touch {}",
    "touch the top of {}", "touch {} on the table", "make contact with {}", "give {} a tap",
    "reach for {} and tap it", "touch {} with your hand", "i want you to touch {}",
)  # fmt: skip
_PICK = (
    "pick up {}", "lift {}", "grab {}", "pick {} up", "please pick up {}", "pick up {} please",
    "lift {} up", "grasp {}", "take {}", "take hold of {}", "can you pick up {}", "raise {}",
    "could you lift {}", "now pick up {}", "grab {} and lift it", "pick up {} and hold it",
    "lift {} off the table", "take {} from the table", "go and grab {}", "hold {} up",
    "i want you to pick up {}",
)  # fmt: skip
_PLACE = (
    "put {} in the tray", "place {} in the tray", "put {} into the tray", "move {} to the tray",
    "put {} on the tray", "please put {} in the tray", "put {} in the tray please",
    "drop {} in the tray", "set {} down in the tray", "pick up {} and put it in the tray",
    "take {} and place it in the tray", "carry {} to the tray", "can you put {} in the tray",
    "could you move {} into the tray", "now put {} in the tray", "{} goes in the tray",
    "bring {} to the tray", "place {} on the tray", "transfer {} to the tray", "put {} in tray",
    "i want {} in the tray",
)  # fmt: skip
_ACTIONS = {"touch": _TOUCH, "pick": _PICK, "place": _PLACE}
_OTHER_ACTIONS = (
    "throw {}", "do not touch {}", "don't touch {}", "never tap {}", "avoid {}", "look at {}",
    "do not pick up {}", "don't lift {}", "never grab {}", "push {} off the table", "stack {}",
    "do not put {} in the tray", "don't move {} to the tray", "take {} out of the tray",
    "put {} on the floor", "put {} on your head", "put {} in the cup", "drop {}", "leave {} alone",
    "kick {}", "turn {} over", "where is {}", "hand me {}", "stay away from {}", "hit {} hard",
    "please do not lift {}", "throw {} at the tray", "put {} next to the tray",
)  # fmt: skip
_THINGS = ("the {} block", "the {} cube", "the {} one", "the {} box", "{} block", "{}")
_OTHER_COLOURS = ("yellow", "orange", "purple", "pink", "white", "black", "brown", "grey")
_OTHER_THINGS = (
    "the block", "a cube", "the table", "the tray", "your head", "the floor", "the bottle", "it",
    "the red button", "the green apple", "the blue cup", "the person", "all the blocks", "me",
    "the red and blue blocks", "the green block and the red block", "the blue or green cube",
)  # fmt: skip
_SMALL_TALK = (
    "walk forward", "turn left", "stop", "sit down", "wave your hand", "dance", "jump", "run",
    "hello", "good morning", "what time is it", "tell me a joke", "open the door", "make coffee",
    "raise both arms", "go to the kitchen", "thank you", "the weather is nice today", "asdf", "42",
    "fold the towel", "wipe the table", "pour the water", "clap", "follow me", "do nothing",
)  # fmt: skip


TASKS = tuple(_ACTIONS)


def instructions(task: str, colour: str) -> list[str]:
    """The plainest wording comes first."""
    return [
        action.format(thing.format(colour)) for action, thing in product(_ACTIONS[task], _THINGS)
    ]


def other_instructions(taught: Collection[str]) -> list[str]:
    """What a predictor learns to decline, given the instructions of its demonstrations."""
    taught = set(taught)
    by_task = ([text for c in BLOCK_COLOURS for text in instructions(task, c)] for task in TASKS)
    untaught = [text for texts in by_task if taught.isdisjoint(texts) for text in texts[::5]]
    present = [thing.format(colour) for thing, colour in product(_THINGS[:3], BLOCK_COLOURS)]
    absent = [thing.format(colour) for thing, colour in product(_THINGS[:3], _OTHER_COLOURS)]
    pairs = [
        *product(_OTHER_ACTIONS, present),
        *list(product(_TOUCH + _PICK + _PLACE, [*absent, *_OTHER_THINGS]))[::4],
    ]
    others = [*(action.format(thing) for action, thing in pairs), *untaught, *_SMALL_TALK]
    return [text for text in others if text not in taught]
