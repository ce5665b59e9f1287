"""Finds a marked control on a page, by code alone, and says which others a model may choose among."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from s1a.agent import fields
from s1a.agent.layout import TOGGLES
from s1a.agent.popups import find_layers
from s1a.agent.replay.route import Clue, Fact, Leg, Mark
from s1a.agent.replay.surroundings import Surroundings, address_of, icon_of, path_of
from s1a.agent.replay.wording import Swap, edges, has, is_same, is_weak, plain, without_numbers
from s1a.agent.view import SURROUNDINGS
from s1a.decisions.text import flatten
from s1a.runtime.observation import Control


def matches(page: Surroundings, mark: Mark, swap: Swap) -> list[Control]:
    """The controls that fit, each to a different end. It is found only if that is exactly one."""
    if is_outdated(mark, swap):
        return []
    family = _named(page, mark, swap)
    taken = {page.position[control.ref] for control in family}
    facts = {one.ref: facts_of(page, one, taken, mark.reach, is_alone=not mark.twins) for one in family}
    fitting = [one for one in family if all(holds(c, _text(c, swap), facts[one.ref]) for c in mark.clues)]
    is_same_link = bool(mark.address) and not mark.twins and _paths(fitting) == {mark.address}
    # The rest of another thing's row is bound to differ, but a dialog must ask the same of it.
    is_other_thing = any(clue.value in swap.changed for clue in mark.clues)
    context = [(place, plain(swap.text(text))) for place, text in mark.context]
    context = [fact for fact in context if fact[0] == "dialog" or not is_other_thing]
    context = [fact for fact in context if not any(is_same(fact[1], swap.new[n]) for n in mark.named_for)]
    if (mark.needs_context and not is_same_link) or len(_distinct(fitting)) > 1:
        fitting = [one for one in fitting if facts[one.ref].issuperset(context)]
    return _distinct(fitting)


def is_elsewhere(page: Surroundings, leg: Leg, swap: Swap) -> bool:
    """Another page, such as one to log in on, may well have a field or button of the same name."""
    pairs = [(was, now) for was, now in zip(leg.page, page.names, strict=False) if was or now]
    return bool(pairs) and all(swap.shape(was) != swap.shape(now) for was, now in pairs)


def in_its_popup(page: Surroundings, leg: Leg, swap: Swap) -> Control | None:
    """Only in a popup that says just what it said then, since a new purpose may come ticked."""
    mark, said = leg.mark, _popup_words(leg.popup or {}, leg.mark.icon if leg.mark else "")
    assert mark is not None
    for layer in find_layers(page, set()):
        # There, the one icon is known by the rest of the popup, whatever its markup has become.
        found = [one for one in layer.controls if icon_of(one)] if mark.icon else []
        found = (
            found if len(found) == 1 else [one for one in matches(page, mark, swap) if one.ref in layer.refs]
        )
        if len(found) == 1 and _popup_words(layer.state(""), icon_of(found[0])) == said:
            return found[0]
    return None


def stand_ins(page: Surroundings, leg: Leg, swap: Swap) -> list[Control]:
    """What could have taken its place: a control of its kind, new or of its name, that may be its row's.

    One that stood there beside it, and was passed over then, is not the same control under another name.
    """
    mark = leg.mark
    assert mark is not None
    named, known = {control.ref for control in _named(page, mark, swap)}, set(leg.bystanders)
    is_open = is_outdated(mark, swap) or not swap.changed.isdisjoint(mark.named_for)
    candidates = [
        control
        for control in page.seen.controls
        if not control.disabled
        and _is_of_its_kind(page, control, leg)
        and (control.ref in named or is_open or page.identity(control) not in known)
        and all(_names(control, mark, swap.old[name], swap.new[name]) for name in mark.named_for)
    ]
    families: dict[int, set[int]] = {}
    for control in candidates:
        families.setdefault(page.identity(control), set()).add(page.position[control.ref])
    telling = [] if mark.clues or is_open else mark.telling

    def is_its_row(control: Control) -> bool:
        facts = facts_of(page, control, families[page.identity(control)], mark.reach, is_alone=not mark.twins)
        has_clues = all(holds(clue, _text(clue, swap), facts, is_exact=False) for clue in mark.clues)
        return has_clues and (
            not telling or ("near", telling[0]) in facts or ("heading", telling[0]) in facts
        )

    is_nameless_twin = mark.twins and not (mark.clues or mark.telling or is_open)
    return [] if is_nameless_twin else [control for control in candidates if is_its_row(control)]


def is_renamed(control: Control, leg: Leg, swap: Swap) -> bool:
    """Whether it is to be used for a control of another name, and not as a new search's result."""
    mark = leg.mark
    if mark is None or not swap.changed.isdisjoint(mark.found_by):
        return False
    return (icon_of(control) or plain(control.name)) != (
        mark.icon or plain(swap.text(mark.name, mark.named_for))
    )


def is_outdated(mark: Mark, swap: Swap) -> bool:
    """It was a result for words that are not typed this time, and nothing in it shows those words."""
    shown = {*mark.named_for, *(clue.value for clue in mark.clues)}
    return not swap.changed.isdisjoint(mark.found_by) and shown.isdisjoint(mark.found_by)


def facts_of(
    page: Surroundings, control: Control, taken: Collection[int], reach: int, *, is_alone: bool = False
) -> set[Fact]:
    """A card may have grown a little. One twice the size may be two, of which one has lost its button."""
    rings = page.rings(control, taken)
    largest = 1 if reach == 1 else max(reach + 1, 3 * reach // 2)
    ring = [one for one in rings if len(one) <= largest][-1]
    near = page.near(control, ring, is_alone=is_alone and len(taken) == 1)
    around = [*page.above(control, taken), *page.heading(control), *page.dialog(control)]
    return {*near, *around, *page.columns(control), ("page", plain(page.subject))}


def holds(clue: Clue, text: str, facts: Collection[Fact], *, is_exact: bool = True) -> bool:
    """Words that were a whole cell must be one still, however inexact the rest may be."""
    is_by_column = clue.column is not None and text != clue.text and (is_exact or is_weak(text))
    cells = (cell for place, cell in facts if place == (clue.column if is_by_column else clue.place))
    if not (clue.before or clue.after):
        return any(is_same(cell, text) if clue.value else cell == text for cell in cells)
    sides = (side for cell in cells for side in edges(text, cell))
    return any(side == (clue.before, clue.after) or not is_exact for side in sides)


def _text(clue: Clue, swap: Swap) -> str:
    return plain(swap.new[clue.value]) if clue.value else clue.text


def _named(page: Surroundings, mark: Mark, swap: Swap) -> list[Control]:
    alike = [one for one in page.seen.controls if one.role == mark.role and page.area(one) == mark.area]
    if mark.icon:
        return [one for one in alike if icon_of(one) == mark.icon]
    changed = [name for name in mark.named_for if name in swap.changed]
    if changed and is_same(mark.name, swap.old[changed[0]]):
        return [one for one in alike if is_same(one.name, swap.new[changed[0]])]
    name = plain(swap.text(mark.name, changed))
    named = [one for one in alike if plain(one.name) == name]
    if named or not (changed and mark.is_suggestion):
        return named
    # "Lima (LIM)" was offered for "Lima", and "Oslo (OSL)" is for "Oslo".
    sides = set(edges(swap.old[changed[0]], mark.name))
    return [one for one in alike if not sides.isdisjoint(edges(swap.new[changed[0]], one.name))]


def _names(control: Control, mark: Mark, old: str, new: str) -> bool:
    return is_same(control.name, new) if is_same(mark.name, old) else has(control.name, new)


def _is_of_its_kind(page: Surroundings, control: Control, leg: Leg) -> bool:
    mark = leg.mark
    assert mark is not None
    area = page.area(control)
    if area != mark.area and not mark.address and (area in SURROUNDINGS or "layer" in (area, mark.area)):
        return False
    match leg.tool:
        case "browser_type":
            is_as_hidden = (control.input_type == "password") == (mark.input_type == "password")
            return fields.takes_text(control) and control.input_type != "file" and is_as_hidden
        case "browser_select_option":
            return bool(control.options)
        case "browser_file_upload":
            return control.input_type == "file"
    return _kind(control.role) == _kind(mark.role)


def _kind(role: str) -> str:
    return "tick box" if role in TOGGLES else "button" if role in ("link", "menuitem", "tab") else role


def _popup_words(state: Mapping[str, Any], icon: str) -> list[str]:
    said = without_numbers(flatten([state.get("text"), state.get("controls")])).split()
    return sorted(word for word in said if word not in icon.split())


def _paths(controls: Sequence[Control]) -> set[str]:
    return {path_of(address_of(control))[:300] for control in controls}


def _distinct(controls: Sequence[Control]) -> list[Control]:
    ends: dict[str, Control] = {}
    for control in controls:
        ends.setdefault(address_of(control) or control.ref, control)
    return list(ends.values())
