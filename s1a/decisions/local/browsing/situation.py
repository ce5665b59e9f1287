"""Where a task stands, as numbers for the heads that pick a move and judge the end."""

import re
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from s1a.decisions import phrases
from s1a.decisions.local.browsing.goal_ledger import ENTRIES, Ledger, name_of
from s1a.decisions.local.browsing.goal_reading import Goal
from s1a.decisions.local.browsing.goal_tagger import (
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
from s1a.decisions.local.browsing.move_signposts import whereabouts
from s1a.decisions.local.encoder import Vectors

Columns: TypeAlias = dict[str, Any]

_GOAL_MEANINGS = (
    "search add edit delete login open click close expand filter fill append choose buy every nothing "
    "logout sort unchoose reply"
)
_TOP_RESULT = re.compile(r"\b(?:top|best|first) (?:search )?(?:result|hit|match|link|one)\b", re.IGNORECASE)


def situation(goal: Goal, ledger: Ledger, state: Any) -> Columns:
    """Where the task stands, whatever the move."""
    reader, page = goal.reader, state.get("page") or {}
    last = ledger.steps[-1] if ledger.steps else {"do": ""}
    left = ledger.left_by_part()
    verbs = goal.tags[:, VERB] * (1 - goal.tags[:, DENIED])
    wishes = goal.means(np.maximum(verbs, 1 - goal.content))[reader.columns(_GOAL_MEANINGS)]
    news = goal.likeness([*(page.get("news") or [""]), *page.get("headings", [])[:1]])[2].max(axis=0)
    heading = reader.embed([(page.get("headings") or ["page"])[0].split(" ")[0]])[1][0]
    _, akin, meanings = goal.likeness([name_of(last)])
    return {
        **{f"{TAGS[part]} left": left[:, part].max() for part in range(PARTS)},
        **{
            f"has {TAGS[part]}": (goal.tags[:, part] * goal.is_own).max()
            for part in (VALUE, ITEM, NAME, THING)
        },
        **{f"wish {name}": wish for name, wish in zip(_GOAL_MEANINGS.split(), wishes, strict=True)},
        **{
            f"news {name}": news[reader.meanings.index(name)]
            for name in ("success", "failure", "query", "review")
        },
        **whereabouts(goal, page.get("url", "")),
        "about me": "my" in goal.stems,
        "items": sum(goal.parts[chunk.start].argmax() == ITEM for chunk in goal.chunks),
        "login left": goal.means(verbs * ledger.left)[reader.meanings.index("login")],
        "opening left": (goal.verbs * goal.meaning("open click") * _after_last(ledger.entered)).max()
        * ("query" in last),
        "denied deed": (goal.tags[:, VERB] * goal.tags[:, DENIED]).max(),
        "has place": wanted_place(goal) != 0,
        "place left": wanted_place(goal) != 0
        and not any(is_at(wanted_place(goal), step) for step in ledger.steps),
        "last result": "result" in last,
        "last searched": "query" in last,
        "has results": bool(page.get("search results")),
        "on item": share_of(ledger.subject[None], goal.tags[:, ITEM])[0],
        "on kind": share_of(ledger.heading[None], goal.tags[:, THING])[0],
        "on key": share_of(ledger.heading[None], goal.tags[:, KEY])[0],
        "heading adds": heading[reader.meanings.index("add")],
        "heading edits": heading[reader.meanings.index("edit")],
        "last back": last["do"] == "back",
        "last scrolled": last["do"] == "scroll",
        "item located": share_of(np.maximum(ledger.located, ledger.clicked)[None], goal.tags[:, ITEM])[0],
        "item searched": share_of(ledger.entered[None], goal.tags[:, ITEM])[0],
        "steps": min(len(ledger.steps), 2),
        "uncommitted": min(ledger.uncommitted, 2),
        "last entered": last["do"] in ENTRIES,
        "last typed": last["do"] == "type",
        "last sent": bool(last.get("submits")),
        "last link": "address" in last,
        "last opened": last.get("state") in ("collapsed", "read-only"),
        "last left": last.get("effect") == "opened another page",
        "last idle": last.get("effect") == "nothing",
        "last saved": last.get("effect") == "downloaded a file",
        "last deed": (akin[0] * goal.deeds).max() * (last["do"] not in ENTRIES),
        "last named": (ledger.last * goal.tags[:, NAME]).max(),
        "last valued": (ledger.last * goal.tags[:, VALUE]).max(),
        **{
            f"last {name}": meanings[0, reader.meanings.index(name)]
            for name in ("submit", "yes", "login", "search", "next")
        },
    }


def share_of(hits: Vectors, weights: Vectors) -> Vectors:
    share: Vectors = hits @ weights / max(float(weights.sum()), 0.7)
    return share


def _after_last(marked: Vectors) -> Vectors:
    """The words after the last marked one; none if no word is marked."""
    after = np.zeros_like(marked)
    if marked.any():
        after[np.flatnonzero(marked > 0.5).max(initial=0) + 1 :] = 1
    return after


def wanted_place(goal: Goal) -> int:
    return phrases.ordinal(goal.text) or int(_TOP_RESULT.search(goal.text) is not None)


def is_at(wanted: int, move: Mapping[str, Any]) -> bool:
    if "result" in move:
        return bool(move["result"] == wanted)
    return bool(wanted) and move.get("place") == (wanted if wanted > 0 else move.get("alike"))
