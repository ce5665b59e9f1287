"""The baseline and teacher for BabyAI: a pattern reads the mission, and a script does its first clause."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from s1a.decisions.backends.rule import register_rule
from s1a.decisions.questions import Choice, Question
from s1a.envs.babyai.memory import LEFT

POLICY = "babyai"

_Options: TypeAlias = Mapping[str, Mapping[str, Any]]

_THING = re.compile(
    r"(?:(?P<colour>red|green|blue|purple|yellow|grey) )?(?P<kind>ball|box|key|door|goal)"
    r"(?: (?:on your |in )?(?P<where>left|right|front|behind))?"
)
_TAKING = re.compile(r"pick up|put|fetch|get a\b")


def best_options(mission: str, options: Mapping[str, Any]) -> list[str]:
    """Those that are equally good; none if the script has no idea."""
    facts = {name: about or {} for name, about in options.items()}
    return next((list(found) for found in _by_preference(mission, facts) if found), [])


@register_rule(POLICY)
def rule(state: Any, question: Question) -> str:
    assert isinstance(question, Choice)
    return (best_options(state["goal"], question.criteria) or question.outcomes)[0]


def _by_preference(mission: str, options: _Options) -> Iterator[_Options]:
    named = list(_THING.finditer(mission))
    if not named:
        return
    target = named[-1] if named[-1]["kind"] == "goal" else named[0]
    wanted = {name: about for name, about in options.items() if _is(target, about)}
    # Only a full hand has these options, and they tell what it holds.
    held = _with(options, does="drop") or _with(options, does="carry")
    put_down = _with(options, does="drop") or {LEFT: {}}
    yield _nearest(_with(options, key_in_hand=True), "open")
    if target["kind"] == "goal":
        yield _nearest(wanted)
    elif not _TAKING.search(mission):
        is_opening = mission.startswith("open")
        usable = {name: about for name, about in wanted.items() if about.get("door") != "locked"}
        yield (
            (_with(usable, does="close") or _nearest(usable, "open"))
            if is_opening
            else _nearest(wanted, "stop")
        )
    elif not held:
        yield _nearest(wanted, "pick up")
    elif held.keys() & wanted.keys() and len(named) > 1:
        spots = {name: about for name, about in wanted.items() if _is_beside(named[1], about)}
        yield _nearest(spots, "drop")
    else:
        yield put_down
    if keys := _nearest(_with(options, unlocks_a_door=True), "pick up", "approach"):
        yield put_down if held else keys
    yield _with(options, does="explore")
    yield _nearest(_with(options, door="closed"), "open")


def _is(named: re.Match[str], about: Mapping[str, Any]) -> bool:
    places = (None, about.get("start_side"), about.get("start_depth"))
    return _is_called(named, about.get("thing", "")) and named["where"] in places


def _is_beside(named: re.Match[str], about: Mapping[str, Any]) -> bool:
    return any(_is_called(named, name) for name in about.get("beside", ()))


def _is_called(named: re.Match[str], name: str) -> bool:
    colour, _, kind = name.partition(" ")
    return named["kind"] == kind and named["colour"] in (None, colour)


def _with(options: _Options, **facts: object) -> _Options:
    return {name: about for name, about in options.items() if facts.items() <= about.items()}


def _nearest(options: _Options, deed: str = "", way: str = "") -> _Options:
    """The deed if it can be done here, or else the shortest routes: any, or those that do `way`."""
    routes = {name: about for name, about in options.items() if "steps" in about and way in about["does"]}
    fewest = min((about["steps"] for about in routes.values()), default=0)
    return _with(options, does=deed) or _with(routes, steps=fewest)
