"""A page's fields, the values on offer for them, and a value in the form that its field takes."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from s1a.agent import dates
from s1a.agent.view import View, Widget
from s1a.decisions.phrases import NUMBER_WORDS, quotations, value_spans
from s1a.runtime.observation import Control

LEAVE = "leave it"

_MOST_FIELDS = 60
_TYPED_ROLES = ("textbox", "searchbox", "spinbutton")
_NUMERIC_TYPES = ("date", "datetime-local", "time", "month", "week", "number", "range")
_NAMED_CHARACTERS = 80
_REPLACEMENT = re.compile(
    r"\b(?:replace|swap|change) (?:the (?P<named>word|phrase|typo) )?(?P<part>.{1,200}?) (?:with|for|by|to) "
    r"(?:the (?:word|phrase) )?",
    re.IGNORECASE,
)
_APPENDING = re.compile(
    r"\bappend|\b(?:at|to) the (?:end|bottom)\b|\badd the (?:line|sentence)\b", re.IGNORECASE
)
_QUOTES = "\"'“”‘’"
_LONE_WORD = re.compile(r"[\w-]+(?=[.,;]?$|[.,;] | (?:and|then|in|on) )")
_NUMBER = re.compile(r"[$€£]?(-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)(?:%| [^\W\d]+)?")


def takes_text(control: Control) -> bool:
    is_typed_list = control.role == "combobox" and control.input_type in ("text", "search", "textarea")
    return control.role in _TYPED_ROLES or is_typed_list or control.input_type in ("range", "file")


def is_search_box(control: Control) -> bool:
    is_marked = control.role == "searchbox" or control.region == "search" or control.key in ("q", "query")
    is_named = "search" in f"{control.name} {control.key}".lower().replace("research", "")
    return control.input_type in ("text", "search") and not control.disabled and (is_marked or is_named)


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
        "type": control.input_type.replace("datetime-local", "date"),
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
        if text not in options and text not in given.values() and "{{" not in text:
            options[text] = {"on the page as": label}
    options |= {path.name: {"file": path.name} for path in files if path.name not in options}
    options |= {text: {"given as": name} for name, text in given.items()}
    return {text: source for text, source in options.items() if text.strip() and text != LEAVE}


def can_take(value: str, widget: Widget) -> bool:
    """Whether the browser would let such a value into the field at all."""
    kind, taken = widget.control.input_type, as_taken(value, widget)
    if kind == "file":
        return "." in value or "/" in value
    has_digit = any(map(str.isdigit, taken))
    return kind not in _NUMERIC_TYPES or has_digit or "{{" in value


def as_taken(value: str, widget: Widget) -> str:
    control = widget.control
    if control.input_type == "date":
        day = dates.parse_date(value)
        return day.isoformat() if day else value
    if control.input_type == "datetime-local":
        moment = dates.parse_moment(value)
        return moment.strftime("%Y-%m-%dT%H:%M") if moment else value
    if control.input_type == "time":
        clock = dates.parse_time(value)
        return clock.strftime("%H:%M") if clock else value
    if control.role in ("spinbutton", "slider"):
        number = _NUMBER.fullmatch(NUMBER_WORDS.get(value.lower(), value))
        return number[1].replace(",", "") if number else value
    return dates.in_pattern(value, _hints(widget), control.value or "")


def replaced_part(goal: str, widget: Widget) -> str:
    """The words that the goal wants swapped inside a longer text, as in: replace the word A with B."""
    found = _replacement(goal, widget)
    return found["part"].strip(_QUOTES) if found else ""


def replacing_part(goal: str, widget: Widget) -> str:
    """What is to stand there instead: the quotation that follows, or the word that follows a single word."""
    found = _replacement(goal, widget)
    if found is None:
        return ""
    quoted = (goal[start:end] for start, end in quotations(goal) if start == found.end() + 1)
    word = None if " " in found["part"] else _LONE_WORD.match(goal, found.end())
    return next(quoted, word[0] if word else "")


def _replacement(goal: str, widget: Widget) -> re.Match[str] | None:
    held = widget.control.value or ""
    for found in _REPLACEMENT.finditer(goal) if widget.control.input_type == "textarea" and held else ():
        part = found["part"].strip(_QUOTES)
        if (found["named"] or part in held) and part != held.strip():
            return found
    return None


def lacks_replaced_part(goal: str, widget: Widget) -> bool:
    """The goal quotes words to swap and this text lacks them, so it is not the text that is meant."""
    held = widget.control.value if widget.control.input_type == "textarea" else ""
    parts = [found["part"] for found in _REPLACEMENT.finditer(goal)]
    quoted = [part.strip(_QUOTES) for part in parts if part[0] in _QUOTES and part[-1] in _QUOTES]
    return bool(held and quoted) and not any(part in (held or "") for part in quoted)


def only_adds(goal: str) -> bool:
    """Whether its own words, outside quotations, say to put something after a text."""
    for start, end in reversed(quotations(goal)):
        goal = goal[:start] + goal[end:]
    return _APPENDING.search(goal) is not None


def holds(widget: Widget, value: str) -> bool:
    held = (widget.control.value or "").strip()
    day = dates.parse_date(value)
    is_same_day = day is not None and day == dates.parse_date(
        held, day_first=dates.is_day_first(_hints(widget))
    )
    return held in (value.strip(), as_taken(value, widget)) or is_same_day


def _hints(widget: Widget) -> str:
    return f"{widget.control.hint} {widget.control.name} {widget.row}"


def missing(view: View, sender: Control) -> list[Widget]:
    """The fields of the sender's form that need a value and have none."""
    form = [widget for widget in view.widgets if form_of(widget.control) == form_of(sender)]
    typed = [widget for widget in form if takes_text(widget.control)]
    chosen = {widget.control.key for widget in form if widget.control.checked}
    empty: dict[str, Widget] = {}
    for widget in form:
        control = widget.control
        is_login = (
            bool(sender.form)
            and len(typed) <= 2
            and any(other.control.input_type == "password" for other in typed)
        )
        if control.role in ("radio", "checkbox"):
            is_empty = not control.checked and not (control.role == "radio" and control.key in chosen)
        else:
            is_empty = not control.filled and bool(takes_text(control) or control.options)
        if is_empty and (is_required(widget) or control.invalid or (is_login and widget in typed)):
            empty.setdefault(field_name(widget), widget)
    return list(empty.values())
