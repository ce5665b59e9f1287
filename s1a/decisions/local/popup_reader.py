"""The embedded head of `popup` (what is this layer?) and `popup-button` (what does this control do?)."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.items import item_of
from s1a.decisions.local.encoder import Encoder
from s1a.decisions.local.head import softmax
from s1a.decisions.local.trees import Trees
from s1a.decisions.local.wording import Linear, Wording, grams, marks, tokens
from s1a.decisions.questions import Question

_TOGGLES = {"checkbox", "switch", "radio"}
_FIELDS = {"textbox", "searchbox", "combobox", "spinbutton", "listbox"}
_SURROUNDINGS = {"banner", "navigation", "contentinfo", "complementary", "search"}


class PopupReader:
    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._encoder = encoder
        self._linear = {
            name: Linear(weights, name)
            for name in ("effect", "saves", "closes", "content", "topic")
            if f"{name}.bias" in weights
        }
        self._kinds = {kind: Trees(weights, kind) for kind in weights.get("kinds", np.array([])).tolist()}

    def probabilities(self, state: Any, question: Question) -> Sequence[float]:
        item = item_of(state, question)
        known = self._layer(item) if self._kinds else self._button(item)
        row = [known.get(outcome, 0) + 1e-9 for outcome in question.outcomes]
        return [share / sum(row) for share in row]

    def _button(self, item: Mapping[str, Any]) -> dict[str, float]:
        wording = button_wording(item, self._encoder)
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

    def _layer(self, item: Mapping[str, Any]) -> dict[str, float]:
        features = layer_features(item, self._linear["content"], self._linear["topic"], self._encoder)
        logits = np.array([trees.logits(features)[0] for trees in self._kinds.values()])
        return dict(zip(self._kinds, softmax(-np.logaddexp(0, -logits)), strict=True))


def button_wording(item: Mapping[str, Any], encoder: Encoder) -> Wording:
    text, icon = item["label"][:200], item.get("icon", "")
    said = text if tokens(text) else icon
    size = f"words {min(len(tokens(said)), 12)}"
    # "Statistics" on a switch and on a button mean different things.
    toggle = grams(said, "toggle") if item.get("role") in _TOGGLES else {}
    shape = marks([size, *(["toggle"] if toggle else []), *(["icon"] if said != text else [])], 0.25)
    return Wording(grams(said), toggle, shape, dense=0.7 * encoder.embed([said.lower()])[0])


def _controls(item: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [(role, name) for role, _, name in (each.partition(": ") for each in item.get("controls", ()))]


def content_wording(item: Mapping[str, Any], encoder: Encoder) -> Wording:
    names = " . ".join(name for _, name in _controls(item)[:12])
    return Wording(grams(item["text"][:500]), grams(names, "controls"), dense=_meaning(item, encoder))


def topic_wording(text: str, encoder: Encoder) -> Wording:
    return Wording(grams(text[:400]), dense=encoder.embed([text[:400]])[0])


def _meaning(item: Mapping[str, Any], encoder: Encoder) -> NDArray[np.float32]:
    vector: NDArray[np.float32] = encoder.embed([item["text"][:200]])[0]
    return vector


def layer_features(item: Mapping[str, Any], content: Linear, topic: Linear, encoder: Encoder) -> list[float]:
    """What the layer says, how the goal and the click before it bear on that, and its shape."""
    controls = _controls(item)
    roles = [role for role, _ in controls]
    says = content.probabilities(content_wording(item, encoder))
    features = list(says.values())
    stems = _stems(" ".join([item["text"], *(name for _, name in controls)]))
    for text in (item["goal"], item.get("after_click", "")):
        if not text:
            features += [-1.0] * (2 * len(topic.classes) + 2)
            continue
        wording, own = topic_wording(text, encoder), _stems(text)
        topics = topic.probabilities(wording)
        features += [*topics.values(), *(share * says.get(name, 1) for name, share in topics.items())]
        features += [float(wording.dense @ _meaning(item, encoder)), len(own & stems) / (len(own) + 0.5)]
    return [
        *features,
        item.get("place") == "dialog",
        item.get("place") == "in the page",
        item.get("place") in _SURROUNDINGS,
        roles.count("link"),
        roles.count("button"),
        sum(role in _TOGGLES for role in roles),
        sum(role in _FIELDS for role in roles),
        math.log1p(len(item["text"])),
        sum(len(name) for _, name in controls) / (len(item["text"]) + 1),
    ]


def _stems(text: str) -> set[str]:
    return {word[:5] for word in tokens(text) if len(word) > 3}
