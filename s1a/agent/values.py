"""Asks the `field-value` policy what belongs in each field of a page, in one request."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from s1a.agent import fields
from s1a.agent.journal import Journal
from s1a.agent.moves import Assignment
from s1a.decisions.answers import ChoiceAnswer
from s1a.decisions.backends.rule import register_rule
from s1a.decisions.model import DecisionModel
from s1a.decisions.phrases import stems
from s1a.decisions.questions import Question
from s1a.runtime.observation import Control

_SURE = 0.8


async def assign_values(
    model: DecisionModel, journal: Journal, files: Sequence[Path], *, insists: bool = False
) -> dict[str, Assignment]:
    """By ref. With `insists`, each field gets its likeliest value, however unlikely."""
    view = journal.view
    assert view is not None
    named = fields.fields_of(view)
    options = fields.value_options(journal.goal, journal.given, files, view)
    if not named or not options:
        return {}
    policy = model.policies.get("field-value")
    question = policy.question(options)
    state = journal.state() | {
        "fields": {name: fields.describe_field(one, view) for name, one in named.items()}
    }
    questions = {
        f"value {at}": replace(question, instructions={"question": question.instructions, "field": name})
        for at, name in enumerate(named)
    }
    answers = await model.decide(state, questions)
    assigned = {}
    listed = {option.casefold() for widget in view.widgets for option in widget.control.options}
    for key, widget in zip(questions, named.values(), strict=True):
        answer = answers.of(key, ChoiceAnswer)
        # A word that one of the page's lists offers is more likely meant for that list.
        best = max(
            options, key=lambda text: answer.probabilities[text] / (1 + 3 * (text.casefold() in listed))
        )
        # Overlapping stretches share the probability of the one that is right.
        probability = 1 - answer.probabilities[fields.LEAVE]
        # A search goes into the address, and from there into logs and other sites' hands.
        would_show_secret = "{{" in best and fields.is_search_box(widget.control)
        if not would_show_secret and (insists or probability >= policy.threshold("offer", answer.backend)):
            assigned[widget.control.ref] = Assignment(best, probability)
    if insists:
        return assigned
    return _one_field_each(assigned, {widget.control.ref: widget.control for widget in named.values()})


def _one_field_each(
    assigned: dict[str, Assignment], controls: Mapping[str, Control]
) -> dict[str, Assignment]:
    """In a form, the same words go to a second field only on strong evidence, or to repeat a password."""

    def gives_way(ref: str, other: str) -> bool:
        mine, theirs = assigned[ref], assigned[other]
        is_repeat = controls[ref].input_type == controls[other].input_type == "password"
        is_rival = controls[ref].form == controls[other].form and f" {mine.value} " in f" {theirs.value} "
        return is_rival and not is_repeat and mine.probability < min(theirs.probability, _SURE)

    return {ref: one for ref, one in assigned.items() if not any(gives_way(ref, other) for other in assigned)}


@register_rule("field-value")
def words_after_the_label(state: Any, question: Question) -> str:
    """The value given under the field's name, or the word or quotation that follows that name in the goal."""
    asked = question.instructions
    label = stems(asked["field"] if isinstance(asked, Mapping) else state["field"])
    for name, value in (state.get("values") or {}).items():
        if stems(name) == label and value in question.outcomes:
            return str(value)
    goal = state["goal"]
    after = (
        text
        for text in question.outcomes
        if text in goal and stems(goal[: goal.index(text)])[-1:] == label[-1:]
    )
    return next(after, fields.LEAVE)
