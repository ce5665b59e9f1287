"""Dates and times as people write them, and as fields take them."""

import re
from datetime import date, datetime, time, timedelta

from s1a.decisions.phrases import MONTH, MONTHS, shape

_PATTERN = re.compile(r"(?i)\b(?:[dmy]{2,4}[/.\- ]){2}[dmy]{2,4}\b")
_CLOCK = re.compile(r"(\d\d?)(?::(\d\d))?(?::\d\d)? ?(?:([ap])\.?m\.?)?")
_GAP = re.compile(r",? (?:at |on |from )?|(?<=\d)T(?=\d)")


def month_number(text: str) -> int | None:
    found = re.search(rf"\b{MONTH}\b", text.lower())
    return [name[:3] for name in MONTHS].index(found[0][:3]) + 1 if found else None


def parse_date(text: str, *, day_first: bool = False) -> date | None:
    """With no year, the next such day. 04/08/2016 is in April, unless `day_first` or it has dots."""
    # Ignoring case, the pattern also takes letters such as the dotless i, which no month's name has.
    if shape(text) != "date" or any(char.isalpha() and not char.isascii() for char in text):
        return None
    today = date.today()
    if text.lower() in ("today", "tomorrow"):
        return today + timedelta(days=text.lower() == "tomorrow")
    numbers = [int(number) for number in re.findall(r"\d+", text)]
    try:
        if month := month_number(text):
            found = date(numbers[1] if numbers[1:] else today.year, month, numbers[0])
            return found if numbers[1:] or found >= today else found.replace(year=today.year + 1)
        if numbers[0] > 31:
            return date(*numbers)
        first, second, year = numbers
        is_day_first = first > 12 or (second <= 12 and (day_first or "." in text))
        return date(year, second, first) if is_day_first else date(year, first, second)
    except ValueError:
        return None


def parse_time(text: str) -> time | None:
    found = shape(text) == "time" and _CLOCK.fullmatch(text.lower().replace("noon", "12:00"))
    if not found:
        return None
    hour, minute = int(found[1]), int(found[2] or 0)
    hour = hour % 12 + 12 * (found[3] == "p") if found[3] else hour
    return time(hour, minute) if hour < 24 and minute < 60 else None


def parse_moment(text: str) -> datetime | None:
    """A date and a time, in either order."""
    for gap in _GAP.finditer(text):
        first, second = text[: gap.start()], text[gap.end() :]
        day, clock = parse_date(first) or parse_date(second), parse_time(second) or parse_time(first)
        if day and clock:
            return datetime.combine(day, clock)
    return None


def is_day_first(hints: str) -> bool:
    found = _PATTERN.search(hints)
    return found is not None and found[0][0] in "dD"


def in_pattern(text: str, hints: str, held: str) -> str:
    """The date in the pattern that a field's hints or its old value show; else as it was written."""
    found = _PATTERN.search(hints)
    pattern = found[0].lower() if found else "yyyy-mm-dd" if re.fullmatch(r"\d{4}-\d\d-\d\d", held) else ""
    day = parse_date(text, day_first=is_day_first(hints))
    if day is None or not (pattern or text.isalpha()):
        return text
    parts = {"yyyy": "%Y", "yy": "%y", "mmmm": "%B", "mmm": "%b", "mm": "%m", "dd": "%d"}
    return day.strftime(re.sub("[dmy]+", lambda part: parts.get(part[0], ""), pattern or "yyyy-mm-dd"))
