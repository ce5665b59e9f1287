"""A guard that does not read again what it let through in the run that is repeated."""

from collections.abc import Callable, Collection, Sequence
from typing import Self
from urllib.parse import unquote_plus

from s1a.agent.replay.plan import Plan
from s1a.decisions.model import DecisionModel
from s1a.rails.injection import InjectionGuard, Screened


class FamiliarGuard(InjectionGuard):
    def __init__(self, guard: InjectionGuard, is_familiar: Callable[[str], bool]) -> None:
        self._guard, self._is_familiar = guard, is_familiar

    @property
    def model(self) -> DecisionModel:
        return self._guard.model

    def using(self, model: DecisionModel) -> Self:
        return type(self)(self._guard.using(model), self._is_familiar)

    async def screen(self, texts: Sequence[str], *, task: str = "", quick: bool = False) -> list[Screened]:
        new = [text for text in texts if text and not self._is_familiar(text)]
        screened = await self._guard.screen(new, task=task, quick=quick) if new else []
        by_text = dict(zip(new, screened, strict=True))
        return [by_text.get(text) or Screened(text) for text in texts]


def familiar(plan: Plan, cleared: Collection[str]) -> Callable[[str], bool]:
    """Whether a text is one of those that were cleared, but for numbers and the user's own values."""
    longest = (
        2 * max(map(len, cleared), default=0) + 3 * sum(map(len, plan.swap.new.values())) + len(plan.url)
    )

    def shape(text: str) -> str:
        return plan.swap.shape(unquote_plus(text) if text.startswith("http") else text)

    shapes = {shape(plan.moved(text)) for text in cleared}
    return lambda text: len(text) <= longest and shape(text) in shapes
