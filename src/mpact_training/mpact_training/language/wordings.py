"""The language planner's training sentences, drawn from the patterns in wordings.yaml."""

import re
from pathlib import Path

import numpy as np
import yaml

from mpact_training.demonstrations.wordings import other_instructions

PATTERNS = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())


def training_sentences(skills: list[str], each: int, rng: np.random.Generator) -> dict[str, str]:
    """The skill that each sentence asks for; empty for those that must be declined."""

    def drawn(patterns: list[str], count: int) -> list[str]:
        cores = [
            patterns[index % len(patterns)].format(**PATTERNS["parts"]) for index in range(count)
        ]
        return [
            _expand(core if rng.random() < 0.5 else PATTERNS["polite"].format(core), rng)
            for core in cores
        ]

    table_tasks = [text for text in other_instructions([]) if re.search("block|cube", text)]
    unknown = [*drawn(PATTERNS["unknown"], 8 * each), *map(str, rng.choice(table_tasks, each))]
    known = {text: skill for skill in skills for text in drawn(PATTERNS["skills"][skill], each)}
    names = {skill.replace("_", " "): skill for skill in skills}
    return dict.fromkeys(unknown, "") | known | names


def _expand(pattern: str, rng: np.random.Generator) -> str:
    def choose(group: re.Match[str]) -> str:
        is_left_out = group[0][0] == "[" and rng.random() < 0.45
        return "" if is_left_out else str(rng.choice(group[0][1:-1].split("|")))

    while (chosen := re.sub(r"[(\[][^()\[\]]*[)\]]", choose, pattern)) != pattern:
        pattern = chosen
    return " ".join(pattern.split())
