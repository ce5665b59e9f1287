"""Replays a recorded walk with no browser, and keeps each question on the way, with its answer."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import takewhile

from evals.tasks.episodes import Case, is_value
from evals.tasks.material import unmarked
from evals.walks.record import Recording
from evals.walks.steps import control_for
from evals.walks.walk import ENTRIES, Order, orders_in
from s1a.agent import fields
from s1a.agent.journal import Journal
from s1a.agent.moves import Assignment, Move
from s1a.agent.view import View, view_of
from s1a.errors import UsageError
from s1a.runtime.observation import Control, Observation

Assign = Callable[[Journal], dict[str, Assignment]]
"""What a `field-value` head that never saw these pages would put where."""

_MENDED_FIT = 0.6


class Route:
    """What is right on each page of a recording."""

    def __init__(self, recording: Recording) -> None:
        self.pages = recording.pages
        self.steps = [orders_in(step) for step in recording.walk.steps]
        self._found = cache(lambda order, at: _found(order, self.pages[at]))
        self.controls: list[Control | None] = [self._found(step[0], at) for at, step in enumerate(self.steps)]
        self.typed = {
            control.ref: step[0].value
            for step, control in zip(self.steps, self.controls, strict=True)
            if control and step[0].deed in ("type", "append")
        }

    def links_from(self, at: int) -> list[Control]:
        """The plain links that are followed next, up to the first other step."""
        return [one for one in takewhile(lambda one: one and _leaves(one), self.controls[at:]) if one]

    def is_taken(self, move: Move, at: int) -> bool:
        return _is(move, self.steps[at][0], self.controls[at], self.pages[at])

    def is_written(self, move: Move, at: int) -> bool:
        """The step's very control, and no other link to the same address."""
        taken = self.controls[at]
        return bool(move.widget and taken and move.widget.control.ref == taken.ref)

    def is_right(self, move: Move, at: int) -> bool:
        if at == len(self.steps):
            return False
        entries = list(takewhile(lambda step: step[0].deed in ENTRIES, self.steps[at:]))
        orders = [order for step in entries or self.steps[at : at + 1] for order in step]
        if any(_is(move, order, self._found(order, at), self.pages[at]) for order in orders):
            return True
        if move.widget is None:
            return False
        ahead = {one.href for one in self.links_from(at)} - {self.pages[at].url}
        if move.deed == "click" and move.widget.control.href in ahead:
            return True
        return move.submits and self._sends_alike(move, at)

    def _sends_alike(self, move: Move, at: int) -> bool:
        """Enter in a field presses its form's first button."""
        taken, own = self.controls[at], move.widget and move.widget.control
        if not (taken and own and taken.form and taken.form == own.form):
            return False
        first = next((c for c in self.pages[at].controls if c.form == taken.form and fields.sends(c)), None)
        if self.steps[at][0].deed == "enter":
            return own == first
        is_twin = (
            fields.sends(taken) and own.name == taken.name and not (move.widget and move.widget.alike > 2)
        )
        return taken == first if move.deed == "enter" else is_twin and bool(self.typed)


class Replay:
    def __init__(self, recording: Recording, marked: str, assign: Assign) -> None:
        self._recording, self._route, self._assign = recording, Route(recording), assign
        self.goal, self.tags = unmarked(marked)
        self._items = re.findall(r"\[i ([^\]]+)\]", marked)
        self.lost_at: int | None = None
        """The step that the agent was not offered, which ended the replay."""
        self.entries: list[tuple[str, str]] = []
        """Each value that the walk types, and what `assign` had for that field."""

    def cases(self) -> Iterator[Case]:
        route, journal = self._route, Journal(self.goal, {})
        assigned: dict[str, Assignment] = {}
        asked = None
        for at, page in enumerate(route.pages):
            view = _look(journal, page)
            refs = {widget.control.ref for widget in fields.fields_of(view).values()}
            if refs and refs != asked and view.confirmation is None:
                asked = refs
                yield self._value_case(journal, view, route.typed)
                kept = {ref: one for ref, one in assigned.items() if ref in refs}
                assigned = self._mended(self._assign(journal), refs - kept.keys()) | kept
            offered = journal.options(assigned)
            is_over = at == len(route.steps)
            yield Case("goal-met", journal.state(), {}, is_over and not self._recording.walk.is_refused)
            right = [name for name, (move, _) in offered.items() if route.is_right(move, at)]
            taken = [move for move, _ in offered.values() if not is_over and route.is_taken(move, at)]
            if not is_over and not taken:
                self.lost_at = at
                return
            searches = [name for name, (move, _) in offered.items() if self._seeks_item(move)]
            doubtful = frozenset(searches if route.links_from(at) else ()) - {*right}
            options = {name: facts for name, (_, facts) in offered.items()}
            if options:
                yield Case("pick", journal.state(), options, right, doubtful)
            if taken:
                journal.note(max(taken, key=lambda move: route.is_written(move, at)))

    def astray(self, other: Recording, *, by_guess: bool) -> Iterator[Case]:
        """After the links of another walk. Whatever can be entered or sent there is wrong."""
        own, theirs = self._route, Route(other)
        links, journal = theirs.links_from(0), Journal(self.goal, {})
        page = theirs.pages[len(links)]
        keys = {c.key for c in page.controls if c.key and fields.takes_text(c)}
        filled = {one.key for one in own.controls if one and one.ref in own.typed}
        is_same_form = bool(filled) and filled <= keys
        if not links or page.url in [one.url for one in own.pages] or is_same_form or not own.links_from(0):
            return
        for link, passed in zip(links, theirs.pages, strict=False):
            widget = next((w for w in _look(journal, passed).widgets if w.control.ref == link.ref), None)
            journal.note_detour(widget) if by_guess or not widget else journal.note(Move("click", widget))
        view = _look(journal, page)
        if fields.fields_of(view) and not filled & keys:
            yield self._value_case(journal, view, {})
        yield Case("goal-met", journal.state(), {}, False)
        offered = journal.options(self._assign(journal))
        ways = {one.href for one in own.links_from(0)}
        right = [
            name for name, (move, _) in offered.items() if move.widget and move.widget.control.href in ways
        ]
        # Nobody has said where this page's other links and menus lead.
        doubtful = frozenset(
            name
            for name, (move, _) in offered.items()
            if name not in right and (self._seeks_item(move) or not (move.is_entry or move.submits))
        )
        if offered:
            yield Case(
                "pick", journal.state(), {n: facts for n, (_, facts) in offered.items()}, right, doubtful
            )

    def _value_case(self, journal: Journal, view: View, typed: dict[str, str]) -> Case:
        named = fields.fields_of(view)
        described = {name: fields.describe_field(widget, view) for name, widget in named.items()}
        sought = self._items[0] if self._items else None
        labels = {
            name: typed.get(one.control.ref, sought if fields.is_search_box(one.control) else None)
            for name, one in named.items()
        }
        options = fields.value_options(self.goal, {}, (), view)
        return Case("field-value", journal.state() | {"fields": described}, options, labels)

    def _mended(self, assigned: dict[str, Assignment], refs: set[str]) -> dict[str, Assignment]:
        """With the values that the walk needs to go on."""
        mended = dict(assigned)
        for ref in sorted(refs & self._route.typed.keys()):
            value, given = self._route.typed[ref], assigned.get(ref, Assignment("", _MENDED_FIT))
            self.entries.append((value, given.value))
            if not is_value(given.value, value):
                mended[ref] = Assignment(value, given.probability)
        return mended

    def _seeks_item(self, move: Move) -> bool:
        """A search for the thing is another way to it, which may or may not work."""
        is_search = move.deed == "type" and move.widget and fields.is_search_box(move.widget.control)
        return bool(is_search) and any(is_value(move.value, item) for item in self._items)


def strangers(recording: Recording, others: Sequence[Recording]) -> list[Recording]:
    """The walks whose pages this one's user could stray onto."""
    return [one for one in others if one is not recording and one.walk.logged_in == recording.walk.logged_in]


def _look(journal: Journal, page: Observation) -> View:
    view = view_of(page, journal.all_words, journal.view)
    journal.saw(view, downloaded=any(note.startswith("Downloaded ") for note in page.notices))
    return view


def _leaves(control: Control) -> bool:
    return (control.href or "").startswith("http") and not (control.href or "").endswith("#")


def _found(order: Order, page: Observation) -> Control | None:
    try:
        return control_for(order, page)
    except UsageError:
        return None


def _is(move: Move, order: Order, control: Control | None, page: Observation) -> bool:
    if move.widget is None:
        return move.deed == order.deed
    own = move.widget.control
    # A script's link often has its own page for an address.
    is_alike = control and _leaves(own) and own.href == control.href != page.url
    if control is None or not (own.ref == control.ref or is_alike):
        return False
    if order.deed == "select":
        return move.deed == "select" and move.option.casefold().strip() == order.value.casefold().strip()
    pressing = ("click", "tick", "untick")
    return move.deed == order.deed or (move.deed in pressing and order.deed in pressing)
