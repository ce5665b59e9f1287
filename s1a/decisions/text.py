"""States and options as plain text, for the backends that cannot read structure."""

import json
import re
import unicodedata
from collections.abc import Mapping

from s1a.decisions.questions import Choice, Content, Noul, Question

_WORD = re.compile(r"[^\W_]+")


def repair(text: str) -> str:
    """Replaces the halves of a character that was cut in two, which no encoder or server takes."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def to_json(content: object) -> str:
    return repair(json.dumps(content, ensure_ascii=False, default=_plain))


def flatten(content: Content | None) -> str:
    """The values of a structure, joined in order."""
    if content is None or isinstance(content, str):
        return content or ""
    values = content.values() if isinstance(content, Mapping) else content
    parts = (str(value) if isinstance(value, int | float) else flatten(value) for value in values)
    return " ".join(part for part in parts if part)


def words(text: str) -> list[str]:
    """The words of a text, without case or accents."""
    if not text.isascii():
        text = "".join(
            char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char)
        )
    return _WORD.findall(text.casefold())


def describe_outcomes(question: Question) -> list[str]:
    """A text for each of `question.outcomes`."""
    if isinstance(question, Noul):
        return [flatten((question.criteria or {}).get(outcome)) for outcome in question.outcomes]
    if isinstance(question, Choice):
        return [f"{name}: {flatten(about)}" if about else name for name, about in question.criteria.items()]
    return [flatten(level) for level in question.criteria]


def _plain(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else str(value)
