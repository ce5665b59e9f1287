"""Traces what a run typed, chose and uploaded to its values, and makes the same entries from new ones."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from s1a.agent import fields
from s1a.agent.replay.route import Entry, Leg, entered_texts
from s1a.agent.replay.surroundings import Surroundings
from s1a.agent.replay.wording import Swap, edges, has, is_same, plain
from s1a.agent.view import Widget
from s1a.decisions.phrases import stems
from s1a.decisions.text import words
from s1a.runtime.observation import Control


def traced(text: str, page: Surroundings, control: Control, goal: str, values: Mapping[str, str]) -> Entry:
    if not text.strip():
        return Entry()
    widget = _widget(page, control)
    whole = [
        n for n, value in values.items() if is_same(text, value) or text == fields.as_taken(value, widget)
    ]
    if whole:
        # Two values may be equal by chance, and then the field's name says which is its own.
        return Entry([name for name in whole if is_named_for(control, name)] or whole, is_whole=True)
    return Entry([] if has(goal, text) else [name for name, value in values.items() if has(text, value)])


def is_named_for(control: Control, value_name: str) -> bool:
    return not set(stems(value_name)).isdisjoint(stems(f"{control.name} {control.key}"))


def new_texts(leg: Leg, swap: Swap) -> list[str]:
    """In the user's words, before they are fitted to a field."""
    return [
        swap.new[entry.values[0]] if entry.is_whole else swap.text(text, entry.values)
        for text, entry in zip(entered_texts(leg.tool, leg.arguments), leg.entries, strict=True)
    ]


def arguments_for(
    leg: Leg, swap: Swap, page: Surroundings, control: Control, files: Mapping[str, Path]
) -> dict[str, Any] | None:
    """None if the control lacks an option that is to be chosen."""
    texts, arguments = new_texts(leg, swap), {**leg.arguments, "target": control.ref}
    match leg.tool:
        case "browser_type":
            is_value = leg.entries[0].is_whole
            arguments["text"] = fields.as_taken(texts[0], _widget(page, control)) if is_value else texts[0]
            arguments |= {"replacing": texts[1]} if texts[1] else {}
        case "browser_select_option":
            olds = zip(texts, leg.arguments["values"], leg.entries, strict=True)
            arguments["values"] = [_option(control.options, *each, swap) for each in olds]
            return None if None in arguments["values"] else arguments
        case "browser_file_upload":
            arguments["paths"] = [str(files[text]) for text in texts]
    return arguments


def is_kept(after: Surroundings, ref: str, text: str) -> bool:
    """Whether a field holds what was typed, spacing and punctuation aside."""
    control = after.by_ref.get(ref)
    if control is None or control.input_type == "password":
        return control is None or control.filled
    return "".join(words(text[:1000])) in "".join(words(control.value or ""))


def newly_required(page: Surroundings, leg: Leg, sender: Control) -> list[Control]:
    """If the step sends a form: its empty required fields that the first run never met."""
    if not (sender.form and (fields.sends(sender) or leg.arguments.get("submit"))):
        return []
    form = [one for one in page.seen.controls if fields.form_of(one) == fields.form_of(sender)]
    chosen = {one.key for one in form if one.checked}
    empty = (one for one in form if not (one.filled or one.checked or one.key in chosen or one is sender))
    return [
        one for one in empty if one.required and not one.disabled and page.identity(one) not in leg.bystanders
    ]


def _option(options: Sequence[str], wanted: str, old: str, entry: Entry, swap: Swap) -> str | None:
    found = [one for one in options if one == wanted] or [one for one in options if is_same(one, wanted)]
    changed = [name for name in entry.values if name in swap.changed]
    if not found and changed and not entry.is_whole:  # "Chile (+56)" was chosen for "Chile"
        sides = set(edges(swap.old[changed[0]], old))
        found = [one for one in options if not sides.isdisjoint(edges(swap.new[changed[0]], one))]
    return found[0] if len(set(map(plain, found))) == 1 else None


def _widget(page: Surroundings, control: Control) -> Widget:
    return Widget(control, 0, page.block(control).text[:240], "", "", "", "", 1, 1, is_new=False)
