"""What differs between two looks at a page, in a few lines. Its text is raw until the guard has read it."""

import re
from collections import Counter
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from s1a.agent.page_noise import steady_address, steady_text
from s1a.runtime.observation import Block, Control, Observation

_CHARACTERS = 140
_MOST_APPEARED = 6
_MOST_DISAPPEARED = 3
_MOST_CONTROLS = 4
_MOST_RANKED = 200
_BESIDE_BLOCKS = 2
_QUOTED = re.compile(r'"([^"]*)"')
_RESULT_COUNT = re.compile(r"(\d[\d,]*) (?:results?|match(?:es)?|items?|products?|records?|entries)\b")
_SURROUNDINGS = {"banner", "navigation", "contentinfo", "complementary"}


@dataclass(frozen=True)
class Line:
    text: str
    region: str
    is_heading: bool
    floats: bool
    beside_control: bool


@dataclass(frozen=True)
class Edit:
    name: str
    before: str
    after: str


@dataclass
class Change:
    """Whatever did not happen is left empty."""

    address: Edit | None = None
    title: str = ""
    http_error: int = 0
    dialog: str = ""
    notices: list[str] = field(default_factory=list)
    fields: list[Edit] = field(default_factory=list)
    ticked: list[str] = field(default_factory=list)
    unticked: list[str] = field(default_factory=list)
    opened: list[str] = field(default_factory=list)
    closed: list[str] = field(default_factory=list)
    enabled: list[str] = field(default_factory=list)
    marked_invalid: list[str] = field(default_factory=list)
    result_count: Edit | None = None
    appeared: list[Line] = field(default_factory=list)
    disappeared: list[Line] = field(default_factory=list)
    lines_appeared: int = 0
    lines_disappeared: int = 0
    lines_kept: int = 0
    lines_moved: int = 0
    controls_appeared: int = 0
    controls_disappeared: int = 0


def steady_lines(seen: Observation) -> list[str]:
    return list(map(steady_text, [block.text for block in seen.blocks]))


def stateful_controls(seen: Observation) -> list[Control]:
    return [
        each
        for each in seen.controls
        if each.value is not None
        or each.checked is not None
        or each.expanded is not None
        or each.input_type
        or each.disabled
    ]


def held_value(control: Control) -> str:
    return control.value or ("(hidden)" if control.filled else "")


def compare(before: Observation, after: Observation, action: str) -> Change:
    change = Change(
        title=after.title[:_CHARACTERS] if steady_text(after.title) != steady_text(before.title) else "",
        http_error=after.status if after.status and after.status >= 400 else 0,
        dialog=after.dialog.message[:_CHARACTERS] if after.dialog else "",
        notices=[note[:_CHARACTERS] for note in after.notices if note not in before.notices][:2],
    )
    old, new = steady_address(before.url), steady_address(after.url)
    if old != new:
        change.address = Edit("", *_shortened(old, new))
    _compare_controls(before, after, change)
    # Behind a native dialog the page cannot be read, which is not its lines going away.
    if not after.dialog:
        _compare_lines(before, after, (_QUOTED.findall(action) or [""])[-1], change)
    return change


def _shortened(old: str, new: str) -> tuple[str, str]:
    try:
        site = "{0.scheme}://{0.netloc}".format(urlsplit(old))
    except ValueError:
        site = ""
    if new.startswith(f"{site}/"):
        old, new = old.removeprefix(site), new.removeprefix(site)
    # Long addresses that begin alike must still differ once they are cut.
    cut = _CHARACTERS if old[:_CHARACTERS] != new[:_CHARACTERS] else 2000
    return old[:cut], new[:cut]


def _by_identity(seen: Observation) -> dict[tuple[str, str, int], Control]:
    """By name and turn, because a redrawn or reloaded control has a new ref."""
    turns: Counter[tuple[str, str]] = Counter()
    found = {}
    for control in stateful_controls(seen):
        name = (control.role, control.key or control.name)
        turns[name] += 1
        found[*name, turns[name]] = control
    return found


def _compare_controls(before: Observation, after: Observation, change: Change) -> None:
    earlier = _by_identity(before)
    by_ref = {control.ref: control for control in earlier.values()}
    for identity, new in _by_identity(after).items():
        old = by_ref.get(new.ref) or earlier.get(identity)
        if old is None or old is new:
            continue
        name = (new.name or new.hint or new.key)[:60]
        if held_value(old) != held_value(new) and len(change.fields) < _MOST_CONTROLS:
            change.fields.append(Edit(name, held_value(old)[:60], held_value(new)[:60]))
        for names, happened in (
            (change.ticked, new.checked and not old.checked),
            (change.unticked, old.checked and not new.checked),
            (change.opened, new.expanded and not old.expanded),
            (change.closed, old.expanded and not new.expanded),
            (change.enabled, old.disabled and not new.disabled),
            (change.marked_invalid, new.invalid and not old.invalid),
        ):
            if happened and len(names) < _MOST_CONTROLS:
                names.append(name)


def _compare_lines(before: Observation, after: Observation, target: str, change: Change) -> None:
    old, new = steady_lines(before), steady_lines(after)
    if old == new:
        change.lines_kept = len(new)
        return
    came, went = _surplus(new, old), _surplus(old, new)
    change.lines_appeared, change.lines_disappeared = len(came), len(went)
    change.lines_kept = len(new) - len(came)
    change.controls_appeared = sum(len(after.blocks[at].refs) for at in came)
    change.controls_disappeared = sum(len(before.blocks[at].refs) for at in went)
    change.appeared = _telling(after, came, target, _MOST_APPEARED)
    change.disappeared = _telling(before, went, target, _MOST_DISAPPEARED)
    if len(came) + len(went) < _MOST_RANKED:
        change.lines_moved = sum(map(str.__ne__, _without(old, went), _without(new, came)))
    counts = _result_count(before, went), _result_count(after, came)
    if counts[1] and counts[0] != counts[1]:
        change.result_count = Edit("", *counts)


def _surplus(lines: list[str], others: list[str]) -> list[int]:
    """The positions of the lines that `others` lacks, or has fewer of."""
    known = set(others)
    places = [at for at, line in enumerate(lines) if line not in known]
    if not places and len(lines) > len(others):
        extra = Counter(lines) - Counter(others)
        places = sorted({line: at for at, line in enumerate(lines) if line in extra}.values())
    return places


def _without(lines: list[str], places: list[int]) -> list[str]:
    rest = lines.copy()
    for at in reversed(places):
        del rest[at]
    return rest


def _telling(seen: Observation, places: list[int], target: str, most: int) -> list[Line]:
    """The lines that say most about what the action did, in reading order."""
    if not places:
        return []
    refs = [control.ref for control in seen.controls if control.name == target][:1] if target else []
    anchor = (
        next((at for at, block in enumerate(seen.blocks) if refs[0] in block.refs), None) if refs else None
    )

    def is_beside(at: int) -> bool:
        return anchor is not None and abs(at - anchor) <= _BESIDE_BLOCKS

    def rank(at: int) -> tuple[bool, ...]:
        block = seen.blocks[at]
        return not block.layer, not is_beside(at), block.region in _SURROUNDINGS, block.level != 1

    worded = [at for at in places[:_MOST_RANKED] if seen.blocks[at].text]
    return [_line(seen.blocks[at], is_beside(at)) for at in sorted(sorted(worded, key=rank)[:most])]


def _line(block: Block, is_beside: bool) -> Line:
    return Line(block.text[:_CHARACTERS], block.region, block.level > 0, bool(block.layer), is_beside)


def _result_count(seen: Observation, places: list[int]) -> str:
    texts = (seen.blocks[at].text[:_CHARACTERS] for at in places[:_MOST_RANKED])
    return next((match[1].replace(",", "") for text in texts if (match := _RESULT_COUNT.search(text))), "")
