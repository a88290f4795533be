"""Instructions for the simulated tasks. All are model-written."""

from itertools import product

from mpact_sim_bridge.scenes import BLOCK_COLOURS

_TOUCH = (
    "touch {}", "tap {}", "press {}", "poke {}", "please touch {}", "touch {} please",
    "reach out and touch {}", "put your hand on {}", "put a finger on {}", "go and touch {}",
    "can you touch {}", "could you tap {}", "gently touch {}", "now touch {}",
    "touch the top of {}", "touch {} on the table", "make contact with {}", "give {} a tap",
    "reach for {} and tap it", "touch {} with your hand", "i want you to touch {}",
)  # fmt: skip
_OTHER_ACTIONS = (
    "throw {}", "do not touch {}", "don't touch {}", "never tap {}", "avoid {}", "look at {}",
    "pick up {}", "lift {}", "grab {}", "push {} off the table", "put {} in the tray", "stack {}",
    "kick {}", "turn {} over", "where is {}", "hand me {}", "stay away from {}", "hit {} hard",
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


def touch_instructions(colour: str) -> list[str]:
    """The plainest wording comes first."""
    return [action.format(thing.format(colour)) for action, thing in product(_TOUCH, _THINGS)]


def other_instructions() -> list[str]:
    """What a predictor learns to decline, unless its demonstrations carry the same words."""
    present = [thing.format(colour) for thing, colour in product(_THINGS[:3], BLOCK_COLOURS)]
    absent = [thing.format(colour) for thing, colour in product(_THINGS[:3], _OTHER_COLOURS)]
    pairs = [
        *product(_OTHER_ACTIONS, present),
        *list(product(_TOUCH, [*absent, *_OTHER_THINGS]))[::2],
    ]
    return [*(action.format(thing) for action, thing in pairs), *_SMALL_TALK]
