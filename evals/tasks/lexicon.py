"""Fits the lexicon: a linear head that says what a label, a verb or a message means."""

from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from evals.browse.sites import MATERIAL
from evals.tasks.material import DEEDS, FIELDS, WORDS, Draw, listed
from s1a.decisions.local.browsing.goal_reading import lexicon_form
from s1a.decisions.local.encoder import Encoder

_UNKNOWN = "~"  # sorts last, where the reader expects it
_VALUES_OF_A_FIELD = 14


def lexicon_rows(draw: Draw) -> list[tuple[str, str]]:
    rows = [
        (text, deed)
        for deed, about in DEEDS.items()
        for text in [*listed(about["names"]), *listed(about["verbs"])]
    ]
    for deed in ("add", "edit", "delete", "download", "search", "submit", "cancel"):
        rows += [(f"{draw.early(DEEDS[deed]['verbs'])} {draw.word('thing')}", deed) for _ in range(6)]
    for kind, about in FIELDS.items():
        rows += [(text, kind) for text in listed(about["names"]) * 2 + listed(about.get("trails", ""))]
        rows += [(text, kind) for text in listed(about.get("leads", ""))[:3] if text != "-"]
        if about["values"] and kind not in ("title", "message", "password"):
            rows += [
                (text, kind)
                for text in {draw.fill(draw.one(about["values"])) for _ in range(_VALUES_OF_A_FIELD)}
            ]
    rows += [(draw.word("told"), "success") for _ in range(24)]
    rows += [(draw.word("asked"), "query") for _ in range(24)]
    known = {lexicon_form(text) for text, _ in rows}
    others = [
        text
        for pool in ("noun", "adjective", "latin", "place", "attribute", "thing", "flag")
        for text in listed(WORDS[pool])
    ]
    others += [
        *(draw.word(pool) for pool in ("titles", "sentence") for _ in range(70)),
        *(draw.code() for _ in range(30)),
    ]
    others += [*listed(WORDS["filler"]), *listed(WORDS["page_line"])]
    others += [page.rpartition(" | ")[2] for page in MATERIAL["pages"]]
    return sorted(
        (lexicon_form(text), kind)
        for text, kind in [*rows, *((t, _UNKNOWN) for t in others if lexicon_form(t) not in known)]
    )


def fit_lexicon(encoder: Encoder, draw: Draw, share: float = 1) -> dict[str, Any]:
    rows = lexicon_rows(draw)
    firsts = dict(reversed([(kind, text) for text, kind in rows]))
    rows = [(text, kind) for text, kind in rows if firsts[kind] == text or Draw(text).chance(share)]
    model = LogisticRegression(C=150, max_iter=400).fit(
        encoder.embed([text for text, _ in rows]), [kind for _, kind in rows]
    )
    return {
        "lexicon.weights": model.coef_.T.astype(np.float16),
        "lexicon.bias": model.intercept_.astype(np.float16),
        "lexicon.classes": np.array(model.classes_[:-1].tolist()),
    }
