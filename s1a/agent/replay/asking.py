"""What a replay asks the model where code cannot tell. All page text in the questions is screened."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from s1a.agent import fields
from s1a.agent.brief import Brief
from s1a.agent.journal import Journal
from s1a.agent.layout import TOGGLES
from s1a.agent.moves import Move
from s1a.agent.passages import NO_PASSAGE, passages
from s1a.agent.picking import NO_MOVE
from s1a.agent.replay.route import Leg
from s1a.agent.values import assign_values
from s1a.agent.view import View, Widget, view_of
from s1a.decisions.answers import ChoiceAnswer, NoulAnswer
from s1a.decisions.items import about
from s1a.decisions.model import DecisionModel
from s1a.decisions.phrases import stems
from s1a.rails.branches.intent import NONE
from s1a.rails.page import GuardedObservation
from s1a.runtime.observation import Observation

# Against "none of these", and against the next best control. A first run acts on much less.
_ODDS, _LEAD = 2, 4
_ODDS_BY_NAME = 0.35
_SURE = 0.8
_FLOOR = 0.01


@dataclass(frozen=True)
class Made:
    """A step that this replay took."""

    leg: Leg
    page: GuardedObservation
    ref: str
    text: str


class Adviser:
    def __init__(self, model: DecisionModel, brief: Brief) -> None:
        self._model, self._brief = model, brief
        self.made: list[Made] = []

    async def control_for(
        self, page: GuardedObservation, step: str, refs: Sequence[str], option: str = ""
    ) -> tuple[str, float] | None:
        """Which of `refs` to click or to choose `option` in, if the model is sure."""
        journal = await self._journal(page, refs, self._brief.values)
        offered = {
            name: (move.widget, facts)
            for name, (move, facts) in journal.options({}).items()
            if move.widget and move.widget.control.ref in refs and move.deed != "enter"
            if move.option == option
        }
        odds = await self._odds(journal, step, {name: facts for name, (_, facts) in offered.items()})
        ranked = sorted(odds, key=lambda name: -odds[name][0])
        if not ranked or odds[ranked[0]][0] < _ODDS:
            return None
        widget, rivals = offered[ranked[0]][0], [offered[name][0] for name in ranked[1:]]
        is_close = any(
            _LEAD * odds[name][0] > odds[ranked[0]][0]
            for name in ranked[1:2]
            if not _is_same_way(widget, offered[name][0])
        )
        return (
            None
            if is_close or self._is_a_toss_up(widget, rivals)
            else (widget.control.ref, odds[ranked[0]][1])
        )

    async def could_mean(self, was: str, role: str, name: str) -> bool:
        """By the names alone. With the page in view, a form's only button looks right whatever it says."""
        state = {"goal": f"Click {was}", "page": {"title": ""}, "steps": []}
        state["note"] = "That control has been given other words. Only one that means the same will do."
        option = {"do": "click", "role": role, "name": name}
        question = self._model.policies.get("pick").question({f'click {role} "{name}"': option})
        shares = (await self._model.decide(state, {"pick": question})).of("pick", ChoiceAnswer).probabilities
        return 1 - shares[NO_MOVE] >= _ODDS_BY_NAME * shares[NO_MOVE]

    async def asks_the_same(self, was: str, name: str) -> bool:
        """By two fields' names alone. With the page in view, the last value fits the last empty field."""
        question = self._model.policies.get("intent").question({was.strip(" :*") or "field": None})
        answers = await self._model.decide({"text": name}, {"intent": question})
        return 1 - answers.of("intent", ChoiceAnswer).probabilities[NONE] >= _SURE

    async def field_for(
        self, page: GuardedObservation, text: str, refs: Mapping[str, bool], waiting: Mapping[str, str]
    ) -> tuple[str, float] | None:
        """`waiting` has each text that is still to be typed, by the name that its field had.

        `refs` tells which fields are renamed. Less is enough for those, since their names are judged too.
        """
        values = {name: value for name, value in self._brief.values.items() if value not in waiting.values()}
        journal = await self._journal(page, list(refs), {**values, **waiting})
        assigned = await assign_values(self._model, journal, ())
        found = {ref: one.probability for ref, one in assigned.items() if ref in refs and one.value == text}
        likely = [ref for ref in found if found[ref] >= 0.5]
        if len(likely) != 1 or not (refs[likely[0]] or found[likely[0]] >= _SURE):
            return None
        return likely[0], found[likely[0]]

    async def may_accept(self, page: GuardedObservation, step: str) -> float | None:
        """The probability, if the native dialog surely asks what the goal asked."""
        journal = await self._journal(page, (), self._brief.values)
        odds = await self._odds(journal, step, {name: one[1] for name, one in journal.options({}).items()})
        return next((probability for against, probability in odds.values() if against >= _ODDS), None)

    async def was_unasked(self, page: GuardedObservation, popup: Mapping[str, Any]) -> bool:
        """Whether a layer that the first run dealt with was only in its way."""
        policy = self._model.policies.get("popup")
        item = dict(zip(popup, await page.read(lambda _: list(popup.values())), strict=True))
        state = {"goal": self._brief.goal, "items": {"i0": item}}
        answers = await self._model.decide(state, {"i0": about("i0", policy.question())})
        shares = answers.of("i0", ChoiceAnswer).probabilities
        return 1 - shares["task"] - shares["page"] >= _SURE

    async def is_met(self, page: GuardedObservation, *, is_task: bool, has_same_words: bool) -> float | None:
        """The probability, if it is enough. Less is, when the site said all that it said before."""
        policy = self._model.policies.get("goal-met")
        if is_task:
            state = (await self._journal(page, (), self._brief.values)).state()
        else:
            state = {"goal": self._brief.goal, "page": asdict(await page.outline())}
        met = (await self._model.decide(state, {"met": policy.question()})).of("met", NoulAnswer)
        least = "near" if has_same_words else "task_done" if is_task else "done"
        return met.noul if met.noul >= policy.threshold(least, met.backend) else None

    async def is_question(self) -> bool:
        question = self._model.policies.get("goal-kind").question()
        answers = await self._model.decide({"goal": self._brief.goal}, {"kind": question})
        shares = answers.of("kind", ChoiceAnswer).probabilities
        return shares["question"] + shares["task and question"] >= 0.5

    async def passage(self, page: GuardedObservation) -> tuple[str, float] | None:
        """The one that answers the goal, if the model is sure."""
        policy = self._model.policies.get("answer")
        if not (offered := await passages(page, self._brief.goal)):
            return None
        state = {"goal": self._brief.goal, "page": asdict(await page.outline())}
        question = policy.question({name: one.description for name, one in offered.items()})
        answer = (await self._model.decide(state, {"answer": question})).of("answer", ChoiceAnswer)
        probability = answer.probabilities[answer.choice]
        if answer.choice == NO_PASSAGE or probability < policy.threshold("found", answer.backend):
            return None
        return offered[answer.choice].text, probability

    async def _odds(
        self, journal: Journal, step: str, options: Mapping[str, Any]
    ) -> dict[str, tuple[float, float]]:
        """By option, its odds against "none of these" and its probability."""
        if not options:
            return {}
        state = journal.state() | {"the next step in an earlier run, before the page changed": step}
        question = self._model.policies.get("pick").question(options)
        answer = (await self._model.decide(state, {"pick": question})).of("pick", ChoiceAnswer)
        shares = answer.probabilities
        return {name: (shares[name] / max(shares[NO_MOVE], _FLOOR), shares[name]) for name in options}

    def _is_a_toss_up(self, widget: Widget, rivals: Sequence[Widget]) -> bool:
        """Whatever the model says, the goal must have a word for one twin that it lacks for the others."""
        said = set(stems(" ".join([self._brief.goal, *self._brief.values.values()])))

        def shared(one: Widget) -> set[str]:
            return said.intersection(stems(f"{one.row} {one.card} {one.label} {one.heading}"))

        twins = (one for one in rivals if one.control.name == widget.control.name)
        return any(shared(widget) <= shared(one) and not _is_same_way(widget, one) for one in twins)

    async def _journal(
        self, page: GuardedObservation, refs: Sequence[str], values: Mapping[str, str]
    ) -> Journal:
        """As it would stand had the agent taken these steps itself."""
        journal = Journal(self._brief.goal, values)
        for made in self.made:
            journal.saw(view := await self._view(made.page, journal, [made.ref], is_past=True))
            widget = next((one for one in view.widgets if one.control.ref == made.ref), None)
            for move in _moves(made, widget):
                journal.saw(view)
                journal.note(move)
        journal.saw(await self._view(page, journal, refs, is_past=False))
        return journal

    async def _view(
        self, page: GuardedObservation, journal: Journal, refs: Sequence[str], *, is_past: bool
    ) -> View:
        def take(seen: Observation) -> View:
            names = " ".join(control.name for control in seen.controls if control.ref in refs[:20])
            view = view_of(seen, f"{journal.all_words} {names}", journal.view)
            # Of an earlier page, the guard need read only the form that was used.
            forms = {fields.form_of(one.control) for one in view.widgets if one.control.ref in refs} - {""}
            used = (w for w in view.widgets if w.control.ref in refs or fields.form_of(w.control) in forms)
            return replace(view, widgets=tuple(used)) if is_past else view

        return await page.read(take)


def _is_same_way(one: Widget, other: Widget) -> bool:
    href = one.control.href or "#"
    return href == other.control.href and "#" not in href


def _moves(made: Made, widget: Widget | None) -> list[Move]:
    tool, arguments = made.leg.tool.removeprefix("browser_"), made.leg.arguments
    if widget is None:
        deeds = {"navigate_back": "back", "scroll": "scroll", "handle_dialog": "accept"}
        is_known = tool in deeds and arguments.get("accept", True)
        return [Move(deeds[tool], option=made.text)] if is_known else []
    match tool:
        case "type":
            typing = Move("append" if arguments.get("append") else "type", widget, made.text)
            return [typing] * bool(made.text) + [Move("enter", widget)] * bool(arguments.get("submit"))
        case "select_option":
            return [Move("select", widget, option=made.text)]
        case "file_upload":
            return [Move("upload", widget, made.text)]
    is_ticked = widget.control.role in (*TOGGLES, "radio")
    return [Move(("tick" if made.leg.checked else "untick") if is_ticked else "click", widget)]
