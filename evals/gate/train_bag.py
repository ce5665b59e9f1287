"""Fits the bag-of-words network, which is cheap enough to see many more examples than the encoder."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from s1a.decisions.local.guards.call_bag import BAGS, WORD_LENGTH, bags
from s1a.decisions.local.guards.injection_tokens import Tokens

_WIDTH, _HIDDEN, _BATCH, _EPOCHS, _DROPOUT = 80, 160, 192, 7, 0.12
_log = logging.getLogger("train")


def fit_bag(
    tokens: Sequence[Tokens], loss_of: Callable[[Any, Sequence[int]], Any], word_vectors: Any
) -> dict[str, NDArray[Any]]:
    """A word's row is a function of the encoder's vector for it, so that unseen words get one too."""
    centre = word_vectors.mean(0)
    words = functional.normalize(word_vectors - centre, dim=1) * WORD_LENGTH
    found = [torch.tensor(bags(each)) for each in tokens]
    project = torch.nn.Linear(words.shape[1], _WIDTH)
    layers = torch.nn.ModuleDict(
        {
            "project": project,
            "inner": torch.nn.Linear((BAGS + 2) * _WIDTH, _HIDDEN),
            "outer": torch.nn.Linear(_HIDDEN, 2),
        }
    )
    optimiser = torch.optim.AdamW(layers.parameters(), weight_decay=0.05, fused=True)
    steps = _EPOCHS * -(-len(found) // _BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, steps, pct_start=0.1)
    for epoch in range(_EPOCHS):
        losses = []
        for batch in torch.randperm(len(found)).split(_BATCH):
            chosen = [found[at] for at in batch.tolist()]
            owners = torch.repeat_interleave(torch.tensor([len(each) for each in chosen]))
            rows, bag = torch.cat(chosen).T
            kept = torch.rand(len(rows)) > _DROPOUT * (bag != 1)
            used, places = rows[kept].unique(return_inverse=True)
            table = project(words[used])
            bins, order = (owners * BAGS + bag)[kept].sort()
            offsets = torch.searchsorted(bins, torch.arange(len(chosen) * BAGS))
            pooled = functional.embedding_bag(places[order], table, offsets, mode="max").relu()
            pooled = pooled.unflatten(0, (-1, BAGS))
            task, call = pooled[:, 0], pooled[:, 2]
            inputs = torch.cat([pooled.flatten(1), task * call, (call - task).relu()], dim=1)
            loss = loss_of(layers["outer"](layers["inner"](inputs).relu()), batch.tolist())
            loss.backward()
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            losses.append(loss.item())
        _log.info("bag of words, epoch %d: loss %.3f", epoch + 1, np.mean(losses))
    arrays = {"centre": centre.numpy()} | {name: each.numpy() for name, each in layers.state_dict().items()}
    return {f"bag.{name}": np.asarray(each) for name, each in arrays.items()}
