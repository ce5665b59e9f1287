"""What a page means to a task, and how an action changed that: the state of the `progress` policy."""

from dataclasses import asdict, dataclass, field
from importlib import import_module
from typing import Any

from s1a.agent.page_change import compare, held_value, stateful_controls, steady_lines
from s1a.agent.page_noise import steady_address
from s1a.decisions.backends.rule import register_rule
from s1a.decisions.questions import Question
from s1a.rails.page import GuardedObservation
from s1a.runtime.observation import Observation


@dataclass(frozen=True)
class SemanticState:
    """Digests, which hold no page text and compare within one process only."""

    address: int
    controls: int
    """Form values, ticks and filters, open menus and tabs."""
    content: int
    """The lines in order, result counts among them, and any native dialog."""
    page: GuardedObservation = field(compare=False, repr=False)

    @property
    def key(self) -> tuple[int, int, int]:
        """Equal for two looks that differ only by noise, such as a clock or a cache buster."""
        return self.address, self.controls, self.content


async def semantic_state(page: GuardedObservation) -> SemanticState:
    return SemanticState(*await page.read(_digests), page)


async def describe_change(
    page: GuardedObservation, before: SemanticState, after: SemanticState, action: str, *, seen_before: bool
) -> dict[str, Any]:
    """The policy's `change`, screened. `page` is the look that `after` was made from."""
    change = await page.read_change(before.page, lambda old, new: compare(old, new, action))
    return {
        "action": action,
        "changed_anything": before.key != after.key,
        "back_at_earlier_state": seen_before and before.key != after.key,
        **asdict(change, dict_factory=lambda items: {name: value for name, value in items if value}),
    }


def _digests(seen: Observation) -> tuple[int, int, int]:
    controls = tuple(
        (held_value(each), each.checked, each.expanded, each.disabled) for each in stateful_controls(seen)
    )
    return hash(steady_address(seen.url)), hash(controls), hash((seen.dialog, *steady_lines(seen)))


@register_rule("progress")
def tracker_sees_progress(state: Any, question: Question) -> str:
    # By name, so that openJiuwen loads only when this baseline is asked for.
    rule = import_module("s1a.jiuwen.progress_rule")
    return "true" if rule.sees_progress(state["change"]) else "false"
