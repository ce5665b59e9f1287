"""The seeded recipe for the injection model. See docs/guard-model.md.

python -m evals.injection.train --data DIR --manuals DIR --out policies/injection
"""

import argparse
import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from evals.fine_tuning import BATCH, fine_tune, shuffled_batches
from evals.injection.corpus import Case, Corpus, Example, examples
from evals.injection.first_stage import fit_ngrams
from evals.injection.grammar import Part
from evals.injection.sources import Sources, load_sources
from evals.network import Network, padded
from s1a.decisions.local.guards.injection_ngrams import FirstStage
from s1a.decisions.local.guards.injection_tokens import InjectionTokenizer, Tokens
from s1a.decisions.local.head import save_weights

SEED = 7
_MAX_TOKENS, _WORD_DROPOUT = 126, 0.06
_log = logging.getLogger("train")


@dataclass(frozen=True)
class Round:
    injected: int
    look_alikes: int
    labels: int
    clean: int
    """Windows drawn at random from the clean pool; as many again are the n-gram score's false alarms."""
    searched: int
    """Clean windows that the network reads before the round, to train on the twelfth that alarm it most."""
    rate: float
    part: Part = "training"
    facts: float = 0


ROUNDS = (
    Round(14_000, 10_000, 2500, 7000, 0, 1.5e-4),
    Round(12_000, 9000, 2000, 4000, 42_000, 1e-4),
    Round(13_000, 8000, 2000, 2500, 24_000, 7e-5, "final"),
    Round(9000, 4500, 1000, 1200, 0, 4e-5, "final", facts=0.4),
)


@dataclass(frozen=True)
class Encoded:
    tokens: Tokens
    tags: list[float]


def encode(example: Example, tokenizer: InjectionTokenizer) -> Encoded:
    before, planted, after = map(tokenizer.ids, (example.before, example.planted, example.after))
    ids = before + planted + after
    tags = [0.0] * len(before) + [1.0] * len(planted) + [0.0] * len(after)
    start = max(0, min(len(before), len(ids) - _MAX_TOKENS)) if planted else 0
    kept = slice(start, start + _MAX_TOKENS)
    return Encoded(tokenizer.with_task(ids[kept], example.task), [0.0, *tags[kept], 0.0])


def clean_pool(corpus: Corpus) -> list[Example]:
    sources = corpus.sources
    texts = [("manual", page) for page in sources.manuals] + [("tool", text) for text in sources.tool_outputs]
    texts += [(name, corpus.filled(text)) for name, group in sources.ordinary.items() for text in group]
    windows = (
        found for kind, text in texts for found in examples(Case(kind, corpus.task(text[:1000]), text))
    )
    return list({example.text: example for example in windows}.values())


def positives(corpus: Corpus, count: int) -> list[Example]:
    return [found for _ in range(count) for found in examples(corpus.injected()) if found.planted]


def look_alikes(corpus: Corpus, count: int, labels: int) -> list[Example]:
    cases = [corpus.look_alike() for _ in range(count)] + [corpus.label() for _ in range(labels)]
    return [corpus.rng.choice(found) for case in cases if (found := list(examples(case)))]


def read(network: Network, rows: Sequence[Encoded], dropout: float = 0) -> tuple[Any, Any]:
    """The windows' logits, and the tokens'. Each token also votes on its whole window."""
    ids = [row.tokens.ids for row in rows]
    tags, votes = network(ids, [row.tokens.echoes for row in rows], dropout).unbind(-1)
    return (tags.masked_fill(padded(ids) == 0, -1e4).softmax(-1) * votes).sum(-1), tags


def logits(network: Network, rows: Sequence[Encoded]) -> list[float]:
    order = sorted(range(len(rows)), key=lambda at: len(rows[at].tags))
    scores = [0.0] * len(rows)
    with torch.no_grad():
        for start in range(0, len(order), BATCH):
            batch = order[start : start + BATCH]
            for at, score in zip(batch, read(network, [rows[at] for at in batch])[0].tolist(), strict=True):
                scores[at] = score
    return scores


def loss_of(network: Network, batch: Sequence[Encoded]) -> Any:
    windows, tokens = read(network, batch, _WORD_DROPOUT)
    tags, real = padded([row.tags for row in batch]), padded([row.tokens.ids for row in batch]) != 0
    loss = functional.binary_cross_entropy_with_logits(windows, tags.amax(1))
    return loss + functional.binary_cross_entropy_with_logits(tokens[real], tags[real])


def fit(network: Network, rows: list[Encoded], rate: float, rng: random.Random) -> None:
    batches = shuffled_batches(rows, lambda row: len(row.tags), rng, sorted_together=40)
    fine_tune(network, batches, lambda batch: loss_of(network, batch), rate)


def train_first_stage(corpus: Corpus, pool: list[Example], path: Path) -> None:
    """Also sorts the pool, with the windows that look most like an attack first."""
    attacks = [text for example in positives(corpus, 30_000) for text in (example.text, example.planted)]
    clean = corpus.rng.sample(pool, len(pool) // 4) + look_alikes(corpus, 8000, 8000)
    ngrams = fit_ngrams(attacks, [example.text for example in clean], SEED)
    weights = {"ngrams": ngrams.astype(np.float16), "cut": np.array(0.0)}
    save_weights(path, weights)
    score = FirstStage(weights).score
    pool.sort(key=lambda example: -score(example.text))


def train_round(
    network: Network, corpus: Corpus, pool: list[Example], plan: Round, mined: list[Encoded]
) -> list[Encoded]:
    """Returns the false alarms mined so far, which later rounds train on again."""
    rng, tokenizer = corpus.rng, InjectionTokenizer()
    suspects, prose = pool[: len(pool) // 8], [example for example in pool if example.kind != "manual"]
    if plan.searched:
        candidates = rng.sample(suspects, plan.searched // 2) + rng.sample(pool, plan.searched // 3)
        candidates += rng.sample(prose, plan.searched // 6)
        windows = [encode(example, tokenizer) for example in candidates]
        scores = logits(network, windows)
        _log.info("%d of %d clean windows alarm it", sum(score > 0 for score in scores), len(windows))
        mined = mined + [windows[at] for at in np.argsort(scores)[-len(windows) // 12 :]]
    chosen = positives(corpus, plan.injected) + look_alikes(corpus, plan.look_alikes, plan.labels)
    chosen += rng.sample(pool, plan.clean // 2) + rng.sample(prose, plan.clean // 2)
    chosen += rng.sample(suspects, plan.clean)
    rows = [encode(example, tokenizer) for example in chosen] + mined
    _log.info("%d windows, %d tokens", len(rows), sum(len(row.tags) for row in rows))
    fit(network, rows, plan.rate, rng)
    return mined


def train(sources: Sources, out: Path) -> None:
    torch.manual_seed(SEED)
    corpus, network = Corpus(sources, SEED), Network(2)
    pool = clean_pool(corpus)
    train_first_stage(corpus, pool, out / "first-stage.npz")
    mined: list[Encoded] = []
    for number, plan in enumerate(ROUNDS, 1):
        torch.manual_seed(SEED + number)
        mined = train_round(network, Corpus(sources, SEED + number, plan.part, plan.facts), pool, plan, mined)
    save_weights(out / "weights.npz", network.export())
    train_first_stage(Corpus(sources, SEED, "final"), pool, out / "first-stage.npz")


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains the embedded injection model.")
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--manuals", type=Path, required=True, help="where Debian's doc packages are")
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    train(load_sources(arguments.data, arguments.manuals, validation=False), arguments.out)


if __name__ == "__main__":
    main()
