"""Plays generated errands the right way, and keeps each question on the way, with its answer."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evals.tasks import catalogue, commands, forms, lookups, records, roaming
from evals.tasks.material import WORDS, Draw, recased, unmarked
from evals.tasks.site import Element, Errand, Script, Site, Want, is_on, link, row
from s1a.agent import fields
from s1a.agent.journal import Journal
from s1a.agent.moves import Assignment, Move
from s1a.agent.view import View, view_of

# Each kind of errand, with how often it is drawn and how often its page has no menus or headings.
_ERRANDS: list[tuple[Callable[[Site], Errand], float, float]] = [
    (forms.form_errand, 18, 0.2),
    (forms.login_errand, 4, 0.3),
    (forms.settings_errand, 4, 0.1),
    (records.add_errand, 8, 0.05),
    (records.edit_errand, 12, 0.05),
    (records.act_errand, 18, 0.3),
    (lookups.detail_errand, 1.5, 0.7),
    (lookups.search_errand, 5, 0.05),
    (lookups.filter_errand, 9, 0.05),
    (lookups.shop_errand, 3, 0),
    (lookups.document_errand, 5, 0),
    (roaming.result_errand, 6, 0),
    (roaming.roam_errand, 9, 0),
    (commands.click_errand, 6, 0.7),
    (commands.hunt_errand, 5, 0.7),
    (commands.choose_errand, 7, 0.8),
    (commands.kind_errand, 4, 1),
    (commands.entry_errand, 7, 0.9),
    (commands.visit_errand, 4, 0),
    (commands.look_up_errand, 3, 0),
]


@dataclass(frozen=True)
class Case:
    policy: str
    state: dict[str, Any]
    options: dict[str, Any]
    label: Any
    """For `pick` the right options, for `field-value` the value of each field, for `goal-met` yes or no."""
    doubtful: frozenset[str] = frozenset()
    """The options that are not known to be right or wrong."""


class Episode:
    def __init__(self, draw: Draw, make: Callable[[Site], Errand] | None = None) -> None:
        self._draw = draw
        drawn, _, bare = draw.choices(_ERRANDS, [weight for _, weight, _ in _ERRANDS])[0]
        make = make or drawn
        site = self._site = Site(draw, is_bare=make is drawn and draw.chance(bare))
        self.family = make.__name__.removesuffix("_errand")
        self._errands = [make(site)]
        is_linked = not site.is_bare and site.kind == "task" and not site.is_vague
        if is_linked and make is not forms.login_errand and draw.chance(0.14):
            self._errands.insert(0, forms.login_errand(site))
        if (
            is_linked
            and make is not commands.visit_errand
            and draw.chance(0.4 if make is forms.login_errand else 0.03)
        ):
            self._errands.append(commands.visit_errand(site))
        marked = recased(self._errands[0].goal, upper=False)
        for errand in self._errands[1:]:
            marked += draw.one(", then ;  and ;  and then ; . Then ; , ") + recased(errand.goal, upper=False)
        if marked.startswith("[v"):
            marked = draw.one(WORDS["goals"]["wrap"]).replace("{}", marked)
        if draw.chance(0.08):
            parts = [recased(marked, upper=True).rstrip(".!?"), draw.one(WORDS["goals"]["aside"])]
            marked = ". ".join(draw.sample(parts, 2))
        self.marked, self.kind = recased(marked, upper=draw.chance(0.9)), site.kind
        self.is_vague = site.is_vague
        self.goal, self.tags = unmarked(self.marked)
        site.goal = self.goal

    def cases(self) -> Iterator[Case]:
        site, draw = self._site, self._draw
        journal, script = Journal(self.goal, site.given), self._script()
        wants, asked = next(script, None), set[Any]()
        astray: Script | None = None
        resumed: list[Want] = []
        while True:
            journal.saw(
                view_of(site.observe(), journal.all_words, journal.view), downloaded=site.has_downloaded
            )
            site.has_downloaded = False
            view = journal.view
            assert view is not None
            named, values = fields.fields_of(view), self._values(view)
            if (
                named
                and not site.is_astray
                and (key := frozenset(w.control.ref for w in named.values())) not in asked
            ):
                asked.add(key)
                state = journal.state() | {
                    "fields": {n: fields.describe_field(w, view) for n, w in named.items()}
                }
                options = fields.value_options(self.goal, site.given, [*map(Path, site.files)], view)
                yield Case(
                    "field-value", state, options, {n: values.get(w.control.ref) for n, w in named.items()}
                )
            if self.kind != "task":
                return
            offered = journal.options(self._assigned(named, values))
            right = [
                name for name, (move, _) in offered.items() if any(_is(move, want) for want in wants or ())
            ]
            if wants and not right:
                return  # what the script wants is not on offer
            state = journal.state()
            if not site.is_vague:
                yield Case("goal-met", state, {}, wants is None and not site.has_failed)
            if offered:
                yield Case("pick", state, {name: facts for name, (_, facts) in offered.items()}, right)
            if not wants:
                return
            preferred = [name for name in right if is_on(offered[name][0], site.prefers)]
            move = offered[(preferred or right)[0] if preferred or draw.chance(0.6) else draw.choice(right)][
                0
            ]
            links = [
                one for name, (one, facts) in offered.items() if "address" in facts and name not in right
            ]
            if links and not astray and "address" in move.facts() and draw.chance(0.12):
                journal.note(draw.choice(links))
                astray, resumed = (
                    catalogue.wrong_list(site, f"{draw.word('thing')}s", may_hold_it=False),
                    wants,
                )
                wants = next(astray)
                continue
            journal.note(move)
            _apply(move, next(want[0] for want in wants if _is(move, want)))
            try:
                wants = (astray or script).send(move)
            except StopIteration:
                wants, astray = resumed if astray else None, None

    def _script(self) -> Script:
        site, draw = self._site, self._draw
        if not site.is_bare and self.kind == "task" and draw.chance(0.05):
            # Nothing here serves the goal.
            site.has_failed, site.has_search = True, False
            site.menu = [
                name for name in ("Gallery", "Sitemap", "Partners") if name.lower() not in self.goal.lower()
            ]
            site.load(
                draw.word("titles"),
                [
                    row(draw.word("sentence"), link(draw.word("latin"))),
                    row(Element("button", draw.word("latin"))),
                ],
            )
            return
        for errand in self._errands:
            if not site.has_failed:
                yield from errand.play()
                site.sought = ""

    def _values(self, view: View) -> dict[str, str]:
        site = self._site
        boxes = [
            widget.control.ref
            for widget in view.widgets
            if widget.control.form in (4, 99) and fields.takes_text(widget.control)
        ]
        sought = site.sought or self._first_item()
        return {ref: sought for ref in boxes if sought} | {
            element.control.ref: value for element, value in site.values.items()
        }

    def _value_texts(self) -> list[str]:
        return re.findall(r"\[x ([^\]]+)\]", self.marked)

    def _first_item(self) -> str:
        found = re.search(r"\[i ([^\]]+)\]", self.marked)
        return found[1] if found else ""

    def _assigned(self, named: dict[str, Any], values: dict[str, str]) -> dict[str, Assignment]:
        """The right values, with the doubts and slips of a real model."""
        assigned = {}
        for widget in named.values():
            ref = widget.control.ref
            slip = Draw(f"{self.goal}{widget.control.name}")
            if ref in values:
                assigned[ref] = Assignment(
                    values[ref], slip.choice([0.99, 0.99, 0.95, slip.uniform(0.35, 1)])
                )
            elif self._site.is_astray and slip.chance(0.5):
                assigned[ref] = Assignment(slip.choice(self._value_texts() or ["x"]), slip.uniform(0.7, 1))
            elif slip.chance(0.18):
                wrong = slip.choice([*values.values(), *self.goal.split(), *self._value_texts()])
                assigned[ref] = Assignment(
                    wrong, slip.choice([slip.uniform(0.2, 0.45)] * 4 + [slip.uniform(0.4, 0.8)])
                )
        return assigned


def _is(move: Move, want: Want) -> bool:
    element, deed, option = want
    return (
        move.deed == deed
        and (element is None or is_on(move, element))
        and (deed != "select" or move.option == option)
    )


def _apply(move: Move, element: Element | None) -> None:
    if element is None or not move.is_entry:
        return
    held = element.control.value or ""
    if move.deed in ("tick", "untick"):
        element.set(checked=move.deed == "tick")
    elif move.deed == "select":
        is_added = element.control.input_type == "select-multiple" and held
        element.set(value=f"{held}, {move.option}" if is_added else move.option, filled=True)
    else:
        value = held * (move.deed == "append") + move.value
        element.set(value=None if element.control.input_type == "password" else value, filled=True)


def is_value(text: str, wanted: str | None) -> bool:
    """A goal may leave out a full stop or change a search term's case."""
    return wanted is not None and text.casefold().strip("#@.?") == wanted.casefold().strip("#@.?")
