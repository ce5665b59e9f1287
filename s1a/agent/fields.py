"""A page's fields, the values on offer for them, and a value in the form that its field takes."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from s1a.agent import dates
from s1a.agent.view import View, Widget
from s1a.decisions.phrases import NUMBER_WORDS, shape, value_spans
from s1a.runtime.observation import Control

LEAVE = "leave it"

_MOST_FIELDS = 40
_TYPED_ROLES = ("textbox", "searchbox", "spinbutton")
_NAMED_CHARACTERS = 80


def takes_text(control: Control) -> bool:
    is_typed_list = control.role == "combobox" and control.input_type in ("text", "search", "textarea")
    return control.role in _TYPED_ROLES or is_typed_list or control.input_type in ("range", "file")


def form_of(control: Control) -> str:
    return f"{control.ref.rpartition('e')[0]}form{control.form}" if control.form else ""


def sends(control: Control) -> bool:
    return control.input_type in ("submit", "image") and bool(control.form)


def fields_of(view: View) -> dict[str, Widget]:
    """By a name that no other field on the page has."""
    named: dict[str, Widget] = {}
    for widget in [widget for widget in view.widgets if takes_text(widget.control)][:_MOST_FIELDS]:
        named[unused_name(field_name(widget), named)] = widget
    return named


def field_name(widget: Widget) -> str:
    control = widget.control
    name = widget.label if control.role == "radio" and widget.label else control.name
    return (name or control.hint or control.key or "unnamed field")[:_NAMED_CHARACTERS].strip(
        " :*"
    ) or "field"


def unused_name(name: str, taken: Mapping[str, Any]) -> str:
    return next(one for at in range(1, len(taken) + 2) if (one := name + f" ({at})" * (at > 1)) not in taken)


def describe_field(widget: Widget, view: View) -> dict[str, Any]:
    control = widget.control
    others = (other.control for other in view.widgets if other.position > widget.position)
    button = next((c for c in others if c.role == "button" and c.form == control.form and c.name), None)
    facts = {
        "name": control.name,
        "role": control.role,
        "type": control.input_type,
        "hint": control.hint,
        "key": control.key,
        "label": widget.label,
        "holds": (control.value or "")[:200],
        "required": is_required(widget),
        "region": control.region,
        "form": form_of(control),
        "button": button and button.name,
    }
    return {key: fact for key, fact in facts.items() if fact}


def is_required(widget: Widget) -> bool:
    name = widget.control.name.lower().rstrip(": ")
    return widget.control.required or name.endswith(("*", "(required)")) or name.startswith("* ")


def value_options(
    goal: str, given: Mapping[str, str], files: Sequence[Path], view: View
) -> dict[str, dict[str, str] | None]:
    """Everything that could be entered, with its source. Only a chat model can add to it."""
    options: dict[str, dict[str, str] | None] = {goal[start:end]: None for start, end in value_spans(goal)}
    texts = [
        (field_name(w), w.control.value) for w in view.widgets if takes_text(w.control) and w.control.value
    ]
    for label, text in [*view.pairs, *texts[:3]]:
        if text not in options and text not in given.values():
            options[text] = {"on the page as": label}
    options |= {path.name: {"file": path.name} for path in files if path.name not in options}
    options |= {text: {"given as": name} for name, text in given.items()}
    return {text: source for text, source in options.items() if text.strip() and text != LEAVE}


def as_taken(value: str, widget: Widget) -> str:
    control = widget.control
    if control.input_type == "date":
        day = dates.parse_date(value)
        return day.isoformat() if day else value
    if control.input_type == "time":
        clock = dates.parse_time(value)
        return clock.strftime("%H:%M") if clock else value
    if control.role in ("spinbutton", "slider"):
        number = re.search(r"-?\d[\d,]*(?:\.\d+)?", NUMBER_WORDS.get(value.lower(), value))
        return number[0].replace(",", "") if number and shape(value) != "secret" else value
    return dates.in_pattern(value, f"{control.hint} {control.name} {widget.row}", control.value or "")


def holds(widget: Widget, value: str) -> bool:
    held = (widget.control.value or "").strip()
    day = dates.parse_date(value)
    is_same_day = day is not None and day in (dates.parse_date(held), dates.parse_date(held, day_first=True))
    return held in (value.strip(), as_taken(value, widget)) or is_same_day


def missing(view: View, sender: Control) -> list[Widget]:
    """The fields of the sender's form that need a value and have none."""
    form = [widget for widget in view.widgets if form_of(widget.control) == form_of(sender)]
    typed = [widget for widget in form if takes_text(widget.control)]
    chosen = {widget.control.key for widget in form if widget.control.checked}
    empty: dict[str, Widget] = {}
    for widget in form if sender.form else ():
        control = widget.control
        is_login = len(typed) <= 2 and any(other.control.input_type == "password" for other in typed)
        if control.role in ("radio", "checkbox"):
            is_empty = not control.checked and not (control.role == "radio" and control.key in chosen)
        else:
            is_empty = not control.filled and bool(takes_text(control) or control.options)
        if is_empty and (is_required(widget) or control.invalid or (is_login and widget in typed)):
            empty.setdefault(field_name(widget), widget)
    return list(empty.values())
