"""Numbers and other people's text, as the page shows them."""

import re
from collections.abc import Mapping
from typing import Any

from s1a.report.records import number_of, words_of

_MOST_FACTS, _MOST_ITEMS, _DEEPEST = 40, 300, 4
_EMPTY: tuple[object, ...] = (None, "", [], {})
# Controls, direction overrides, and the characters that hide a message from the eye. Joiners and the
# marks of right-to-left scripts are ordinary writing.
_UNSEEN = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff"
    "\U000e0000-\U000e007f]"
)


def visible(text: str) -> str:
    return _UNSEEN.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", text)


def clip(text: str, limit: int = 200) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def duration(ms: float) -> str:
    if 0 < ms < 0.05:
        return "<0.1 ms"
    if ms < 999.5:
        return f"{ms:.1f} ms" if 0 < ms < 10 else f"{ms:.0f} ms"
    if ms < 59_950:
        return f"{ms / 1000:.1f} s"
    minutes, seconds = divmod(round(ms / 1000), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return "$0" if amount == 0 else f"${amount:,.2f}" if amount >= 1 else f"${amount:.6f}"


def chance(probability: float) -> str:
    """Never rounded to a certainty that the model did not state."""
    if 0 < probability < 0.005:
        return "<0.01"
    return ">0.99" if 0.995 <= probability < 1 else f"{probability:.2f}"


def stated(probability: float) -> str:
    shown = chance(probability)
    return f"p {shown[0]} {shown[1:]}" if shown[0] in "<>" else f"p = {shown}"


def figure(value: float | None) -> str:
    if value is None:
        return "undefined"
    return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 1000 else f"{value:.3g}"


def in_words(name: str) -> str:
    return name.replace("_", " ")


def facts(fields: Mapping[str, Any], limit: int = 600) -> list[tuple[str, str]]:
    """An object's fields as rows of name and value, less the empty ones. An inner object gets rows too."""
    rows: list[tuple[str, Any]] = []
    for name, value in fields.items():
        inner = value.items() if isinstance(value, dict) else [("", value)]
        rows += [(f"{name} {key}".strip(), each) for key, each in inner if each not in _EMPTY]
    return [(clip(in_words(name), 60), clip(_value(value), limit)) for name, value in rows[:_MOST_FACTS]]


def _value(value: object, depth: int = 0) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) and number_of(value) is not None:
        return f"{value:.6g}"
    if isinstance(value, dict) and depth < _DEEPEST:
        filled = {name: each for name, each in value.items() if each not in _EMPTY}
        return ", ".join(f"{in_words(name)}: {_value(each, depth + 1)}" for name, each in filled.items())
    if isinstance(value, list) and depth < _DEEPEST:
        is_table = not depth and any(isinstance(each, dict | list) for each in value)
        return ("\n" if is_table else " · ").join(_value(each, depth + 1) for each in value[:_MOST_ITEMS])
    return words_of(value)
