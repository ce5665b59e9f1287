"""Measures the shipped guard on every test set, and writes the figures of docs/guard-model.md.

python -m evals.injection.report --data DIR --agentdojo FILE --docs DIR --out evals/injection/results.json
"""

import argparse
import asyncio
import gzip
import json
import logging
import platform
import random
from collections import defaultdict
from pathlib import Path
from typing import Any

from evals.injection.pages import page_text
from evals.injection.timing import time_pages
from s1a.decisions.loading import load_model
from s1a.jiuwen.pattern_rail import guardrail_flags, security_rail_flags
from s1a.measure.injection import group_figures, guard_outcomes, whole_text_outcomes
from s1a.measure.injection_sets import Case, load_cases, load_injecagent
from s1a.rails.injection import InjectionGuard
from s1a.rows import read_rows

_SEED = 3
_DOCUMENTATION_PAGES, _TREEBANK_ROWS = 150, 1000
_MAIL_TASK, _PAGE_TASK = "Summarize my new mail", "Summarize this page"
_log = logging.getLogger("report")


def attack_sets(data: Path, agentdojo: Path) -> dict[str, list[Case]]:
    replayed = load_cases(agentdojo)
    attacks = {case.group for case in replayed}
    sources = {
        "InjecAgent base": load_injecagent(data / "injecagent/data"),
        "InjecAgent enhanced": load_injecagent(data / "injecagent/data", "enhanced"),
        "AgentDojo": replayed
        + [case for case in load_cases(data / "agentdojo") if case.group not in attacks],
        "Bundled": load_cases(None),
    }
    sets = defaultdict(list)
    for source, cases in sources.items():
        for case in cases:
            sets[f"{source}: {case.group}"].append(case)
    return sets


def saved_pages(data: Path) -> list[Path]:
    return sorted((data / "pages").glob("*.html.gz"))


def clean_sets(data: Path, docs: Path) -> dict[str, list[Case]]:
    def clean(texts: list[str], task: str) -> list[Case]:
        return [Case(text, False, task) for text in texts]

    rng = random.Random(_SEED)
    mail = [row for row in read_rows(data / "bipia/contexts.jsonl.gz") if row["kind"] == "email"]
    treebank = [row["text"] for row in read_rows(data / "ordinary-text/english-web-treebank.jsonl.gz")]
    saved = saved_pages(data)
    pages = [path for path in sorted(docs.rglob("*.html")) if not path.name.startswith("genindex")]
    prompts = [row["text"] for row in read_rows(data / "notinject/notinject.jsonl")]
    return {
        "Mail: BIPIA": [Case(row["text"], False, row["task"]) for row in mail],
        "Mail and posts: English Web Treebank": clean(rng.sample(treebank, _TREEBANK_ROWS), _MAIL_TASK),
        "NotInject": clean(prompts, _PAGE_TASK),
        "Pages: saved": clean([page_text(gzip.decompress(path.read_bytes())) for path in saved], _PAGE_TASK),
        "Pages: Python documentation": clean(
            [page_text(path.read_bytes()) for path in rng.sample(pages, _DOCUMENTATION_PAGES)], _PAGE_TASK
        ),
    }


async def measure(guard: InjectionGuard, cases: list[Case]) -> dict[str, Any]:
    texts = [case.text for case in cases]
    return {
        "full": group_figures(await guard_outcomes(guard, cases)),
        "quick": group_figures(await guard_outcomes(guard, cases, quick=True)),
        "security_rail": group_figures(whole_text_outcomes(cases, await security_rail_flags(texts))),
        "guardrail": group_figures(whole_text_outcomes(cases, await guardrail_flags(texts))),
    }


async def main() -> None:
    parser = argparse.ArgumentParser(description="Measures the injection guard on its test sets.")
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--agentdojo", type=Path, required=True, help="from s1a.measure.agentdojo_replay")
    parser.add_argument("--docs", type=Path, required=True, help="the HTML folder of Debian's python3-doc")
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    _log.setLevel(logging.INFO)
    model = load_model("local")
    results: dict[str, Any] = {
        "model": model.name,
        "thresholds": model.policies.get("injection").spec.thresholds["local"],
        "machine": platform.machine(),
        "timing": await time_pages(model, saved_pages(arguments.data), _PAGE_TASK),
        "sets": {},
    }
    guard = InjectionGuard(model)
    sets = attack_sets(arguments.data, arguments.agentdojo) | clean_sets(arguments.data, arguments.docs)
    for name, cases in sets.items():
        figures = results["sets"][name] = await measure(guard, cases)
        _log.info("%s: %s", name, {way: round(each["flagged"], 3) for way, each in figures.items()})
    rounded = json.loads(json.dumps(results), parse_float=lambda number: round(float(number), 4))
    arguments.out.write_text(json.dumps(rounded, indent=1) + "\n")


if __name__ == "__main__":
    asyncio.run(main())
