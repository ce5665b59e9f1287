"""Everything that could be done next on a page, described for the `pick` policy."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any
from urllib.parse import urlsplit

from s1a.agent import dates, fields
from s1a.agent.view import View, Widget
from s1a.decisions.phrases import shape, stems, value_spans

_TICKED_ROLES = ("checkbox", "switch", "menuitemcheckbox")
_NAME_CHARACTERS = 120
_MOST_MOVES = 230
_PLAIN_OPTIONS = 15


@dataclass(frozen=True)
class Assignment:
    value: str
    probability: float


@dataclass(frozen=True)
class Move:
    deed: str
    """click, type, append, select, tick, untick, upload, enter, scroll, back or accept."""
    widget: Widget | None = None
    value: str = ""
    """What is entered; for a click, the goal's words that the control stands for."""
    option: str = ""
    fit: float = 0
    replaces: str = ""
    """The part of a field's text that gives way, if not all of it."""

    @property
    def is_entry(self) -> bool:
        return self.deed in ("type", "append", "select", "tick", "untick", "upload")

    @property
    def submits(self) -> bool:
        return self.deed == "enter" or (
            self.deed == "click" and bool(self.widget and fields.sends(self.widget.control))
        )

    def __str__(self) -> str:
        if self.widget is None:
            return {"scroll": "scroll down", "back": "go back"}.get(self.deed, f'{self.deed} "{self.option}"')
        control = self.widget.control
        name = (icon_of(self.widget) or control.name)[:_NAME_CHARACTERS]
        if self.deed in ("type", "append", "select", "upload"):
            what = (self.option or self.value)[:_NAME_CHARACTERS]
            return f'{self.deed} "{what}" in "{fields.field_name(self.widget)}"'
        return f'press Enter in "{name}"' if self.deed == "enter" else f'{self.deed} {control.role} "{name}"'

    def facts(self) -> dict[str, Any]:
        """What it is, wherever it stands in the task."""
        if self.widget is None:
            return {"do": self.deed, "name": self.option} if self.option else {"do": self.deed}
        widget, control = self.widget, self.widget.control
        facts = {
            "do": self.deed,
            "role": control.role,
            "name": "" if self.deed == "enter" else (control.name or control.hint)[:_NAME_CHARACTERS],
            "icon": icon_of(widget),
            "type": control.input_type,
            "value": self.value or self.option,
            "replaces": self.replaces,
            "label": widget.label,
            "row": widget.row,
            "card": widget.card,
            "address": _short_address(control.href),
            "result": widget.result,
            "state": _state(widget),
            "submits": self.submits,
        }
        return {key: fact for key, fact in facts.items() if fact}


def icon_of(widget: Widget) -> str:
    """The markup's words for a control that shows no letters, unless it shows a sign such as "+"."""
    control = widget.control
    is_sign = 0 < len(control.name) <= 3 and not any(char.isalnum() for char in control.name)
    return (
        control.hint
        if control.role in ("button", "link") and not is_sign and control.input_type != "file"
        else ""
    )


def possible_moves(view: View, goal: str, assigned: Mapping[str, Assignment]) -> list[Move]:
    """`assigned` gives, by ref, the value that belongs in a field."""
    if view.confirmation is not None:
        return [Move("accept", option=view.confirmation)]
    spans = [goal[start:end] for start, end in value_spans(goal)]
    moments = sorted((text for text in spans if shape(text) in ("date", "time")), key=lambda text: -len(text))
    wanted = wanted_day(view, assigned, moments)
    moves = [
        move
        for widget in view.widgets
        for move in _moves_on(widget, goal, assigned.get(widget.control.ref), moments)
    ]
    if wanted and _months_ahead(view, wanted[1]) == 0:
        days = [
            at
            for at, move in enumerate(moves)
            if move.widget and move.widget.control.name == str(wanted[1].day)
        ]
        # A month's grid begins with the last days of the one before, and ends with the first of the next.
        for at in days[-1:] if wanted[1].day > 15 else days[:1]:
            moves[at] = Move("click", moves[at].widget, wanted[0])
    if len(moves) > _MOST_MOVES:
        said = set(stems(goal))
        moves = [m for m in moves if m.deed != "select" or m.value or said.intersection(stems(m.option))]
        moves = [move for at, move in enumerate(moves) if at < _MOST_MOVES or move.submits]
    return moves + [Move("scroll")] * view.goes_on_below


def wanted_day(view: View, assigned: Mapping[str, Assignment], moments: list[str]) -> tuple[str, date] | None:
    """While a calendar is open: the date that no field holds yet, in the goal's words and as a date."""
    by_ref = {widget.control.ref: widget for widget in view.widgets}
    pending = [
        one.value
        for ref, one in assigned.items()
        if ref in by_ref and not fields.holds(by_ref[ref], one.value)
    ]
    for text in (pending if assigned else moments) if view.month else ():
        if day := dates.parse_date(text):
            return text, day
    return None


def wanted_month(view: View, goal: str, assigned: Mapping[str, Assignment]) -> str:
    spans = sorted(
        (goal[start:end] for start, end in value_spans(goal) if view.month), key=lambda text: -len(text)
    )
    wanted = wanted_day(view, assigned, spans)
    ahead = _months_ahead(view, wanted[1]) if wanted else 0
    return "later" if ahead > 0 else "earlier" if ahead < 0 else ""


def _months_ahead(view: View, day: date) -> int:
    return 12 * (day.year - int(view.month[-4:])) + day.month - (dates.month_number(view.month) or 0)


def _moves_on(widget: Widget, goal: str, assigned: Assignment | None, moments: list[str]) -> Iterator[Move]:
    control = widget.control
    if control.options:
        chosen = f", {control.value}, "
        for at, option in enumerate(control.options):
            meant = _moment_meant(option, widget, moments)
            if (
                option
                and f", {option}, " not in chosen
                and (meant or at < _PLAIN_OPTIONS or option[0].isdigit())
            ):
                yield Move("select", widget, meant, option)
    elif control.role in _TICKED_ROLES:
        yield Move("untick" if control.checked else "tick", widget)
    elif control.role == "radio":
        yield from (
            [] if control.checked else [Move("tick", widget, _moment_meant(control.name, widget, moments))]
        )
    elif not fields.takes_text(control):
        yield Move("click", widget, _moment_meant(control.name, widget, moments, in_parts=False))
    elif assigned is None or fields.holds(widget, assigned.value) or fields.lacks_replaced_part(goal, widget):
        yield from [] if control.input_type == "file" else [Move("click", widget)]
    else:
        deed = "click" if control.readonly else "upload" if control.input_type == "file" else "type"
        part = fields.replaced_part(goal, widget)
        may_append = deed == "type" and not part and control.input_type == "textarea" and control.filled
        if not (may_append and fields.only_adds(goal)):  # overwriting would lose the text
            yield Move(deed, widget, assigned.value, fit=assigned.probability, replaces=part)
        if may_append:
            yield Move("append", widget, assigned.value, fit=assigned.probability)


def _moment_meant(text: str, widget: Widget, moments: list[str], *, in_parts: bool = True) -> str:
    """The goal's date or time that this option is, or is the day, month or year of."""
    for moment in moments:
        day, clock = dates.parse_date(moment), dates.parse_time(moment)
        if (clock and clock == dates.parse_time(text)) or (day and day == dates.parse_date(text)):
            return moment
        if day and in_parts and len(options := widget.control.options) >= 12:
            numbers = sum(option.isdigit() for option in options)
            part = day.year if len(text) == 4 else day.day if numbers >= 28 else day.month
            if (
                int(text) == part
                if text.isdigit()
                else text.isalpha() and dates.month_number(text) == day.month
            ):
                return moment
    return ""


def _state(widget: Widget) -> str:
    control = widget.control
    if control.expanded is not None and not (control.role == "tab" and control.checked):
        return "expanded" if control.expanded else "collapsed"
    return (
        "read-only"
        if control.readonly
        else "selected"
        if control.checked and control.role != "checkbox"
        else ""
    )


def _short_address(href: str | None) -> str:
    """Empty for a link that stays on its page."""
    try:
        parts = urlsplit(href or "")
    except ValueError:
        return ""
    if parts.scheme not in ("http", "https", "file") or (href or "").endswith("#"):
        return ""
    return f"{parts.path}{'?' * bool(parts.query)}{parts.query}"[-_NAME_CHARACTERS:]
