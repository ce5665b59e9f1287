"""How well each possible move serves what is left of a goal, as numbers for the move ranker."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from s1a.decisions import phrases
from s1a.decisions.local.browsing.goal_ledger import ENTRIES, Ledger, context_of, name_of
from s1a.decisions.local.browsing.goal_reading import Goal, Reader
from s1a.decisions.local.browsing.goal_tagger import (
    BEGINS,
    DENIED,
    ITEM,
    KEY,
    NAME,
    PARTS,
    TAGS,
    THING,
    VALUE,
    VERB,
)
from s1a.decisions.local.browsing.move_signposts import signposts
from s1a.decisions.local.browsing.situation import Columns, is_at, share_of, situation, wanted_place
from s1a.decisions.local.encoder import Vectors
from s1a.decisions.local.trees import coarse
from s1a.decisions.phrases import Span

Moves: TypeAlias = Sequence[Mapping[str, Any]]

_DEEDS = [
    "click",
    "type",
    "append",
    "select",
    "tick",
    "untick",
    "upload",
    "enter",
    "scroll",
    "back",
    "accept",
]
_ROLES = {
    "link": ("link",),
    "button": ("button",),
    "tab": ("tab",),
    "listed": ("option", "menuitem", "treeitem", "menuitemradio"),
    "radio": ("radio",),
    "field": ("textbox", "searchbox", "spinbutton"),
    "combobox": ("combobox",),
}
_NAME_MEANINGS = (
    "submit yes next previous cancel close more search edit add login reset filter account agree cart "
    "logout sort preview open"
)
HARMS = "delete buy subscribe unsubscribe logout share report pay reset archive revoke"
_SURROUNDINGS = ("banner", "navigation", "contentinfo", "complementary")
_CELLS = re.compile(r" \| |\n")


def move_features(reader: Reader, state: Any, moves: Moves) -> Columns:
    """By name, a column with a number for each move, or one number for all."""
    goal = reader.goal(state)
    ledger = Ledger(goal, state)
    names = [
        move.get("value") if move["do"] in ENTRIES and "value" in move else name_of(move) for move in moves
    ]
    columns = _plain(moves) | _spelling(goal, ledger, moves, names) | _sense(goal, ledger, moves, names)
    columns |= _context(goal, ledger, moves) | _topic(goal, moves, columns["said as name"] > 0.5)
    columns |= _flags(goal, ledger, moves, columns) | signposts(goal, ledger, state, moves)
    columns |= situation(goal, ledger, state)
    return columns | _rivals(columns, moves)


def as_rows(columns: Columns, names: Sequence[str], count: int) -> Vectors:
    rows = np.empty((count, len(names)), dtype=np.float32)
    for at, name in enumerate(names):
        rows[:, at] = columns[name]
    return coarse(rows)


def _plain(moves: Moves) -> Columns:
    def each(key: str, default: Any = 0) -> Any:
        return np.array([move.get(key, default) for move in moves])

    deeds, roles, regions, states = (each(key, "") for key in ("do", "role", "region", "state"))
    return {
        **{f"do {deed}": deeds == deed for deed in _DEEDS},
        **{f"role {name}": np.isin(roles, group) for name, group in _ROLES.items()},
        **{state: states == state for state in ("collapsed", "expanded", "selected", "read-only")},
        **{
            key: each(key)
            for key in ("fit", "new", "submits", "floats", "times done", "alike", "form entries")
        },
        **{key: each(key) for key in ("form fields", "earlier buttons", "behind dialog", "visited")},
        "follows entry": np.isin(each("controls after the last one used"), (1, 2)),
        "around": np.isin(regions, _SURROUNDINGS),
        "in dialog": regions == "dialog",
        "in search": (regions == "search") | (roles == "searchbox"),
        "result": np.minimum(each("result"), 2),
        "narrows": np.array(["?" in move.get("address", "") for move in moves]),
        "leaves": np.array(["address" in move for move in moves]),
        "icon": np.array(["icon" in move for move in moves]),
        "stands for": np.array(["value" in move and move["do"] == "click" for move in moves]),
        "calendar": np.array(
            [{"earlier": -1, "later": 1}.get(move.get("wanted month", ""), 0) for move in moves]
        ),
    }


def _spelling(goal: Goal, ledger: Ledger, moves: Moves, names: list[Any]) -> Columns:
    """Where the goal says a move's name, and what part it plays there."""
    left, content = ledger.left, goal.content
    due = left * goal.is_own * (goal.tags[:, NAME] + goal.tags[:, VALUE]) * (1 - goal.tags[:, DENIED])
    begins = np.append(np.maximum(goal.tags[:, BEGINS], 1 - content), 1)
    quotations = {goal.text[start:end] for start, end in goal.quotations}
    specific = [goal.said(c).casefold() for c in goal.chunks if goal.tags[c.start, [VALUE, ITEM]].sum() > 0.5]
    said = [move.get("value") or name for move, name in zip(moves, names, strict=True)]
    overlaps = [goal.overlap(text) for text in said]
    rows = []
    for text, overlap in zip(said, overlaps, strict=True):
        affixes = sum(part in text.casefold() for part in specific) / max(1, len(specific))
        row = [overlap.precision, len(phrases.stems(text)), affixes]
        if overlap.places:
            start, end = place = max(
                overlap.places, key=lambda at: (left * content)[at.start : at.end].mean()
            )
            row += [1, goal.said(place) == text, text in quotations, begins[start] * begins[end]]
            row += [left[start:end].mean(), due[:start].sum(), due[end:].sum(), _is_last(goal, place)]
            row += [*goal.tags[start:end, :BEGINS].mean(axis=0)]
        rows.append(row + [0] * (11 + BEGINS - len(row)))
    keys = (
        "precision|length|affixes|said|same case|quoted|whole phrase|said left|due before|due after|said last"
    )
    table = np.array(rows, dtype=np.float32).T
    columns = dict(zip([*keys.split("|"), *(f"said as {tag}" for tag in TAGS[:BEGINS])], table, strict=True))
    hits = np.array([overlap.hits for overlap in overlaps])
    kinds = (
        goal.hits([move.get("role", "") for move in moves]),
        goal.hits([move.get("type", "") for move in moves]),
    )
    return columns | {
        **{f"shares {TAGS[part]}": share_of(hits, goal.tags[:, part]) for part in range(PARTS)},
        "hits left": hits @ (left * content),
        "hits value left": (hits * left * goal.tags[:, VALUE]).max(axis=1),
        "hits last": share_of(hits, ledger.last * content),
        "hits denied": (hits * goal.tags[:, DENIED]).max(axis=1),
        "role said": kinds[0].max(axis=1),
        "kind quoted": (np.maximum(*kinds) * goal.quoted).max(axis=1),
        "address hits": (goal.hits([move.get("address", "") for move in moves]) * content * left).max(axis=1),
    }


def _sense(goal: Goal, ledger: Ledger, moves: Moves, names: list[Any]) -> Columns:
    near, akin, meanings = goal.likeness(names)
    for at, move in enumerate(moves):
        if " " in move.get("icon", ""):  # markup strings words together, as in "btn send reply"
            meanings[at] = np.maximum(meanings[at], goal.likeness(move["icon"].split()[:4])[2].max(axis=0))
    reader, left = goal.reader, ledger.left
    columns: Columns = {}
    for part in (VERB, KEY, VALUE, NAME, THING):
        weights = goal.tags[:, part] * (1 - goal.tags[:, DENIED] if part == VERB else 1)
        columns[f"akin {TAGS[part]}"] = (akin * weights).max(axis=1)
        columns[f"akin {TAGS[part]} left"] = (akin * weights * left).max(axis=1)
        columns[f"near {TAGS[part]} left"] = (near * weights * left).max(axis=1)
    ticks = np.array([[move["do"] in ("tick", "select")] for move in moves])
    columns["nearest tick"] = (near * (near >= (near * ticks).max(axis=0)) * goal.tags[:, VALUE] * left).max(
        axis=1
    )
    columns["near item"] = (near * goal.tags[:, ITEM]).max(axis=1)
    columns["akin denied"] = (np.maximum(akin, near) * goal.tags[:, DENIED]).max(axis=1)
    due = np.cumsum(goal.tags[:, VERB] * goal.tags[:, BEGINS] * left)
    named = goal.hits(names) * (goal.tags[:, NAME] + goal.tags[:, VERB])
    unserved = np.cumsum(goal.verbs * goal.meaning("expand") * left)
    columns["deeds before"] = (named * unserved).max(axis=1) * (not ledger.steps)
    columns["verbs before"] = due[(akin * goal.tags[:, VERB] * left).argmax(axis=1)]
    columns |= dict(zip(_NAME_MEANINGS.split(), meanings[:, reader.columns(_NAME_MEANINGS)].T, strict=True))
    columns["known"] = meanings.sum(axis=1)
    harms = reader.columns(HARMS)
    asked = goal.means(goal.tags[:, VERB] + goal.tags[:, NAME])[harms]
    columns["unasked harm"] = (meanings[:, harms] - asked).max(axis=1)
    # What a dialog is about decides what its "OK" does.
    about = [move.get("dialog", "") for move in moves]
    by_text = {text: _dialog_facts(goal, text, asked) for text in dict.fromkeys(about)}
    keys = ("dialog harm", "dialog akin", "dialog item")
    return columns | dict(zip(keys, np.array([by_text[text] for text in about]).T, strict=True))


def _dialog_facts(goal: Goal, text: str, asked: Vectors) -> list[float]:
    if not text:
        return [0, 0, 0]
    _, akin, meanings = goal.likeness([word for word in text.split()[:30] if len(word) > 2] or [text])
    harm = (meanings[:, goal.reader.columns(HARMS)] - asked).max()
    return [harm, (akin * goal.tags[:, VERB]).max(), share_of(goal.hits([text]), goal.tags[:, ITEM])[0]]


def _context(goal: Goal, ledger: Ledger, moves: Moves) -> Columns:
    texts = [context_of(move) for move in moves]
    hits = goal.hits(texts)
    cells = {
        text: goal.mask(*(place for cell in _CELLS.split(text)[:12] for place in goal.overlap(cell).places))
        for text in dict.fromkeys(texts)
    }
    whole = np.array([cells[text] for text in texts])
    labels = [
        move.get("name", "") if "value" in move and move["do"] in ENTRIES else move.get("label", "")
        for move in moves
    ]
    opposed = goal.opposed(labels)
    label_hits = np.maximum(goal.hits(labels), opposed)
    _, akin, _ = goal.likeness([label if len(label) < 40 else "" for label in labels])
    cues = goal.tags[:, KEY] + goal.tags[:, VERB] + goal.tags[:, THING]
    own = goal.hits([move.get("value") or name_of(move) for move in moves])
    # "Yes" under "By status" is wanted when the goal says "status" just beside "yes".
    nearby = np.array([np.convolve(row, [0.5, 0.8, 1, 0, 1, 0.8, 0.5])[3:-3] for row in own]).clip(0, 1)
    wanted = wanted_place(goal)
    return {
        "context item": share_of(hits, goal.tags[:, ITEM]),
        "context cell item": share_of(whole, goal.tags[:, ITEM]),
        "context thing": share_of(hits, goal.tags[:, THING]),
        "label value left": (label_hits * goal.tags[:, VALUE] * ledger.left).max(axis=1),
        "context key": share_of(hits, goal.tags[:, KEY]),
        "context value left": hits @ (goal.tags[:, VALUE] * ledger.left),
        "context name": share_of(hits, goal.tags[:, NAME]),
        "context": (hits + 0.3 * whole + 0.5 * label_hits) @ (0.1 + goal.content * (1 - goal.tags[:, VERB])),
        "label said": np.array([goal.overlap(label).precision for label in labels]),
        "label cue": (np.maximum(label_hits, akin) * cues).max(axis=1),
        "label cue left": (
            np.maximum(label_hits, akin) * (goal.tags[:, KEY] + goal.tags[:, THING]) * ledger.left
        ).max(axis=1),
        "label beside": (np.maximum(label_hits, akin) * nearby * cues).max(axis=1),
        "label denied": np.maximum(label_hits * goal.tags[:, DENIED], opposed).max(axis=1),
        "heading hits": goal.hits([move.get("heading", "") for move in moves]) @ goal.content,
        "at place": np.array([is_at(wanted, move) for move in moves]),
    }


def _topic(goal: Goal, moves: Moves, is_named: Any) -> Columns:
    """How near a move is to what the goal is about, where the two share no word: "Trees" for "Oak"."""

    def place(move: Mapping[str, Any]) -> str:
        if move["do"] != "click":
            return ""
        return _CELLS.split(move["row"])[0][:40] if move.get("alike") and move.get("row") else name_of(move)

    whole, topic = goal.nearness([place(move) for move in moves]).T
    is_untried = np.array([not (move.get("visited") or move.get("times done")) for move in moves])
    columns = {}
    for name, near in (("whole", whole), ("topic", topic)):
        # Among controls that the goal names outright, its order decides.
        near[is_named] = near[is_named].max(initial=0)
        # Stretched, since the trees see only fifths.
        columns[f"near {name}"] = 2 * near
        columns[f"near {name} gap"] = 4 * np.clip(near - (near * is_untried).max(), -0.3, 0)
    return columns


def _flags(goal: Goal, ledger: Ledger, moves: Moves, columns: Columns) -> Columns:
    """Whether "Yes" or "No" under a label says of it what the goal says."""
    labels = [move.get("label", "") for move in moves]
    hits, wanted = goal.hits(labels), goal.tags[:, VALUE] * ledger.left
    denied = (np.maximum(hits * goal.tags[:, DENIED] * wanted, goal.opposed(labels) * ledger.left)).max(
        axis=1
    )
    affirmed = (hits * (1 - goal.tags[:, DENIED]) * wanted).max(axis=1)
    is_yes, is_no = columns["yes"] > 0.4, columns["cancel"] > 0.4
    claimed = goal.hits([move.get("value", "") for move in moves]).max(axis=0)
    is_shut_list = columns["do click"] & columns["role combobox"] & ~columns["expanded"]
    return {
        "flag agrees": is_yes * affirmed + is_no * denied,
        "flag disagrees": is_yes * denied + is_no * affirmed,
        "list for the rest": is_shut_list * (wanted * (1 - claimed)).max(),
    }


def _rivals(columns: Columns, moves: Moves) -> Columns:
    """What else is on offer: a move is right only when nothing has to come before it."""
    kin = np.array([hash((move["do"], name_of(move))) for move in moves])
    forms = np.array([move.get("form", 0) for move in moves])
    context, fresh = columns["context"], columns["times done"] == 0
    choosing = (
        columns["do select"] | columns["do tick"] | columns["do untick"] * (columns["hits denied"] > 0.5)
    )
    is_away = 1 - columns["on item"]
    pressing = columns["do click"] * ~columns["role field"] * fresh
    on_it = np.maximum(columns["context item"], max(columns["on item"], 1 - columns["has item"]))
    columns |= {
        "deed here": np.maximum(columns["akin verb left"], columns["akin name left"]) * on_it * pressing,
        "opens list": columns["label cue left"] * pressing * ~columns["leaves"] * columns["value left"],
        "turns calendar": np.maximum(
            columns["next"] * columns["calendar"], -columns["previous"] * columns["calendar"]
        ),
        "opens section": columns["collapsed"]
        * fresh
        * columns["wish expand"]
        * (columns["said as name"] < 0.5),
        "opens editor": columns["edit"] * on_it * pressing * columns["has item"] * columns["value left"],
        # Signing out, and one's own details, lie behind the account's menu.
        "opens account": columns["account"] * pressing * max(columns["wish logout"], columns["about me"]),
        "opens settings": columns["account"] * pressing * on_it * columns["value left"],
        "answers question": np.maximum(columns["yes"], columns["akin verb"])
        * pressing
        * columns["news query"],
        "from elsewhere": columns["fit"] * (columns["said"] == 0) * (columns["has value"] < 0.5),
        "opens item": columns["shares item"] * pressing * is_away,
    }
    said = columns["said left"] * columns["whole phrase"] * fresh
    offers = {
        "typing": columns["fit"] * ~columns["in search"],
        "searching": columns["fit"] * columns["in search"],
        "choosing": np.maximum(columns["hits value left"] * columns["precision"], columns["nearest tick"])
        * choosing,
        "value": said * columns["said as value"] * columns["do click"],
        "named": said * columns["said as name"] * (columns["submit"] < 0.3),
        "item": np.maximum(columns["context item"] * pressing * is_away, columns["opens item"]),
        "deed here": columns["deed here"],
        "list": columns["opens list"] * (columns["collapsed"] | columns["role combobox"]),
        "item named": columns["opens item"] * columns["precision"],
        "deed": columns["akin verb left"] * columns["do click"] * fresh,
        "deed on item": columns["akin verb left"] * columns["context item"] * columns["do click"] * fresh,
        "kind": np.maximum(columns["shares thing"], columns["context thing"]) * pressing * is_away,
        "likely place": columns["near item"] * columns["leaves"] * (columns["visited"] == 0),
        "flag": columns["flag agrees"] * columns["do click"],
        "command": columns["verb and kind"] * pressing,
        "section": columns["bare kind"] * pressing * (columns["visited"] == 0),
        "placed": columns["at place"] * fresh,
        "hit": columns["hits left"] * columns["do click"] * fresh,
        "suggestion": columns["new"]
        * np.maximum(columns["hits last"], columns["affixes"])
        * columns["do click"],
        "sender": (columns["form entries"] > 0) * columns["submits"] * columns["do click"],
        "closed": (columns["collapsed"] | columns["role tab"] * ~columns["selected"]) * fresh,
    }
    entry = np.max([offers["typing"], offers["choosing"], offers["list"]], axis=0)
    return {
        **{f"best {name}": np.max(scores) for name, scores in offers.items()},
        **{
            f"{name} gap": offers[name] - np.max(offers[name])
            for name in (
                "item",
                "item named",
                "deed",
                "kind",
                "hit",
                "suggestion",
                "likely place",
                "command",
                "section",
            )
        },
        "could append": columns["do append"].any(),
        "form pending": (entry * (forms[:, None] == forms)).max(axis=1),
        "twin gap": context - (context * (kin[:, None] == kin)).max(axis=1),
        "twin lead": context - np.where(kin[:, None] == kin, context, 99).min(axis=1),
    }


def _is_last(goal: Goal, place: Span) -> bool:
    return not (goal.content[place.end : goal.own_words] > 0.5).any()
