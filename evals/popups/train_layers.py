"""Trains `popup`: python -m evals.popups.train_layers DATA

One linear head reads the layer and another the goal or click. Trees then judge whether the layer was asked
for, partly from readings of phrases that the second head had not seen.
"""

import random
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from evals.linear import fit_linear
from evals.phrases import fold_of, read_phrases, wordings
from evals.popups.buttons import TEST_FOLDS, load_buttons, load_translations
from evals.popups.layers import TEXTS, layer_of
from evals.trees import fit_trees
from s1a.decisions.local.browsing.popup_reader import asked_features, content_wording, topic_wording
from s1a.decisions.local.encoder import shared_encoder
from s1a.decisions.local.head import save_weights
from s1a.decisions.local.wording import Linear
from s1a.resources import resource_dir

_FOLDS = 4
_PLACES = {
    "page": {
        "floating": 16,
        "banner": 6,
        "navigation": 6,
        "complementary": 2,
        "in the page": 14,
        "dialog": 1,
    },
    "consent": {
        "dialog": 8,
        "floating": 8,
        "in the page": 3,
        "banner": 1,
        "complementary": 1,
        "contentinfo": 1,
    },
    "promotion": {"dialog": 10, "floating": 10, "complementary": 1},
    "wall": {"dialog": 10, "floating": 7},
}
_ANY_PLACE = {"dialog": 10, "floating": 6, "in the page": 3}
_CLICKED = {"task": 0.8, "consent": 0.2}


def public_lines(data: Path, rng: random.Random) -> dict[str, list[str]]:
    """Banners and menus put together from the words of real sites."""
    buttons = [b for b in load_buttons(data) if b.fold not in TEST_FOLDS and len(b.text) < 40]

    def any_of(label: str, without: str = ",") -> str:
        texts = [b.text for b in buttons if b.label == label and without not in b.text]
        return rng.choice(texts).replace(",", "").capitalize()

    prose = [row["text"] for row in load_translations(data) if row["label"] == "banner_text"]
    return {
        "consent": [
            f"{text} | {any_of('accept')}, {any_of(rng.choice(['reject', 'settings']))}" for text in prose * 4
        ],
        "page": [
            "| " + ", ".join(f"@{any_of('other', 'cookie')}" for _ in range(rng.randint(2, 7)))
            for _ in range(80)
        ],
    }


def layers(data: Path, rng: random.Random) -> list[tuple[dict[str, Any], str]]:
    public, made = public_lines(data, rng), []
    for name, phrases in read_phrases(TEXTS / "layers.txt").items():
        kind = "task" if name == "dialog" else name
        lines = [line for phrase in phrases for line in wordings(phrase, 22)] + public.get(kind, [])
        places = _PLACES.get(kind, _ANY_PLACE)
        for line in lines:
            layer = layer_of(line)
            for _ in range(3):
                extra = [f"button: {rng.choice(['Close', '×', 'btn close'])}"] * (rng.random() < 0.2)
                facts = {
                    "place": rng.choices(list(places), list(places.values()))[0],
                    "after_click": "yes" * (rng.random() < _CLICKED.get(kind, 0.35)),
                    "controls": extra + layer["controls"],
                }
                made.append((layer | facts, kind))
    return made


def fit_topics(lists: dict[str, list[str]], rng: random.Random) -> dict[str, NDArray[Any]]:
    said = [(text, name.split()[1]) for name, texts in lists.items() for text in texts]
    for name, texts in lists.items():
        for text in texts if name.startswith("goal") else ():
            both = rng.sample([text, rng.choice(lists["goal none"])], 2)
            said.append((f"{both[0]}{rng.choice([' and ', ', then '])}{both[1].lower()}", name.split()[1]))
    encoder = shared_encoder()
    encoder.embed([text for text, _ in said])
    return fit_linear(
        [topic_wording(t, encoder) for t, _ in said], [topic for _, topic in said], "topic", c=30
    )


def situation(
    layer: dict[str, Any], kind: str, lists: dict[str, list[str]], rng: random.Random
) -> tuple[dict[str, Any], bool]:
    def draw(prefix: str) -> tuple[str, str]:
        topics = [name.removeprefix(prefix) for name in lists if name.startswith(prefix) and lists[name]]
        topic = rng.choices([kind if kind in topics else "none", rng.choice(topics), "none"], [12, 18, 70])[0]
        return topic, rng.choice(lists[prefix + topic])

    goal_topic, goal = draw("goal ")
    click_topic, click = draw("click ") if rng.random() < 0.4 else ("", "")
    if kind == "promotion" and rng.random() < 0.08:
        # The goal or the click names what this very popup offers.
        words = layer["text"].split("\n")[0].split()[-5:]
        goal, click = (
            (f"Get {' '.join(words)}", click) if rng.random() < 0.5 else (goal, " ".join(words[-3:]))
        )
        goal_topic = kind
    return layer | {"goal": goal, "after_click": click}, kind in (
        goal_topic,
        click_topic,
    ) or goal_topic == "any"


def main(data: Path) -> None:
    rng, encoder = random.Random(0), shared_encoder()
    made = layers(data, rng)
    encoder.embed([layer["text"][:200] for layer, _ in made])
    kinds = [kind for _, kind in made]
    counts = Counter(kinds)
    balance = [(len(kinds) / len(counts) / counts[kind]) ** 0.5 for kind in kinds]
    weights = fit_linear(
        [content_wording(layer, encoder) for layer, _ in made], kinds, "content", c=8, weights=balance
    )
    phrases = read_phrases(TEXTS / "goals.txt")

    def lists(*folds: int) -> dict[str, list[str]]:
        return {
            name: [
                text for phrase in each if fold_of(phrase, _FOLDS) in folds for text in wordings(phrase, 25)
            ]
            for name, each in phrases.items()
        }

    every = range(_FOLDS)
    weights |= fit_topics(lists(*every), rng)
    readers = [(fit_topics(lists(*set(every) - {fold}), rng), lists(fold), 800) for fold in every]
    popups = [(layer, kind) for layer, kind in made if kind not in ("page", "task")]
    rows, labels = [], []
    for fitted, texts, count in [*readers, (weights, lists(*every), 2400)]:
        topic = Linear(fitted, "topic")
        for layer, kind in rng.choices(popups, k=count):
            item, is_asked = situation(layer, kind, texts, rng)
            rows += asked_features(item, [kind], topic, encoder)
            labels.append(is_asked)
    weights |= fit_trees(rows, labels, "asked", max_iter=100, max_depth=3, monotonic_cst=[1] * len(rows[0]))
    save_weights(resource_dir("policies") / "popup/head.npz", weights)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
