"""A command line as it comes out of a word processor or a chat, whose quotes the shell does not know."""

import re
from collections.abc import Sequence

_CLOSERS = {"“": "”", "‘": "’", "„": "“"}


def as_meant(words: Sequence[str]) -> list[str]:
    """Joins `“Open`, `the`, `page”` into the one argument that straight quotes would have made."""
    arguments, at = [], 0
    while at < len(words):
        # A word with a space in it was quoted for the shell, so its curly quotes are its own.
        opened = re.fullmatch(r"((?:[\w-]+=){0,2})([“‘„])\S*", words[at])
        last = _closing(words, at, opened[2]) if opened else None
        if opened and last is not None:
            arguments.append(opened[1] + " ".join(words[at : last + 1])[opened.end(2) : -1])
            at = last + 1
        else:
            arguments.append(words[at])
            at += 1
    return arguments


def _closing(words: Sequence[str], first: int, opener: str) -> int | None:
    depth = 0
    for at in range(first, len(words)):
        word = re.sub(r"(?<=\w)’(?=\w)", "", words[at])
        depth += word.count(opener) - word.count(_CLOSERS[opener])
        if depth <= 0:
            return at if word.endswith(_CLOSERS[opener]) else None
    return None
