"""Asks the `field-value` policy what belongs in each field of a page, in one request."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from s1a.agent import dates, fields
from s1a.agent.journal import Journal
from s1a.agent.moves import Assignment, Move
from s1a.agent.view import View, Widget
from s1a.decisions.answers import ChoiceAnswer
from s1a.decisions.backends.rule import register_rule
from s1a.decisions.model import DecisionModel
from s1a.decisions.phrases import quotations, stems, value_spans
from s1a.decisions.questions import Question
from s1a.runtime.observation import Control

_SURE = 0.8
_LEFT_OVER = 0.1
_RENAMING = re.compile(r"\bre(?:name|title) (?P<old>.+?) (?:to|as) (?P<new>.+?)[.!?]?$", re.IGNORECASE)
_PASSWORD = re.compile(r"pass(?:word|code|phrase)", re.IGNORECASE)
_ABOUT_ACCESS = re.compile(
    r"\{\{| / |\b(?:pass|pw|log ?[io]n|log\w* (?:\w+ )?[io]n|sign|account|user|pin\b|secret|code"
    r"|key|token|credential|regist|join|auth|unlock|(?:me|us) in)",
    re.IGNORECASE,
)
_SAID_PASSWORD = re.compile(rf"{_PASSWORD.pattern}(?: is| to|:)? [\"'“‘]?([^\s\"'”’]+)", re.IGNORECASE)


async def assign_values(
    model: DecisionModel, journal: Journal, files: Sequence[Path], *, insists: bool = False
) -> dict[str, Assignment]:
    """By ref. With `insists`, each field gets its likeliest value, however unlikely."""
    view = journal.view
    assert view is not None
    named = _in_reach(fields.fields_of(view))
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
    assigned, file_names = {}, {path.name for path in files}
    listed = {option.casefold() for widget in view.widgets for option in widget.control.options}
    titled = set(stems(" ".join([view.title, *view.headings[:1]])))
    for key, widget in zip(questions, named.values(), strict=True):
        answer = answers.of(key, ChoiceAnswer)
        # A word that one of the page's lists offers is more likely meant for that list.
        best = max(
            options, key=lambda text: answer.probabilities[text] / (1 + 3 * (text.casefold() in listed))
        )
        if insists:  # the name of the site is on all its pages
            best = max(
                options,
                key=lambda text: answer.probabilities[text] / (1 + 9999 * (set(stems(text)) <= titled)),
            )
        # Overlapping stretches share the probability of the one that is right.
        probability = 1 - answer.probabilities[fields.LEAVE]
        if swapped := fields.replacing_part(journal.goal, widget):
            best, probability = swapped, max(probability, _SURE)
        # A search goes into the address, and from there into logs and other sites' hands.
        would_show_secret = fields.is_search_box(widget.control) and _is_secret(best, journal)
        is_likely = insists or probability >= policy.threshold("offer", answer.backend)
        is_possible = fields.can_take(best, widget) or best in journal.given.values() or best in file_names
        is_stray_password = widget.control.input_type == "password" and not _may_hold_password(journal)
        if is_likely and is_possible and not would_show_secret and not is_stray_password:
            assigned[widget.control.ref] = Assignment(_whole(best, journal.goal, widget), probability)
    if insists:
        return assigned
    assigned |= _for_a_renaming(assigned, list(named.values()), list(options), journal.goal)
    assigned |= _for_a_named_search(assigned, list(named.values()), view, journal.goal)
    return _one_field_each(assigned, {widget.control.ref: widget.control for widget in named.values()})


async def left_over_for(widget: Widget, model: DecisionModel, journal: Journal) -> Move | None:
    """For a field that a form cannot go without: words of the goal that suit it and went nowhere else."""
    used = {stem for step in journal.steps for stem in stems(step.get("value", ""))}
    said = f" {' '.join(stems(journal.goal))} "
    if options := widget.control.options:
        own = {text: stems(text) for text in options if len(text) > 2}
        named = [text for text in own if f" {' '.join(own[text])} " in said and used.isdisjoint(own[text])]
        return Move("select", widget, option=named[0]) if len(named) == 1 else None
    found = (await assign_values(model, journal, (), insists=True)).get(widget.control.ref)
    if found is None or widget.control.input_type in ("password", "file") or used >= set(stems(found.value)):
        return None
    is_quoted = any(journal.goal[start:end] == found.value for start, end in quotations(journal.goal))
    return (
        Move("type", widget, found.value) if found.probability >= _LEFT_OVER / (1 + 4 * is_quoted) else None
    )


def _in_reach(named: dict[str, Widget]) -> dict[str, Widget]:
    """A dialog that the last step opened covers the page's other fields."""
    opened = {name: one for name, one in named.items() if one.is_new and one.control.region == "dialog"}
    return {name: one for name, one in named.items() if one.control.region == "dialog"} if opened else named


def _may_hold_password(journal: Journal) -> bool:
    return bool(journal.given or _ABOUT_ACCESS.search(journal.goal))


def _is_secret(value: str, journal: Journal) -> bool:
    """A placeholder, or what the user has called a password."""
    said = [found[1].rstrip(".,;:)") for found in _SAID_PASSWORD.finditer(journal.goal)]
    # "Password reset" is a topic: a password has a digit or a sign in it, unless it was given by name.
    secrets = [text for text in said if not text.isalpha()]
    secrets += [text for name, text in journal.given.items() if text and _PASSWORD.search(name)]
    return "{{" in value or any(secret and secret in value for secret in secrets)


def _for_a_renaming(
    assigned: Mapping[str, Assignment], typed: list[Widget], options: list[str], goal: str
) -> dict[str, Assignment]:
    """The field that holds the old name takes the new one, whatever its label says."""
    found = _RENAMING.search(goal)
    fitting = [w.control for w in typed if not fields.is_search_box(w.control)] if found else []
    if found is None or any(control.ref in assigned for control in fitting):
        return {}
    holders = [c for c in fitting if c.value and len(c.value) > 2 and c.value in found["old"]]
    new = found["new"].strip("\"'“”‘’")
    return {holders[0].ref: Assignment(new, _SURE)} if len(holders) == 1 and new in options else {}


def _for_a_named_search(
    assigned: Mapping[str, Assignment], typed: list[Widget], view: View, goal: str
) -> dict[str, Assignment]:
    """What would go to the site's box goes to the one field of a search that the goal names by its button."""
    sought = next(
        (
            assigned[w.control.ref]
            for w in typed
            if w.control.ref in assigned and fields.is_search_box(w.control)
        ),
        None,
    )
    for widget in typed if sought else ():
        is_alone = sum(other.control.form == widget.control.form for other in typed) == 1
        button = set(stems(fields.describe_field(widget, view).get("button", "")))
        is_named = len(button) > 1 and "search" in button and button <= set(stems(goal))
        if sought and is_alone and is_named and widget.control.ref not in assigned:
            return {widget.control.ref: sought}
    return {}


def _whole(value: str, goal: str, widget: Widget) -> str:
    """With the time that goes with a date, and without the apostrophe of "Acme Tools' address"."""
    if widget.control.input_type == "datetime-local":
        spans = (goal[start:end] for start, end in value_spans(goal))
        return max(
            (text for text in spans if value in text and dates.parse_moment(text)), key=len, default=value
        )
    is_owner = value.endswith(("s'", "s’")) and fields.is_search_box(widget.control)
    return value[:-1] if is_owner else value


def _one_field_each(
    assigned: dict[str, Assignment], controls: Mapping[str, Control]
) -> dict[str, Assignment]:
    """In a form, the same words go to a second field only on strong evidence, or to repeat a password."""

    def gives_way(ref: str, other: str) -> bool:
        mine, theirs = assigned[ref], assigned[other]
        if fields.is_search_box(controls[ref]) and controls[ref].form != controls[other].form:
            # The site's own box would take any words, so a field that was made for them comes first.
            is_shared = f" {theirs.value} " in f" {mine.value} "
            return is_shared and theirs.probability >= 0.5 and not fields.is_search_box(controls[other])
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
