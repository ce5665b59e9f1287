"""Finding a value in a text, putting another in its place, and comparing texts apart from both."""

import re
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache

from s1a.agent import dates

_TOKEN = re.compile(r"\w+|[^\w\s]")
# Order numbers, prices and times, which differ from run to run. A lone 0 often says that nothing was done.
_NUMBER = re.compile(r"(?<!\w)(?!0(?![\w.,:]))(?=\w{0,15}\d)\w{1,16}(?:[.,:/-]\d{1,6}){0,4}(?!\w)")
_LONGEST_MOMENT = 40


def plain(text: str) -> str:
    return " ".join(text.casefold().split()).strip(" *:") or text.strip()


def digest(*texts: str) -> int:
    return zlib.crc32("\n".join(texts).encode(errors="replace"))


def is_weak(value: str) -> bool:
    """So short that a page may well show it by chance."""
    return len(value.strip()) <= (3 if value.strip().isdigit() else 1)


def is_same(text: str, value: str) -> bool:
    """The same words, day or time of day."""
    if plain(text) == plain(value):
        return True
    if len(text) > _LONGEST_MOMENT or len(value) > _LONGEST_MOMENT:
        return False
    day, clock = dates.parse_date(value), dates.parse_time(value)
    return bool((day and day == dates.parse_date(text)) or (clock and clock == dates.parse_time(text)))


def edges(phrase: str, text: str) -> Iterator[tuple[str, str]]:
    """What stands before and after each place where the text has the phrase as whole words."""
    for found in _pattern(phrase).finditer(text):
        before, after = _TOKEN.findall(text[: found.start()])[-1:], _TOKEN.findall(text[found.end() :])[:1]
        yield without_numbers("".join(before)), without_numbers("".join(after))


def has(text: str, phrase: str) -> bool:
    return _pattern(phrase).search(text) is not None


def without_numbers(text: str) -> str:
    return _NUMBER.sub("1", text.casefold())


class Swap:
    """The values of the run that is repeated, and those that take their place."""

    def __init__(self, old: Mapping[str, str], given: Mapping[str, str]) -> None:
        self.old, self.new = dict(old), {**old, **given}
        self.changed = frozenset(name for name in old if self.new[name] != old[name])
        self._telling = [name for name, value in old.items() if not is_weak(value)]

    def text(self, text: str, names: Collection[str] | None = None) -> str:
        """With the named values replaced, by default all but the weak ones."""
        names = self._telling if names is None else names
        if self.changed.isdisjoint(names):
            return text
        by_value = {plain(self.old[name]): self.new[name] for name in names if name in self.changed}
        # All are sought, so that one which is part of a longer one stays as it is there.
        return _any_of(self.old.values()).sub(lambda found: by_value.get(plain(found[0]), found[0]), text)

    def shape(self, text: str) -> str:
        """Equal for two texts that differ only in values and numbers."""
        values = [each[name] for name in self.changed for each in (self.old, self.new)]
        values = [value for value in values if not is_weak(value)]
        return " ".join(without_numbers(_any_of(values).sub("1", text) if values else text).split())


def _any_of(values: Iterable[str]) -> re.Pattern[str]:
    patterns = (_pattern(value).pattern for value in sorted(values, key=len, reverse=True))
    return re.compile("|".join(patterns), re.IGNORECASE)


@lru_cache(maxsize=512)
def _pattern(phrase: str) -> re.Pattern[str]:
    words = r"\s+".join(map(re.escape, phrase.split())) or "(?!)"
    return re.compile(rf"(?<!\w){words}(?!\w)", re.IGNORECASE)
