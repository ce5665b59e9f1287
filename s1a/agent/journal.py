"""What a task has done so far, and from that the state and options that its policies are asked with."""

from collections import Counter
from collections.abc import Hashable, Mapping
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from s1a.agent import fields
from s1a.agent.moves import Assignment, Move, icon_of, possible_moves, wanted_month
from s1a.agent.view import SURROUNDINGS, View, Widget
from s1a.decisions.phrases import quotations, stems
from s1a.decisions.text import flatten, words

_MOST_BUTTONS = 8
_TELLING = 40


class Journal:
    def __init__(self, goal: str, given: Mapping[str, str]) -> None:
        self.goal, self.given = goal, given
        self.plan = ""
        """A chat model's advice."""
        self.steps: list[dict[str, Any]] = []
        self.view: View | None = None
        self.last: Move | None = None
        self._earlier: Move | None = None
        self._before: View | None = None
        self._times: Counter[Hashable] = Counter()
        self._entered: dict[str, Move] = {}
        """By ref, the entries made since their form was last sent."""
        self._sent: set[Hashable] = set()
        self._last_sent: tuple[str, frozenset[str]] = "", frozenset()
        self._just_sent: set[Hashable] = set()
        """The last form and its entries, wherever the site shows them again, until a link is followed."""
        self._pressed: dict[str, list[Move]] = {}
        """By ref, the entries that stood when a script's button was pressed."""
        self._visited: set[str] = set()
        self._sought: set[str] = set()

    @property
    def instructions(self) -> str:
        return f"{self.goal} {self.plan}" if self.plan else self.goal

    @property
    def all_words(self) -> str:
        return " ".join([self.instructions, *(f'"{value}"' for value in self.given.values())])

    def note(self, move: Move) -> None:
        assert self.view is not None
        self.steps.append(move.facts() | ({"dialog": self.view.dialog_text} if _is_in_dialog(move) else {}))
        self._earlier, self.last, self._before = self.last, move, self.view

    def note_detour(self, link: Widget | None) -> None:
        """A link was tried on a guess. Unless the goal names it, it says nothing about the goal."""
        if link and (own := set(stems(link.control.name))) and own <= set(stems(self.goal)):
            self.note(Move("click", link))
        else:
            self.last = None

    @property
    def is_in_vain_search(self) -> bool:
        """Whether the last step was a search that shows no result, and that can be undone."""
        has_results = any(widget.result for widget in self.view.widgets) if self.view else False
        return bool(self.last) and "query" in self.steps[-1] and not has_results and self._can_go_back()

    @property
    def has_sent(self) -> bool:
        """Whether the last step sent a form that may have changed something."""
        was_login = any(step.get("type") == "password" for step in self.steps[-3:])
        return bool(self.last and self.last.submits) and not was_login and not self.steps[-1].get("query")

    @property
    def has_entered(self) -> bool:
        """Whether anything but a search has been entered since logging in."""
        since = max(
            (at + 1 for at, step in enumerate(self.steps) if step.get("type") == "password"), default=0
        )
        return any(
            step["do"] in ("type", "select", "tick", "untick") and step.get("value") not in self._sought
            for step in self.steps[since:]
        )

    @property
    def unused_quotations(self) -> list[str]:
        """What the goal quotes, and neither a step nor the page has met."""
        met = "".join(stems(flatten([self.steps, self.state()["page"]])))
        quoted = (self.goal[start:end] for start, end in quotations(self.goal))
        return [
            text
            for text in quoted
            if len(text) > 2 and words(text) and "".join(stems(text))[:_TELLING] not in met
        ]

    def has_begun(self, sender: Widget) -> bool:
        """Whether anything was entered in this button's form, sent or not."""
        return bool(self._waiting(sender)) or self.is_form_back

    def saw(self, view: View, *, was_refused: bool = False, downloaded: bool = False) -> None:
        """Takes the page as it is now, and closes the last step's record if that is open."""
        before, move, self.view, self._before = self._before, self.last, view, None
        self._visited.add(view.url.partition("#")[0])
        if before is None or move is None:
            return
        if was_refused:
            self.steps.pop()
            self.last = self._earlier
            return
        if downloaded:
            effect = "downloaded a file"
        elif view.confirmation is not None:
            effect = "asked to confirm"
        elif view.url.partition("#")[0] != before.url.partition("#")[0] or _is_reloaded(before, view):
            effect = "opened another page"
        else:
            effect = (
                "nothing"
                if (view.marks, _values(view)) == (before.marks, _values(before))
                else "changed the page"
            )
        self.steps[-1]["effect"] = effect
        sought = [entry for entry in self._entered.values() if _is_query(entry, view.url)]
        # A list's own search box, which lies outside the form, does not make a search of it.
        if move.submits and any(_is_same_form(entry, move) for entry in sought):
            self.steps[-1]["query"] = True
            self._sought.update(entry.value for entry in sought)
        self._count(move, before)

    def state(self) -> dict[str, Any]:
        view = self.view
        assert view is not None
        controls = [widget.control for widget in view.widgets if widget.control.region not in SURROUNDINGS]
        buttons = [
            w for w in view.widgets if w.control.role == "button" and w.control.region not in SURROUNDINGS
        ]
        buttons.sort(key=lambda widget: (not widget.is_new, not fields.sends(widget.control)))
        waiting = {fields.form_of(w.control) for w in view.widgets if w.control.ref in self._entered}
        page = {
            "url": view.url,
            "title": view.title,
            "headings": list(view.headings),
            "news": list(view.news),
            "fields": _values(view),
            "buttons": list(dict.fromkeys(icon_of(w) or w.control.name[:40] for w in buttons))[
                :_MOST_BUTTONS
            ],
            "dialog": view.confirmation or view.dialog_text,
            "lists things": any(
                w.alike > 1 or w.control.name in view.headings
                for w in view.widgets
                if w.control.region not in SURROUNDINGS and (w.card or w.row)
            ),
            "search results": sum(bool(widget.result) for widget in view.widgets),
            "invalid fields": [control.name for control in controls if control.invalid],
            "new fields": sum(widget.is_new and fields.takes_text(widget.control) for widget in view.widgets),
            "entries wait to be sent": any(
                fields.sends(c) and fields.form_of(c) in waiting for c in controls
            ),
            "the form that was sent is still there": self.is_form_back,
        }
        state = {
            "goal": self.goal,
            "plan": self.plan,
            "values": dict(self.given),
            "page": {k: v for k, v in page.items() if v or k == "title"},
        }
        return {key: value for key, value in state.items() if value} | {"steps": [*map(dict, self.steps)]}

    @property
    def is_form_back(self) -> bool:
        """Whether a form with the fields of the one that was just sent is on the page."""
        view = self.view
        if not (view and self.last and self.last.submits and self._last_sent[1]) or "query" in self.steps[-1]:
            return False
        senders = (widget for widget in view.widgets if fields.sends(widget.control))
        return any(_form_key(view, sender)[1] == self._last_sent[1] for sender in senders)

    def options(self, assigned: Mapping[str, Assignment]) -> dict[str, tuple[Move, dict[str, Any]]]:
        """By name, each move that is still allowed and its description."""
        view = self.view
        assert view is not None
        moves = possible_moves(view, self.all_words, assigned)
        if self.last and view.confirmation is None:
            typed = self.last.widget.control if self.last.widget and self.last.deed == "type" else None
            if typed and typed.input_type != "textarea":
                moves += [Move("enter", one) for one in view.widgets if one.control.ref == typed.ref]
            if self._can_go_back():
                moves.append(Move("back"))
        month = wanted_month(view, self.all_words, assigned)
        options: dict[str, tuple[Move, dict[str, Any]]] = {}
        for move in moves:
            if not self._would_repeat(move, view):
                facts = move.facts() | self._standing(move, view) | ({"wanted month": month} if month else {})
                options[fields.unused_name(str(move), options)] = move, facts
        return options

    def _can_go_back(self) -> bool:
        """Only over links and searches, so that no form is sent again, and never off the first page."""
        depth = 0
        for step in self.steps:
            if step["do"] == "back":
                depth -= 1
            elif step.get("effect") == "opened another page":
                is_query = step.get("query", False)
                depth = depth + 1 if "address" in step or is_query else 0
        return depth > 0

    def may_send(self, move: Move) -> bool:
        """A form's own button, or a script's that stands after entries in its form and layer."""
        widget = move.widget
        if move.submits or widget is None or move.deed != "click" or widget.control.role != "button":
            return move.submits
        before = [entry.widget for entry in self._waiting(widget) if entry.widget]
        follows = all(one.layer == widget.layer and one.position < widget.position for one in before)
        return bool(before) and follows and widget.control.expanded is None and not widget.is_new

    def shows_form_of(self, move: Move, view: View) -> bool:
        assert self.view is not None
        assert move.widget is not None
        names = _form_key(self.view, move.widget)[1]
        return any(_form_key(view, one)[1] == names for one in view.widgets if one.control.role == "button")

    def _waiting(self, member: Widget) -> list[Move]:
        """The unsent entries of this control's form on the page as it is."""
        form, marks = fields.form_of(member.control), self.view.marks if self.view else ()
        entries = (entry for ref, entry in self._entered.items() if hash(ref) in marks)
        return [entry for entry in entries if entry.widget and fields.form_of(entry.widget.control) == form]

    def _count(self, move: Move, view: View) -> None:
        self._times[move_key(move, view)] += 1
        if move.widget is None or move.widget.control.href:
            self._just_sent = set()
        elif move.is_entry:
            self._entered[move.widget.control.ref] = move
        elif move.submits:
            form, self._last_sent = fields.form_of(move.widget.control), _form_key(view, move.widget)
            refs = [
                ref
                for ref, one in self._entered.items()
                if one.widget and fields.form_of(one.widget.control) == form
            ]
            entries = [self._entered.pop(ref) for ref in refs]
            self._sent |= {self._last_sent, *(move_key(entry, view) for entry in entries)}
            self._just_sent = {self._last_sent[1], *map(str, entries)} if entries else set()
        elif self.may_send(move):
            self._pressed[move.widget.control.ref] = self._waiting(move.widget)

    def _would_repeat(self, move: Move, view: View) -> bool:
        """A form goes once: what was sent is not entered again, and it is not sent again unchanged."""
        if move.widget is None:
            return False
        ref = move.widget.control.ref
        if (
            move.value in self._sought
            and fields.is_search_box(move.widget.control)
            and self._has_found(move.value, view)
        ):
            return move.is_entry
        if move.is_entry:
            earlier = self._entered.get(ref)
            is_again = earlier is not None and (earlier.value, earlier.option) == (move.value, move.option)
            return is_again or move_key(move, view) in self._sent or str(move) in self._just_sent
        if not move.submits:
            return ref in self._pressed and self._pressed[ref] == self._waiting(move.widget)
        if self._waiting(move.widget):
            return False
        key = _form_key(view, move.widget)
        return (
            key in self._sent or key[1] in self._just_sent
            if key[1]
            else self._times[move_key(move, view)] > 0
        )

    def _has_found(self, sought: str, view: View) -> bool:
        """Whether an earlier search for these words led to this page."""
        return set(stems(sought)) <= set(stems(view.title)) or "result" in self.steps[-1]

    def _standing(self, move: Move, view: View) -> dict[str, Any]:
        """Where the move stands on its page and in the task."""
        facts: dict[str, Any] = {"times done": self._times[move_key(move, view)]}
        if move.deed == "accept":
            facts["dialog"] = move.option
        if widget := move.widget:
            control, form = widget.control, fields.form_of(widget.control)
            facts |= {
                "ref": control.ref,
                "heading": widget.heading,
                "region": control.region,
                "fit": round(move.fit, 2),
                "visited": control.href in self._visited,
                "new": widget.is_new,
                "floats": bool(widget.layer),
                "dialog": view.dialog_text if _is_in_dialog(move) else "",
                "behind dialog": bool(view.dialog_text) and control.region != "dialog",
                "place": widget.place if widget.alike > 1 else 0,
                "alike": widget.alike if widget.alike > 1 else 0,
                "form": form,
            }
            if not move.is_entry and not control.href:
                mates = [other for other in view.widgets if fields.form_of(other.control) == form]
                used = [other.position for other in view.widgets if other.control.ref in self._entered]
                between = [o for o in mates if max(used, default=-1) < o.position < widget.position]
                facts |= {
                    "form entries": sum(other.control.ref in self._entered for other in mates),
                    "form fields": sum(_is_field(other) for other in mates),
                    "earlier buttons": sum(other.control.role == "button" for other in between),
                    "controls after the last one used": widget.position - max(used) if used else 0,
                }
        return {key: fact for key, fact in facts.items() if fact}


def _is_field(widget: Widget) -> bool:
    control = widget.control
    return (
        fields.takes_text(control) or bool(control.options) or control.role in ("checkbox", "radio", "switch")
    )


def _is_query(entry: Move, url: str) -> bool:
    """Whether the entry only asked for a page, as a search does."""
    is_search = entry.widget is not None and fields.is_search_box(entry.widget.control)
    return is_search or entry.value in (value for _, value in parse_qsl(urlsplit(url).query))


def _is_same_form(first: Move, second: Move) -> bool:
    return len({fields.form_of(move.widget.control) for move in (first, second) if move.widget}) == 1


def _is_in_dialog(move: Move) -> bool:
    return move.widget is not None and move.widget.control.region == "dialog"


def _is_reloaded(before: View, view: View) -> bool:
    return bool(before.widgets) and not any(
        hash(widget.control.ref) in view.marks for widget in before.widgets
    )


def _values(view: View) -> dict[str, str]:
    held: dict[str, str] = {}
    for widget in view.widgets:
        control = widget.control
        is_chosen = control.checked and control.role in ("checkbox", "radio", "switch")
        if value := control.name if is_chosen else control.value:
            held[fields.unused_name(fields.field_name(widget), held)] = value[:200]
    return held


def _form_key(view: View, member: Widget) -> tuple[str, frozenset[str]]:
    """The same for one form on two loads of its page."""
    form = fields.form_of(member.control)
    names = (
        w.control.key or w.control.name
        for w in view.widgets
        if _is_field(w) and fields.form_of(w.control) == form
    )
    return view.url.partition("#")[0].partition("?")[0] + member.card * (member.alike > 1), frozenset(names)


def move_key(move: Move, view: View) -> Hashable:
    if move.widget is None:
        return view.url, move.deed, move.option
    widget = move.widget
    twin = (widget.row + widget.card or widget.place) if widget.alike > 1 else 0
    return view.url.partition("#")[0].partition("?")[0], str(move), twin
