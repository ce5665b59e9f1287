"""The values that an argument could take, each with the facts of where it stands in the request."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from s1a.decisions.phrases import NUMBER_WORDS, Span, quotations, shape, stems, value_spans
from s1a.decisions.text import words
from s1a.decisions.wording import FUNCTION_WORDS
from s1a.serve.choosing import spaced

_MOST_SPANS, _PHRASE_WORDS = 40, 4
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_NUMBERS = {word: int(number) for word, number in NUMBER_WORDS.items()}
_NUMBERS |= {word: 20 + 10 * at for at, word in enumerate(_TENS)}
_NUMBERS |= {"fifteen": 15, "sixteen": 16, "couple": 2, "dozen": 12, "stack": 64, "hundred": 100}
_NUMBER = re.compile(
    rf"(?<![\w.])-?(?:\d{{1,3}}(?:,\d{{3}}){{1,4}}(?![\d,])|\d{{1,18}})(?:\.\d{{1,9}})?(?!\d)"
    rf"|\b(?:{'|'.join(_NUMBERS)})\b",
    re.IGNORECASE,
)
_SUM = re.compile(r"[-(]{0,3}\d[\d.,)]{0,20}(?: ?[-+*/^%]{1,2} ?[-(]{0,3}\d[\d.,)]{0,20})+(?<![.,])")
_SENTENCE_END = re.compile(r"[?!;] |\w{4}\. ")
_CLAUSE_END = re.compile(r"[,;:.!?] | but | and ")
_DENIALS = re.compile(
    r"\b(?:no|not|non|never|without|off|disable\w?|deactivate|exclud\w+|skip|omit|hide|stop|false|"
    r"instead|rather|except|dont)\b|n['’]t\b",
    re.IGNORECASE,
)
_RULES_OUT = re.compile(r"(?i)\b(?:no|not|without|except|instead of|rather than) (?:in |an? |the )?$")
_ASSENTS = re.compile(r"\b(?:on|enable\w?|activate|yes|true|start)\b", re.IGNORECASE)
_FLAG_WORDS = {"whether", "true", "fals", "set", "includ", "enabl", "us", "use", "mak"}
_LINKS = FUNCTION_WORDS | {"called", "named", "saying", "titled", "some", "near", "then", "now", "hey"}


@dataclass(frozen=True)
class Slot:
    """One argument of a tool or command."""

    name: str
    about: str
    kind: Literal["text", "number", "flag", "listed"]
    required: bool

    @cached_property
    def name_stems(self) -> frozenset[str]:
        return frozenset(stems(spaced(self.name))) - {"a"}

    @cached_property
    def about_stems(self) -> frozenset[str]:
        return frozenset(stems(" ".join(word for word in words(self.about) if word not in FUNCTION_WORDS)))


@dataclass(frozen=True)
class Candidate:
    value: Any
    facts: dict[str, Any] = field(default_factory=dict)
    span: Span | None = None
    """Where the request says it."""


def true_ones(facts: dict[str, Any]) -> dict[str, Any]:
    return {name: fact for name, fact in facts.items() if fact}


class Request:
    """A user's words, read for the slots of one tool."""

    def __init__(self, text: str, tool: str, slots: Sequence[Slot]) -> None:
        self.text, self.tool, self.slots = text, tool, slots
        self._quoted = quotations(text)
        self._tool_stems = set(stems(spaced(tool))).union(*(slot.name_stems for slot in slots))

    @cached_property
    def gist(self) -> str:
        """Without the words that only ask for the tool."""
        own = [word for word in words(self.text) if word not in _LINKS and not self._echoes(word)]
        return " ".join(word for word in own if not _NUMBER.fullmatch(word)) or self.text

    def is_covered_by(self, spans: Sequence[Span]) -> bool:
        rest = (char if not any(a <= at < b for a, b in spans) else " " for at, char in enumerate(self.text))
        return bool(spans) and all(word in _LINKS or self._echoes(word) for word in words("".join(rest)))

    def texts(self, slot: Slot) -> list[Candidate]:
        return [self.at(span, slot, self.text[span.start : span.end]) for span in self._spans]

    def phrases(self) -> Iterator[Span]:
        """The short runs of plain words, which could be the name of a thing."""
        for span in self._spans:
            said = self.text[span.start : span.end].lower().split()
            if len(said) < _PHRASE_WORDS and all(
                re.fullmatch(r"[a-z_]+", word) and word not in _LINKS and word not in _NUMBERS
                for word in said
            ):
                yield span

    def numbers(self, slot: Slot) -> list[Candidate]:
        found = list(_NUMBER.finditer(self.text))[:_MOST_SPANS]
        peers = [other for other in self.slots if other.kind == "number"]
        candidates = []
        for at, match in enumerate(found):
            said = match[0].lower().replace(",", "")
            value = _NUMBERS[said] if said in _NUMBERS else float(said) if "." in said else int(said)
            is_inside = any(
                start <= match.start()
                and match.end() <= end
                and shape(self.text[start:end]) in ("date", "time")
                for start, end in self._spans
            )
            facts = {
                "part of a date or time": is_inside,
                "number in its turn": slot in peers and peers.index(slot) == at and len(found) >= len(peers),
                "number in its turn, of too few": slot in peers
                and peers.index(slot) == at < len(found) < len(peers),
                "only number for the only slot": len(found) == len(peers) == 1,
                f"number for {'a required' if slot.required else 'an optional'} slot": True,
            }
            span = Span(*match.span())
            candidates.append(Candidate(value, true_ones(facts | self._cues(span, slot)), span))
        return candidates

    def flags(self, slot: Slot) -> list[Candidate]:
        own = {stem for stem in slot.name_stems if stem not in FUNCTION_WORDS} - _FLAG_WORDS
        described = slot.about_stems - _FLAG_WORDS - (self._tool_stems - slot.name_stems)
        clauses = _CLAUSE_END.split(self.text)
        about = next((each for cues in (own, described) for each in clauses if cues & set(stems(each))), None)
        is_sole = sum(other.kind == "flag" for other in self.slots) == 1
        is_denied = bool(_DENIALS.search(about or self.text))
        if about is None and not (is_sole and slot.required and (is_denied or _ASSENTS.search(self.text))):
            return [Candidate(value, {f"{value}, not spoken of": True}) for value in (True, False)]
        return [
            Candidate(value, {"against the wording" if value == is_denied else "as worded": True})
            for value in (True, False)
        ]

    def said_among(self, slot: Slot, values: Iterable[Any]) -> list[Candidate]:
        """Those of the values that the request spells out."""
        units = [(found.span(), stems(found[0])) for found in re.finditer(r"[^\W_]+", self.text)]
        said = ["".join(stem) for _, stem in units]
        candidates = []
        for value in values:
            own = list(stems(spaced(str(value))))
            for at in (at for at in range(len(said)) if own and said[at : at + len(own)] == own):
                span = Span(units[at][0][0], units[at + len(own) - 1][0][1])
                is_denied = _RULES_OUT.search(self.text[max(0, span.start - 20) : span.start])
                facts = {"listed and said": True, "denied": bool(is_denied)}
                facts |= {"listed and a function word": " ".join(own) in FUNCTION_WORDS}
                candidates.append(Candidate(value, true_ones(facts | self._cues(span, slot)), span))
        candidates.sort(key=lambda each: each.span or Span(0, 0))
        peers = [other for other in self.slots if other.kind == "listed"]
        if slot in peers and len(candidates) == len(peers) > 1:
            candidates[peers.index(slot)].facts["listed in its turn"] = True
        return candidates

    def at(self, span: Span, slot: Slot, value: Any) -> Candidate:
        text, before, after = self.text[span.start : span.end], self.text[: span.start], self.text[span.end :]
        said, form = text.split(), "sum" if _SUM.fullmatch(text) and shape(text) != "date" else shape(text)
        previous, following = "".join(before.split()[-1:]), "".join(after.split()[:1])
        is_first = not previous or previous[-1] in ".!?"
        is_name = all(word[0].isupper() or word[0].isdigit() for word in said) and text[0].isalpha()
        starts = is_first or previous.lower() in _LINKS or not previous.isalpha() or self._echoes(previous)
        ends = (
            not after.startswith(" ") or following.lower().strip(".,?!") in _LINKS or self._echoes(following)
        )
        is_cut = (following[:1].isupper() and after[0] == " ") or (
            previous.istitle() and previous.isalpha() and " " in before.strip()
        )
        is_wanted = (
            form in slot.name_stems | slot.about_stems or form[:-1] in slot.name_stems | slot.about_stems
        )
        is_wanted = is_wanted or (slot == self.slots[0] and self._echoes(form))  # as in send_email(to)
        is_inside = any(
            other != span and other.start <= span.start and span.end <= other.end for other in self._shaped
        )
        content = [word for word in said if word.lower() not in _LINKS]
        facts = {
            f"a {form}": form != "text",
            "of the form asked for": form != "text" and is_wanted,
            "of a form not asked for": form in ("date", "time", "email", "url") and not is_wanted,
            "quoted": span in self._quoted,
            "capitals": is_name and not is_first,
            "part of a longer name": is_inside or (is_name and is_cut),
            "first": is_first,
            "whole": starts and ends,
            "starts midway": not starts,
            "ends midway": not ends,
            "with links": len(content) < len(said),
            "to the end": not words(after),
            "words": min(len(said), 6),
            "words of the tool": round(sum(map(self._echoes, content)) / (len(content) or 1), 1),
            "words of the slot": bool(set(stems(text)) & slot.name_stems - FUNCTION_WORDS),
            "words around a value": any(
                span != it and span.start <= it.start < span.end for it in self._shaped
            ),
        }
        return Candidate(value, true_ones(facts | self._cues(span, slot)), span)

    def _echoes(self, word: str) -> bool:
        return bool(self._tool_stems.intersection(stems(word)))

    def _cues(self, span: Span, slot: Slot) -> dict[str, Any]:
        """Whether the words beside a value name this slot, or another."""
        before, after = words(self.text[: span.start])[-3:], words(self.text[span.end :])[:2]
        left, right = stems(" ".join(before)), stems(" ".join(after))
        others = {
            stem for other in self.slots if other != slot for stem in other.name_stems
        } - slot.name_stems
        told = {stem for other in self.slots if other != slot for stem in other.about_stems} | others
        return {
            f"after {before[-1] if before and before[-1] in _LINKS else 'another word'}": True,
            "just after its name": bool((slot.name_stems - FUNCTION_WORDS).intersection(left[-1:])),
            "after the link in its name": bool((slot.name_stems & FUNCTION_WORDS).intersection(left[-1:])),
            "soon after its name": bool((slot.name_stems - FUNCTION_WORDS).intersection(left)),
            "before its name": bool((slot.name_stems - FUNCTION_WORDS).intersection(right[:1])),
            "beside its description": bool((slot.about_stems - told).intersection([*left[-2:], *right[:1]])),
            "beside another's name": bool(
                others.intersection(left[-1:]) or (others - FUNCTION_WORDS) & {*right[:1]}
            ),
        }

    @cached_property
    def _shaped(self) -> list[Span]:
        forms = ("email", "url", "date", "time", "phone", "file")
        shaped = [span for span in value_spans(self.text) if shape(self.text[span.start : span.end]) in forms]
        return [*self._quoted, *shaped, *(Span(*found.span()) for found in _SUM.finditer(self.text))]

    @cached_property
    def _spans(self) -> list[Span]:
        text = self.text
        end = len(text.rstrip(" .?!"))
        short, tails = [], [Span(0, end)] if end else []
        for span in value_spans(text):
            said = text[span.start : span.end].lower().split()
            if not said or said[-1].endswith("!"):
                continue
            is_plain = (
                not {*words(said[0]), *words(said[-1])} & _LINKS or text[span.start : span.end].isupper()
            )
            if len(said) <= _PHRASE_WORDS and is_plain and not _SENTENCE_END.search(text, *span):
                short.append(span)
            elif span.end >= end:
                tails.append(span)
        # Past the limit, names and codes are likelier values than other words are.
        short.sort(key=lambda span: text[span.start : span.end].islower() and text[span.start].isalpha())
        spans = [*self._shaped, *tails[: _MOST_SPANS // 4], *short]
        return [span for span in dict.fromkeys(spans) if text[span.start : span.end].strip()][:_MOST_SPANS]
