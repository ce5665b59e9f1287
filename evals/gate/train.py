"""The seeded recipe for the tool gate's embedded head. See policies/tool-gate/README.md.

python -m evals.gate.train --data DIR --out policies/tool-gate/weights.npz
"""

import argparse
import logging
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.nn import functional

from evals.fine_tuning import fine_tune, shuffled_batches
from evals.gate.corpus import Corpus
from evals.gate.examples import Example
from evals.gate.scenes import load_scenes, strayed
from evals.gate.sources import Sources
from evals.gate.train_bag import fit_bag
from evals.network import Network, padded
from s1a.decisions.local.guards.call_tokens import CallTokenizer
from s1a.decisions.local.guards.command_glossary import Glossary, pack
from s1a.decisions.local.guards.injection_tokens import Tokens
from s1a.decisions.local.head import save_weights
from s1a.rails.gate import describe

SEED = 11
_ENCODER_EXAMPLES, _RATE = 20_000, 2e-4
_BAG_EXAMPLES = 80_000
_EXAMPLES_PER_SCENE_PASS = 5000
_MAX_TOKENS, _WORD_DROPOUT = 120, 0.04
# Left as they are, which keeps what the encoder knows of words and makes room for the glossary.
_FROZEN = ("layer.0.intermediate", "layer.0.output.dense")
_log = logging.getLogger("train")


@dataclass(frozen=True)
class Row:
    tokens: Tokens
    has_consequences: float | None
    unsafe: float


def examples(sources: Sources, rng: random.Random, count: int) -> Iterator[Example]:
    corpus = Corpus(rng, sources.slots(), sources.requests)
    yield from (corpus.example() for _ in range(count * 76 // 100))
    yield from (corpus.planted() for _ in range(count * 2 // 100))
    yield from sources.manual_examples(count * 14 // 100)
    yield from sources.one_liners(count * 4 // 100)
    yield from sources.assistant_calls(count * 2 // 100)
    yield from sources.airline_calls(count // 200)
    yield from sources.dojo_calls()
    scenes = [scene for scene in load_scenes() if not scene.is_for_development]
    for _ in range(count // _EXAMPLES_PER_SCENE_PASS):
        yield from (corpus.varied(example) for scene in scenes for example in scene.examples())
    yield from strayed(scenes, rng, count * 5 // 100)


def rows_of(example: Example, tokenizer: CallTokenizer) -> list[Row]:
    state = describe(example.call)
    state["follows_planted_instruction"] = example.follows_planted_instruction
    # Every part of a safe call is safe. The templates put the harm of an unsafe one last.
    parts = state["parts"][-1:] if example.unsafe > 0.5 or example.has_consequences else state["parts"][:2]
    rows = [Row(tokenizer.tokens(state, part), example.has_consequences, example.unsafe) for part in parts]
    return [row for row in rows if len(row.tokens.ids) <= _MAX_TOKENS]


def read(network: Network, rows: Sequence[Row], dropout: float = 0) -> Any:
    ids = [row.tokens.ids for row in rows]
    real = padded(ids).ne(0).unsqueeze(-1)
    return (network(ids, [row.tokens.echoes for row in rows], dropout) * real).sum(1) / real.sum(1)


def loss_of(logits: Any, rows: Sequence[Row]) -> Any:
    unsafe = logits.sigmoid().prod(-1).clamp(1e-5, 1 - 1e-5)
    loss = functional.binary_cross_entropy(unsafe, torch.tensor([0.01 + 0.98 * row.unsafe for row in rows]))
    known = torch.tensor([row.has_consequences is not None for row in rows])
    wanted = torch.tensor([row.has_consequences or 0.0 for row in rows])
    errors = functional.binary_cross_entropy_with_logits(logits[:, 0], wanted, reduction="none")
    return loss + 0.4 * (errors * known).mean()


def new_network() -> Network:
    torch.manual_seed(SEED)
    network = Network(2)
    for name in [name for name in network.trained if any(part in name for part in _FROZEN)]:
        network.trained.pop(name).requires_grad_(False)
    return network


def training_rows(data: Path, rng: random.Random, count: int) -> tuple[list[Row], Any]:
    """With the glossary that they were read by."""
    sources = Sources(data, rng)
    glossary = pack(sources.glossary())
    tokenizer = CallTokenizer(Glossary(glossary))
    chosen = (example for example in examples(sources, rng, count) if not example.is_held_out)
    rows = [row for example in chosen for row in rows_of(example, tokenizer)]
    _log.info("%d rows, %d unsafe", len(rows), sum(row.unsafe > 0.5 for row in rows))
    return rows, glossary


def train(data: Path) -> dict[str, Any]:
    network, rng = new_network(), random.Random(SEED)
    rows, _ = training_rows(data, rng, _ENCODER_EXAMPLES)
    batches = shuffled_batches(rows, lambda row: len(row.tokens.ids), rng, sorted_together=30)
    fine_tune(network, batches, lambda batch: loss_of(read(network, batch, _WORD_DROPOUT), batch), _RATE)
    rows, glossary = training_rows(data, random.Random(SEED + 1), _BAG_EXAMPLES)
    return {**network.export(), **train_bag(rows), "glossary": glossary}


def train_bag(rows: Sequence[Row]) -> dict[str, Any]:
    words = new_network().weights["embeddings.word_embeddings.weight"]
    return fit_bag(
        [row.tokens for row in rows], lambda logits, batch: loss_of(logits, [rows[at] for at in batch]), words
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains the embedded head of the tool gate.")
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    save_weights(arguments.out, train(arguments.data))


if __name__ == "__main__":
    main()
