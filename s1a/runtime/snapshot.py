"""An observation as bounded text for a model to read."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from s1a.errors import UsageError

if TYPE_CHECKING:
    from s1a.runtime.observation import Control, Observation

SNAPSHOT_LIMIT = 8000
_SMALLEST_LIMIT = 500
_FOOTER_ROOM = 130
_LISTED_OPTIONS = 20


@dataclass(frozen=True)
class Part:
    header: str
    body: str
    footer: str
    before: str
    after: str
    """`before` and `after` are the neighbouring parts' bodies, for a reader that needs the context."""

    def __str__(self) -> str:
        return "\n".join(filter(None, [self.header, self.body, self.footer]))


def render(seen: "Observation", part: int, limit: int = SNAPSHOT_LIMIT) -> Part:
    if limit < _SMALLEST_LIMIT:
        raise UsageError(f"A snapshot limit of {limit} is too small; use at least {_SMALLEST_LIMIT}.")
    # The room is the same whatever the header says, so that a notice does not move the parts' borders.
    bodies = _pack(lines(seen), limit - limit // 8 - _FOOTER_ROOM)
    if not 1 <= part <= len(bodies):
        raise UsageError(f"The snapshot has no part {part}; ask for 1 to {len(bodies)}.")
    footer = ""
    if len(bodies) > 1:
        onward = f"snapshot with part={part + 1} continues" if part < len(bodies) else "this is the last"
        footer = f"[Part {part} of {len(bodies)}: {onward}. Refs in every part work without scrolling.]"
    before, body, after = ["", *bodies, ""][part - 1 : part + 2]
    return Part(header(seen, limit - len(body) - len(footer)), body, footer, before, after)


def lines(seen: "Observation") -> Iterator[str]:
    """A line for each block, with each control marked where its text stands."""
    controls = {control.ref: control for control in seen.controls}
    for block in seen.blocks:
        pieces = ["#" * block.level + " "] if block.level else []
        rest = block.text
        for ref in block.refs:
            control = controls[ref]
            before, found, after = rest.partition(control.name) if control.name else ("", "", "")
            if found:
                pieces += [before, describe(control)]
                rest = after
            else:
                pieces.append(f" {describe(control)} ")
        if line := " ".join("".join([*pieces, rest]).split()):
            yield line


def describe(control: "Control") -> str:
    facts = [control.role, _quoted(control.name)] if control.name else [control.role]
    if control.value:
        facts.append(f"value={_quoted(_cut(control.value, 200))}")
    if control.options:
        more = len(control.options) - _LISTED_OPTIONS
        listed = ", ".join(map(_quoted, control.options[:_LISTED_OPTIONS]))
        facts.append(f"options=({listed}{f', and {more} more' if more > 0 else ''})")
    if control.checked is not None:
        facts.append("checked" if control.checked else "unchecked")
    if control.expanded is not None:
        facts.append("expanded" if control.expanded else "collapsed")
    facts += [flag for flag in ("disabled", "required") if getattr(control, flag)]
    return f"[{' '.join(facts)} ref={control.ref}]"


def header(seen: "Observation", room: int) -> str:
    """Where the page is and what has happened on it, in under `room` characters."""
    width = max(40, room // 3)
    facts = [f"URL: {_cut(seen.url, min(width, 300))}", f"Title: {_cut(seen.title, min(width, 200))}"]
    if seen.dialog:
        message = _quoted(_cut(seen.dialog.message, width))
        facts.append(f"A {seen.dialog.kind} dialog waits for an answer: {message}")
    if seen.status is not None and seen.status >= 400:
        facts.append(f"HTTP status: {seen.status}")
    facts += [f"Note: {_cut(notice, width)}" for notice in seen.notices]
    return _cut("\n".join(" ".join(fact.split()) for fact in facts), max(2, room - 2))


def _pack(all_lines: Iterator[str], room: int) -> list[str]:
    parts: list[list[str]] = [[]]
    used = 0
    for line in all_lines:
        for piece in _split(line, room):
            if used + len(piece) > room:
                parts.append([])
                used = 0
            parts[-1].append(piece)
            used += len(piece) + 1
    return ["\n".join(part) for part in parts]


def _split(line: str, room: int) -> Iterator[str]:
    """Breaks an overlong line before a control or between words, where it can."""
    start = 0
    while len(line) - start > room:
        earliest, latest = start + room // 2, start + room
        breaks = (line.rfind("[", earliest, latest), line.rfind(" ", earliest, latest), latest)
        end = next(at for at in breaks if at != -1)
        yield line[start:end]
        start = end
    yield line[start:]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"
