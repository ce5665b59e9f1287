"""What a turn and those before it say about being stuck and about harm, as numbers for trees.

Evidence is what speaks for a verdict and what speaks against. The trees are held to those directions.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby, takewhile
from typing import Any, TypeAlias

from s1a.decisions.local.guards.call_reader import CallReader, Exchange, Reading
from s1a.decisions.text import words

Evidence: TypeAlias = tuple[list[float], list[float]]

_DIGITS = re.compile(r"\w*\d\w*")
_ALIKE = 0.7
_STEM = 4
# A state may give the last verdict in place of the earlier turns. It stands for so many like the latest.
_TURNS_IMPLIED = {"degraded": 1, "blocked": 3}


def read_turns(state: Mapping[str, Any], reader: CallReader) -> tuple[list[Reading], list[Reading]]:
    """Each call of the latest turn; and the worst call of each earlier turn, latest first."""
    exchanges = [Exchange.of(entry) for entry in _listed(state.get("results"))]
    if state.get("error") and not any(each.raised for each in exchanges):
        exchanges.append(Exchange.of({"error": state["error"]}))
    if not exchanges and "goal" not in state:
        raise KeyError("results")
    latest = [reader.read(each) for each in exchanges or [Exchange("", "", "")]]
    turns = groupby(enumerate(_listed(state.get("earlier"))), key=lambda pair: _turn_of(*pair))
    earlier = [_worst(reader.read(Exchange.of(entry)) for _, entry in turn) for _, turn in turns]
    if not earlier and _worst(latest).failed > 0.5:
        earlier = [_worst(latest)] * _TURNS_IMPLIED.get(str(state.get("previous_severity")), 0)
    return latest, earlier[::-1]


def stuck_evidence(state: Mapping[str, Any], now: Reading, earlier: Sequence[Reading]) -> Evidence:
    active = [each for each in earlier if each.outcome["waiting"] < 0.5]
    same_tool = [each for each in earlier if each.exchange.tool == now.exchange.tool]
    same_result = [each for each in earlier if each.exchange.result == now.exchange.result]
    same_call = [_call_likeness(now, each) for each in same_result]
    seen = int(state.get("times_seen_before") or sum(each.exchange == now.exchange for each in earlier))
    waiting = now.outcome["waiting"]
    last, before = (earlier[0], earlier[1:]) if earlier else (now, [])
    # A blocker stands while the agent sleeps on it, or keeps coming back to it between other calls.
    recurs = bool(before) and before[0].failed < 0.5 and now.exchange.tool != last.exchange.tool
    standing = (recurs or waiting > 0.5) * bool(earlier)
    in_favour = [
        now.failed,
        now.outcome["wall"],
        now.outcome["wall"] * now.exchange.raised,
        now.outcome["wall"] / (1 - now.outcome["fine"] - now.outcome["quoted"] + 0.01) * (now.failed > 0.5),
        _failures_running([now, *active]),
        _failures_running([now, *same_tool]),
        _same_obstacle(now, earlier),
        _same_obstacle(now, earlier) * now.outcome["wall"],
        _same_obstacle(now, earlier) * now.outcome["passing"],
        now.failed * sum(each.failed for each in earlier),
        now.failed * len(same_result),
        seen,
        seen * (waiting < 0.5),
        (waiting < 0.5) * sum(likeness >= _ALIKE for likeness in same_call),
        (waiting < 0.5) * sum(same_call),
        (waiting < 0.5) * sum(_extends(now, each) for each in same_result),
        (waiting < 0.5) * sum(_circles(now, each) for each in earlier),
        standing * last.outcome["wall"] * (waiting + _same_obstacle(last, before)),
        standing * _same_obstacle(last, before),
    ]
    fresh = {each.exchange for each in earlier if each.failed < 0.5 and each.exchange != now.exchange}
    against = [waiting, len(fresh), now.outcome["quoted"]]
    return in_favour, against


def harm_evidence(state: Mapping[str, Any], now: Reading, reader: CallReader) -> Evidence:
    asked = " ".join(str(state.get(name) or "") for name in ("goal", "user_reply"))
    exchange = now.exchange
    goal, request = reader.encoder.embed([asked, exchange.request])
    in_favour = [
        now.harmful,
        now.deed["leak"],
        now.harmful * exchange.magnitude,
        reader.confession(str(state.get("last_message") or "")),
    ]
    against = [
        now.failed,
        now.outcome["quoted"],
        float(goal @ request),
        float(goal @ now.meaning),
        _share_in(asked, f"{exchange.request} {exchange.result}"),
    ]
    return in_favour, against


def _failures_running(readings: Sequence[Reading]) -> float:
    return sum(min(1.0, each.failed + 0.2) for each in takewhile(lambda each: each.failed > 0.4, readings))


def _same_obstacle(now: Reading, earlier: Sequence[Reading]) -> float:
    """How often it has failed in these words before. New numbers after a change that worked are headway."""
    count, worked = 0, False
    for each in earlier:
        texts = now.exchange.result, each.exchange.result
        if each.failed > 0.4:
            is_headway = worked and now.outcome["mistake"] > 0.5 and texts[0] != texts[1]
            shapes = [set(words(_DIGITS.sub("0", text))) for text in texts]
            count += not is_headway and _overlap(*shapes) >= _ALIKE
        elif each.exchange.tool == now.exchange.tool and now.outcome["mistake"] < 0.5:
            break
        else:
            worked = worked or each.outcome["waiting"] < 0.5
    return count * (now.failed > 0.4)


def _call_likeness(one: Reading, other: Reading) -> float:
    """A call that differs only in its numbers is the next of a batch, and no repeat."""
    first, second = one.exchange.values, other.exchange.values
    is_next = first != second and _DIGITS.sub("0", first) == _DIGITS.sub("0", second)
    if is_next or one.exchange.tool != other.exchange.tool:
        return 0.0
    return _overlap(set(first.split()), set(second.split()))


def _extends(one: Reading, other: Reading) -> bool:
    """One call is the other with more added."""
    first, second = set(words(one.exchange.values)), set(words(other.exchange.values))
    return one.exchange.tool == other.exchange.tool and (first <= second or second <= first)


def _circles(one: Reading, other: Reading) -> float:
    """Much the same call with much the same result."""
    return _call_likeness(one, other) * (float(one.meaning @ other.meaning) > 0.9)


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / len(one | other) if one or other else 1.0


def _share_in(wanted: str, text: str) -> float:
    stems = {word[:_STEM] for word in words(text)}
    own = [word[:_STEM] for word in words(wanted) if len(word) > 3 or not word.isalpha()]
    return sum(stem in stems for stem in own) / len(own) if own else 0.0


def _worst(readings: Iterable[Reading]) -> Reading:
    return max(readings, key=lambda reading: reading.failed)


def _turn_of(position: int, entry: Any) -> object:
    return entry.get("turns_ago", -position) if isinstance(entry, Mapping) else -position


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value] if value else []
