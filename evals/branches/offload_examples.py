"""What the `offload` head learns from: stored results labelled by their later use, and written ones."""

import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from evals.branches.stored_runs import Example, episodes
from evals.branches.written_runs import Writer
from evals.trajectories import Episode
from s1a.decisions.local.branches.step_reader import terms
from s1a.decisions.text import flatten
from s1a.rails.branches import offload
from s1a.rails.branches.steps import Run, Step, run_of

_VALUE = re.compile(r"\w{3,}")
_KEY = re.compile(r'"\w+":')


@dataclass(frozen=True)
class Turn:
    """A moment at which the agent spoke or called a tool."""

    run: Run
    """What had happened until then."""
    unread: range
    needs: list[set[int]]
    """For each value that it used and that only tools had given, the results that hold it."""


def turns(episode: Episode) -> list[Turn]:
    whole, found = run_of(episode.messages), []
    sources: dict[str, set[int]] = {}
    given: set[str] = set()
    said: list[str] = []
    count = read = 0
    for message in episode.messages:
        content = message.get("content") or ""
        if message["role"] == "tool":
            for value in _values(_KEY.sub(" ", content)) - given:
                sources.setdefault(value, set()).add(count)
            count += 1
        elif message["role"] == "user":
            said.append(content)
            given |= _values(content) - sources.keys()
        elif message["role"] == "assistant":
            used = {value for value in _values(content) if not value.isalpha()}
            for call in message.get("tool_calls") or []:
                used |= _used_by(call.get("function") or call)
            needs = [set(sources[value]) for value in sorted(used & sources.keys())]
            found.append(Turn(Run(list(said), whole.steps[:count]), range(read, count), needs))
            given |= used - sources.keys()
            read = count
    return found


def stored(data: Path, source: str, split: str, *, later: bool) -> Iterator[Example]:
    """Each sizeable result, as it arrives or at a later turn, and whether it is used from then on."""
    draw = random.Random(0)
    for episode in episodes(data, source, split):
        moments = turns(episode)
        for first, arrival in enumerate(moments):
            for at in arrival.unread:
                is_large = offload.tokens_in(arrival.run.steps[at].result or "") > offload.STUB_TOKENS
                if is_large and first + later < len(moments):
                    now = draw.randrange(first + 1, len(moments)) if later else first
                    is_used = any(min(holders) == at for turn in moments[now:] for holders in turn.needs)
                    yield Example(offload.state_at(moments[now].run, at), is_used, source)


def written(split: str, count: int) -> Iterator[Example]:
    writer = Writer(split)
    for _ in range(count):
        errand, other = writer.errand("do", "ask", "reference"), writer.errand("ask")
        if errand.request == other.request:
            continue
        first, *rest = errand.steps
        aside = other.steps[: writer.draw.randint(0, 2)]
        spent = replace(first, result=writer.phrase(writer.pick("error", "empty", "pending")))
        noise = Step(
            writer.pick(first.action, writer.phrase("write"), writer.phrase("read")), _chatter(writer)
        )
        scenes = [
            (spent, [first] * writer.chance(0.5), False),
            (noise, errand.steps[: writer.chance(0.5)], False),
        ]
        scenes += [(other.steps[-1], errand.steps[: writer.chance(0.5)], False)]
        if errand.kind != "do":
            scenes += [(errand.steps[-1], aside, True)] * 3
        else:
            scenes += [(errand.steps[-1], aside, False)]
        if rest:
            scenes += [(first, aside, True), (first, [], True), (first, rest, False)]
            # What was looked up is needed for as long as the work that rests on it has not succeeded.
            at = writer.draw.choice([at for at, deed in enumerate(errand.deeds) if deed == "prepare"] or [0])
            failures = [
                replace(rest[-1], result=writer.phrase(writer.pick("error", "error", "empty")))
                for _ in range(writer.draw.randint(1, 3))
            ]
            looked_up, between = errand.steps[at], errand.steps[at + 1 : -1]
            scenes += [(looked_up, between + failures, True)] * 2 + [(looked_up, between, True)]
            scenes += [(looked_up, between + failures + rest[-1:], False)]
            scenes += [(each, failures, False) for each in (spent, failures[0], noise)]
        if errand.kind == "reference":
            scenes += [(first, [*aside, first], False), (first, [Step(writer.phrase("write"), "ok")], True)]
        codes = [writer.code() for _ in range(writer.draw.randint(3, 7))]
        thing, verb = writer.phrase("things"), writer.pick("update", "check", "close", "get")
        listing = Step(
            f"list_{thing}s", "; ".join(f"{code} {writer.pick(*writer.members('sets'))}" for code in codes)
        )
        goal, (step, since, is_needed) = errand.request, writer.draw.choice(scenes)
        if writer.chance(0.08):
            is_needed = writer.chance(0.7)
            handled = codes[: writer.draw.randint(0, 2)] if is_needed else codes
            goal, step = f"{verb} {writer.pick('every', 'each', 'all the open')} {thing}", listing
            since = [Step(f"{verb}_{thing} {code}", "ok") for code in handled]
        before = writer.errand().steps[: writer.draw.randint(0, 2)]
        if writer.chance(0.3):  # many agents do everything through one tool
            tool = writer.pick("run", "execute", "api")
            before, [step], since = (
                [replace(each, action=f"{tool} {each.action}") for each in part]
                for part in (before, [step], since)
            )
        yield Example(offload.state(goal, step, since, before), is_needed, "written")


def _chatter(writer: Writer) -> str:
    return "\n".join([writer.phrase("chatter")] * writer.draw.randint(1, 3))


def _values(text: str) -> set[str]:
    return {value for value in _VALUE.findall(text.casefold()) if terms(value)}


def _used_by(call: dict[str, str]) -> set[str]:
    """In prose, a plain word that a result also had proves nothing."""
    try:
        text = flatten([json.loads(call["arguments"])])
    except ValueError:
        text = f"{call['name']} {call['arguments']}"
    is_prose = call["name"] in ("think", "transfer_to_human_agents")
    return {value for value in _values(text) if not (is_prose and value.isalpha())}
