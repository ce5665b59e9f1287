"""The browser policy: clears what is in the way, then lets a finder or an operator take the next step."""

from dataclasses import replace
from typing import Any

from s1a.agent.actions import Action, Finish, Step
from s1a.agent.brief import Brief
from s1a.agent.finder import Finder
from s1a.agent.obstacles import Clearance, Obstacles
from s1a.agent.operator import Operator, hand_off
from s1a.agent.picking import NO_MOVE
from s1a.decisions.answers import ChoiceAnswer
from s1a.decisions.backends.rule import register_rule
from s1a.decisions.model import DecisionModel
from s1a.decisions.questions import Question
from s1a.decisions.text import words
from s1a.rails.page import GuardedObservation
from s1a.rails.texts import map_texts

# "Find the delivery costs" is met by the page on them, or by a passage.
_EITHER = 0.25


class Browsing:
    def __init__(self, model: DecisionModel, brief: Brief) -> None:
        self._model = model
        self._brief = brief
        self._obstacles = Obstacles(model, brief.goal)
        self._operator: Operator | None = None
        self._finder: Finder | None = None
        self._is_question = False
        self._downloads: list[str] = []
        self._told_downloads = 0
        self._outcome: Step | None = None
        """Of the last step towards the goal, which may lie before some steps that cleared a popup."""
        self._is_clearing = False

    async def next(self, page: GuardedObservation, last: Step | None) -> Action | Finish:
        self._downloads += await page.downloads()
        if not self._is_clearing:
            self._outcome = last
        if last is None and page.is_blank:
            return Finish("blocked", "No page is open; start from the address of a web page.")
        clearance = await self._obstacles.look(page, last)
        challenge = clearance.challenge
        self._is_clearing = True
        if challenge and challenge.is_wall and not challenge.is_answered:
            return hand_off(challenge)
        if last is None and page.is_error:
            return Finish("error", f"The first page answered with HTTP {page.status}; check the address.")
        if clearance.action:
            return clearance.action
        said = await self._work(page, clearance)
        self._is_clearing, self._outcome = isinstance(said, Finish), None
        return await self._finished(page, said) if isinstance(said, Finish) else said

    async def _work(self, page: GuardedObservation, clearance: Clearance) -> Action | Finish:
        if not self._brief.goal:
            return Finish("done", "The address is open.", (await page.outline()).opening or None)
        if not (self._operator or self._finder):
            await self._begin()
        if self._operator:
            downloaded, self._told_downloads = (
                len(self._downloads) > self._told_downloads,
                len(self._downloads),
            )
            said = await self._operator.next(page, self._outcome, clearance, downloaded=downloaded)
            if not (isinstance(said, Finish) and said.status == "done" and self._finder):
                return said
            self._operator = self._outcome = None
        assert self._finder is not None
        if page.has_dialog:
            return Action("browser_handle_dialog", {"accept": await self._may_go_on(page)})
        avoided = clearance.popup_refs | (clearance.challenge.refs if clearance.challenge else frozenset())
        said = await self._finder.next(page, self._outcome, avoided)
        is_barred = clearance.challenge and not clearance.challenge.is_answered
        if clearance.challenge and is_barred and isinstance(said, Finish) and said.status == "blocked":
            return hand_off(clearance.challenge)
        return said

    async def _begin(self) -> None:
        brief, model = self._brief, self._model
        answers = await model.decide(
            {"goal": brief.goal}, {"kind": model.policies.get("goal-kind").question()}
        )
        shares = answers.of("kind", ChoiceAnswer).probabilities
        reading = shares["page"] + shares["question"]
        if reading < 0.5:
            self._operator = Operator(model, brief)
            self._is_question = shares["task and question"] > shares["task"]
        else:
            self._is_question = shares["question"] >= _EITHER * reading
        if reading >= 0.5 or self._is_question:
            wants_page = reading >= 0.5 and shares["page"] >= _EITHER * reading
            self._finder = Finder(model, brief.goal, wants_page=wants_page, wants_fact=self._is_question)

    async def _may_go_on(self, page: GuardedObservation) -> bool:
        """A native dialog on the way to a page."""
        message = await page.read(lambda seen: seen.dialog.message[:300] if seen.dialog else "")
        clicked = self._outcome.arguments.get("element", "") if self._outcome else ""
        steps = [{"do": "click", "role": "link", "name": clicked, "effect": "asked to confirm"}] * bool(
            clicked
        )
        state = {"goal": self._brief.goal, "page": {"dialog": message}, "steps": steps}
        options = {"accept": {"do": "accept", "name": message, "dialog": message}}
        answers = await self._model.decide(
            state, {"pick": self._model.policies.get("pick").question(options)}
        )
        return answers.of("pick", ChoiceAnswer).choice != NO_MOVE

    async def _finished(self, page: GuardedObservation, finish: Finish) -> Finish:
        brief = self._brief
        finish = replace(finish, reason=" ".join([finish.reason, *self._downloads]))
        if finish.status != "done" or brief.writer is None or not (brief.extract or self._is_question):
            return finish
        passage, snapshot = await page.for_caller(finish.answer or ""), await page.snapshot()
        if brief.extract is None:
            return replace(finish, answer=await brief.writer.answer(brief.goal, passage, snapshot) or passage)
        data = (await brief.writer.extract(brief.goal, passage, snapshot, brief.extract)).model_dump(
            mode="json"
        )
        texts: dict[str, str] = {}
        map_texts(data, lambda text: texts.setdefault(text, text))
        clean = {text: await page.for_caller(text) for text in texts}
        return replace(finish, data=map_texts(data, clean.__getitem__))


@register_rule("goal-kind")
def kind_by_first_word(state: Any, question: Question) -> str:
    first = (words(state["goal"]) or [""])[0]
    if first in ("what", "who", "when", "where", "which", "how", "why", "is", "does", "tell"):
        return "question"
    return "page" if first in ("open", "go", "find", "show", "navigate", "visit", "view") else "task"
