"""The kind of a motion, from the words in its name or description. A label for plots only."""

import re

# The first match wins, so "jumping jacks, jog" is exercise and "walk to run" is a run.
_WORDS = {
    "dance": "danc|ballet",
    "fight": r"fight|karate|box|punch|kick|sword|fenc|chop|geri|cmu/135_|m_(short)?move",
    "exercise": "jack|squat|stretch|balance on|range of motion",
    "jump": "jump|hop",
    "run": "run|jog|sprint",
    "walk": "walk|gait",
    "gesture": "wave|point|signal|wash|drink|mop|laugh|high5|handsup|teapot|vacation|bend|human",
}


def kind_from_words(name: str, description: str = "") -> str:
    text = f"{name} {description}".lower()
    return next((kind for kind, words in _WORDS.items() if re.search(words, text)), "other")
