"""Plays the bundled environments in four ways, and rewrites the table of docs/environments.md."""

import argparse
import json
import os
import sys
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evals.environments.benchmark import HERE, Benchmark, declared, module_of, s1a
from evals.markers import between_markers
from s1a.agent.episode import EpisodeResult
from s1a.measure.evaluators import ENOUGH_CASES
from s1a.measure.scores import summarise

FORMAT = 1
RESULTS = HERE / "results"
PAGE = HERE.parents[1] / "docs" / "environments.md"
WAYS = {
    "trained": ["--model", "local"],
    "zero-shot": ["--model", "local", "--zero-shot"],
    "rule": ["--model", "rule"],
    "random": ["--model", "random"],
}


def measure(name: str, benchmark: Benchmark, way: str, data: Path | None) -> dict[str, Any]:
    episodes = benchmark.fewer.get(way, benchmark.episodes)
    command = ["play", benchmark.env or name, "--episodes", str(episodes), *WAYS[way], *benchmark.arguments]
    played = s1a(*command, *(["--data", data / benchmark.data] if data and benchmark.data else []))
    results = [EpisodeResult(**each) for each in played["results"]]
    parts = defaultdict(list)
    if benchmark.part_of:
        for result in results:
            parts[benchmark.part_of(result.seed)].append(result)
    return {
        "command": " ".join(["s1a", *command, *([f"--data DIR/{benchmark.data}"] if benchmark.data else [])]),
        **_figures(results),
        "parts": {part: _figures(each) for part, each in parts.items()},
    }


def stored(name: str) -> dict[str, Any]:
    path = RESULTS / f"{name}.json"
    record: dict[str, Any] = json.loads(path.read_text("utf-8")) if path.is_file() else {"ways": {}}
    if record.get("format", FORMAT) > FORMAT:
        raise SystemExit(f"{path} has format {record['format']}, from a later release; upgrade s1a.")
    return record


def table(records: Mapping[str, Mapping[str, Any]]) -> str:
    rows = [["Environment", "Score", "Episodes", "Trained", "Zero-shot", "`rule`", "`random`"], ["---"] * 7]
    for name, record in records.items():
        if ways := record["ways"]:
            rows.append(_row(f"`{name}`", record["about"], ways))
            for part in next(iter(ways.values()))["parts"]:
                of_part = {way: each["parts"][part] for way, each in ways.items() if part in each["parts"]}
                rows.append(_row(f"- {part}", "", of_part))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _figures(results: list[EpisodeResult]) -> dict[str, Any]:
    figures = summarise(results)
    del figures["mean_seconds"]  # it is the machine's, and this is no speed benchmark
    scores = [result.score for result in results]
    return figures | {"wins": scores.count(1) if set(scores) <= {0, 1} else None}


def _row(title: str, about: str, ways: Mapping[str, Mapping[str, Any]]) -> list[str]:
    most = max(each["episodes"] for each in ways.values())
    return [title, about, f"{most:,}", *(_cell(ways[way], most) if way in ways else "" for way in WAYS)]


def _cell(figures: Mapping[str, Any], usual_episodes: int) -> str:
    episodes, mean = figures["episodes"], figures["mean_score"]
    failed = f"; {figures['errors']} failed" if figures["errors"] else ""
    if figures["wins"] is not None and episodes < ENOUGH_CASES:
        return f"{figures['wins']} of {episodes}{failed}"
    style = ".1%" if figures["wins"] is not None else ",.0f" if abs(mean) >= 100 else ".3f"
    interval = " ({1:{0}} to {2:{0}})".format(style, *figures["ci95"]) if figures["ci95"] else ""
    fewer = f", of {episodes:,}" if episodes != usual_episodes else ""
    return f"{mean:{style}}{interval}{fewer}{failed}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=declared(), default=declared(), metavar="ENV")
    parser.add_argument("--ways", nargs="*", choices=WAYS, default=list(WAYS), help="none plays nothing")
    parser.add_argument(
        "--data", type=Path, default=os.environ.get("S1A_DATA"), help="the folder of public data sets"
    )
    parser.add_argument("--publish", action="store_true", help="store the results, and rewrite the manual")
    arguments = parser.parse_args()
    measured = {}
    for name in arguments.only:
        benchmark: Benchmark = module_of(name).BENCHMARK
        if arguments.ways and benchmark.data and not Path(arguments.data or "", benchmark.data).exists():
            print(f"Skipping {name}: give --data a folder that holds {benchmark.data}.", file=sys.stderr)
            continue
        record = stored(name) if arguments.publish or not arguments.ways else {"ways": {}}
        measured[name] = record = {"format": FORMAT, "about": benchmark.about, "ways": record["ways"]}
        for way in (way for way in arguments.ways if way not in benchmark.without):
            print(f"{name}, {way}:", file=sys.stderr)
            record["ways"][way] = measure(name, benchmark, way, arguments.data)
            if arguments.publish:  # now, so that an interrupted run keeps the ways that it finished
                RESULTS.mkdir(exist_ok=True)
                (RESULTS / f"{name}.json").write_text(f"{json.dumps(record, indent=1)}\n", "utf-8")
    print(table(measured))
    if arguments.publish:
        everything = table({name: stored(name) for name in declared()})
        PAGE.write_text(between_markers(PAGE.read_text("utf-8"), everything), "utf-8")


if __name__ == "__main__":
    main()
