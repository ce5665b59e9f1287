"""Fits the parts of an `option-ranker` head. Needs the `train` extra."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from evals.agent_tools.sources import Query, ToolE
from s1a.decisions.local.branches.option_features import option_text
from s1a.decisions.local.encoder import WIDTH, shared_encoder
from s1a.rows import read_rows

Weights: TypeAlias = dict[str, NDArray[Any]]

_SHARPNESS = 20.0
_BEND_PENALTY = 0.1
_ABSENT = -1e4


def token_rarity(data: Path) -> NDArray[np.uint8]:
    """From 0 for a token that most requests have, to 255 for one that none has."""
    texts = [query.text for query in ToolE(data).training(30)]
    texts += [row["text"] for row in read_rows(data / "clinc150" / "train.jsonl.gz")[::4]]
    texts += [row["task"] for row in read_rows(data / "tldr" / "commands.jsonl.gz")[::8]]
    encoder = shared_encoder()
    uses = Counter(token for text in texts for token in set(encoder.tokenizer.encode(text).ids))
    counts = np.array([uses[token] for token in range(len(encoder.token_vectors))])
    rarity = np.log(len(texts) / (counts + 3)).clip(min=0) ** 2
    return np.array(np.round(255 * rarity / rarity.max()), dtype=np.uint8)


def fit_bend(
    queries: Sequence[Query], tools: Mapping[str, str], penalty: float = _BEND_PENALTY
) -> NDArray[Any]:
    """A small linear change to all vectors, which draws a request towards its tool's description."""
    encoder, names = shared_encoder(), list(tools)
    asked = torch.tensor(encoder.embed([query.text for query in queries]))
    offered = torch.tensor(encoder.embed([option_text(*tool) for tool in tools.items()]))
    right = torch.tensor([names.index(query.tools[0]) for query in queries])
    bend = torch.zeros(WIDTH, WIDTH, requires_grad=True)

    def loss() -> Any:
        one, other = (functional.normalize(each + each @ bend) for each in (asked, offered))
        return functional.cross_entropy(_SHARPNESS * one @ other.T, right) + penalty * bend.square().sum()

    _minimise(loss, [bend], 12)
    return np.array(bend.detach().numpy(), dtype=np.float16)


def fit_choice(cases: Sequence[tuple[NDArray[Any], int | None]], *, has_none: bool) -> Weights:
    """A case is its options' features, and the right one's place, or None when no option is right."""
    most = max(len(rows) for rows, _ in cases)
    features = torch.tensor(np.array([np.pad(rows, ((0, most - len(rows)), (0, 0))) for rows, _ in cases]))
    absent = torch.tensor([[_ABSENT * (at >= len(rows)) for at in range(most)] for rows, _ in cases])
    right = torch.tensor([most if place is None else place for _, place in cases])
    none = torch.full((len(cases), 1), 0.0 if has_none else _ABSENT)
    return _fit_linear(features, 1, lambda scores: torch.cat([scores[..., 0] + absent, none], dim=1), right)


def fit_levels(features: NDArray[Any], levels: Sequence[int]) -> Weights:
    return _fit_linear(torch.tensor(features), max(levels) + 1, lambda scores: scores, torch.tensor(levels))


def _fit_linear(features: Any, outputs: int, as_logits: Callable[[Any], Any], right: Any) -> Weights:
    linear = torch.zeros(features.shape[-1], outputs, requires_grad=True)
    bias = torch.zeros(outputs, requires_grad=True)

    def loss() -> Any:
        misses = functional.cross_entropy(as_logits(features @ linear + bias), right)
        return misses + 0.05 / len(right) * linear.square().sum()

    _minimise(loss, [linear, bias], 120)
    return {"linear": linear.detach().numpy(), "bias": bias.detach().numpy()}


def _minimise(loss: Callable[[], Any], parameters: list[Any], steps: int) -> None:
    optimiser = torch.optim.LBFGS(parameters, max_iter=steps, history_size=20, line_search_fn="strong_wolfe")

    def step() -> Any:
        optimiser.zero_grad()
        value = loss()
        value.backward()
        return value

    optimiser.step(step)
