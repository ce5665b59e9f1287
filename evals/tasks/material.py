"""Draws words, values and goal templates from the TOML files beside this one."""

import random
import re
import string
import tomllib
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from s1a.decisions import phrases
from s1a.decisions.local.browsing.goal_tagger import BEGINS, DENIED, TAGS

_Each = TypeVar("_Each")
_MARK = re.compile(r"\[([vkxint])(!?) ([^\]]*)\]")
_OPEN_POOLS = ("noun", "adjective", "thing", "attribute", "flag", "place", "last", "city", "latin")
_DATE_FORMS = ("%Y-%m-%d", "%Y-%m-%d", "%m/%d/%Y", "{d} %B %Y", "%B {d}, %Y", "{d} %b %Y")


def load(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


DEEDS, FIELDS, WORDS = load("deeds"), load("fields"), load("words")


def listed(text: str) -> list[str]:
    return text.split("; ") if text else []


class Draw(random.Random):
    """Every seventh goal template and kind of thing is kept for the test set."""

    def __init__(self, seed: str, *, is_test: bool = False, any_words: Sequence[str] = ()) -> None:
        """`any_words` stand in for half of the nouns, so that a reader has to go by the sentence."""
        super().__init__(seed)
        self._any_words = any_words
        self._is_test = is_test
        self.has_kept_back = False
        """Whether a goal template was drawn that training never sees."""

    def chance(self, share: float) -> bool:
        return self.random() < share

    def one(self, text: str) -> str:
        return self.choice(listed(text))

    def early(self, text: str) -> str:
        """The usual wordings come first in a list, and are drawn more often."""
        options = listed(text)
        return self.choices(options, [1 / (2 + at) for at in range(len(options))])[0]

    def some(self, options: Sequence[_Each], least: int, most: int) -> list[_Each]:
        return self.sample(options, min(len(options), self.randint(least, most)))

    def own(self, text: str) -> str:
        options = listed(text)
        kept = [one for at, one in enumerate(options) if (at % 7 == 6) == self._is_test]
        self.has_kept_back |= self._is_test and bool(kept) and "[" in text
        return self.choice(kept or options)

    def word(self, pool: str) -> str:
        if self._any_words and pool in _OPEN_POOLS and self.chance(0.5):
            word = self.choice(self._any_words)
            return word.capitalize() if WORDS[pool][0].isupper() else word
        return self.own(WORDS[pool]) if pool == "thing" else self.fill(self.one(WORDS[pool]))

    def words(self, pool: str, least: int, most: int) -> list[str]:
        return list(dict.fromkeys(self.word(pool) for _ in range(self.randint(least, most))))

    def button(self, deed: str) -> str:
        return self.early(DEEDS[deed]["names"])

    def verb(self, deed: str) -> str:
        return self.early(DEEDS[deed]["verbs"])

    def goal(self, kind: str, /, **parts: str) -> str:
        return self.either(self.own(WORDS["goals"][kind])).format(**parts)

    def either(self, template: str) -> str:
        while "<" in template:
            template = re.sub(r"<([^<>]*)>", lambda found: self.choice(found[1].split("|")), template)
        return template

    def mark(self, tag: str, text: str, quoting: float = 0.4) -> str:
        quotes = self.choice(['""', '""', '""', "''", "“”"]) if self.chance(quoting) else ""
        return f"{quotes[:1]}[{tag} {text}]{quotes[1:]}"

    def code(self) -> str:
        return "".join(self.choices(string.ascii_letters + string.digits, k=self.randint(2, 7)))

    def fill(self, template: str) -> str:
        return re.sub(
            r"\{\{secret\}\}|\{(\w+)\}", lambda found: self._filling(found[1] or "secret"), template
        )

    def _filling(self, name: str) -> str:
        match name:
            case "n" | "nn":
                return str(self.randint(2, 9) if name == "n" else self.randint(10, 99))
            case "code" | "CODE":
                return self.code() if name == "code" else f"{self.code().upper()}{self.randint(1, 9)}"
            case "secret":
                return "{{" + self.one("PASSWORD; SITE_PASSWORD; ADMIN_PASS; PW; LOGIN_SECRET") + "}}"
            case "user":
                return self.word("first").lower().replace(" ", "")
            case "title":
                return self.word("titles")
            case "date":
                day = date(2027, 1, 1) + timedelta(days=self.randrange(700))
                return day.strftime(self.choice(_DATE_FORMS)).format(d=day.day)
            case "time":
                hour, half = self.randint(1, 9), self.one("00; 30")
                return self.choice(
                    [f"{hour}:{half} PM", f"{hour + 12}:{half}", f"{hour}pm", f"{hour}:{half} am"]
                )
        word = self.word(name.lower())
        return word.upper() if name.isupper() else word[0].upper() + word[1:] if name[0].isupper() else word


def unmarked(marked: str) -> tuple[str, Any]:
    """A goal's plain text, and the tags of its words."""
    text, spans, end = "", [], 0
    for found in _MARK.finditer(marked):
        text += marked[end : found.start()]
        spans.append((len(text), len(text) + len(found[3]), "vkxint".index(found[1]), bool(found[2])))
        text, end = text + found[3], found.end()
    text += marked[end:]
    units = phrases.units(text)
    tags = np.zeros((len(units), len(TAGS)), dtype=np.float32)
    for start, stop, part, is_denied in spans:
        inside = [at for at, unit in enumerate(units) if start <= unit.start < stop]
        tags[inside, part], tags[inside, DENIED], tags[inside[:1], BEGINS] = 1, is_denied, 1
    return text, tags


def recased(marked: str, *, upper: bool) -> str:
    """With its first letter changed, unless that begins a value or a name."""
    found = re.match(r"(?:\[[vk]!? )?(?!I\b)[A-Za-z]", marked)
    if found is None:
        return marked
    at = found.end() - 1
    return marked[:at] + (marked[at].upper() if upper else marked[at].lower()) + marked[at + 1 :]
