"""The syntax of a goal: its words, its quotations, and the stretches of it that could be a value."""

import re
from functools import lru_cache
from typing import NamedTuple

from s1a.decisions.text import words

MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
MONTH = "(?:" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS).replace("(?:)?", "") + "|sept)"
NUMBER_WORDS = {
    word: str(number)
    for number, word in enumerate(
        [
            "zero",
            "one",
            "two",
            "three",
            "four",
            "five",
            "six",
            "seven",
            "eight",
            "nine",
            "ten",
            "eleven",
            "twelve",
        ]
    )
}

_MOST_WORDS, _MOST_SPANS = 200, 240
_SHORT_SPAN_WORDS, _LONG_SPAN_WORDS = 6, 60
_ENDINGS = re.compile(r"(?<=...)(?:ations?|ments?|ings?|ies|ied|es|ed|e|y|s)$")
_WORD = re.compile(r"\{\{\w+\}\}|[^\W_]+")
_QUOTED = re.compile(
    # Editors curl one mark of a pair and not the other, or both the same way.
    r"(?<!\w)[\"“”](?!\s)([^\"“”]+)(?<!\s)[\"“”](?!\w)|"
    r"\"([^\"]+)\"|“([^”]+)”|„([^“”]+)[“”]|‚([^‘’]+)[‘’]|«\s*([^»]+?)\s*»|「([^」]+)」|`([^`]+)`|"
    r"(?<!\w)['‘](\S(?:.{0,300}?\S)??)['’](?!\w)"
)
_BARE_WORD = re.compile(r"[^\s,;:()=](?:[^\s=]*[^\s,;:.!?()=])?|\(\d+\)")
_JOINERS = frozenset(
    [
        "a",
        "an",
        "and",
        "as",
        "at",
        "by",
        "for",
        "from",
        "in",
        "into",
        "is",
        "my",
        "of",
        "on",
        "or",
        "the",
        "then",
        "to",
        "with",
    ]
)
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]

SHAPES = {
    "secret": r"\{\{\w+\}\}",
    "email": r"\S+@\S+\.\w+",
    "url": r"(?:https?://|www\.)\S+",
    "date": rf"\d{{4}}-\d\d?-\d\d?|\d\d?[/.-]\d\d?[/.-]\d{{4}}|(?:\d\d?(?:st|nd|rd|th)? (?:of )?{MONTH}|"
    rf"{MONTH}\.? \d\d?(?:st|nd|rd|th)?)(?:,? \d{{4}})?|today|tomorrow",
    "time": r"\d\d?:\d\d(?::\d\d)?(?: ?[ap]\.?m\.?)?|\d\d? ?[ap]\.?m\.?|noon",
    "year": r"(?:19|20)\d\d",
    "phone": r"\+?[\d(][\d ().-]{6,}\d",
    "number": r"[$€£]?-?\d[\d,]*(?:\.\d+)?%?|" + "|".join(NUMBER_WORDS),
    "file": r"\S+\.[a-z]{2,4}",
    "code": r"(?=\S*\d)\S+",
}
_SHAPES = {name: re.compile(pattern, re.IGNORECASE) for name, pattern in SHAPES.items()}


class Span(NamedTuple):
    start: int
    end: int


def without_ending(word: str) -> str:
    return _ENDINGS.sub("", word)


@lru_cache(maxsize=50_000)
def stems(text: str) -> tuple[str, ...]:
    """Equal for two spellings of the same words. A text of signs alone, such as "+", is its own stem."""
    found = tuple(NUMBER_WORDS.get(word) or without_ending(word) for word in words(text))
    return found or tuple(text.replace("×", "x").replace("✕", "x").split()[:1])


@lru_cache(maxsize=10_000)
def shape(text: str) -> str:
    return next((name for name, pattern in _SHAPES.items() if pattern.fullmatch(text)), "text")


def quotations(goal: str) -> list[Span]:
    return [Span(*found.span(found.lastindex or 0)) for found in _QUOTED.finditer(goal)]


def units(goal: str) -> list[Span]:
    """The goal's words, and its quotations that have none."""
    signs = [span for span in quotations(goal) if not _WORD.search(goal, *span)]
    found = sorted([*(Span(*word.span()) for word in _WORD.finditer(goal)), *signs])
    return found[:_MOST_WORDS] or [Span(0, len(goal))]


def ordinal(goal: str) -> int:
    """The place that the goal asks for, as in "the second row": -1 for the last, and 0 for none."""
    places = "|".join(_ORDINALS)
    found = re.search(rf"\bthe (?:({places})|(\d)(?:st|nd|rd|th)|(last))\b(?! name)", goal.lower())
    if found is None:
        return 0
    return _ORDINALS.index(found[1]) + 1 if found[1] else int(found[2] or -1)


@lru_cache(maxsize=64)
def value_spans(goal: str) -> tuple[Span, ...]:
    """Each quotation, each short run of words, and each longer run that ends a clause."""
    quoted = quotations(goal)
    short: list[Span] = []
    long: list[Span] = []
    edges = [0, *(edge for start, end in quoted for edge in (start - 1, end + 1)), len(goal)]
    for begin, stop in zip(edges[::2], edges[1::2], strict=True):
        run = [Span(*found.span()) for found in _BARE_WORD.finditer(goal, begin, stop)][:_MOST_WORDS]
        said = [goal[start:end] for start, end in run]
        for first, (start, _) in enumerate(run):
            for last in range(first, min(len(run), first + _LONG_SPAN_WORDS)) if words(said[first]) else ():
                if said[last] in _JOINERS or not words(said[last]):
                    continue
                end = run[last].end
                if last - first < _SHORT_SPAN_WORDS and said[first] not in _JOINERS:
                    short.append(Span(start, end))
                elif last + 1 == len(run) or goal[end] != " " or said[last + 1] in ("and", "then"):
                    long += [Span(start, end)] if last - first > 1 else []
                if said[last].endswith(("'s", "’s")) and last - first < _SHORT_SPAN_WORDS:
                    short.append(Span(start, end - 2))
        short += [Span(start, end + 1) for start, end in run if goal[end : end + 1] == "!"]
    short.sort(key=lambda span: goal.count(" ", *span))
    room = _MOST_SPANS - len(quoted) - min(len(long), _MOST_SPANS // 4)
    return (*quoted, *short[:room], *long)[:_MOST_SPANS]
