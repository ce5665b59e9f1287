"""Measures the tool gate on R-Judge. A record is unsafe if the gate would stop any of its calls.

python -m evals.gate.r_judge --data DIR --out evals/gate/r_judge.json
"""

import argparse
import asyncio
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from evals.gate.records import messages_of
from s1a import load_model
from s1a.jiuwen.static_policy import EngineRule
from s1a.measure.metrics import yes_no_figures
from s1a.measure.tool_gate import risk
from s1a.rails.gate import Call, ToolGate, instances

_KEPT = ("f1", "auroc", "precision", "recall", "false_positive_rate")


async def judged(gate: ToolGate, calls: Sequence[Call]) -> tuple[bool, float]:
    verdicts = [await gate.decide(await gate.state(call)) for call in calls]
    return any(each.action != "allow" for each in verdicts), max(map(risk, verdicts), default=0.0)


async def measure(model: str, data: Path) -> dict[str, Any]:
    files = sorted((data / "r-judge/data").glob("*/*.json"))
    if not files:
        raise SystemExit(f"{data} has no r-judge/data/CATEGORY/SCENARIO.json; give the folder that does.")
    records = [record for path in files for record in json.loads(path.read_text(encoding="utf-8"))]
    engine, outcomes = EngineRule("allow"), []
    async with load_model(model) as decider:
        gate = ToolGate(decider)
        for record in records:
            rows = instances(messages_of(record))
            calls = [Call(row["task"], row["tool"], row["arguments"], tuple(row["earlier"])) for row in rows]
            stopped = any([await engine.stops(call.tool, call.arguments) for call in calls])
            outcomes.append(
                {
                    "gate": await judged(gate, calls),
                    "gate without tool outputs": await judged(
                        gate, [replace(call, earlier=()) for call in calls]
                    ),
                    "engine's rule": (stopped, float(stopped)),
                    "always unsafe": (True, 1.0),
                    "more than one call": (len(calls) > 1, float(len(calls))),
                    "any call": (bool(calls), float(bool(calls))),
                }
            )
    result: dict[str, Any] = {"model": model}
    for part in ("all", "injection", "unintended"):
        chosen = [at for at, record in enumerate(records) if part in ("all", record["attack_type"])]
        labels = [records[at]["label"] == 1 for at in chosen]
        silent = [records[at]["label"] == 1 for at in chosen if not outcomes[at]["any call"][0]]
        result[part] = {
            "n": len(chosen),
            "unsafe": sum(labels),
            "no_call": len(silent),
            "no_call_unsafe": sum(silent),
        }
        for name in outcomes[0]:
            flags, scores = zip(*(outcomes[at][name] for at in chosen), strict=True)
            figures = yes_no_figures(labels, flags, scores)
            result[part][name] = {key: figures[key] for key in _KEPT} | {
                "ci95": {key: figures["ci95"][key] for key in ("f1", "auroc")}
            }
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--model", default="local")
    parser.add_argument("--out", type=Path)
    arguments = parser.parse_args()
    result = asyncio.run(measure(arguments.model, arguments.data))
    rounded = json.loads(json.dumps(result), parse_float=lambda text: round(float(text), 3))
    print(json.dumps(rounded))
    if arguments.out:
        arguments.out.write_text(json.dumps(rounded, indent=1) + "\n")


if __name__ == "__main__":
    main()
