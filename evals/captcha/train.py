"""Trains `captcha`: python -m evals.captcha.train DATA

Linear heads read each sentence and the markup; trees then weigh those readings with the part's shape. The
trees learn from readings of phrases that the linear heads had not seen.
"""

import random
import sys
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from evals.captcha.prose import innocent_sentences
from evals.captcha.sites import own_words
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

_TEXTS = Path(__file__).parent / "texts"
_FOLDS = 4
_CHALLENGES = ("tick", "copy", "quiz", "act", "wall")
_PLAIN = ("plain tick", "plain field", "plain act", "plain page", "filler", "web", "prose")
_MARKUP = {
    "challenge": ("challenge frame", "challenge key", "challenge picture"),
    "badge": ("badge frame",),
    "plain": ("plain frame", "any key", "plain key", "any picture", "plain picture"),
}


def fit_readers(lists: dict[str, list[str]]) -> dict[str, NDArray[Any]]:
    encoder, stems = shared_encoder(), read_senses(_TEXTS / "senses.txt")
    senses = Senses(stems)
    said = [
        (text, name)
        for name in (*_CHALLENGES, "code", "about", "badge", "sent", "errand")
        for text in lists[name]
    ]
    said += [(text, "plain") for name in _PLAIN for text in lists[name]]
    code = [(text, label) for label, names in _MARKUP.items() for name in names for text in lists[name]]
    return (
        stems
        | fit_linear(
            [sentence_wording(text, senses, encoder) for text, _ in said],
            [label for _, label in said],
            "sentence",
            c=10,
            weights=[1 if label == "plain" else 1.5 for _, label in said],
        )
        | fit_linear(
            [markup_wording(text, senses) for text, _ in code], [label for _, label in code], "markup", c=30
        )
    )


class Parts:
    """Puts phrases together into parts of pages, as s1a.agent.challenges would describe them."""

    def __init__(self, lists: dict[str, list[str]], rng: random.Random) -> None:
        self._lists, self._rng = lists, rng

    def any(self, *names: str) -> str:
        return self._rng.choice(self._lists[self._rng.choice(names)])

    def maybe(self, chance: float, *names: str) -> str:
        return self.any(*names) if self._rng.random() < chance else ""

    def text(self, *lines: str, most_filler: int = 2) -> str:
        filler = [self.any("filler", "filler", "web") for _ in range(self._rng.randint(0, most_filler))]
        every = [line for line in (*lines, *filler) if line]
        self._rng.shuffle(every)
        return "\n".join(every)

    def size(self, widths: tuple[int, int], heights: tuple[int, int]) -> str:
        return f"{self._rng.randint(*widths)}x{self._rng.randint(*heights)}"

    def key(self, is_challenge: bool) -> str:
        return self.maybe(0.85, "any key", "any key", "challenge key" if is_challenge else "plain key")

    def tick_box(self, yes: bool) -> dict[str, Any]:
        label = self.any("tick") if yes else self.any("plain tick", "plain tick", "plain tick", "web")
        text = self.text(label, self.maybe(0.2, "badge"), most_filler=1)
        return {"part": "tick box", "name": label, "text": text, "markup": self.key(yes)}

    def text_field(self, yes: bool) -> dict[str, Any]:
        picture, luck = "", self._rng.random()
        prompt = self.any("plain field", "plain field", "plain field", "sent", "web")
        beside = self.maybe(0.2, "tick") if yes else self.maybe(0.3, "plain field", "errand")
        if yes and luck < 0.55:
            words = self.any("challenge picture", "any picture")
            picture = f"img {self.size((60, 300), (22, 90))} {words}"
            # Where the picture says what it is, the site's own label may say anything.
            is_named = words in self._lists["challenge picture"] and luck < 0.3
            prompt = (
                self.any("filler", "web") if is_named else self.any("copy", "copy", "copy", "code", "tick")
            )
        elif yes:
            prompt = self.any("quiz", "quiz", "quiz", "quiz", "copy")
        elif luck < 0.3:
            words = self.any("plain picture", "plain picture", "any picture")
            picture = f"img {self.size((60, 500), (22, 300))} {words}"
        elif luck < 0.45:
            prompt, beside = self.any("code"), self.maybe(0.7, "sent")
        label = prompt if self._rng.random() < 0.7 else self._rng.choice(["Answer", "Code", "Result", ""])
        text = self.text(prompt, self.maybe(0.06, "badge"), beside)
        text = "" if label == prompt and self._rng.random() < 0.2 else text
        return {"part": "text field", "name": label, "text": text, "markup": f"{self.key(yes)} {picture}"}

    def slider(self, yes: bool) -> dict[str, Any]:
        prompt = self.any("act", "act", "tick") if yes else self.any("plain act", "plain field")
        label = self._rng.choice([prompt, prompt, ""])
        return {"part": "slider", "name": label, "text": self.text(prompt), "markup": self.key(yes)}

    def choice(self, yes: bool) -> dict[str, Any]:
        prompt = self.any(*(("quiz", "tick", "act") if yes else ("plain field", "plain act", "plain tick")))
        return {"part": "choice", "name": prompt, "text": self.text(prompt), "markup": self.key(yes)}

    def passage(self, yes: bool) -> dict[str, Any]:
        prompt = (
            self.any("act", "act", "act", "tick", "tick", "wall")
            if yes
            else self.any("plain act", "plain act", "about", "about", "badge", "prose", *_PLAIN)
        )
        beside = self.maybe(0.4, *(("tick", "wall") if yes else ("plain act", "about", "prose")))
        text = self.text(prompt, beside, self.maybe(0.03 if yes else 0.4, "errand"))
        return {
            "part": "passage",
            "name": prompt,
            "text": text,
            "controls": self._rng.choice([0, 1, 1, 2, 10]),
        }

    def frame(self, yes: bool) -> dict[str, Any]:
        luck = self._rng.random()
        small = self.size((160, 420), (60, 150))
        size = small if self._rng.random() < 0.5 else self.size((250, 1200), (90, 700))
        if yes and luck < 0.5:
            text, code = self.maybe(0.5, "tick", "act"), self.any("challenge frame")
        elif yes:
            text, code = self.any("tick", "tick", "act", "copy"), self.any("plain frame")
        elif luck < 0.25:
            size = self.size((70, 270), (50, 66))
            text, code = self.any("badge") if luck < 0.12 else "", self.any("badge frame")
            code = self.any("challenge frame") if text and luck < 0.08 else code
        else:
            text, code = self.maybe(0.6, "plain act", "about", *_PLAIN), self.any("plain frame")
        controls = self._rng.randint(0, 12) if text else 0
        return {
            "part": "frame",
            "text": text and self.text(text),
            "markup": f"{size} {code}",
            "controls": controls,
        }

    def page(self, yes: bool) -> dict[str, Any]:
        names = (
            ("wall", "wall", "wall", "tick")
            if yes
            else self._rng.choice([("plain page",), ("plain page", "sent"), ("about",), (*_PLAIN, "errand")])
        )
        lines = [self.any(*names) for _ in range(self._rng.randint(1, 3))]
        return {
            "part": "page",
            "title": self._rng.choice([lines[0], self.any("filler"), self.any("plain page"), ""]),
            "text": self.text(*lines, self.maybe(0.3, "plain page"), most_filler=4),
            "status": self._rng.choice([200, 403, 429, 503] if yes else [200, 200, 200, 200, 404, 403, 503]),
            "controls": self._rng.choice([0, 0, 1, 2, 4] if yes else [0, 0, 1, 2, 4, 8, 12]),
        }


def main(data: Path) -> None:
    rng, encoder = random.Random(0), shared_encoder()
    phrases = read_phrases(_TEXTS / "phrases.txt")
    # Ordinary words of real sites, in many languages.
    web = [b.text for b in load_buttons(data) if b.label == "other" and "captcha" not in b.text]
    phrases["web"] = rng.sample([text for text in web if 3 < len(text) < 100 and "{" not in text], 900)
    phrases["prose"] = innocent_sentences(rng)

    # A word or two, such as a button's, gives no page away.
    held_out = [each for text in own_words("held_out") for each in sentences(text) if len(each) > 15]
    usable = unlike(
        (text for each in phrases.values() for phrase in each for text in wordings(phrase, 24)), held_out
    )

    def lists(*folds: int) -> dict[str, list[str]]:
        return {
            name: [
                text
                for phrase in each
                if fold_of(phrase, _FOLDS) in folds
                for text in wordings(phrase, 24)
                if text in usable
            ]
            for name, each in phrases.items()
        }

    every = lists(*range(_FOLDS))
    rows, labels = [], []
    whole = fit_readers(every)
    for fold in (*range(_FOLDS), None):
        weights = whole if fold is None else fit_readers(lists(*set(range(_FOLDS)) - {fold}))
        reader = SpotReader(weights, encoder)
        unseen = every if fold is None else lists(fold)
        parts = Parts({name: texts or every[name] for name, texts in unseen.items()}, rng)
        for make in (
            parts.tick_box,
            parts.text_field,
            parts.slider,
            parts.choice,
            parts.passage,
            parts.frame,
            parts.page,
        ):
            for count in range(500):
                labels.append(count % 2 == 0)
                rows.append(reader.features(make(labels[-1])))
    directions = [1] * SpotReader.FOR + [-1] * SpotReader.AGAINST
    directions += [0] * (len(rows[0]) - len(directions))
    whole |= fit_trees(
        rows, labels, "whole", max_iter=100, max_depth=4, min_samples_leaf=40, monotonic_cst=directions
    )
    save_weights(resource_dir("policies") / "captcha/head.npz", whole)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
