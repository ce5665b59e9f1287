"""Describes a control by its role, its name, and as much of its context as tells it from its twins."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from s1a.agent.layout import FIELDS
from s1a.agent.replay.matching import facts_of, holds
from s1a.agent.replay.route import Clue, Fact, Mark
from s1a.agent.replay.surroundings import CARD_BLOCKS, Surroundings, address_of, icon_of, path_of
from s1a.agent.replay.wording import edges, has, is_same, is_weak, plain
from s1a.decisions.phrases import quotations
from s1a.runtime.observation import Control

_MOST_FACTS = 24
_WORD = re.compile(r"[\w@&'’-]+(?:\.[\w@-]+)*|\S")


@dataclass(frozen=True)
class Said:
    """The user's words that may have led to a control."""

    goal: str
    values: Mapping[str, str]
    """Those that may stand anywhere in its name or context."""
    entered: Mapping[str, str]
    """Those that went into a field and did not bring this control up. They count only as a whole cell."""


def mark_of(page: Surroundings, control: Control, said: Said, named_for: Sequence[str]) -> Mark:
    address = address_of(control)
    twins = [
        one for one in page.family(control) if one is not control and address_of(one) != (address or "-")
    ]
    mark = Mark(
        control.role,
        control.name,
        page.area(control),
        icon_of(control),
        control.input_type,
        path_of(address)[:300],
        list(named_for),
        len(twins),
    )
    mark = _among_twins(page, control, twins, said, mark) if twins else _alone(page, control, said, mark)
    columns = page.columns(control)
    return replace(mark, clues=[replace(clue, column=_column(clue, columns)) for clue in mark.clues])


def values_in_name(control: Control, said: Said) -> list[str]:
    if icon_of(control):
        return []
    known = {**said.values, **{name: one for name, one in said.entered.items() if not is_weak(one)}}
    whole = [name for name, value in known.items() if is_same(control.name, value)]
    # Such a value is chosen or followed. In a field's label it is there by chance.
    is_typed_in = control.role in ("textbox", "searchbox", "combobox", "spinbutton", "listbox")
    parts = [name for name, value in said.values.items() if has(control.name, value)]
    return parts if is_typed_in and not whole else whole or parts


def _alone(page: Surroundings, control: Control, said: Said, mark: Mark) -> Mark:
    """The only one of its name may still belong to a thing, and tomorrow to another."""
    rings = page.rings(control, ())
    is_in_table = page.is_in_table(control)
    ring = rings[0] if is_in_table else [one for one in rings[:2] if len(one) <= CARD_BLOCKS][-1]
    near = page.near(control, ring, is_alone=True)
    is_link = bool(mark.address)
    clues = [] if mark.named_for or mark.area not in ("", "layer") else _clues(near, said, control, is_link)
    clues = [clue for clue in clues if is_in_table or not is_weak(clue.text)]
    if not (clues or mark.named_for or is_link or mark.area):
        about = _clues([("page", plain(page.subject))], replace(said, entered={}), control, False)
        clues = [clue for clue in about if clue.value or clue.text in _names_in(said.goal)]
        clues = [clue for clue in clues if not is_weak(clue.text)]
    is_answer = mark.area == "layer" and control.role == "button" and not mark.named_for
    is_row_s = is_in_table and control.role not in FIELDS - {"checkbox", "radio"} and not mark.named_for
    context = page.dialog(control) if is_answer else near or page.heading(control)
    return replace(
        mark,
        reach=len(ring),
        clues=clues,
        context=context[:_MOST_FACTS],
        needs_context=is_answer or (is_row_s and not clues) or (bool(mark.icon) and not clues and bool(near)),
        telling=_wordy(near) if is_row_s else [],
    )


def _among_twins(page: Surroundings, control: Control, twins: list[Control], said: Said, mark: Mark) -> Mark:
    taken = {page.position[one.ref] for one in (control, *twins)}
    fallback = None
    for reach, facts in _scopes(page, control, taken):
        theirs = [facts_of(page, twin, taken, reach) for twin in twins]
        clues = _clues(facts, said, control, False)
        clues = [one for one in clues if one.value or not all(holds(one, one.text, each) for each in theirs)]
        if any(not (clue.value in said.entered and is_weak(clue.text)) for clue in clues):
            clues = [clue for clue in clues if not (clue.value in said.entered and is_weak(clue.text))]
        # Lines with no heading over them may as well close the card before.
        facts = [fact for fact in facts if fact[0] != "above" or any(has(fact[1], one.text) for one in clues)]
        facts = facts[:_MOST_FACTS]
        telling = _wordy([fact for fact in facts if not any(fact in each for each in theirs)])
        found = replace(mark, reach=reach, clues=clues, context=facts, telling=telling)
        if clues and not any(all(holds(one, one.text, each) for one in clues) for each in theirs):
            return found
        if fallback is None and not any(each.issuperset(facts) for each in theirs):
            fallback = replace(found, needs_context=True)
    # Only its place told it apart, and that is never gone by.
    return fallback or replace(found, needs_context=True, context=[("near", "")])


def _scopes(page: Surroundings, control: Control, taken: set[int]) -> Iterator[tuple[int, list[Fact]]]:
    """Ever more of what stands around it. A row that has a small card around it is never taken alone."""
    rings = page.rings(control, taken)
    has_card = len(rings) > 1 and len(rings[1]) <= CARD_BLOCKS and not page.is_in_table(control)
    for ring in rings[has_card:]:
        yield len(ring), page.near(control, ring)
    ring = rings[has_card]
    if len(rings) == 1 and not page.is_in_table(control):
        yield 1, page.near(control, ring) + page.above(control, taken)
    yield len(ring), page.near(control, ring) + page.heading(control)


def _clues(facts: Sequence[Fact], said: Said, control: Control, is_whole_only: bool) -> list[Clue]:
    clues, values = [], {**said.entered, **said.values}
    for place, cell in facts:
        whole = [name for name, value in values.items() if plain(value) == cell]
        parts = [] if is_whole_only else [name for name, value in said.values.items() if has(cell, value)]
        phrases = [(values[name], name) for name in whole or parts]
        if not phrases and has(said.goal, cell):
            phrases = [(cell, "")]
        elif not phrases and not is_whole_only:
            phrases = [(name, "") for name in _names_in(said.goal) if name != plain(control.name)]
        for phrase, name in phrases:
            clues += [Clue(place, plain(phrase), *sides, name) for sides in edges(plain(phrase), cell)][:1]
    return list(dict.fromkeys(clues))


def _column(clue: Clue, columns: Sequence[Fact]) -> int | None:
    found = (at for at, cell in columns if (clue.before, clue.after) in edges(clue.text, cell))
    column = next(found, None) if clue.value and clue.place == "near" else None
    return column if isinstance(column, int) else None


def _names_in(goal: str) -> list[str]:
    """What the goal quotes, and its runs of words with a capital or a digit."""
    names, run = [goal[start:end] for start, end in quotations(goal)], []
    for word in [*_WORD.findall(goal)[1:], ""]:
        if word[:1].isupper() or any(map(str.isdigit, word)):
            run.append(word)
        elif run:
            names, run = [*names, " ".join(run)], []
    return [plain(name) for name in dict.fromkeys(names) if name.strip()]


def _wordy(facts: Sequence[Fact]) -> list[str]:
    return [text for _, text in facts if any(map(str.isalpha, text))]
