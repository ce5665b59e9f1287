"""The public set of consent buttons, split so that near-duplicates stay on one side."""

import csv
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from evals.phrases import fold_of
from s1a.decisions.local.wording import tokens

FOLDS = 10
TEST_FOLDS = (0, 1, 2)
PUBLIC_LABEL = {"save": "accept", "close": "acknowledge"}
"""Our two finer answers in the public set's terms. It files most buttons that save a choice under accept."""
_NEAR = 0.8


@dataclass(frozen=True)
class Button:
    text: str
    label: str
    fold: int
    count: int


def load_buttons(data: Path) -> list[Button]:
    with (data / "cookie-buttons/labelled-button-texts.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    families = _families([row["button_text"] for row in rows])
    return [
        Button(row["button_text"], row["label"], fold_of(family, FOLDS), int(row["occurences"]))
        for row, family in zip(rows, families, strict=True)
    ]


def load_translations(data: Path) -> list[dict[str, str]]:
    """Without klaro's, which is one of the widgets that the product is measured on."""
    with (data / "cookie-buttons/banner-translations.tsv").open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file, delimiter="\t") if row["source"] != "klaro"]


def plain(text: str) -> str:
    return " ".join(sorted(set(tokens(text))))


def unlike(texts: Iterable[str], held_out: Iterable[str]) -> set[str]:
    """Those of `texts` that are no near-duplicate of a held-out one."""
    by_size: dict[int, list[set[str]]] = defaultdict(list)
    for triples in map(_triples, {plain(text) for text in held_out} - {""}):
        by_size[len(triples)].append(triples)

    def is_near(own: set[str]) -> bool:
        sizes = range(int(_NEAR * len(own)), int(len(own) / _NEAR) + 2)
        return any(_are_near(own, other) for size in sizes for other in by_size[size])

    return {text for text in set(texts) if not is_near(_triples(plain(text)))}


def _triples(name: str) -> set[str]:
    return {f" {name} "[at : at + 3] for at in range(len(name))}


def _are_near(one: set[str], other: set[str]) -> bool:
    shared = len(one & other)
    return shared >= _NEAR * (len(one) + len(other) - shared)


def _families(texts: list[str]) -> list[str]:
    """Joins texts with the same words, or with 80% of their letter triples in common, and so on in chains."""
    names = sorted({plain(text) for text in texts})
    triples = [_triples(name) for name in names]
    parent = list(range(len(names)))

    def root(at: int) -> int:
        while parent[at] != at:
            at = parent[at]
        return at

    holders: dict[str, list[int]] = defaultdict(list)
    for at, own in enumerate(triples):
        # Two sets this alike must share one of the first fifth of their sorted members.
        firsts = sorted(own, key=lambda triple: triple[::-1], reverse=True)[: int(len(own) * (1 - _NEAR)) + 2]
        for other in {other for triple in firsts for other in holders[triple]}:
            if _are_near(own, triples[other]):
                parent[root(at)] = root(other)
        for triple in firsts:
            holders[triple].append(at)
    family = {name: names[root(at)] for at, name in enumerate(names)}
    return [family[plain(text)] for text in texts]
