"""Reads the phrase lists that the popup and CAPTCHA recipes train on."""

import random
import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.wording import tokens

_CHOICE = re.compile(r"\{([^{}]*)\}")


def read_phrases(path: Path) -> dict[str, list[str]]:
    """`[name]` opens or goes on with a list; its phrases stand below, parted by line ends or ` ; `."""
    lists: dict[str, list[str]] = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("[") and line.endswith("]"):
            phrases = lists.setdefault(line[1:-1], [])
        elif line.strip() and not line.startswith("#"):
            phrases += [phrase.strip() for phrase in line.split(" ; ")]
    return lists


def read_senses(path: Path) -> dict[str, NDArray[Any]]:
    """The weights of the `senses` head, from stems in which a star stands for any letters."""
    rows = [
        (f"{' ' * (stem[0] != '*')}{''.join(tokens(stem.strip('*')))}{' ' * (stem[-1] != '*')}", sense)
        for sense, lines in read_phrases(path).items()
        for line in lines
        for stem in line.split()
    ]
    return {"senses": np.array(rows)}


def wordings(phrase: str, most: int) -> list[str]:
    """Up to `most` ways to read a phrase that has choices in it, such as `{Close|Hide} the {box|banner}`."""
    rng = random.Random(phrase)
    found: dict[str, None] = {}
    for _ in range(3 * most if "{" in phrase else 1):
        text = phrase
        while _CHOICE.search(text):
            text = _CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), text)
        found[" ".join(text.split())] = None
    return list(found)[:most]


def fold_of(text: str, folds: int) -> int:
    return zlib.crc32(text.encode()) % folds
