"""What the `offload` head weighs: what kind of result it is, what it alone holds, and what came after."""

import math
import re
from collections.abc import Mapping
from typing import Any

from s1a.decisions.local.branches.step_reader import (
    DEEDS,
    OUTCOMES,
    Move,
    StepReader,
    plain,
    share,
    terms,
    without_keys,
)

_IDENTIFIER = re.compile(r"\b(?=\w{0,30}\d)(?=\w{0,30}[A-Za-z])\w{4,40}\b")


def offload_evidence(state: Mapping[str, Any], reader: StepReader) -> dict[str, float]:
    move, goal = Move.of({"action": state.get("action", ""), "result": state["result"]}), str(state["goal"])
    before, since = ([Move.of(entry) for entry in state.get(name) or []] for name in ("before", "since"))
    result = move.result or ""
    told, wanted, asked = _words(result), _words(goal), _words(move.action)
    own = told - wanted - asked - {word for each in before for word in _words(each.result)}
    identifiers = {each.casefold() for each in _IDENTIFIER.findall(without_keys(result))}
    identifiers = {each for each in identifiers if set(terms(each)) & own}
    used = {word for each in since for word in _words(each.action)}
    retold = {word for each in since for word in _words(each.result)}
    aim, action, content = reader.sketch([goal, plain(without_keys(move.action)), plain(result)])
    later = reader.sketch([plain(without_keys(each.action)) for each in since])
    outcome, deed = reader.outcome(move), reader.read("action", move.action).kinds
    changes = [
        reader.read("action", it.action).kinds["write"] * (1 - reader.outcome(it)["error"]) for it in since
    ]
    return {
        **{name: outcome[name] for name in OUTCOMES},
        **{name: deed[name] for name in DEEDS},
        "own share": len(own) / (len(told) or 1),
        "identifiers": math.log1p(len(identifiers)),
        "unused identifiers": math.log1p(sum(not set(terms(each)) <= used for each in identifiers)),
        "goal in result": share(wanted, set(terms(result))),
        "goal words in result": min(len(wanted & told - asked), 5),
        "action in goal": share(asked, wanted),
        "action in result": share(asked, told),
        "result likeness": float(content @ aim),
        "action likeness": float(action @ aim),
        "result answers action": float(action @ content),
        "follows its like": float(any(_tool(each) == _tool(move) for each in before[-1:])),
        "steps since": min(len(since), 4),
        "used since": min(len(own & used), 4),
        "retold since": share(own, retold) if own and since else 0,
        "called again": float(any(each.action == move.action for each in since)),
        "tool used again": sum(_tool(each) == _tool(move) for each in since),
        "likeness of later actions": float((later @ action).max(initial=0)),
        "likeness to latest action": float((later[-1:] @ content).max(initial=0)),
        "latest failed": sum(reader.outcome(it)[name] for it in since[-1:] for name in ("error", "empty")),
        "latest prepared": sum(reader.read("action", it.action).kinds["prepare"] for it in since[-1:]),
        "changed since": max(changes, default=0),
        "changed with it": max(
            (change for change, it in zip(changes, since, strict=True) if _words(it.action) & (told | asked)),
            default=0,
        ),
    }


def _words(text: str | None) -> set[str]:
    return set(terms(without_keys(text or "")))


def _tool(move: Move) -> str:
    return move.action.partition(" ")[0]
