"""A task as people and parent agents write it: a goal, often with an address somewhere in it."""

import re

from s1a.errors import UsageError

MAX_TASK_CHARACTERS = 10_000

# A host whose ending is neither a word nor that of a file, as in "Node.js" or "notes.md".
SITE = (
    r"(?:[a-z0-9-]{1,63}\.){1,8}(?:com|org|net|edu|gov|info|biz|dev|app|xyz|shop|store|site|tech|cloud|wiki|example|"
    r"(?!js|ts|py|md|sh|rs|rb|cs|cc|go|hs|kt|pl|pm|ps|so|db|gz|xz|in|mk)[a-z]{2})(?::\d+)?"
)

# Without a scheme, only what cannot be a name such as "Node.js".
_ADDRESS = re.compile(
    r"(?:https?://|(?<![\w@.])(?:www\.\w|localhost(?=[:/])|\d+(?:\.\d+){3}(?=[:/])))(?:(?!]\()[^\s<>\"“”`])*",
    re.IGNORECASE,
)
# A bare name may be a value to type, unless the task begins by going there or ends with it as the place.
_BARE = rf"(?P<url>{SITE}(?:/[^\s<>\"“”`]*)?)['\"”’]?"
_GOES_TO = r"^\W*(?i:(?:please )?(?:(?:go|navigate|browse) to|open|visit|load|on|at)) ['\"“‘]?"
_NAMED_SITES = (
    re.compile(
        rf"{_GOES_TO}{_BARE}"
        r"(?=[,.:;]?(?:\s*$|\s+(?:and|then)\b)|[,.:;]\s)"
    ),
    re.compile(rf"\bon {_BARE}[.?!]?\s*$"),
)
_TRAILING = ".,;:!?'’*»」"
_OPENERS = {")": "(", "]": "["}
_ONLY_OPENS_IT = re.compile(
    r"(?:\W|please|go|navigate|browse|to|open|visit|load|the|this|page|site|url)*", re.IGNORECASE
)


def check_task(task: str) -> None:
    if not task.strip() or len(task) > MAX_TASK_CHARACTERS:
        raise UsageError(
            f"The goal is empty or too long; state it in 1 to {MAX_TASK_CHARACTERS:,} characters."
        )


def split_address(task: str) -> tuple[str | None, str]:
    """The first address in a task, and the goal that is left, which is empty if opening it is all."""
    named = (pattern.search(task) for pattern in (*_NAMED_SITES, _ADDRESS))
    found = min(filter(None, named), key=lambda each: each.start(each.lastindex or 0), default=None)
    if found is None:
        return None, task
    url = found[found.lastindex or 0].rstrip(_TRAILING)
    while url[-1] in _OPENERS and url.count(url[-1]) > url.count(_OPENERS[url[-1]]):
        url = url[:-1].rstrip(_TRAILING)
    # "Go to ... and" is done by then, and would make any task read like a wish to open a page.
    task = re.sub(
        rf"{_GOES_TO}{re.escape(url)}['\"”’]?(?:[,.:;]?\s+(?:(?:and|then)\s+)+|[,.:;]\s+)", "", task
    )
    # Not where it only begins a longer address, which may be a value to enter.
    goal = re.sub(rf" *{re.escape(url)}(?![\w/#=&-]|[.?]\w) *", " ", task).strip()
    return url, "" if _ONLY_OPENS_IT.fullmatch(goal) else goal
