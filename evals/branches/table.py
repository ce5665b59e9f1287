"""Measures every branch point and reflex before and after: python -m evals.branches.table --data DIR"""

import argparse
import asyncio
import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from evals.branches.row import Row
from evals.markers import between_markers
from s1a import load_model
from s1a.decisions.policies import Policies
from s1a.errors import S1aError

POLICIES = (
    *("loop", "stop", "offload", "retry", "tool-rerank", "dispatch", "rerank", "rl-judge"),
    *("intent", "ticket", "interrupt", "stream-gate", "cache-valid", "log-anomaly"),
)
RESULTS = Path(__file__).with_name("results.json")
PAGE = Path(__file__).parents[2] / "docs" / "branch-points.md"

_FORMAT = 1
_HEADER = ("Policy", "Measure", "Before", "After", "Target", "Cases")
_Rows = Mapping[str, Sequence[Mapping[str, Any]]]


def recipe_of(policy: str) -> ModuleType:
    return import_module(f"evals.branches.{policy.replace('-', '_')}")


async def measure(name: str, policies: Sequence[str], data: Path) -> dict[str, list[dict[str, Any]]]:
    measured = {}
    async with load_model(name) as model:
        for policy in policies:
            print(f"Measuring {policy}", file=sys.stderr)
            rows: list[Row] = await recipe_of(policy).measure(model, data)
            measured[policy] = [asdict(row) for row in rows]
    return measured


def table(measured: _Rows, backend: str = "local") -> str:
    lines = [_HEADER, ("---",) * len(_HEADER)]
    for policy in filter(measured.__contains__, POLICIES):
        is_on = Policies().get(policy).threshold("enabled", backend, 1)
        title, earlier = f"`{policy}`" + ("" if is_on else ", switched off"), ""
        for row in measured[policy]:
            target = row["target"] + {True: ": met", False: ": **missed**", None: ""}[row["is_met"]]
            cases = "the same" if row["cases"] == earlier else row["cases"]
            lines.append((title, row["measure"], _cell(row["before"]), _cell(row["after"]), target, cases))
            title, earlier = "", row["cases"]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(figure: Mapping[str, Any] | None) -> str:
    if figure is None:
        return ""
    places = 0 if figure["value"] >= 10 else 2
    ends = "–".join(f"{end:.{places}f}" for end in figure["ci95"] or ())
    return f"{figure['value']:.{places}f}" + (f" ({ends})" if ends else "")


def published() -> _Rows:
    rows: _Rows = json.loads(RESULTS.read_text(encoding="utf-8"))["rows"]
    return rows


def publish(measured: _Rows) -> None:
    rows = {**published(), **measured}
    RESULTS.write_text(json.dumps({"format": _FORMAT, "rows": rows}, indent=1) + "\n", encoding="utf-8")
    PAGE.write_text(between_markers(PAGE.read_text(encoding="utf-8"), table(rows)), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--model", default="local")
    parser.add_argument("--only", nargs="+", choices=POLICIES, default=POLICIES, metavar="POLICY")
    parser.add_argument("--train", action="store_true", help="fit the heads again, and measure nothing")
    parser.add_argument("--publish", action="store_true", help="write the figures into the manual")
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is no folder; give the one that holds the public data sets")
    if arguments.publish and arguments.model != "local":
        parser.error("the manual has the embedded model's figures; leave out --publish or --model")
    if arguments.train:
        for policy in arguments.only:
            recipe_of(policy).train(arguments.data)
        return
    try:
        measured = asyncio.run(measure(arguments.model, arguments.only, arguments.data))
    except (S1aError, FileNotFoundError) as error:
        raise SystemExit(f"{error} Leave a policy out with --only.") from None
    print(table(measured, arguments.model))
    if arguments.publish:
        publish(measured)


if __name__ == "__main__":
    main()
