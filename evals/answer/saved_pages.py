"""Asks questions about real saved pages, which are never trained on.

python -m evals.answer.saved_pages DIR
"""

import argparse
import asyncio
import gzip
import tomllib
from collections import Counter
from dataclasses import asdict
from pathlib import Path

from evals.answer.record import UNGUARDED
from s1a import BrowserRuntime, load_model
from s1a.agent.passages import NO_PASSAGE, passages
from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policy
from s1a.loopback import Request, Response, serve
from s1a.measure.cases import Case
from s1a.measure.policy import evaluate
from s1a.runtime.observation import Observation

_QUESTIONS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
# The pages name other hosts, none of which may be asked for anything.
_ALONE = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}


async def _case(policy: Policy, seen: Observation, line: str, tally: Counter[str]) -> Case:
    goal, _, listed = line.partition(" |")
    marks = [mark.strip() for mark in listed.split(" / ") if mark.strip()]
    page = UNGUARDED.observe(seen)
    found = await passages(page, goal)
    right = tuple(name for name, passage in found.items() if any(mark in passage.text for mark in marks))
    tally.update(answerable=int(bool(marks)), shortlisted=int(bool(right)))
    question = policy.question({name: passage.description for name, passage in found.items()})
    state = {"goal": goal, "page": asdict(await page.outline())}
    # An answer that the shortlist lost can only be got wrong.
    return Case(
        goal, state, question, right if marks else (NO_PASSAGE,), "answerable" if marks else "unanswerable"
    )


async def main(folder: Path, model: DecisionModel) -> None:
    def respond(request: Request) -> Response:
        name = request.path[1:]
        if name not in _QUESTIONS:
            return Response(status=404)
        return Response(gzip.decompress((folder / f"{name}.html.gz").read_bytes()), headers=_ALONE)

    policy, cases, tally = model.policies.get("answer"), [], Counter[str]()
    with serve(respond) as origin:
        async with BrowserRuntime(allow_origins=[origin], timeout=90) as browser:
            for name, lines in _QUESTIONS.items():
                seen = await browser.navigate(f"{origin}/{name}")
                cases += [await _case(policy, seen, line, tally) for line in lines]
    print(f"The shortlist holds {tally['shortlisted']} of {tally['answerable']} answers.")
    result = await evaluate(model, policy, cases)
    for name, figures in ((model.name, result), ("rule", result["rule"])):
        print(name, figures["groups"], f"precision {figures['precision']}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME.html.gz for each page in saved_pages.toml")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    asyncio.run(main(arguments.folder, load_model(arguments.model)))
