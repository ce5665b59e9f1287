"""A step's decisions as panels of probability bars."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from typing import Any

from s1a.report.records import Fields, Record, fields_of, words_of
from s1a.report.spending import policies_of
from s1a.report.wording import clip, facts

_BARS = 5
_MOST_PANELS = 12
_NAMED_ITEM = re.compile(r"Look only at `(\w+)\.(\w+)`\.\s*")
_OUTCOMES = {"true": "yes", "false": "no"}


@dataclass(frozen=True)
class Bar:
    label: str
    probability: float
    about: str = ""
    is_marked: bool = False


@dataclass
class Panel:
    policy: str
    question: str
    bars: list[Bar] = field(default_factory=list)
    left_out: int = 0
    is_uncalibrated: bool = False
    error: str = ""
    state: list[tuple[str, str]] = field(default_factory=list)
    """What the model was shown."""
    is_choice: bool = False
    asks: str = ""
    """A yes/no question in a word, such as `unsafe`."""

    @property
    def is_taken(self) -> bool:
        return any(bar.is_marked for bar in self.bars)


@dataclass(frozen=True)
class Asked:
    """One question of a decision, with its answer."""

    key: str
    question: Fields
    answer: Fields
    item: Fields
    """The one of many items or passages that it is about, if any."""

    @property
    def policy(self) -> str:
        return self.question.text("policy") or "question"

    @property
    def chances(self) -> dict[str, float]:
        return {name: min(1, max(0, p)) for name, p in self.answer.part("probabilities").numbers().items()}

    @property
    def likeliest(self) -> tuple[str, float]:
        return max(self.chances.items(), key=lambda pair: pair[1], default=("", 0))

    @property
    def wording(self) -> str:
        nested = self.question.part("instructions")
        return clip(_NAMED_ITEM.sub("", nested.text("question") or self.question.text("instructions")), 800)


def asked_in(decision: Record) -> Iterator[Asked]:
    questions, answers, state = (decision.part(name) for name in ("questions", "answers", "state"))
    for key in questions.raw:
        question = questions.part(key)
        named = _NAMED_ITEM.match(question.text("instructions"))
        item = state.part(named[1]).part(named[2]) if named else Fields()
        if about_field := question.part("instructions").text("field"):
            item = Fields({"name": about_field})
        yield Asked(key, question, answers.part(key), item)


def panels_of(decisions: Sequence[Record], taken: str, probability: float | None) -> list[Panel]:
    """The panel that led to the action comes first. `taken` and `probability` are that action's."""
    panels: list[Panel] = []
    about_items: dict[str, list[Asked]] = {}
    for decision in decisions:
        if error := decision.text("error"):
            panels.append(Panel(" + ".join(policies_of(decision)), "", error=clip(error, 600)))
            continue
        state = state_facts(decision.raw.get("state"))
        for asked in asked_in(decision):
            if asked.policy == "injection" and "before" in asked.item.raw:
                continue  # asks only how far a span reaches, which its note shows
            if asked.item:
                about_items.setdefault(asked.policy, []).append(asked)
            else:
                panels.append(_of_options(asked, taken, probability, state))
    panels += [_of_items(many, taken) for many in about_items.values()]
    panels.sort(key=lambda panel: (not panel.error, not panel.is_taken, not panel.is_choice))
    return panels[:_MOST_PANELS]


def state_facts(state: Any, limit: int = 600) -> list[tuple[str, str]]:
    return facts(state if isinstance(state, dict) else {"state": state}, limit)


def outcome_name(name: str, levels: Sequence[Any] = ()) -> str:
    by_number = {str(at): f"{at}: {words_of(level).partition(':')[0]}" for at, level in enumerate(levels)}
    return clip(by_number.get(name) or _OUTCOMES.get(name, name), 160)


def _of_options(asked: Asked, taken: str, probability: float | None, state: list[tuple[str, str]]) -> Panel:
    chances, kind, criteria = asked.chances, asked.question.text("type"), asked.question.part("criteria")
    marked = _option_taken(chances, taken, probability) if kind == "choice" else None
    shown = (
        ["true"]
        if kind == "noul" and "true" in chances
        else nlargest(_BARS, chances, key=chances.__getitem__)
    )
    if marked is not None and marked not in shown:
        shown[-1] = marked
    if kind == "score":
        shown = [name for name in chances if name in shown]
    levels = asked.question.listed("criteria")
    bars = [
        Bar(
            outcome_name(name, levels),
            chances[name],
            _about(criteria, name) * (kind == "choice"),
            name == marked,
        )
        for name in shown
    ]
    return Panel(
        asked.policy,
        asked.wording,
        bars,
        left_out=0 if kind == "noul" else len(chances) - len(bars),
        is_uncalibrated=asked.answer.raw.get("calibrated") is False,
        state=state,
        is_choice=kind == "choice",
        asks=clip(asked.key, 30) if kind == "noul" and asked.key not in f"question {asked.policy}" else "",
    )


def _option_taken(chances: dict[str, float], taken: str, probability: float | None) -> str | None:
    """An agent need not take the likeliest option; the log ties the two by the probability."""
    equal = [name for name, p in chances.items() if p == probability]
    named = [name for name in equal if name == taken] or [name for name in equal if taken and taken in name]
    return named[0] if named else equal[0] if len(equal) == 1 else None


def _about(criteria: Fields, name: str) -> str:
    description = criteria.raw.get(name)
    if described := fields_of(description):
        has_twin = name.endswith(")")  # then only its surroundings tell it from the other
        parts = map(described.text, ("text", *("row", "card") * has_twin, "address"))
        return clip(next(filter(None, parts), ""), 160)
    return "" if name == "none of these" else clip(words_of(description), 160)


def _of_items(many: Sequence[Asked], taken: str) -> Panel:
    """A bar for each item, with the answer that it got."""
    bars = []
    for asked in many:
        name = next(filter(None, map(asked.item.text, ("name", "text", "icon", "title"))), "(no words)")
        is_yes_no = asked.question.text("type") == "noul"
        outcome, probability = ("", asked.chances.get("true", 0)) if is_yes_no else asked.likeliest
        label = f"{clip(name, 50)} → {clip(outcome, 80)}" if outcome else clip(name, 90)
        is_taken = asked.policy == "popup-button" and name == taken
        bars.append(Bar(label, probability, is_marked=is_taken))
    shown = nlargest(_BARS, bars, key=lambda bar: (bar.is_marked, bar.probability))
    is_uncalibrated = any(asked.answer.raw.get("calibrated") is False for asked in many)
    return Panel(many[0].policy, many[0].wording, shown, len(bars) - len(shown), is_uncalibrated)
