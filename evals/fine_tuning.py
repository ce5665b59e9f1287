"""The training loop of the recipes that fine-tune the encoder."""

import logging
import random
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import torch

from evals.network import Network

BATCH = 32
_LOGGED_STEPS = 50
_log = logging.getLogger("train")

_Row = TypeVar("_Row")


def shuffled_batches(
    rows: list[_Row], length: Callable[[_Row], int], rng: random.Random, *, sorted_together: int
) -> list[list[_Row]]:
    """Rows of like length share a batch, which spares most of the padding. Shuffles `rows` too."""
    rng.shuffle(rows)
    batches = []
    for start in range(0, len(rows), BATCH * sorted_together):
        group = sorted(rows[start : start + BATCH * sorted_together], key=length)
        batches += [group[at : at + BATCH] for at in range(0, len(group), BATCH)]
    rng.shuffle(batches)
    return batches


def fine_tune(
    network: Network, batches: Sequence[list[_Row]], loss_of: Callable[[list[_Row]], Any], rate: float
) -> None:
    optimiser, schedule = network.optimiser(rate, len(batches))
    losses = []
    for step, batch in enumerate(batches, 1):
        loss = loss_of(batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.trained.values(), 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if step % _LOGGED_STEPS == 0:
            _log.info("step %d of %d: loss %.3f", step, len(batches), np.mean(losses[-_LOGGED_STEPS:]))
