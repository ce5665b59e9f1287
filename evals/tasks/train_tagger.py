"""Fine-tunes the encoder that reads goals, which is `goal-kind`'s head. Needs the `train` extra.

python -m evals.tasks.train_tagger
"""

import argparse
import logging
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch.nn import functional

from evals.fine_tuning import BATCH, fine_tune
from evals.network import Network
from evals.tasks.goals import marked_goals
from evals.tasks.material import unmarked
from evals.walks.lessons import training_apps, walk_goals
from s1a.decisions.local.browsing.goal_tagger import KINDS, TAGS, goal_tokens
from s1a.decisions.local.encoder import shared_encoder
from s1a.decisions.local.head import save_weights
from s1a.resources import resource_dir

_RATE, _WORD_DROPOUT = 2e-4, 0.08
_PASSES_OVER_WALKS = 4


def loss_of(network: Network, batch: Sequence[tuple[Any, Any, int]]) -> Any:
    logits = network([row[0].ids for row in batch], [row[0].capitals for row in batch], _WORD_DROPOUT)
    said = torch.cat([own[row[0].firsts, : len(TAGS)] for own, row in zip(logits, batch, strict=True)])
    wanted = torch.cat([row[1] for row in batch]) * 0.99 + 0.005
    kinds = functional.cross_entropy(
        logits[:, 0, len(TAGS) :],
        torch.tensor([row[2] for row in batch]),
        reduction="sum",
        label_smoothing=0.02,
    )
    return 4 * functional.binary_cross_entropy_with_logits(said, wanted) + 0.3 * kinds / len(batch)


def train(goals: list[tuple[str, str]], seed: int) -> Network:
    encoder, rows = shared_encoder(), []
    for marked, kind in goals:
        text, tags = unmarked(marked)
        rows.append((goal_tokens(text, encoder), torch.tensor(tags), KINDS.index(kind) if kind else -100))
    # Rows of like length share a batch, which spares most of the padding.
    rows.sort(key=lambda row: len(row[0].ids) // 6)
    batches = [rows[at : at + BATCH] for at in range(0, len(rows), BATCH)]
    random.Random(seed).shuffle(batches)
    torch.manual_seed(seed)
    network = Network(len(TAGS) + len(KINDS))
    fine_tune(network, batches, lambda batch: loss_of(network, batch), _RATE)
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--goals", type=int, default=26_000)
    parser.add_argument("--out", type=Path, default=resource_dir("policies"))
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    goals = list(marked_goals(f"{arguments.seed} tagger", arguments.goals))
    written = list(walk_goals(training_apps()))
    goals += written * _PASSES_OVER_WALKS
    random.Random(arguments.seed).shuffle(goals)
    network = train(goals, arguments.seed)
    save_weights(arguments.out / "goal-kind" / "head.npz", network.export())


if __name__ == "__main__":
    main()
