"""The scenarios in which s1a runs alone: large pages, long runs, many agents and a hung page."""

import contextlib
import random
import re
from collections.abc import Sequence
from typing import Any

import psutil  # type: ignore[import-untyped]

from evals.speed import site
from evals.speed.contenders import with_agent
from evals.speed.processes import ContenderError, Running, memory_mb, wait_until_quiet
from evals.speed.race import Plan, tell
from evals.speed.results import Goal, Result, Row, Table
from evals.speed.samples import Expected, median, p95, ratio

# "No growth" allows a tenth for the noise between two stretches of one run.
_LEVEL = 1.1
_CAP_SECONDS = 120
_AGENTS = 8
_ONWARD = {"role": "link", "name": site.ONWARD}


def links(plan: Plan) -> Result:
    sizes = (200, 2000) if plan.quick else (2000, 20_000)
    measured: dict[int, list[dict[str, float]]] = {size: [] for size in sizes}
    shuffler = random.Random(plan.seed)
    for _ in range(plan.count(3, 1)):
        for size in shuffler.sample(sizes, 2):
            measured[size].append(_on_links(plan, size))
    small, large = (_medians(measured[size]) for size in sizes)
    rows: list[Row] = [
        {"": f"{size:,} links", "n": len(measured[size]), **_medians(measured[size])} for size in sizes
    ]
    name = f"{sizes[1]:,} links / {sizes[0]:,}"
    goals = [Goal(f"{name}: {figure}", ratio(large[figure], small[figure]), 10) for figure in small]
    return Result(
        [Table("A page of links, new to the process", rows)],
        goals,
        {str(size): each for size, each in measured.items()},
    )


def _on_links(plan: Plan, size: int) -> dict[str, float]:
    url = f"{plan.origin}/links/{size}"
    with Running(with_agent(plan.ours, site.GOAL)) as agent:
        # What any first step loads would be added to both sizes, and flatter their ratio.
        agent.must("open", url=f"{plan.origin}/start?/links/20")
        _step(agent, Expected(f"{plan.origin}/links/20", ()), role="link", name="Go on")
        agent.must("open", url=f"{plan.origin}/start?/links/{size}")
        before = _settled_memory(agent)
        arrival = _step(agent, Expected(url, (site.CATALOGUE_END,)), role="link", name="Go on")
        added = _settled_memory(agent) - before
    with Running(plan.ours) as runtime:
        runtime.must("open", url=url)
        clicks = [
            _step(runtime, Expected(url, (f"Count {number} at",)), role="button", name=site.BUTTON)["ms"]
            for number in range(1, 5)
        ]
    return {
        "whole step onto it, ms": arrival["ms"],
        "runtime step on it, ms": median(clicks[1:]) or 0,
        "added memory, MB": added,
    }


def steps(plan: Plan) -> Result:
    early, late, around = (5, 15, 2) if plan.quick else (50, 500, 20)
    readings = _long_run(plan, late + around, every=5)
    first, last = (_stretch(readings, at - around, at + around) for at in (early, late))
    rows: list[Row] = [{"": f"around step {at}", **each} for at, each in ((early, first), (late, last))]
    goals = [
        Goal(f"Step {late} / step {early}: {figure}", ratio(last[figure], first[figure]), _LEVEL)
        for figure in ("step ms", "Python RSS MB", "browser RSS MB")
    ]
    return Result(
        [Table(f"Whole steps, {around} to either side; {_runs(readings)}", rows)], goals, _course(readings)
    )


def soak(plan: Plan) -> Result:
    length = 20 if plan.quick else 2000
    readings = _long_run(plan, length, every=max(1, length // 100))
    tenth = length // 10
    spans = (tenth + 1, 2 * tenth), (length - tenth + 1, length)
    first, last = (_stretch(readings, *span) for span in spans)
    rows: list[Row] = [
        {"": f"steps {a:,} to {b:,}", **each} for (a, b), each in zip(spans, (first, last), strict=True)
    ]
    goals = [
        Goal(f"Soak, late / early: {figure}", ratio(last[figure], first[figure]), _LEVEL) for figure in first
    ]
    return Result(
        [Table(f"A soak of {length:,} whole steps; {_runs(readings)}", rows)], goals, _course(readings)
    )


def _long_run(plan: Plan, length: int, every: int) -> list[dict[str, float]]:
    """Whole steps with no pause between them, each onto a new page. One reading for each step."""
    readings = []
    with Running(with_agent(plan.ours, site.GOAL)) as agent:
        agent.must("open", url=f"{plan.origin}/chain/0")
        for number in range(1, length + 1):
            reply = _step(agent, Expected(f"{plan.origin}/chain/{number}", (f"Sheet {number}",)), **_ONWARD)
            used = _resources(agent.tree()) if number % every == 0 else {}
            readings.append({"step": number, "runs": reply["runs"], "step ms": reply["ms"], **used})
            if number % 500 == 0:
                tell(f"  {number} of {length} steps")
    return readings


def _resources(tree: Sequence[psutil.Process]) -> dict[str, float]:
    handles = threads = 0
    for process in tree:
        with contextlib.suppress(psutil.Error):
            handles += process.num_fds()
            threads += process.num_threads()
    return {
        "Python RSS MB": memory_mb(tree[:1], "rss"),
        "browser RSS MB": memory_mb(tree[1:], "rss"),
        "handles": handles,
        "threads": threads,
        "processes": len(tree),
    }


def _stretch(readings: list[dict[str, float]], first: int, last: int) -> dict[str, float | None]:
    figures = _medians(readings[first - 1 : last])
    return {name: figure for name, figure in figures.items() if name not in ("step", "runs")}


def _runs(readings: list[dict[str, float]]) -> str:
    runs = readings[-1]["runs"]
    return "all in one run" if runs == 1 else f"in {runs} runs, since the policy finished early"


def _course(readings: list[dict[str, float]]) -> dict[str, Any]:
    weighed = [reading for reading in readings if "handles" in reading]
    return {name: [round(reading[name], 1) for reading in weighed] for name in weighed[0]}


def agents(plan: Plan) -> Result:
    length = plan.count(20)
    rows: list[dict[str, Any]] = []
    for size in (1, _AGENTS):
        with Running(with_agent(plan.ours, site.GOAL)) as process:
            # Each has pages of its own, so that none is spared work by another's.
            urls = [f"{plan.origin}/chain/{agent * 10_000}?agent{agent}" for agent in range(size)]
            reply = process.must("crowd", 600, urls=urls, steps=length, **_ONWARD)
            rows.append(
                {
                    "": f"{size} agent{'s' * (size > 1)}",
                    "steps": size * length,
                    "steps a second": size * length / reply["ms"] * 1000,
                    "Python MB": memory_mb(process.tree()[:1]),
                    "memory MB": process.memory_mb(),
                    "pages without its own cookie": strangers(reply["texts"]),
                }
            )
    one, many = rows
    goals = [
        Goal("Eight agents: pages without the agent's own cookie", many["pages without its own cookie"], 0),
        Goal("Eight agents / one: Python's memory", many["Python MB"] / one["Python MB"], None),
        Goal("Eight agents / one: steps a second", many["steps a second"] / one["steps a second"], None),
    ]
    return Result([Table("Agents in one process on one model, each with its own browser", rows)], goals)


def strangers(texts: Sequence[Sequence[str]]) -> int:
    """Of each agent's pages, how many greet somebody else, or nobody."""
    return sum(
        re.findall(r"for visitor (\w+)", text) != [f"agent{agent}"]
        for agent, seen in enumerate(texts)
        for text in seen
    )


def hung(plan: Plan) -> Result:
    url, replies = f"{plan.origin}/hung", []
    with Running(plan.ours) as runtime:
        for _ in range(plan.count(3, 1)):
            runtime.must("open", url=url)
            replies.append(_fresh(runtime.must("hang"), Expected(url, ("Count 1 at",))))
    reported, freed = ([reply[key] for reply in replies] for key in ("reported_ms", "ms"))
    rows: list[Row] = [
        {"": label, "n": len(each), "median ms": median(each), "p95 ms": p95(each)}
        for label, each in (("reported", reported), ("freed, and the next click done", freed))
    ]
    return Result(
        [Table("A click that starts an endless loop", rows)],
        [Goal("Hung page reported and freed, longest time in s", max(freed) / 1000, 5)],
        {"reported ms": reported, "freed ms": freed},
    )


def _step(running: Running, expected: Expected, *, role: str, name: str) -> dict[str, Any]:
    return _fresh(running.must("step", 2 * _CAP_SECONDS, role=role, name=name, cap=_CAP_SECONDS), expected)


def _fresh(reply: dict[str, Any], expected: Expected) -> dict[str, Any]:
    if not expected.is_met(reply["url"], reply["text"], whole_page=True):
        raise ContenderError(f"s1a gave a stale state of {expected.url}; report it as a bug.")
    return reply


def _settled_memory(running: Running) -> float:
    running.tree()
    wait_until_quiet([running])
    return running.memory_mb()


def _medians(readings: Sequence[dict[str, float]]) -> dict[str, float | None]:
    names = dict.fromkeys(name for reading in readings for name in reading)
    return {name: median([reading.get(name) for reading in readings]) for name in names}
