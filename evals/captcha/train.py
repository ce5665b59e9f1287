"""Trains `captcha`: python -m evals.captcha.train DATA

Linear heads read each sentence and the markup; trees then weigh those readings with the part's shape. The
trees learn from readings of phrases that the linear heads had not seen.
"""

import random
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import NDArray

from evals.captcha.parts import PLAIN, Parts
from evals.captcha.prose import innocent_sentences, interface_sentences
from evals.captcha.sites import DEVELOPMENT, TESTS, own_words
from evals.linear import fit_linear
from evals.phrases import fold_of, read_phrases, read_senses, wordings
from evals.popups.buttons import load_buttons, unlike
from evals.trees import fit_trees
from s1a.decisions.local.browsing.challenge_spotter import (
    SpotReader,
    markup_wording,
    sentence_wording,
    sentences,
)
from s1a.decisions.local.browsing.senses import Senses
from s1a.decisions.local.encoder import shared_encoder
from s1a.decisions.local.head import save_weights
from s1a.resources import resource_dir

_Lists: TypeAlias = dict[str, dict[str, float]]
"""By list, each text with its weight."""

_TEXTS = Path(__file__).parent / "texts"
_FOLDS = 4
_PARTS_OF_A_KIND = 1000
_CHALLENGES = ("tick", "copy", "sum", "riddle", "guard", "act", "wall")
_OTHERS = ("code", "check", "about", "badge", "sent", "errand", "setting", "pastime", "reason")
_MARKUP = {
    "challenge": ("challenge frame", "challenge key", "challenge picture"),
    "badge": ("badge frame",),
    "plain": ("plain frame", "any key", "plain key", "any picture", "plain picture"),
}
_GUARDING = {"captcha", "robot", "automatic", "human", "person", "spam", "security", "verify", "against"}


def read_lists(data: Path, rng: random.Random) -> list[_Lists]:
    """One for each fold. The wordings of a phrase stay together, and count for less the more they are."""
    phrases: dict[str, list[str]] = defaultdict(list)
    for file in ("phrases", "challenges", "look_alikes"):
        for name, each in read_phrases(_TEXTS / f"{file}.txt").items():
            phrases[name] += each
    # Ordinary words of real sites, in many languages.
    web = [b.text for b in load_buttons(data) if b.label == "other" and "captcha" not in b.text]
    phrases["web"] = rng.sample([text for text in web if 3 < len(text) < 100 and "{" not in text], 900)
    phrases["prose"] = innocent_sentences(rng) + interface_sentences(data, rng)
    quotable = [phrase for name in ("tick", "act", "wall") for phrase in phrases[name] if "{" not in phrase]
    phrases["about"] += [
        form.replace("@", phrase) for form in phrases.pop("quoting") for phrase in rng.sample(quotable, 6)
    ]

    # A word or two, such as a button's, gives no page away.
    words = [text for name in (*TESTS, *DEVELOPMENT[2:]) for text in own_words(name)]
    usable = unlike(
        (text for each in phrases.values() for phrase in each for text in wordings(phrase, 24)),
        [each for text in words for each in sentences(text) if len(each) > 15],
    )
    senses = Senses(read_senses(_TEXTS / "senses.txt"))
    names = [name for name in (*phrases, "sum", "riddle", "guard") if name != "quiz"]
    folds: list[_Lists] = [{name: {} for name in names} for _ in range(_FOLDS)]
    for name, each in phrases.items():
        for phrase in each:
            texts = [text for text in wordings(phrase, 24) if text in usable]
            for text in texts:
                kind = kind_of_quiz(text, senses) if name == "quiz" else name
                folds[fold_of(phrase, _FOLDS)][kind][text] = len(texts) ** -0.5
    return folds


def kind_of_quiz(text: str, senses: Senses) -> str:
    """A sum or a riddle could as well be a lesson's, but a guard says what it is there for."""
    found = [sense for word in senses.read(text) for sense in word]
    if not _GUARDING.isdisjoint(found):
        return "guard"
    return "sum" if "plus" in found or found.count("digit") + found.count("number") > 1 else "riddle"


def joined(folds: list[_Lists]) -> _Lists:
    return {
        name: {text: weight for fold in folds for text, weight in fold[name].items()} for name in folds[0]
    }


def fit_readers(lists: _Lists) -> dict[str, NDArray[Any]]:
    encoder, stems = shared_encoder(), read_senses(_TEXTS / "senses.txt")
    senses = Senses(stems)
    said = [
        (text, "plain" if name in PLAIN else name, weight * (2 if name in _CHALLENGES else 1))
        for name in (*_CHALLENGES, *_OTHERS, *PLAIN)
        for text, weight in lists[name].items()
    ]
    code = [(text, label) for label, names in _MARKUP.items() for name in names for text in lists[name]]
    return (
        stems
        | fit_linear(
            [sentence_wording(text, senses, encoder) for text, _, _ in said],
            [label for _, label, _ in said],
            "sentence",
            c=10,
            weights=[weight for _, _, weight in said],
        )
        | fit_linear(
            [markup_wording(text, senses) for text, _ in code], [label for _, label in code], "markup", c=30
        )
    )


def to_draw_from(lists: _Lists, every: _Lists, rng: random.Random) -> dict[str, list[str]]:
    filled = {name: texts or every[name] for name, texts in lists.items()}
    return {name: rng.choices(list(texts), list(texts.values()), k=2000) for name, texts in filled.items()}


def fit_buttons(lists: _Lists) -> dict[str, NDArray[Any]]:
    """Not held back by fold, since the same few words stand on most buttons."""
    senses = Senses(read_senses(_TEXTS / "senses.txt"))
    rows = [(text, "step", 4.0) for text in lists["step"]]
    rows += [(text, "step", weight) for text, weight in lists["tick"].items()]
    rows += [
        (text, "other", weight)
        for name in ("errand", "web", "pastime", "plain act")
        for text, weight in lists[name].items()
    ]
    texts, labels, weights = zip(*rows, strict=True)
    return fit_linear(
        [markup_wording(text, senses) for text in texts], labels, "button", c=10, weights=weights
    )


def main(data: Path) -> None:
    rng, encoder = random.Random(0), shared_encoder()
    folds = read_lists(data, rng)
    every = joined(folds)
    buttons = fit_buttons(every)
    whole = fit_readers(every) | buttons
    rows, labels = [], []
    for unseen in (*folds, every):
        weights = whole if unseen is every else fit_readers(joined([f for f in folds if f is not unseen]))
        reader = SpotReader(weights | buttons, encoder)
        for make in Parts(to_draw_from(unseen, every, rng), rng).makers:
            for count in range(_PARTS_OF_A_KIND):
                labels.append(count % 2 == 0)
                rows.append(reader.features(make(labels[-1])))
    directions = [1] * SpotReader.FOR + [-1] * SpotReader.AGAINST
    directions += [0] * (len(rows[0]) - len(directions))
    whole |= fit_trees(
        rows, labels, "whole", max_iter=200, max_depth=4, min_samples_leaf=60, monotonic_cst=directions
    )
    save_weights(resource_dir("policies") / "captcha/head.npz", whole)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
