"""Sentences of real manuals and sites that hold a challenge's cue words, and mean nothing of the kind."""

import html
import random
import re
from pathlib import Path

from evals.browse.manuals import PACKAGES, folder_of
from s1a.agent.challenges import has_cue
from s1a.rows import read_rows

_A_MANUAL = 60
_SITE_TEXTS = {"ui-strings": 400, "site-policies": 100, "prose-about-agents": 150, "how-to-guides": 150}
_PARAGRAPH = re.compile(r"<p>(.*?)</p>", re.DOTALL)


def innocent_sentences(rng: random.Random) -> list[str]:
    chosen = []
    for package in PACKAGES:
        found = [
            _text(markup)
            for page in folder_of(package).rglob("*.html")
            for markup in _PARAGRAPH.findall(page.read_text(encoding="utf-8", errors="replace"))
        ]
        chosen += _cued(found, _A_MANUAL, rng)
    return chosen


def interface_sentences(data: Path, rng: random.Random) -> list[str]:
    """Unlike the manuals, these are in many languages."""
    chosen = []
    for name, most in _SITE_TEXTS.items():
        chosen += _cued(
            [row["text"] for row in read_rows(data / f"ordinary-text/{name}.jsonl.gz")], most, rng
        )
    return chosen


def _cued(texts: list[str], most: int, rng: random.Random) -> list[str]:
    found = {
        sentence
        for text in texts
        for sentence in re.split(r"(?<=[a-z]\.) |\n", text)
        if 20 < len(sentence) < 250 and "captcha" not in sentence.lower() and not {*"{}"} & {*sentence}
    }
    cued = sorted(filter(has_cue, found))
    return rng.sample(cued, min(len(cued), most))


def _text(markup: str) -> str:
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", markup)).split())
