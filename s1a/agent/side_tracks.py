"""Links that are not followed on a guess, since they change the session or fetch a file and show no page."""

import re

from s1a.runtime.observation import Control

# Each kind: how its name or address reads, and the words of a goal that may want it after all.
_KINDS = [
    (r"^(?:log|sign) ?(?:out|off)\b|[/=](?:log|sign)[_-]?(?:out|off)\b(?!\.html)", r"\b(?:log|sign|session)"),
    (
        r"\.(?:csv|tsv|zip|gz|bz2|xz|pdf|xlsx?|ics|rss|atom)(?:$|\?)|\b(?:format|action|do)=(?:csv|tab|rss|atom|export)",
        r"download|export|file|feed|pdf|csv|zip|rss",
    ),
    (
        r"/(?:set)?lang(?:uage)?/[a-z]{2}(?:[_-]\w+)?/?$|[?&](?:set|use)lang=",
        r"languag|transla|\bin (?-i:[A-Z])",
    ),
]
_PATTERNS = [
    (re.compile(looks, re.IGNORECASE), re.compile(wanted, re.IGNORECASE)) for looks, wanted in _KINDS
]


def is_side_track(link: Control, goal: str) -> bool:
    return any(
        (looks.search(link.name) or looks.search(link.href or "")) and not wanted.search(goal)
        for looks, wanted in _PATTERNS
    )
