"""Values that the agent may type but no model, log or caller may read."""

import base64
import html
import json
import os
import re
from collections.abc import Iterable
from typing import TypeVar
from urllib.parse import quote

from s1a.errors import UsageError
from s1a.rails.texts import map_texts
from s1a.runtime.urls import normalise_url, origin

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_PLACEHOLDER = re.compile(r"\{\{\s*([A-Za-z_]\w*)\s*\}\}", re.ASCII)
_SHORTEST = 4
_TELLING_LENGTH = 12

_Data = TypeVar("_Data")


class Secrets:
    """Takes `NAME` or `NAME@ORIGIN` for each; the value is the environment variable NAME."""

    def __init__(self, declared: Iterable[str] = ()) -> None:
        self._values: dict[str, str] = {}
        self._origins: dict[str, set[str | None]] = {}
        for declaration in [declared] if isinstance(declared, str) else declared:
            name, _, address = declaration.strip().partition("@")
            if not _NAME.fullmatch(name):
                # Not quoted back: it may be the value itself, given by mistake.
                raise UsageError(
                    "A secret is given as NAME or NAME@ORIGIN, with its value in the variable NAME."
                )
            value = os.environ.get(name, "")
            if len(value.strip()) < _SHORTEST:
                state = f"has under {_SHORTEST} characters, too few to hide" if value else "is not set"
                raise UsageError(f"The secret {name} {state}; export it as an environment variable.")
            self._values[name] = value
            self._origins.setdefault(name, set()).add(origin(normalise_url(address)) if address else None)
        longest_first = sorted(self._values, key=lambda name: -len(self._values[name]))
        groups = (f"(?P<{name}>{_spellings(self._values[name])})" for name in longest_first)
        kept = map(re.escape, self.placeholders)  # a value may be part of its own name
        self._pattern = re.compile("|".join([*kept, *groups]), re.IGNORECASE) if self._values else None

    def __bool__(self) -> bool:
        return bool(self._values)

    @property
    def placeholders(self) -> list[str]:
        return [_placeholder(name) for name in self._values]

    def named_in(self, text: str) -> bool:
        return _PLACEHOLDER.search(text) is not None

    def reveal(self, text: str, *, at: str, start_origin: str | None) -> str:
        """The text with values for its placeholders, if `at` is an origin that each belongs to."""

        def value(match: re.Match[str]) -> str:
            name = match[1]
            if name not in self._values:
                known = ", ".join(self.placeholders) or "none"
                raise UsageError(
                    f"There is no secret {name}, so nothing was typed; the secrets are: {known}."
                )
            homes = {home or start_origin for home in self._origins[name]} - {None}
            if at not in homes:
                raise UsageError(
                    f"The secret {name} may not be typed on {at}; declare it as {name}@ORIGIN to allow it."
                )
            return self._values[name]

        return _PLACEHOLDER.sub(value, text)

    def redact(self, data: _Data) -> _Data:
        """A copy of text, JSON-like data or a dataclass, with a placeholder wherever a value stood."""
        pattern = self._pattern
        return data if pattern is None else map_texts(data, lambda text: pattern.sub(_stand_in, text))


def _stand_in(match: re.Match[str]) -> str:
    return _placeholder(match.lastgroup) if match.lastgroup else match[0]


def _placeholder(name: str) -> str:
    return "{{" + name + "}}"


def _spellings(value: str) -> str:
    """A pattern for the value as a page, an address or JSON would give it back."""

    def character(char: str) -> str:
        if char.isspace():
            return r"(?:\s|\+|%(?:25)?(?:20|0A|09))+"
        encoded = "".join(f"%{byte:02X}" for byte in char.encode(errors="replace"))
        legacy = quote(char, encoding="cp1252", errors="xmlcharrefreplace")
        forms = {char, encoded, quote(encoded), legacy, html.escape(char), json.dumps(char)[1:-1]}
        return f"(?:{'|'.join(map(re.escape, sorted(forms, key=len, reverse=True)))})"

    raw = value.encode(errors="replace")
    packed = {
        base64.b64encode(raw).decode().rstrip("="),
        base64.urlsafe_b64encode(raw).decode().rstrip("="),
        raw.hex(),
    }
    characters = list(map(character, " ".join(value.split())))
    # Fields group digits, and pages cut text short: a long enough beginning counts as the value.
    gap = "[ -]?" if value.isdigit() else ""
    beginning = gap.join(characters[:_TELLING_LENGTH])
    spelled = beginning + "".join(f"(?:{gap}{each})?" for each in characters[_TELLING_LENGTH:])
    return "|".join([*map(re.escape, sorted(packed)), spelled])
