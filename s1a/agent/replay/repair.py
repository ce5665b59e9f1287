"""Finds what has taken a missing control's place. Code narrows the choice, and the model must be sure."""

from dataclasses import dataclass

from s1a.agent.replay.asking import Adviser
from s1a.agent.replay.entries import arguments_for
from s1a.agent.replay.matching import is_renamed, matches, stand_ins
from s1a.agent.replay.plan import Plan
from s1a.agent.replay.route import Leg
from s1a.agent.replay.surroundings import Surroundings, icon_of
from s1a.rails.page import GuardedObservation
from s1a.runtime.observation import Control

_MOST_STAND_INS = 40


@dataclass(frozen=True)
class StandIn:
    control: Control
    name: str
    """Fit for a caller."""
    probability: float


class Repair:
    """Of step `at`, on one sight of the page. The controls in `barred` are a popup's or a challenge's."""

    def __init__(
        self, plan: Plan, at: int, adviser: Adviser, around: Surroundings, barred: frozenset[str]
    ) -> None:
        self._plan, self._adviser = plan, adviser
        self._leg, *self._later = plan.route.legs[at:]
        leg, swap = self._leg, plan.swap
        others = (matches(around, one.mark, swap) for one in self._later if one.mark and one.mark != leg.mark)
        barred |= {found[0].ref for found in others if len(found) == 1}
        if plan.text_of(leg):  # a field that has its value keeps it
            barred |= {made.ref for made in adviser.made}
        usable = [one for one in stand_ins(around, leg, swap) if one.ref not in barred]
        calls = {one.ref: arguments_for(leg, swap, around, one, plan.files) for one in usable}
        self.candidates = {one.ref: one for one in usable if calls[one.ref] is not None}
        self._option = next((call["values"][-1] for call in calls.values() if call and "values" in call), "")

    async def stand_in(self, page: GuardedObservation, step: str) -> StandIn | None:
        picked = await self._pick(page, step, list(self.candidates)[:_MOST_STAND_INS])
        if picked is None:
            return None
        control, mark, swap = self.candidates[picked[0]], self._leg.mark, self._plan.swap
        if not await page.is_clean(control.name, control.hint):
            return None
        name = await page.for_caller(icon_of(control) or control.name or control.role)
        if mark and is_renamed(control, self._leg, swap):
            was = await page.for_caller(mark.icon or swap.text(mark.name, mark.named_for))
            is_alike = (
                self._adviser.could_mean(was, control.role, name)
                if self._leg.tool == "browser_click"
                else self._adviser.asks_the_same(was, name)
            )
            if not await is_alike:
                return None
        return StandIn(control, name, picked[1])

    async def _pick(self, page: GuardedObservation, step: str, refs: list[str]) -> tuple[str, float] | None:
        leg, text = self._leg, self._plan.text_of(self._leg)
        if leg.tool not in ("browser_type", "browser_file_upload"):
            return await self._adviser.control_for(page, await page.for_caller(step), refs, self._option)
        if not text:  # Enter, in the field that was just typed in
            return next(((made.ref, 1.0) for made in self._adviser.made[-1:] if made.ref in refs), None)
        waiting = {
            await self._label(page, one): self._plan.text_of(one)
            for one in [*self._later, leg]
            if one.tool == leg.tool
        }
        renamed = {ref: is_renamed(self.candidates[ref], leg, self._plan.swap) for ref in refs}
        return await self._adviser.field_for(
            page, text, renamed, {name: one for name, one in waiting.items() if one}
        )

    async def _label(self, page: GuardedObservation, leg: Leg) -> str:
        return (await page.for_caller(leg.mark.name if leg.mark else "")).strip(" :*") or "field"
