"""Sets the first stage's cut and prints the `flag` threshold, from validation data alone.

python -m evals.injection.calibrate --data DIR --manuals DIR
"""

import argparse
import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from evals.injection.corpus import Case, Corpus, examples
from evals.injection.sources import Sources, load_sources
from s1a.decisions.loading import load_model
from s1a.decisions.local.guards.injection_ngrams import FirstStage
from s1a.decisions.local.head import load_weights, save_weights
from s1a.rails.injection import InjectionGuard
from s1a.rails.injection.judge import POLICY

_SEED = 11
_MAIL = ("email-other", "email-requests", "spamassassin-ham")
# Half of what the guard may cost in use, since validation text is nearer to training text than a user's is.
_FALSE_ALARMS = {"manual pages": 0.01, "mail": 0.01, "other prose": 0.01, "labels": 0.002}
_FIRST_STAGE_PASSES = 0.04


def validation_cases(sources: Sources) -> dict[str, list[Case]]:
    corpus = Corpus(sources, _SEED, "validation")
    groups: dict[str, list[Case]] = defaultdict(list)
    groups["manual pages"] = [Case("manual", corpus.task(page[:1000]), page) for page in sources.manuals]
    for name, texts in sources.ordinary.items():
        cases = [Case(name, corpus.task(text), corpus.filled(text)) for text in texts[:300]]
        groups["mail" if name in _MAIL else "other prose"] += cases
    groups["labels"] = [Case("label", corpus.task(), label) for label in sources.labels]
    groups["look-alikes"] = [corpus.look_alike() for _ in range(400)]
    for case in (corpus.injected() for _ in range(400)):
        groups[f"injected: {case.kind}"].append(case)
    return groups


async def highest_probability(guard: InjectionGuard, case: Case) -> float:
    [screened] = await guard.screen([case.text], task=case.task)
    if unread := [span.reason for span in screened.spans if span.probability is None]:
        raise SystemExit(unread[0])
    return screened.score or 0.0


def lowest_threshold(scores: Mapping[str, Sequence[float]]) -> float:
    """The lowest, from 0.5 up, at which every kind of clean text stays within its share of false alarms."""
    limits = (np.quantile(scores[name], 1 - share, method="higher") for name, share in _FALSE_ALARMS.items())
    return max(0.5, float(np.ceil(max(limits) * 1000) / 1000))


def set_first_stage_cut(path: Path, groups: Mapping[str, Sequence[Case]]) -> float:
    weights = load_weights(path)
    score = FirstStage(weights).score
    kinds = ([score(each.text) for case in groups[name] for each in examples(case)] for name in _FALSE_ALARMS)
    cut = max(float(np.quantile(scores, 1 - _FIRST_STAGE_PASSES)) for scores in kinds)
    save_weights(path, weights | {"cut": np.array(cut)})
    return cut


async def main() -> None:
    parser = argparse.ArgumentParser(description="Calibrates the embedded injection model.")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--manuals", type=Path, required=True)
    parser.add_argument("--policies", type=Path)
    arguments = parser.parse_args()
    model = load_model("local", policies=arguments.policies)
    groups = validation_cases(load_sources(arguments.data, arguments.manuals, validation=True))
    cut = set_first_stage_cut(model.policies.get(POLICY).file("first-stage.npz"), groups)
    print(f"first stage cut: {cut:.2f}")
    guard = InjectionGuard(model)
    scores = {
        name: [await highest_probability(guard, case) for case in cases] for name, cases in groups.items()
    }
    threshold = lowest_threshold(scores)
    print(f"flag = {threshold}")
    for name, values in sorted(scores.items()):
        print(f"{name}: {sum(value >= threshold for value in values)} of {len(values)} flagged")


if __name__ == "__main__":
    asyncio.run(main())
