"""The scenarios in which s1a runs against the peers."""

import random
import statistics
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from evals.speed import route, site
from evals.speed.contenders import BROWSER_USE, FLOOR, MCP_NO_SETTLE, PLAYWRIGHT, S1A, Contender, with_agent
from evals.speed.drivers.base import Target
from evals.speed.processes import ContenderError, Running
from evals.speed.race import Lane, Plan, race, tell
from evals.speed.results import Goal, Result, Row, Table
from evals.speed.samples import PARTS, Expected, Sample, count, median, p95, ratio, times

_WALK_LINKS = 50
_COMMAND = "s1a_command"
_FORM_GOAL = 'Send the form with the email "me@example.com" and the message "Hello"'


def walk(plan: Plan) -> Result:
    library = site.library()
    first, *hops = route.plan_walk(library, _WALK_LINKS, plan.seed)[: plan.count(_WALK_LINKS, 4) + 1]
    contenders = [with_agent(contender, route.GOAL) for contender in plan.contenders]
    with race(contenders, plan.seed, f"{plan.origin}/start?/docs/library/{first.page}") as field:
        for number, hop in enumerate([replace(first, link="Go on"), *hops]):
            url = f"{plan.origin}/docs/library/{hop.page}"
            for lane in field.shuffled():
                sample = field.step(
                    lane, Target("link", hop.link), Expected(url, (hop.heading,), site.DOCS_LAST_WORDS)
                )
                lane.samples += [sample] * (number > 0)
                if sample.outcome in ("failed", "timed out"):
                    field.recover(lane, url)
            if number and number % 10 == 0:
                tell(f"  {number} of {len(hops)} links")
        field.weigh()
    lanes, name = field.lanes, "Whole step on the walk"
    caption = f"A walk over {len(hops)} links: s1a with guard and decision, the peers with no model"
    pages = {hop.page: (library / hop.page).stat().st_size // 1000 for hop in hops}
    return Result(
        [_steps_table(caption, lanes), *_split_table("s1a's whole step", lanes)],
        [
            _against(f"{name} / fastest peer", lanes, _fastest_peer(lanes), 1),
            _against(f"{name} / browser-use", lanes, BROWSER_USE, 0.1),
        ],
        {
            **_raw(lanes),
            "pages, in kB": pages,
            "s1a's parts": {
                part: _listed([one.split.get(part) for one in _samples_of(lanes, S1A)]) for part in PARTS
            },
        },
    )


def form(plan: Plan) -> Result:
    lanes = clicks(plan, "/form", plan.count(30), plan.count(5))
    name = "Runtime step on the form"
    return Result(
        [_steps_table("Runtime step on a small form", lanes), *_split_table("s1a on the form", lanes)],
        [
            _against(f"{name} / MCP at settle 0", lanes, MCP_NO_SETTLE, 0.5),
            _against(f"{name} / floor", lanes, FLOOR, None),
        ],
        _raw(lanes),
    )


def docs(plan: Plan) -> Result:
    library, result = site.library(), Result([], [])
    for page, rounds, slow_rounds in (("index", 10, 3), ("stdtypes", 5, 2)):
        path = f"/docs/library/{page}.html?counter=on"
        lanes = clicks(plan, path, plan.count(rounds, 1), plan.count(slow_rounds, 1))
        size = (library / f"{page}.html").stat().st_size // 1000
        result.tables.append(_steps_table(f"Runtime step on {page}.html ({size} kB)", lanes))
        result.tables.extend(_split_table(f"s1a on {page}.html", lanes))
        name = f"Runtime step on {page}.html / fastest peer"
        result.goals.append(_against(name, lanes, _fastest_peer(lanes), 0.25))
        result.raw[page] = _raw(lanes)
    return result


def render(plan: Plan) -> Result:
    result = Result([], [])
    for path, cause, longest_ms in (
        ("/fetch", f"a {site.FETCH_MS} ms fetch", site.FETCH_MS),
        ("/timer", "timers of up to 1 s", max(site.TIMERS_MS)),
    ):
        rounds = plan.count(len(site.TIMERS_MS))
        lanes = clicks(plan, path, rounds, rounds, longest_ms / 1000, ours=plan.count(20))
        rows = [
            {
                **_counts(lane),
                "median lag ms": median([one.lag_ms for one in lane.samples]),
                "p95 lag ms": p95([one.lag_ms for one in lane.samples]),
            }
            for lane in lanes
        ]
        result.tables.append(Table(f"From the render to the state, after {cause}", rows))
        ours = _samples_of(lanes, S1A)
        lag = p95([one.lag_ms for one in ours])
        result.goals.append(Goal(f"Lag after {cause}, 95th percentile in ms", lag, 75, _failures(ours)))
        result.raw[path] = _raw(lanes, lambda one: one.lag_ms)
    return result


def cold(plan: Plan) -> Result:
    command = replace(plan.ours, driver=_COMMAND)
    contenders = [
        replace(command, arguments=(site.GOAL,)),
        replace(command, arguments=(_FORM_GOAL,), name="task", title="s1a, filling the form"),
        *(contender for contender in plan.contenders if contender.name != S1A),
    ]
    starts: dict[str, list[tuple[float, float]]] = {contender.name: [] for contender in contenders}
    shuffler = random.Random(plan.seed)
    for number in range(plan.count(5, 1) + 1):
        for contender in shuffler.sample(contenders, len(contenders)):
            if not contender.is_slow or number <= plan.count(3, 1):
                starts[contender.name] += [_cold_start(contender, f"{plan.origin}/form")] * (number > 0)
    milliseconds = {name: [one[0] for one in each] for name, each in starts.items()}
    rows: list[Row] = [
        {
            "": contender.title,
            "n": len(starts[contender.name]),
            "median ms": median(milliseconds[contender.name]),
            "p95 ms": p95(milliseconds[contender.name]),
            "memory MB": median([one[1] for one in starts[contender.name]]),
        }
        for contender in contenders
    ]
    theirs = median(milliseconds.get(PLAYWRIGHT, []))
    return Result(
        [Table("Cold start: s1a to its first decision, the peers to their first state", rows, "median ms")],
        [
            Goal(f"Cold start, {goal} / Playwright", ratio(median(milliseconds.get(name, [])), theirs), 1.5)
            for name, goal in ((S1A, "reaching a page"), ("task", "filling a form"))
        ],
        {name: _listed(each) for name, each in milliseconds.items()},
    )


def _cold_start(contender: Contender, url: str) -> tuple[float, float]:
    """Milliseconds and megabytes."""
    with Running(contender) as running:
        reply = running.must("open", url=url)
        loaded = Expected(url, ("Count 0",))
        if contender.driver != _COMMAND and not loaded.is_met(reply["url"], reply["text"], whole_page=False):
            raise ContenderError(f"{contender.title}'s first state is stale; leave it out with --peers.")
        return (reply["ended_at"] - (reply["launched_at"] or running.launched_at)) * 1000, running.memory_mb()


def clicks(
    plan: Plan, path: str, rounds: int, slow_rounds: int, render_seconds: float = 0, ours: int = 0
) -> Sequence[Lane]:
    """Clicks on a page's counter, after a round of warming up. `ours` gives s1a more rounds."""
    url = plan.origin + path
    with race(plan.contenders, plan.seed, url) as field:
        clicked = {lane.contender.name: 0 for lane in field.lanes}
        for number in range(max(rounds, ours) + 1):
            for lane in field.shuffled():
                name = lane.contender.name
                if number > (slow_rounds if lane.contender.is_slow else max(rounds, ours * (name == S1A))):
                    continue
                clicked[name] += 1
                expected = Expected(url, (f"Count {clicked[name]} at",))
                sample = field.step(lane, Target("button", site.BUTTON), expected, render_seconds)
                lane.samples += [sample] * (number > 0)
                if sample.outcome in ("failed", "timed out"):
                    field.recover(lane, url)
                    clicked[name] = 0
        field.weigh()
    return field.lanes


def _samples_of(lanes: Sequence[Lane], name: str | None) -> list[Sample]:
    return next((lane.samples for lane in lanes if lane.contender.name == name), [])


def _failures(samples: Sequence[Sample]) -> int:
    return len(samples) - count(samples, "fresh")


def _fastest_peer(lanes: Sequence[Lane]) -> str | None:
    medians = {
        lane.contender.name: statistics.median(times(lane.samples))
        for lane in lanes
        if lane.contender.name not in (S1A, FLOOR) and times(lane.samples)
    }
    return min(medians, key=medians.__getitem__, default=None)


def _against(name: str, lanes: Sequence[Lane], peer: str | None, limit: float | None) -> Goal:
    ours = _samples_of(lanes, S1A)
    if name.endswith("fastest peer") and peer:
        name = f"{name} ({peer})"
    return Goal(
        name, ratio(median(times(ours)), median(times(_samples_of(lanes, peer)))), limit, _failures(ours)
    )


def _counts(lane: Lane) -> Row:
    return {
        "": lane.contender.title,
        "n": len(lane.samples),
        "stale": count(lane.samples, "stale"),
        "timed out": count(lane.samples, "timed out"),
        "failed": count(lane.samples, "failed"),
    }


def _steps_table(caption: str, lanes: Sequence[Lane]) -> Table:
    rows = [
        {
            **_counts(lane),
            "median ms": median(times(lane.samples)),
            "p95 ms": p95(times(lane.samples)),
            "CPU ms": statistics.fmean(one.cpu_ms for one in lane.samples),
            "others' CPU ms": statistics.fmean(one.others_cpu_ms for one in lane.samples),
            "state chars": median([one.chars for one in lane.samples]),
            "memory MB": lane.memory_mb,
        }
        for lane in lanes
    ]
    return Table(caption, rows, "median ms")


def _split_table(subject: str, lanes: Sequence[Lane]) -> list[Table]:
    steps = [(one.ms, one.split) for one in _samples_of(lanes, S1A) if one.ms and one.outcome == "fresh"]
    if not steps:
        return []
    parts = {part: [split[part] for _, split in steps] for part in PARTS if all(part in s for _, s in steps)}
    parts["other"] = [ms - sum(split[part] for part in parts) for ms, split in steps]
    rows: list[Row] = [
        {"": label, **{part: figure(each) for part, each in parts.items()}}
        for label, figure in (("median ms", median), ("p95 ms", p95))
    ]
    return [Table(f"Where the time goes: {subject}", rows)]


def _raw(
    lanes: Sequence[Lane], figure: Callable[[Sample], float | None] = lambda one: one.ms
) -> dict[str, Any]:
    return {
        lane.contender.name: _listed(
            [figure(one) if one.outcome == "fresh" else one.outcome for one in lane.samples]
        )
        for lane in lanes
    }


def _listed(values: Sequence[float | str | None]) -> list[float | str | None]:
    return [round(value, 1) if isinstance(value, float) else value for value in values]
