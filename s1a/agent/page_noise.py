"""Takes out of a page's text and address what changes by itself."""

import re
from functools import lru_cache
from urllib.parse import parse_qsl, urlencode, urlsplit, urlunsplit

_LONGEST_TICKING_LINE = 240
_UNIT = r"(?:milliseconds?|seconds?|secs?|minutes?|mins?|hours?|hrs?|days?|ms|[smhd])\b"
_SPAN = rf"\d+(?:[.,]\d+)? ?{_UNIT}(?:,? (?:and )?\d+ ?{_UNIT})*"
_TICKING = re.compile(
    rf"\d+:\d\d:\d\d(?:[.,]\d+)?|(?:{_SPAN}|\b(?:an?|a few) (?:second|minute|hour|moment)s?) ago|just now"
    rf"|{_SPAN} (?:left|remaining|to go)"
    rf"|(?:\d+ ?{_UNIT},? (?:and )?)*\d+(?:[.,]\d+)? ?(?:seconds?|secs?|ms|s)\b",
    re.IGNORECASE,
)
_MAY_TICK = re.compile(r"\d(?::\d\d| ?(?:[Ss]ec|m?s\b|\w* (?:left|remaining|to go)))")
_SHORT_TIME = re.compile(r"\b\d\d?:\d\d\b")
_TRACKING_NAME = re.compile(r"utm_.*|_+|_t|_ts|_dc|cb|no_?cache|cache_?bust(?:er)?|rnd|nonce|[fg]b?clid")
# These also name real things, such as a forum's topic, so their value must look like a time or a draw.
_STAMP_NAME = re.compile(r"[trvz]|ts|time|timestamp|rand|random|cache|reload|refresh")
_STAMP = re.compile(r"1\d{9}(?:\d{3})?|0?\.\d{6,}")


@lru_cache(maxsize=60_000)
def steady_text(text: str) -> str:
    """The text without its clocks, countdowns and ages."""
    if len(text) > _LONGEST_TICKING_LINE or not (
        " ago" in text or "ust now" in text or _MAY_TICK.search(text)
    ):
        return text
    text = _TICKING.sub("#", text)
    # A time in a table row, or beside another, is a timetable's.
    is_clock = ":" in text and " | " not in text and len(_SHORT_TIME.findall(text)) == 1
    return _SHORT_TIME.sub("#", text) if is_clock else text


def steady_address(url: str) -> str:
    """The address without cache busters, and without a fragment that is no application's route."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return url
    query = [
        (name, value)
        for name, value in parse_qsl(parts.query, keep_blank_values=True)
        if not _TRACKING_NAME.fullmatch(name.lower())
        and not (_STAMP_NAME.fullmatch(name.lower()) and _STAMP.fullmatch(value))
        and not (not value and _STAMP.fullmatch(name))
    ]
    route = parts.fragment if parts.fragment.startswith(("/", "!")) else ""
    return urlunsplit(parts._replace(query=urlencode(sorted(query)), fragment=route))
