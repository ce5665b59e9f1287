"""Decides whether a replay that has taken every step is done, and reads its answer from the live page."""

from dataclasses import replace

from s1a.agent.actions import Finish
from s1a.agent.passages import Passage, shortlist
from s1a.agent.replay import endings
from s1a.agent.replay.asking import Adviser
from s1a.agent.replay.changes import Changes
from s1a.agent.replay.plan import Plan
from s1a.agent.replay.surroundings import Surroundings
from s1a.errors import one_line
from s1a.rails.page import GuardedObservation
from s1a.runtime.observation import Control

_ANSWER_LINES = 3


class Finishing:
    def __init__(self, plan: Plan, goal: str, adviser: Adviser, changes: Changes) -> None:
        self._plan, self._goal, self._adviser, self._changes = plan, goal, adviser, changes
        self._was = plan.route.ending
        self._before: Surroundings | None = None
        self._control: Control | None = None
        self._downloads: list[str] = []

    async def saw(self, page: GuardedObservation) -> None:
        self._downloads += await page.downloads()

    def took(self, before: Surroundings, ref: str) -> None:
        self._before, self._control = before, before.by_ref.get(ref, self._control)

    def likeness(self, around: Surroundings) -> endings.Likeness:
        now = endings.ending_of(
            around, self._before, self._control, acts=self._was.acts, downloads=len(self._downloads)
        )
        return endings.likeness(self._was, now, self._plan.swap)

    async def finish(self, page: GuardedObservation, around: Surroundings) -> Finish:
        finish = await self._judged(page, around)
        return replace(finish, reason=" ".join([finish.reason, *self._downloads]))

    async def _judged(self, page: GuardedObservation, around: Surroundings) -> Finish:
        likeness, was, end = self.likeness(around), self._was, len(self._plan.route.legs)
        if likeness == "failed":
            return await self._unlike(page, around)
        is_fact = was.answer_is == "fact" or (
            was.answer_is == "unknown" and await self._adviser.is_question()
        )
        reason = "It ended as the first run did."
        if likeness != "same" and (was.acts or not is_fact):
            is_task = was.acts or any(leg.entries or leg.checked is not None for leg in self._plan.route.legs)
            met = await self._adviser.is_met(page, is_task=is_task, has_same_words=likeness == "says more")
            if met is None:
                return await self._unlike(page, around)
            self._changes.repaired(end, "differs from the first run's", "the goal is met", met)
            reason = f"It ended otherwise than the first run, but the goal is met (p={met:.2f})."
        if is_fact:
            return await self._fact(page, around)
        return Finish("done", reason, self._what_it_says(around) or None)

    async def _fact(self, page: GuardedObservation, around: Surroundings) -> Finish:
        """Any change to the page may have made another passage the answer, as a newer release does."""
        if not self._plan.swap.changed and around.text_digest == self._was.text:
            texts = (Passage(text).text for text in shortlist(around.seen, self._goal))
            if passage := next((text for text in texts if text == self._was.answer), None):
                return Finish("done", f"{endings.ANSWERS}, on a page that has not changed.", passage)
        found = await self._adviser.passage(page)
        if found is None:
            return Finish("blocked", "No passage surely answers the question now; ask it with `s1a browse`.")
        passage, probability = found
        self._changes.repaired(len(self._plan.route.legs), "may have a new answer", "a passage", probability)
        return Finish("done", f"{endings.ANSWERS} (p={probability:.2f}).", passage)

    def _what_it_says(self, around: Surroundings) -> str:
        """The lines that the first run gave, as they read now; else the first new ones."""
        shape = self._plan.swap.shape
        lines = {shape(block.text): block.text for block in around.seen.blocks[:2000] if block.text}
        kept = []
        for line in (self._was.answer or "").splitlines():
            start = line.removesuffix("…")
            is_there = any(block.text.startswith(start) for block in around.seen.blocks)
            kept.append(line if is_there else lines.get(shape(line), ""))
        if kept and all(kept):
            return "\n".join(kept)
        news = [line for line in endings.news(around, self._before) if line != around.subject]
        return "\n".join(news[:_ANSWER_LINES])

    async def _unlike(self, page: GuardedObservation, around: Surroundings) -> Finish:
        refused = [one_line(one.name, 80) for one in around.seen.controls if one.invalid][:_ANSWER_LINES]
        if page.is_error:
            how = f"the site answered with HTTP {page.status}"
        elif refused:
            how = f"the form does not take what is in {await page.for_caller(', '.join(refused))}"
        elif len(self._downloads) < self._was.downloads:
            how = "no file was downloaded"
        elif said := " ".join(endings.news(around, self._before)[:2]):
            how = f'the page says "{await page.for_caller(said)}"'
        else:
            how = "the page says nothing new"
        return Finish(
            "blocked",
            f"Every step was taken, but it did not end as the first run did: {how}. Check before going on.",
        )
