"""Finds the article that somebody means by a title, however they typed it."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache
from urllib.parse import parse_qs, unquote, urlsplit

from s1a.decisions.text import words
from s1a.errors import UsageError, one_line

_SUGGESTIONS = 3
_CACHED_TITLES = 20_000
_PLAIN_MARKS = str.maketrans(
    dict.fromkeys("‘’‚ʻʼ`´′", "'")
    | dict.fromkeys("“”„«»", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("\u00ad\u200b\u200e\u200f\ufeff", "")
)
# Letters that Unicode does not split into a plain letter and an accent.
_PLAIN_LETTERS = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i"})
_ADDRESS = re.compile(r"https?://|([\w-]+\.)+\w+(:\d+)?/(wiki|w)/|/wiki/", re.IGNORECASE)


def display_title(name: str) -> str:
    """A title as a reader sees it, from its spelling in an address."""
    return unquote(name).replace("_", " ")


def resolve_title(typed: str, titles: Iterable[str]) -> str:
    """The one title that `typed` stands for. The strictest reading that matches decides."""
    known = list(titles)
    if typed in known:
        return typed
    wanted = clean_title(typed)
    if not wanted:
        raise UsageError("A title is empty; name an article.")
    readings: tuple[Callable[[str], str], ...] = (_tidy, _capitalised, _caseless, _unaccented, _bare)
    for read in readings:
        key = read(wanted)
        matches = sorted(title for title in known if key and read(title) == key)
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise UsageError(f"{one_line(typed, 80)!r} fits several articles; write {_either(matches)}.")
    near = _near_titles(wanted, known)
    remedy = f"did you mean {_either(near)}?" if near else "check the spelling."
    raise UsageError(f"There is no article {one_line(wanted, 80)!r} in this wiki; {remedy}")


def clean_title(typed: str) -> str:
    """The title in a pasted address or in typed text, without encoding, underscores or stray spaces."""
    text = typed.strip()
    if _ADDRESS.match(text):
        try:
            address = urlsplit(text)
        except ValueError:
            raise UsageError(f"{one_line(text, 80)!r} is not a valid address; give the title.") from None
        if in_query := parse_qs(address.query).get("title"):
            return _tidy(in_query[0].replace("_", " "))
        # A title may itself hold a slash, as in /wiki/AC/DC.
        text = address.path.partition("/wiki/")[2] or address.path.rstrip("/").rpartition("/")[2]
    return _tidy(display_title(text))


@lru_cache(_CACHED_TITLES)
def _tidy(title: str) -> str:
    return " ".join(unicodedata.normalize("NFC", title).split())


def _capitalised(title: str) -> str:
    """Wikis ignore the case of the first letter, and of no other."""
    tidy = _tidy(title)
    return tidy[:1].upper() + tidy[1:]


@lru_cache(_CACHED_TITLES)
def _caseless(title: str) -> str:
    return _tidy(title.translate(_PLAIN_MARKS)).casefold()


@lru_cache(_CACHED_TITLES)
def _unaccented(title: str) -> str:
    letters = unicodedata.normalize("NFKD", _caseless(title))
    return "".join(char for char in letters if not unicodedata.combining(char)).translate(_PLAIN_LETTERS)


@lru_cache(_CACHED_TITLES)
def _bare(title: str) -> str:
    """Without punctuation, except for the marks that tell C from C++ and C#."""
    return " ".join(re.findall(r"\w+|[+#]", _unaccented(title).replace("'", "").replace(".", "")))


def _near_titles(wanted: str, titles: list[str]) -> list[str]:
    by_key = {_unaccented(title): title for title in titles}
    key = _unaccented(wanted)[:200]
    typed_words = set(words(key))
    holding = sorted((other for other in by_key if typed_words and typed_words <= set(words(other))), key=len)
    near = [
        *difflib.get_close_matches(key, by_key, _SUGGESTIONS, cutoff=0.85),
        *holding,
        *difflib.get_close_matches(key, by_key, _SUGGESTIONS, cutoff=0.65),
    ]
    return [by_key[other] for other in dict.fromkeys(near)]


def _either(titles: list[str]) -> str:
    *first, last = (repr(title) for title in titles[:_SUGGESTIONS])
    return f"{', '.join(first)} or {last}" if first else last
