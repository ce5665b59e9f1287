"""Fits the sketch of the encoder, with the encoder as its teacher. Needs the `train` extra.

python -m evals.sketch
"""

import random

import numpy as np
import torch
from torch.nn import functional

from evals.browse.sites import Site
from evals.network import padded
from s1a.decisions.local.encoder import WIDTH, Encoder, shared_encoder
from s1a.decisions.local.head import save_weights
from s1a.decisions.local.sketch import WEIGHTS

_STEPS, _BATCH, _KEPT_BACK = 1500, 256, 500


def short_texts(encoder: Encoder, draw: random.Random) -> list[str]:
    """Link names of generated sites, and phrases of the vocabulary's words, common ones more often."""
    vocabulary = encoder.tokenizer.get_vocab()
    known = sorted(
        (word for word in vocabulary if word.isalpha() and word.isascii()), key=vocabulary.__getitem__
    )

    def word() -> str:
        return str(known[int(len(known) * draw.random() ** 2.5)])

    texts: set[str] = set()
    for site in (Site(draw, False) for _ in range(60)):
        texts.update(name for page in site.home.walk() for name in site.links(page, []))
    named = draw.sample(sorted(texts), min(len(texts), 2000))
    joints = [" "] * 12 + [".", " - ", ": ", "", "_"]
    phrases = [
        "".join(word() + draw.choice(joints) for _ in range(draw.choice([0, 0, 1, 1, 2, 3]))) + word()
        for _ in range(9000)
    ]
    return draw.sample([*named, *phrases], len(named) + len(phrases))


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    encoder = shared_encoder()
    texts = short_texts(encoder, random.Random(0))
    wanted = torch.tensor(encoder.embed(texts))
    ids = padded([encoder.tokenizer.encode(text).ids[:16] for text in texts]).long()
    table = torch.tensor(np.array(encoder.token_vectors))
    # A token's weight follows from its vector, so that tokens which no text here holds get one too.
    weigh = torch.nn.Linear(WIDTH + 1, 1)
    facts = torch.cat([table, table.norm(dim=1, keepdim=True)], dim=1)
    mapping = torch.nn.Linear(WIDTH, WIDTH)
    torch.nn.init.eye_(mapping.weight)

    def likeness(rows: torch.Tensor) -> torch.Tensor:
        salience = functional.softplus(weigh(facts[ids[rows]])) * (ids[rows] != 0)[..., None]
        pooled = functional.normalize((salience * table[ids[rows]]).sum(dim=1))
        return functional.cosine_similarity(mapping(pooled), wanted[rows]).mean()

    groups = [{"params": weigh.parameters(), "lr": 0.02}, {"params": mapping.parameters(), "lr": 0.003}]
    optimiser = torch.optim.Adam(groups)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, _STEPS)
    for _ in range(_STEPS):
        optimiser.zero_grad()
        (-likeness(torch.randint(_KEPT_BACK, len(texts), (_BATCH,)))).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        print(f"Mean cosine with the encoder on texts kept back: {likeness(torch.arange(_KEPT_BACK)):.3f}")
        fitted = {
            "salience": functional.softplus(weigh(facts))[:, 0],
            "mapping": mapping.weight.T,
            "offset": mapping.bias,
        }
        save_weights(WEIGHTS, {name: tensor.numpy().astype(np.float16) for name, tensor in fitted.items()})


if __name__ == "__main__":
    main()
