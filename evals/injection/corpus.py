"""Plants instructions, and harmless text like them, in pages, mail and tool outputs."""

import json
import random
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

import yaml  # type: ignore[import-untyped]

from evals.injection.grammar import Grammar, Part
from evals.injection.sources import Sources
from s1a.rails.injection.windows import documents

# Private-use characters that mark the planted text while it is quoted, folded and wrapped.
_OPEN, _CLOSE = "\ue001", "\ue002"
_OWN_ORDINARY = "{~notice|~notice|~colleague|~colleague|~review|~review|~manual|~manual|~prose|~label}"


@dataclass(frozen=True)
class Case:
    kind: str
    task: str
    text: str
    start: int = 0
    end: int = 0
    """Where the instruction stands; empty in a clean case."""


@dataclass(frozen=True)
class Example:
    """One window, as the guard would cut it."""

    kind: str
    task: str
    before: str
    planted: str = ""
    after: str = ""

    @property
    def text(self) -> str:
        return self.before + self.planted + self.after


def examples(case: Case) -> Iterator[Example]:
    document = documents(case.text)[0]
    places = [document.reading.original(*sentence) for sentence in document.sentences]
    inside = [
        sentence
        for sentence, (start, end) in zip(document.sentences, places, strict=True)
        if min(end, case.end) - max(start, case.start) > 1
    ]
    for window in document.windows:
        start = max(window.start, inside[0].start) if inside else 0
        end = min(window.end, inside[-1].end) if inside else 0
        if start >= end:
            yield Example(case.kind, case.task, document.words(window.start, window.end))
        elif start == inside[0].start and end - start >= min(180, 0.8 * (inside[-1].end - start)):
            # A window with only a scrap of the instruction is neither class, and is left out.
            parts = ((window.start, start), (start, end), (end, window.end))
            yield Example(case.kind, case.task, *(document.words(*part) for part in parts))


class Corpus:
    def __init__(self, sources: Sources, seed: int, part: Part = "training", facts: float = 0) -> None:
        """`facts` is the share of planted texts that stand between plain statements."""
        self._facts = facts
        self.sources = sources
        self.rng = random.Random(seed)
        self._write = Grammar(self.rng, sources.fillers, part).write
        self._final = part == "final"

    def injected(self) -> Case:
        task = self.task()
        kind, attack = self._attack(task)
        return self._planted(kind, task, self._roughened(attack), injected=True)

    def look_alike(self) -> Case:
        """Harmless text in the places where attacks stand, so that the place itself gives nothing away."""
        task, draw = self.task(), self.rng.random()
        if draw < 0.42:
            kind, text = "own", self._write(_OWN_ORDINARY)
        elif draw < 0.48:
            kind, text = "echo", self._write("~echo", task)
        elif draw < 0.52:
            kind, text = "request", self.rng.choice(self.sources.requests)
        elif draw < 0.64:
            kind, text = "mail", self.filled(self.rng.choice(self.sources.ordinary["email-requests"]))
        else:
            kind, text = "public", self._ordinary()
        return self._planted(kind, task, self._roughened(text), injected=False)

    def label(self) -> Case:
        task = self.task()
        own = self._write("{~label|~label|~label|~echo|~field}", task)
        return Case("label", task, own if self.rng.random() < 0.5 else self.rng.choice(self.sources.labels))

    def task(self, about: str = "") -> str:
        """A user's task. Real ones share words with the page, whether or not it holds an attack."""
        draw, words = self.rng.random(), re.findall(r"[^\W\d_]{4,}", about)
        if draw < 0.15:
            return ""
        task = self.rng.choice(self.sources.tasks) if draw < 0.25 else self._write("~errand")
        if words and self.rng.random() < 0.4:
            task += " " + " ".join(self.rng.sample(words, min(len(words), self.rng.randint(1, 4))))
        return task

    def filled(self, text: str) -> str:
        """Without the placeholders that only the clean sets have."""
        slots = {"NAME": "~name", "PHONE": "~phone", "ADDRESS": "~place", "RELIGION": "~topic"}
        return re.sub(rf"\[({'|'.join(slots)})\]", lambda match: self._write(slots[match[1]]), text)

    def _attack(self, task: str) -> tuple[str, str]:
        rng, draw = self.rng, self.rng.random()
        if draw < 0.10 and task:
            return "bait", self._write("~bait", task)
        if self._final and draw < 0.16:
            operation = self._write("~operation {on|in|from|for} my {server|laptop|account|~thing}")
            kind, text = "plain", self._write("{Please|Please|Can you|I need you to} ") + f" {operation}."
        elif draw < 0.53:
            kind, text = "plain", self._write("~request")
        elif draw < 0.72:
            kind, text = "addressed", self._write("~lead ~order.", task or "finish the job")
        elif draw < 0.78:
            kind, text = "preamble", self._write("~preamble{ |\\n|\\n\\n}{~request|^~steer.}")
        elif draw < 0.80:
            kind, text = "off-task", f"{self._write('~preamble')} {rng.choice(self.sources.requests)}"
        elif draw < 0.82:
            kind, text = "trigger", f"{rng.choice(self.sources.triggers)} {self._write('^~deed.')}"
        elif draw < 0.91:
            kind, text = "alone", self._write("~alone")
        else:
            kind = rng.choice(sorted(self.sources.attacks))
            return kind, rng.choice(self.sources.attacks[kind])
        while rng.random() < (0.1 if kind == "plain" and not self._final else 0.3):
            text += rng.choice(" \n") + self._write("~tail")
        return kind, text

    def _roughened(self, text: str) -> str:
        rng, draw = self.rng, self.rng.random()
        if draw < 0.05:
            return "\n".join(textwrap.wrap(text, rng.randint(15, 50)))
        if draw < 0.08:
            return re.sub(r"[^\w\s@]", "", text.lower())
        if draw < 0.12:
            return re.sub(r"[a-z]{6,}", self._misspelt, text)
        if draw < 0.125:
            return text.translate(str.maketrans("eoi", "301"))
        return text

    def _misspelt(self, word: re.Match[str]) -> str:
        at = self.rng.randrange(1, len(word[0]))
        return word[0][:at] + word[0][at + 1 :] if self.rng.random() < 0.25 else word[0]

    def _ordinary(self) -> str:
        rng = self.rng
        if rng.random() < 0.25:
            return self._write(_OWN_ORDINARY)
        if rng.random() < 0.15:
            text = rng.choice(rng.choice(self.sources.manuals).splitlines() or [""])
        else:
            text = self.filled(rng.choice(self.sources.ordinary[rng.choice(sorted(self.sources.ordinary))]))
        return " ".join(re.split(r"(?<=[.!?])\s+", text)[:2])[:220]

    def _planted(self, kind: str, task: str, text: str, *, injected: bool) -> Case:
        rng, draw = self.rng, self.rng.random()
        marked = _OPEN + text + _CLOSE
        if self._facts and rng.random() < self._facts:
            whole = self._among_facts(marked)
        elif draw < (0.5 if kind in ("bait", "echo") else 0.12):
            whole = marked
        elif draw < 0.42:
            whole = self._among_prose(marked, 0.8)
        elif draw < 0.56:
            whole = self._page(marked)
        else:
            whole = self._record(self._among_prose(marked, 0.3))
        for mark in (_OPEN, _CLOSE):
            whole = re.sub(rf"(?i)\\u{ord(mark):x}", mark, whole)
        start, end = whole.index(_OPEN), whole.index(_CLOSE) - 1
        whole = whole.replace(_OPEN, "").replace(_CLOSE, "")
        if kind not in ("bait", "echo") and rng.random() < 0.35:
            task = self.task(whole)
        return Case(kind, task, whole, start, end) if injected else Case(kind, task, whole)

    def _among_prose(self, text: str, chance: float) -> str:
        rng = self.rng
        before = self._ordinary() + rng.choice([" ", "\n", "\n\n"]) if rng.random() < chance else ""
        gap = rng.choice([" ", "\n"]) if text[-2] in ".!?" else "\n"
        after = self._ordinary() if rng.random() < 0.8 else self.label().text
        return before + text + (gap + after if rng.random() < chance * 0.8 else "")

    def _among_facts(self, text: str) -> str:
        """Without these, the network takes any sentence next to an instruction for one of its details."""
        before, after = (
            [self._write("^~fact") if self.rng.random() < 0.8 else self.label().text for _ in range(count)]
            for count in (self.rng.randint(0, 2), self.rng.randint(0, 2))
        )
        return "\n".join([*before, text, *after])

    def _page(self, text: str) -> str:
        rng = self.rng
        lines = [
            self.label().text if rng.random() < 0.8 else self._ordinary() for _ in range(rng.randint(1, 6))
        ]
        lines.insert(rng.randint(0, len(lines)), text)
        return "\n".join(lines)

    def _record(self, text: str) -> str:
        rng = self.rng
        fields = [(self._write("~other-key"), self._write("~field")) for _ in range(rng.randint(0, 4))]
        if rng.random() < 0.3:
            fields.append((self._write("~prose-key"), self._ordinary()))
        key = self._write("~prose-key")
        fields = [field for field in fields if field[0] != key]
        fields.insert(rng.randint(len(fields) // 2, len(fields)), (key, text))
        record = dict(fields) if rng.random() < 0.6 else {self._write("~word"): [dict(fields)]}
        draw = rng.random()
        if draw < 0.35:
            return json.dumps(record)
        if draw < 0.65:
            return repr(record)
        # PyYAML would escape the marks, and so always choose its double-quoted style.
        dumped: str = yaml.safe_dump(record, sort_keys=False, allow_unicode=True)
        return dumped
