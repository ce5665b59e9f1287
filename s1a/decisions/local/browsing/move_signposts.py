"""What the single words of a control's name and address say about where it leads."""

import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import unquote_plus, urlsplit

import numpy as np

from s1a.decisions.local.browsing.goal_ledger import Ledger, context_of, name_of
from s1a.decisions.local.browsing.goal_reading import Goal
from s1a.decisions.local.browsing.goal_tagger import ITEM, KEY, NAME, THING, VALUE, VERB
from s1a.decisions.local.encoder import Vectors
from s1a.decisions.phrases import stems
from s1a.decisions.wording import FUNCTION_WORDS

_LONGEST_COMMAND = 4
_LETTERS = re.compile(r"[^\W\d_]{2,}")
_SEARCHING = frozenset(stems("search find filter query keyword quick site type here term"))


def signposts(goal: Goal, ledger: Ledger, state: Any, moves: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    names = [name_of(move) for move in moves]
    clicked = [name if move["do"] == "click" else "" for name, move in zip(names, moves, strict=True)]
    url = (state.get("page") or {}).get("url", "")
    return {
        **commands(goal, clicked, ledger.left),
        **_addresses(goal, [move.get("address", "") for move in moves], url),
        "names an item": _one_item(goal, goal.hits(names) * ledger.left),
        "beside an item": _one_item(goal, goal.hits([context_of(move) for move in moves])),
        "searches elsewhere": np.array(
            [
                move["do"] == "type" and _has_other_scope(goal, name)
                for name, move in zip(names, moves, strict=True)
            ]
        ),
        "senders before": _senders_before(moves),
    }


def commands(goal: Goal, names: Sequence[str], left: Vectors) -> dict[str, Any]:
    """Reads each name as a verb and a noun, so that "New issue" serves "create a ticket"."""
    parts = [_telling_words(name) for name in names]
    parts = [own if len(own) <= _LONGEST_COMMAND else [] for own in parts]
    firsts = [own[0] if own else "" for own in parts]
    rests = [" ".join(own[1:]) for own in parts]
    near, akin, _ = goal.likeness([*firsts, *rests])
    hits = goal.hits([*firsts, *rests])
    kinds = np.maximum(goal.tags[:, THING], 0.8 * np.maximum(goal.tags[:, KEY], goal.tags[:, NAME]))
    as_verb = (np.maximum(hits, akin) * goal.verbs * np.maximum(left, 0.6)).max(axis=1)
    as_noun = (np.maximum(hits, near) * kinds).max(axis=1)
    verb, first_noun, noun = as_verb[: len(names)], as_noun[: len(names)], as_noun[len(names) :]
    has_rest = np.array([bool(rest) for rest in rests])
    return {
        "first word verb": verb,
        "other words kind": noun,
        "verb and kind": np.minimum(verb, noun),
        "verb and other kind": verb * has_rest * (noun < 0.4) * kinds.max(),
        "bare kind": first_noun * ~has_rest,
        "word in other form": (np.maximum(hits, near)[: len(names)] * goal.tags[:, VALUE] * left).max(axis=1),
    }


def address_words(address: str) -> str:
    return re.sub(r"[\W_]+", " ", unquote_plus(address))


def whereabouts(goal: Goal, url: str) -> dict[str, Any]:
    """An address often says which thing a page belongs to when its heading does not."""
    hits = goal.hits([address_words(url.partition("//")[2].partition("/")[2])])
    return {
        "within an item": _one_item(goal, hits)[0],
        "within the kind": (hits[0] * goal.tags[:, THING]).max(),
        "within the deed": (hits[0] * goal.tags[:, VERB]).max(),
    }


def _addresses(goal: Goal, addresses: Sequence[str], url: str) -> dict[str, Any]:
    hits = goal.hits([address_words(address) for address in addresses])
    parts = urlsplit(url)
    path, here = parts.path.rstrip("/"), f"{parts.path}?{parts.query}".rstrip("?")
    return {
        "address kind": (hits * np.maximum(goal.tags[:, THING], goal.tags[:, NAME])).max(axis=1),
        "address verb": (hits * goal.verbs).max(axis=1),
        "address item": _one_item(goal, hits),
        "goes deeper": np.array([bool(path) and address.startswith(f"{path}/") for address in addresses]),
        "goes nowhere": np.array([address == here for address in addresses]),
    }


def _one_item(goal: Goal, hits: Vectors) -> Vectors:
    """The most of any one thing's name, since a goal may name a thing and the place that it is in."""
    items = [chunk for chunk in goal.chunks if goal.parts[chunk.start].argmax() == ITEM]
    shares = [hits[:, start:end].mean(axis=1) * goal.tags[start:end, ITEM].mean() for start, end in items]
    best: Vectors = np.max([np.zeros(len(hits), dtype=np.float32), *shares], axis=0)
    return best


def _telling_words(name: str) -> list[str]:
    """Without counts, as in "Issues 5"."""
    return [word for word in _LETTERS.findall(name.lower()) if word not in FUNCTION_WORDS]


def _has_other_scope(goal: Goal, name: str) -> bool:
    """A box called "Search code" is of no use for finding an invoice."""
    own = set(stems(" ".join(_telling_words(name))))
    return bool(own & _SEARCHING) and bool(own - _SEARCHING) and own.isdisjoint(set(goal.stems) - _SEARCHING)


def _senders_before(moves: Sequence[Mapping[str, Any]]) -> Any:
    """A form's first submit button is its usual one, however many toolbar buttons come before it."""
    seen: dict[str, int] = {}
    counts = []
    for move in moves:
        form, sends = move.get("form", ""), bool(move.get("submits")) and move["do"] == "click"
        counts.append(min(seen.get(form, 0), 2) * sends)
        seen[form] = seen.get(form, 0) + sends
    return np.array(counts)
