"""The target's lead is page text too, so the guard reads it before a model does."""

from collections.abc import Callable

from s1a.decisions.model import DecisionModel
from s1a.rails.injection import InjectionGuard, Span
from s1a.rails.page import PageGuard
from s1a.rails.secrets import Secrets


def task_of(target: str) -> str:
    return f"Follow links to the article {target}."


async def screened_lead(
    picker: DecisionModel,
    guard: InjectionGuard | None,
    target: str,
    lead: str,
    on_quarantine: Callable[[Span], None] = lambda span: None,
) -> str:
    page_guard = PageGuard(
        guard,
        task=task_of(target),
        secrets=Secrets(),
        picker_is_embedded=picker.name == "local",
        on_quarantine=on_quarantine,
    )
    return (await page_guard.for_picker([lead]))[0]
