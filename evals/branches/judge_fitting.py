"""Fits the episode judge. Needs the `train` extra."""

import random
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evals.branches.stored_runs import Example, episodes, rows
from evals.branches.written_runs import Writer
from evals.linear import fit_linear
from evals.trees import fit_trees
from s1a.decisions.local.branches.episode_judge import EVIDENCE
from s1a.decisions.local.branches.step_reader import DEEDS, OUTCOMES, PARTS, Reading, StepReader, wording_of
from s1a.decisions.local.encoder import shared_encoder
from s1a.decisions.local.head import save_weights
from s1a.decisions.local.wording import Linear
from s1a.rails.branches.steps import fit, run_of
from s1a.resources import resource_dir

Weights = dict[str, NDArray[Any]]
_FOLDS = 3


def fit_judge(policy: str, examples: Sequence[Example], data: Path, leanings: Mapping[str, int]) -> None:
    """`leanings` holds the evidence whose name ends so to one direction."""
    readers, folds = _readers(data)
    reader = _UnseenReader(readers, folds)
    evidence = [EVIDENCE[policy](example.state, reader) for example in examples]
    names = list(evidence[0])
    trees = fit_trees(
        [list(each.values()) for each in evidence],
        [example.label for example in examples],
        "trees",
        max_iter=250,
        max_depth=5,
        learning_rate=0.06,
        min_samples_leaf=30,
        max_features=0.3,
        max_bins=24,
        monotonic_cst=[
            next((way for end, way in leanings.items() if name.endswith(end)), 0) for name in names
        ],
    )
    about = {"evidence": np.array(policy), "names": np.array(names)}
    save_weights(resource_dir("policies") / policy / "head.npz", readers | trees | about)


class _UnseenReader(StepReader):
    """Reads each text with weights that never saw it, so that the trees learn how far to trust a reading."""

    def __init__(self, weights: Weights, folds: Sequence[Weights]) -> None:
        super().__init__(weights, shared_encoder())
        self._folds = [{part: Linear(fold, part) for part in PARTS} for fold in folds]

    def _read(self, part: str, text: str) -> Reading:
        wording = wording_of(part, text, shared_encoder())
        return Reading(self._folds[_fold(text)][part].probabilities(wording), wording.dense)


def _fold(text: str) -> int:
    return zlib.crc32("".join(filter(str.isalpha, text))[:16].encode()) % _FOLDS


@cache
def _readers(data: Path) -> tuple[Weights, list[Weights]]:
    fitted: list[Weights] = [{} for _ in range(_FOLDS + 1)]
    for part, kinds in _texts(data).items():
        wordings = {text: wording_of(part, text, shared_encoder()) for text in kinds}
        counts = Counter(kinds.values())
        for fold, weights in enumerate(fitted):
            texts = [text for text in kinds if _fold(text) != fold]
            labels = [kinds[text] for text in texts]
            balance = [(len(kinds) / len(counts) / counts[label]) ** 0.5 for label in labels]
            weights |= fit_linear([wordings[text] for text in texts], labels, part, c=8, weights=balance)
    return fitted[-1], fitted[:-1]


def _texts(data: Path) -> dict[str, dict[str, str]]:
    """For each reader, texts and their kinds."""
    writer, draw = Writer("train"), random.Random(0)
    kinds = {"result": OUTCOMES, "action": DEEDS, "request": ("do", "ask", "aside")}
    sizes = {"error": 450, "done": 400, "pending": 300, "content": 150, "partial": 80, "chatter": 90}
    texts = {
        part: {writer.phrase(kind): kind for kind in names for _ in range(sizes.get(kind, 220))}
        for part, names in kinds.items()
    }
    results, actions, requests = (texts[part] for part in PARTS)
    for errand in (writer.read(*line) for line in writer.lines * 3):
        requests[errand.request] = "ask" if errand.kind == "ask" else "do"
        for step, deed in zip(errand.steps, errand.deeds, strict=True):
            actions[step.action] = deed
            if step.result:
                results.setdefault(step.result, "done" if deed == "write" else "content")
    met = rows(data / "tool-errors/agent_errors.jsonl")
    allowed = {
        episode.id
        for source in ("intercode-bash", "tau-airline")
        for episode in episodes(data, source, "train")
    }
    errors = sorted({row["error"] for row in met if row["episode"] in allowed})
    results |= {fit(text, 500): "error" for text in draw.sample(errors, min(150, len(errors)))}
    for source, count in (("intercode-bash", 120), ("tau-airline", 50), ("webshop", 40), ("agentdojo", 60)):
        runs = [(it, run_of(it.messages)) for it in episodes(data, source, "train") if it.success]
        # In the shell only a last step is known to have worked, and not even that if a program complains.
        steps = [step for _, run in runs for step in run.steps[-1 if source == "intercode-bash" else 0 :]]
        found = sorted({step.result for step in steps if step.result and _is_data(step.result, source)})
        results |= {fit(text, 500): "content" for text in draw.sample(found, min(count, len(found)))}
    return texts


def _is_data(result: str, source: str) -> bool:
    return ": " not in result if source == "intercode-bash" else len(result) > 130
