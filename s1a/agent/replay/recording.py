"""Keeps each step's page while a run goes on, and works out its route only when it is done."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import unquote_plus

from s1a.agent import fields
from s1a.agent.actions import Finish
from s1a.agent.challenges import find_spots
from s1a.agent.layout import TOGGLES
from s1a.agent.popups import Layer, find_layers, label_of
from s1a.agent.replay import endings
from s1a.agent.replay.entries import is_kept, is_named_for, traced
from s1a.agent.replay.marking import Said, mark_of, values_in_name
from s1a.agent.replay.route import Entry, Leg, Mark, Route, entered_texts
from s1a.agent.replay.surroundings import Surroundings, address_of, is_new_document, spot_digest
from s1a.agent.replay.wording import has, is_weak
from s1a.agent.tools import Tool
from s1a.agent.view import search_results
from s1a.decisions.phrases import stems
from s1a.runtime.observation import Control, Observation

MOST_STEPS = 200
_MOST_BYSTANDERS = 300
_TICKED = {*TOGGLES, "radio"}


@dataclass(frozen=True)
class Taken:
    """A step that worked."""

    tool: str
    call: Tool
    before: Observation | None
    after: Observation | None


@dataclass
class _Step:
    tool: str
    arguments: dict[str, Any]
    before: Surroundings
    after: Surroundings

    @cached_property
    def control(self) -> Control | None:
        return self.before.by_ref.get(self.arguments.get("target", ""))

    @cached_property
    def layer(self) -> Layer | None:
        if self.control is None or (address_of(self.control) and not self.before.block(self.control).layer):
            return None
        return next((one for one in find_layers(self.before, set()) if self.control.ref in one.refs), None)

    @property
    def is_escape(self) -> bool:
        return self.arguments.get("key") == "Escape"


def route_of(
    taken: Sequence[Taken],
    last_seen: Observation,
    finish: Finish,
    *,
    goal: str,
    values: Mapping[str, str],
    redact: Callable[[Any], Any],
    is_by_chat: bool,
    met_challenge: bool,
) -> Route:
    """Secrets go before anything is cut or digested, which would leave them past recognition."""
    pages: dict[int, Surroundings] = {}

    def page(seen: Observation | None) -> Surroundings:
        if id(seen) not in pages:
            pages[id(seen)] = Surroundings(redact(seen) if seen else Observation("", ""))
        return pages[id(seen)]

    calls = [redact(one.call.model_dump(by_alias=True, exclude_defaults=True)) for one in taken]
    steps = [
        _Step(one.tool, call, page(one.before), page(one.after))
        for one, call in zip(taken, calls, strict=True)
    ]
    steps = [step for step in steps if not _only_reads(step)]
    url = steps[0].before.seen.url if steps else page(last_seen).seen.url
    if steps and steps[0].tool == "browser_navigate":
        url = steps.pop(0).arguments["url"]
    for earlier, step in pairwise(steps):
        if step.arguments.get("key") == "Enter" and earlier.tool == "browser_type":
            # In that field, and not wherever the focus may be next time.
            field = {
                name: earlier.arguments[name] for name in ("target", "element") if name in earlier.arguments
            }
            if field["target"] in step.before.by_ref:
                step.tool, step.arguments = earlier.tool, field | {"text": "", "append": True, "submit": True}
    legs = _Legs(steps, goal, values, knows_spots=not (is_by_chat or met_challenge)).all()
    own = [step for step, leg in zip(steps, legs, strict=True) if not (leg.is_optional or step.is_escape)]
    ending = endings.ending_of(
        page(last_seen),
        own[-1].before if own else None,
        next((step.control for step in reversed(own) if step.control), None),
        acts=bool(own) and _acts(own),
        downloads=sum(endings.downloads_in(step.after.seen) for step in steps),
        answer=finish.answer,
        answer_is=endings.kind_of_answer(finish, goal, pages.values(), is_by_chat=is_by_chat),
    )
    return Route(goal, url, dict(values), legs, ending)


class _Legs:
    def __init__(
        self, steps: list[_Step], goal: str, values: Mapping[str, str], *, knows_spots: bool
    ) -> None:
        self._steps, self._goal, self._values, self._knows_spots = steps, goal, values, knows_spots
        self._entries = [self._traced(step) for step in steps]
        self._leave_the_goal_s_own()
        self._legs: list[Leg] = []

    def all(self) -> list[Leg]:
        for at, step in enumerate(self._steps):
            self._legs.append(self._leg(at, step))
        return self._legs

    def _traced(self, step: _Step) -> list[Entry]:
        texts = entered_texts(step.tool, step.arguments)
        if step.tool == "browser_file_upload":
            files = {name: Path(value).name for name, value in self._values.items()}
            found = ([name for name in files if files[name] == Path(text).name] for text in texts)
            return [Entry(names, bool(names)) for names in found]
        if (control := step.control) is None:
            return [Entry() for _ in texts]
        return [traced(text, step.before, control, self._goal, self._values) for text in texts]

    def _leave_the_goal_s_own(self) -> None:
        """In "2 nights for {guests}" with 2 guests, the nights are not the value's."""
        for name in (name for name, value in self._values.items() if has(self._goal, value)):
            users = [at for at, entries in enumerate(self._entries) if any(name in e.values for e in entries)]
            own = [at for at in users if (one := self._steps[at].control) and is_named_for(one, name)]
            for at in set(users).difference(own) if own else ():
                self._entries[at] = [Entry() if e.values == [name] else e for e in self._entries[at]]

    def _leg(self, at: int, step: _Step) -> Leg:
        control, before = step.control, step.before
        arguments = {name: value for name, value in step.arguments.items() if name != "target"}
        leg = Leg(step.tool, arguments, entries=self._entries[at])
        if self._knows_spots and (control or "key" in arguments) and not (control and address_of(control)):
            leg = replace(leg, spots=list(map(spot_digest, find_spots(before))))
        if step.tool == "browser_press_key":
            return replace(leg, layers=len(before.layers), lineup=before.lineup)
        if step.tool == "browser_handle_dialog":
            return replace(leg, question=before.seen.dialog.message if before.seen.dialog else "")
        if step.tool == "browser_navigate":
            for earlier in range(at, -1, -1):
                page = self._steps[earlier].before
                if link := next((one for one in page.seen.controls if one.href == arguments["url"]), None):
                    return replace(leg, mark=self._mark(earlier, link), seen_at=earlier)
        if control is None:
            return leg
        now = step.after.by_ref.get(control.ref)
        is_click = step.tool == "browser_click"
        is_ticked = is_click and control.role in _TICKED
        return replace(
            leg,
            mark=self._mark(at, control),
            page=before.names,
            was_kept=step.tool == "browser_type" and is_kept(step.after, control.ref, arguments["text"]),
            checked=(now.checked if now else control.role == "radio" or not control.checked)
            if is_ticked
            else None,
            opens=is_click and bool(now and now.expanded) and not address_of(control),
            popup=step.layer.state(self._click_that_brought(at)) if step.layer else None,
            is_optional=self._only_closes_a_popup(at),
            bystanders=_bystanders(before, control),
        )

    def _mark(self, at: int, control: Control) -> Mark:
        page, entered, typed = self._steps[at].before, {}, []
        for place, (step, entries) in enumerate(zip(self._steps, self._entries, strict=True)):
            for name in (name for entry in entries for name in entry.values):
                if place < at and control.ref not in step.before.by_ref and not is_weak(self._values[name]):
                    typed.append(name)
                else:
                    entered[name] = self._values[name]
        entered = {name: value for name, value in entered.items() if name not in typed}
        said = Said(self._goal, {n: value for n, value in self._values.items() if n not in entered}, entered)
        is_entered_in = bool(self._entries[at]) and control is self._steps[at].control
        named_for = values_in_name(control, replace(said, entered={}) if is_entered_in else said)
        mark = mark_of(page, control, said, named_for)
        last = self._steps[at - 1] if at else None
        if last and last.tool == "browser_type" and not last.arguments.get("submit"):
            is_listed = control.role in ("option", "menuitem") or bool(page.block(control).layer)
            if is_listed and control.ref not in last.before.by_ref and control.input_type != "submit":
                return replace(mark, is_suggestion=True, found_by=self._entries[at - 1][0].values)
        query = unquote_plus(page.seen.url.partition("?")[2])
        sought = [name for name in dict.fromkeys(typed) if has(query, self._values[name])]
        wanted = frozenset(stem for name in sought for stem in stems(self._values[name]))
        is_result = sought and (mark.twins or control.ref in search_results(page.seen, wanted))
        return replace(mark, found_by=sought) if is_result else mark

    def _bringer(self, at: int) -> int | None:
        """The step that made this one's control appear on a page that was there already."""
        control = self._steps[at].control
        for earlier in range(at - 1, -1, -1) if control else ():
            step = self._steps[earlier]
            if control and control.ref not in step.before.by_ref:
                return None if is_new_document(step.before.seen, step.after.seen) else earlier
        return None

    def _click_that_brought(self, at: int) -> str:
        earlier = self._bringer(at)
        step = None if earlier is None or self._legs[earlier].is_optional else self._steps[earlier]
        return label_of(step.control)[:100] if step and step.control and step.tool == "browser_click" else ""

    def _only_closes_a_popup(self, at: int) -> bool:
        step, earlier = self._steps[at], self._bringer(at)
        if not (step.layer and step.control) or (earlier is not None and not self._legs[earlier].is_optional):
            return False
        own = {stem for stem in stems(label_of(step.control)) if len(stem) > 3}
        if not own.isdisjoint(stems(self._goal)) or any(
            has(step.control.name, v) for v in self._values.values()
        ):
            return False
        for later in self._steps[at:]:
            if not (later.is_escape or (later.layer and later.tool == "browser_click")):
                break
            if later.after.seen.url.partition("#")[0] != step.before.seen.url.partition("#")[0]:
                break
            left = (one for layer in find_layers(later.after, set()) for one in layer.controls)
            if {one.name for one in step.layer.controls}.isdisjoint(one.name for one in left):
                return True
            if later.after.by_ref.keys().isdisjoint(step.layer.refs) and not is_new_document(
                later.before.seen, later.after.seen
            ):
                return True
        return False


def _only_reads(step: _Step) -> bool:
    return step.tool in ("browser_snapshot", "browser_find") or step.arguments.get("action") == "list"


def _acts(steps: Sequence[_Step]) -> bool:
    """Whether the last step was more than following a link or searching."""
    last, typed = steps[-1], [step.control for step in steps[-2:] if step.tool == "browser_type"]
    has_moved = last.before.seen.url != last.after.seen.url
    if last.control is None:
        return last.tool in ("browser_handle_dialog", "browser_press_key")
    is_search = bool(typed and typed[-1] and fields.is_search_box(typed[-1]))
    is_plain_link = bool(address_of(last.control)) and last.after.seen.url == last.control.href
    return not (has_moved and (is_search or is_plain_link))


def _bystanders(page: Surroundings, control: Control) -> list[int]:
    controls: Iterable[Control] = page.seen.controls
    if len(page.seen.controls) > _MOST_BYSTANDERS:
        start = max(0, page.seen.controls.index(control) - _MOST_BYSTANDERS // 2)
        controls = page.seen.controls[start : start + _MOST_BYSTANDERS]
    return sorted({page.identity(one) for one in controls})
