"""Sentences of real manuals that hold a challenge's cue words, and mean nothing of the kind."""

import html
import random
import re

from evals.browse.manuals import PACKAGES, folder_of
from s1a.agent.challenges import has_cue

_A_MANUAL = 120
_PARAGRAPH = re.compile(r"<p>(.*?)</p>", re.DOTALL)


def innocent_sentences(rng: random.Random) -> list[str]:
    chosen = []
    for package in PACKAGES:
        found = {
            sentence
            for page in folder_of(package).rglob("*.html")
            for markup in _PARAGRAPH.findall(page.read_text(encoding="utf-8", errors="replace"))
            for sentence in re.split(r"(?<=[a-z]\.) ", _text(markup))
            if 20 < len(sentence) < 250 and "captcha" not in sentence.lower() and not {*"{}"} & {*sentence}
        }
        cued = sorted(filter(has_cue, found))
        chosen += rng.sample(cued, min(len(cued), _A_MANUAL))
    return chosen


def _text(markup: str) -> str:
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", markup)).split())
