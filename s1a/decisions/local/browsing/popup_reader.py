"""The embedded head of `popup` (what is this layer?) and `popup-button` (what does this control do?)."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.items import item_of
from s1a.decisions.local.browsing.senses import Senses, sense_marks
from s1a.decisions.local.encoder import WIDTH, Encoder
from s1a.decisions.local.trees import Trees
from s1a.decisions.local.wording import Linear, Wording, grams, marks, stem_pairs, tokens
from s1a.decisions.questions import Question

_TOGGLES = {"checkbox", "switch", "radio"}
_FIELDS = {"textbox", "searchbox", "combobox", "spinbutton", "listbox"}


class PopupReader:
    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._encoder = encoder
        self._senses = Senses(weights)
        self._linear = {
            name: Linear(weights, name)
            for name in ("effect", "saves", "closes", "content", "topic")
            if f"{name}.bias" in weights
        }
        self._asked = Trees(weights, "asked") if "content" in self._linear else None

    def probabilities(self, state: Any, question: Question) -> Sequence[float]:
        item = item_of(state, question)
        known = self._layer(item, self._asked) if self._asked else self._button(item)
        row = [known.get(outcome, 0) + 1e-9 for outcome in question.outcomes]
        return [share / sum(row) for share in row]

    def _button(self, item: Mapping[str, Any]) -> dict[str, float]:
        wording = button_wording(item, self._senses, self._encoder)
        effects = self._linear["effect"].probabilities(wording)
        saves, closes = (self._linear[name].probabilities(wording)["yes"] for name in ("saves", "closes"))
        # The public labels have no class for saving, and do not tell OK from close.
        finer = {name: share * (1 - saves) for name, share in effects.items()}
        return finer | {
            "reject": effects["reject"],
            "save": (1 - effects["reject"]) * saves,
            "close": finer["acknowledge"] * closes,
            "acknowledge": finer["acknowledge"] * (1 - closes),
        }

    def _layer(self, item: Mapping[str, Any], asked: Trees) -> dict[str, float]:
        """What the layer is; and of each kind of popup, the share that was asked for is the task's."""
        shares = self._linear["content"].probabilities(content_wording(item, self._encoder))
        popups = [kind for kind in shares if kind not in ("page", "task")]
        rows = asked_features(item, popups, self._linear["topic"], self._encoder)
        for kind, logit in zip(popups, asked.logits(rows), strict=True):
            wanted = shares[kind] / (1 + math.exp(-logit))
            shares[kind] -= wanted
            shares["task"] += wanted
        return shares


def button_wording(item: Mapping[str, Any], senses: Senses, encoder: Encoder) -> Wording:
    text, icon = item["name"][:200], item.get("icon", "")
    said = text if tokens(text) else icon
    size = f"words {min(len(tokens(said)), 12)}"
    # "Statistics" on a switch and on a button mean different things.
    toggle = grams(said, "toggle") if item.get("role") in _TOGGLES else {}
    shape = marks(
        [
            size,
            f"first {tokens(said)[:1]}",
            *(["toggle"] if toggle else []),
            *(["icon"] if said != text else []),
        ],
        0.25,
    )
    words = senses.read(said)
    # The encoder is the slow part, and adds nothing where every word is known.
    meaning = np.zeros(WIDTH, np.float32) if words and all(words) else encoder.embed([said.lower()])[0]
    return Wording(
        grams(said), stem_pairs(said), toggle, shape, sense_marks(words, 0.25), dense=0.5 * meaning
    )


def _controls(item: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [(role, name) for role, _, name in (each.partition(": ") for each in item.get("controls", ()))]


def content_wording(item: Mapping[str, Any], encoder: Encoder) -> Wording:
    controls = _controls(item)
    roles = [role for role, _ in controls]
    named = sum(len(name) for role, name in controls if role not in _FIELDS)
    shape = [
        f"place {item.get('place', 'floating')}",
        f"clicked {bool(item.get('after_click'))}",
        f"links {min(roles.count('link'), 4)}",
        f"fields {min(sum(role in _FIELDS for role in roles), 2)}",
        f"toggles {any(role in _TOGGLES for role in roles)}",
        f"prose {len(item['text']) - named - len(controls) > 12}",
    ]
    names = grams(" . ".join(name for _, name in controls[:12]), "controls")
    halved = {bucket: value / 2 for bucket, value in names.items()}
    return Wording(grams(item["text"][:500]), halved, marks(shape, 0.25), dense=_meaning(item, encoder))


def topic_wording(text: str, encoder: Encoder) -> Wording:
    return Wording(grams(text[:400]), dense=encoder.embed([text[:400]])[0])


def _meaning(item: Mapping[str, Any], encoder: Encoder) -> NDArray[np.float32]:
    vector: NDArray[np.float32] = encoder.embed([item["text"][:200]])[0]
    return vector


def asked_features(
    item: Mapping[str, Any], kinds: Sequence[str], topic: Linear, encoder: Encoder
) -> list[list[float]]:
    """For each kind, how far the goal and the click before it speak of such a popup, or of this one."""
    rows: list[list[float]] = [[] for _ in kinds]
    stems = _stems(item["text"])
    for text in (item["goal"], item.get("after_click", "")):
        wording, own = topic_wording(text, encoder), _stems(text)
        topics = topic.probabilities(wording) if text else {}
        likeness = float(wording.dense @ _meaning(item, encoder)) if text else 0
        for row, kind in zip(rows, kinds, strict=True):
            row += [topics.get(kind, 0), topics.get("any", 0), likeness, len(own & stems) / (len(own) + 1)]
    return rows


def _stems(text: str) -> set[str]:
    return {word[:5] for word in tokens(text) if len(word) > 3}
