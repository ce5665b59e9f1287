"""The head behind `field-value`: which stretch of the goal, or given value, belongs in a field."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions import phrases
from s1a.decisions.local.browsing.goal_ledger import Ledger
from s1a.decisions.local.browsing.goal_reading import Goal, Reader
from s1a.decisions.local.browsing.goal_tagger import BEGINS, ITEM, KEY, NAME, THING, VALUE, VERB
from s1a.decisions.local.encoder import Encoder, Vectors
from s1a.decisions.local.head import softmax
from s1a.decisions.local.trees import Trees, coarse
from s1a.decisions.phrases import Span, stems
from s1a.decisions.questions import Choice, Question

LEAVE = "leave it"
_UNREAD = -14
_MOST_READ = 16
_FINALISTS = 3
EVIDENCE = 21
"""So many of a pair's first features can only speak for it."""
_FINDING = re.compile(r"search|filter|find|query|look|\b(?:q|go)\b", re.IGNORECASE)
_SHAPES = [*phrases.SHAPES, "text"]
_TYPES = ["text", "textarea", "password", "email", "tel", "url", "number", "date", "time", "search", "file"]
_LABEL_MEANINGS = "search first_name last_name name password repeat email message date quantity username"
_GOAL_MEANINGS = "search edit add copy login fill"


@dataclass(frozen=True)
class Candidate:
    text: str
    place: Span
    """Its words in the goal; empty for a value from elsewhere."""
    facts: list[float]
    key: str = ""


class ValueMatcher:
    """First trees score each pair of field and value alone. Second ones see how the other pairs did."""

    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._reader = Reader(weights, encoder)
        self._alone, self._together = Trees(weights, "alone"), Trees(weights, "together")
        self._last: tuple[Any, Any, list[dict[str, float]]] | None = None

    def probabilities(self, state: Any, question: Question) -> list[float]:
        assert isinstance(question, Choice)
        asked = question.instructions
        name = asked["field"] if isinstance(asked, Mapping) else state["field"]
        # The questions of one request share their state and options, and are worked out together.
        last = self._last
        if last is None or last[0] is not state or last[1] != question.criteria:
            last = self._last = state, question.criteria, self._logits(state, question.criteria)
        logits = last[2][list(state["fields"]).index(name)] | {LEAVE: 0}
        return softmax(np.array([logits.get(text, _UNREAD) for text in question.criteria]))

    def _logits(self, state: Any, options: Mapping[str, Any]) -> list[dict[str, float]]:
        read, features = value_features(self._reader, state, options)
        if not read:
            return [{} for _ in features]
        places, rows = finalists(self._alone, read, features)
        logits = self._together.logits(rows.reshape(-1, rows.shape[2])).reshape(places.shape)
        if self._reader.goal(state).only_opens:  # the thing's name must not go into a form that makes one
            logits[[not _finds_things(field) for field in state["fields"].values()]] = _UNREAD
        return [
            {read[at].text: logit for at, logit in zip(*pair, strict=True)}
            for pair in zip(places, logits, strict=True)
        ]


def _finds_things(field: Mapping[str, Any]) -> bool:
    said = " ".join(field.get(key, "") for key in ("name", "hint", "key", "role", "region", "button"))
    return _FINDING.search(said) is not None


def finalists(alone: Trees, read: Sequence[Candidate], features: Vectors) -> tuple[Any, Vectors]:
    """For each field, the places of its likeliest values, and their features with those of the rivalry."""
    scores = alone.logits(features.reshape(-1, features.shape[2])).reshape(features.shape[:2])
    starts, ends = np.array([one.place for one in read]).T
    clashes = (starts[:, None] < ends) & (starts < ends[:, None]) | np.eye(len(read), dtype=bool)
    claims = np.where(clashes, scores[:, None, :], _UNREAD).max(axis=2)
    edge = np.full((1, len(read)), _UNREAD)
    follows = np.where((ends == starts[:, None]) & (ends > 0), scores[:, None, :], _UNREAD).max(axis=2)
    precedes = np.where((starts == ends[:, None]) & (starts > 0), scores[:, None, :], _UNREAD).max(axis=2)
    rivalry = [
        scores,
        scores - scores.max(axis=1, keepdims=True),
        claims - _lead(claims - _UNREAD, axis=0),
        scores - _lead(scores - _UNREAD, axis=0),
        scores - claims.max(axis=0),
        np.vstack([edge, claims[:-1]]),
        np.vstack([edge, follows[:-1]]),
        np.vstack([precedes[1:], edge]),
        np.broadcast_to((scores.max(axis=1) < 0).sum(), scores.shape),
    ]
    rows = np.concatenate([np.stack(rivalry, axis=2), features], axis=2).astype(np.float32)
    places = np.argsort(-scores, axis=1)[:, :_FINALISTS]
    return places, np.take_along_axis(rows, places[:, :, None], axis=1)


def value_features(reader: Reader, state: Any, options: Mapping[str, Any]) -> tuple[list[Candidate], Vectors]:
    """The options that are worth reading, and the features of each for each field."""
    goal, fields = reader.goal(state), list(state["fields"].values())
    ledger = Ledger(goal, state)
    candidates = _candidates(goal, ledger, options)
    if not candidates:
        return [], np.zeros((len(fields), 0, 0), dtype=np.float32)
    labels = [field.get("name") or field.get("hint") or field.get("key", "") for field in fields]
    aligned = _alignments(goal, fields, labels, candidates)
    # What other fields claim a value, and what other values claim a field.
    strength = aligned[:, :, [0, 1, 2, 3, 6, 8, 10, 12]].sum(axis=2) + aligned[:, :, 9]
    likely = np.array([one.facts[0] for one in candidates])
    rivals = [
        _lead(strength, axis=0),
        _lead(strength * likely, axis=1),
        _lead(aligned[:, :, 0], axis=0),
        _lead(aligned[:, :, 7], axis=0),
        _lead(aligned[:, :, 12], axis=0),
    ]
    by_field = _field_facts(reader, goal, fields, labels)
    by_value = np.array([one.facts for one in candidates], dtype=np.float32)
    values = sum(goal.tags[start:end, VALUE].mean() > 0.5 for start, end in goal.chunks)
    whole = [
        len(fields),
        values,
        *goal.means(goal.tags[:, VERB] * ledger.left)[reader.columns(_GOAL_MEANINGS)],
    ]
    size = (len(fields), len(candidates))
    columns = [
        aligned,
        np.stack([strength, *rivals], axis=2),
        _pair_facts(fields, candidates),
        np.broadcast_to(by_field[:, None], (*size, by_field.shape[1])),
        np.broadcast_to(by_value, (*size, by_value.shape[1])),
        np.broadcast_to(np.array(whole), (*size, len(whole))),
    ]
    return candidates, coarse(np.concatenate(columns, axis=2).astype(np.float32))


def _candidates(goal: Goal, ledger: Ledger, options: Mapping[str, Any]) -> list[Candidate]:
    own = goal.own_text
    places: dict[str, list[Span]] = {}
    for span in phrases.value_spans(own):
        places.setdefault(own[span.start : span.end], []).append(goal.words_in(span))
    quoted = {own[start:end] for start, end in goal.quotations}
    filling = np.minimum(goal.tags[:, VALUE] + goal.tags[:, ITEM] + 0.5 * goal.tags[:, NAME], 1)
    begins = np.append(np.maximum(goal.tags[:, BEGINS], 1 - filling), 1)
    said, others = [], []
    for text, about in options.items():
        about = about if isinstance(about, Mapping) else {}
        found = [goal.given[about["given as"]]] if "given as" in about else places.get(text, [])
        found = [place for place in found if place.end]
        if text == LEAVE or not (found or about):
            continue
        start, end = place = max(found, key=lambda at: filling[at.start : at.end].mean(), default=Span(0, 0))
        inside = slice(start, end) if found else slice(0, 1)
        edges = [begins[start], begins[end], 1 - begins[start + 1 : end].max(initial=0)]
        chunk = next((one for one in goal.chunks if one.start <= start and end <= one.end), Span(-1, -1))
        whole = float(filling[inside].mean() * (0.2 + np.prod(edges)) / 1.2) if found else 0.0
        facts = [
            max(whole, 0.8 * (text in quoted), 0.3 * (phrases.shape(text) != "text")),
            whole,
            *(goal.tags[inside].mean(axis=0) * bool(found)),
            filling[inside].min(),
            *edges,
            text in quoted,
            "given as" in about,
            "on the page as" in about,
            "file" in about,
            chunk.start == start,
            chunk.end == end,
            chunk.end - chunk.start,
            goal.tags[end, THING] if 0 < end < goal.size else 0,
            goal.tags[start - 1, THING] if start else 0,
            ledger.entered[inside].min() * bool(found),
            ledger.clicked[inside].min() * bool(found),
            ledger.heading[inside].min() * bool(found),
            len(text.split()),
            all(word[0].isupper() for word in text.split()),
            float((filling * goal.tags[:, BEGINS])[:start].sum()),
            *(phrases.shape(text) == name for name in _SHAPES),
        ]
        candidate = Candidate(text, place, facts, about.get("on the page as", ""))
        rank = facts[0] + 0.25 * filling[inside].mean() + 0.05 * text[0].isupper() - 0.005 * len(text.split())
        if about:
            others.append(candidate)
        else:
            said.append((rank, candidate))
    said.sort(key=lambda pair: -pair[0])
    return [candidate for _, candidate in said[:_MOST_READ]] + others


def _reach(goal: Goal, candidates: Sequence[Candidate], *, leftwards: bool, decay: float) -> Vectors:
    """How much each word can be the cue of each value: less with distance, and little past another value."""
    passes = decay * (1 - 0.85 * goal.tags[:, VALUE])
    reach = np.zeros((len(candidates), goal.size), dtype=np.float32)
    for row, (start, end) in enumerate(one.place for one in candidates):
        order = np.arange(start - 1, -1, -1) if leftwards else np.arange(end, goal.size if end else 0)
        if len(order):
            reach[row, order] = np.cumprod(np.append(1, passes[order][:-1]))
    return reach


def _alignments(goal: Goal, fields: Sequence[Any], labels: list[str], candidates: list[Candidate]) -> Vectors:
    """By field and value: how well the words around the value, and the value itself, name the field."""
    is_cue = 1 - np.maximum(goal.tags[:, VALUE], goal.tags[:, ITEM]) - 0.5 * goal.tags[:, THING]
    telling = is_cue * (0.4 + 0.6 * goal.content)
    left, far = (_reach(goal, candidates, leftwards=True, decay=decay) for decay in (0.8, 0.97))
    right, beyond = (_reach(goal, candidates, leftwards=False, decay=decay) for decay in (0.8, 0.97))
    inside = np.array([goal.mask(one.place) for one in candidates])
    exact = goal.hits(labels)
    near, akin, _ = goal.likeness(labels)
    hinted = goal.hits([f"{field.get('hint', '')} {field.get('key', '')}" for field in fields])
    section = goal.hits([field.get("label", "") for field in fields])

    def best(by_word: Vectors, reach: Vectors) -> Vectors:
        found: Vectors = (by_word[:, None, :] * reach[None]).max(axis=2)
        return found

    lengths = np.array([[max(1, len(stems(label)))] for label in labels])
    columns = [
        best(exact * telling, left),
        best(akin * is_cue, left),
        best(near * telling, left),
        np.minimum((exact * is_cue) @ (far > 0.5).T / lengths, 1),
        best(np.maximum(exact, akin) * telling, far),
        best(hinted * telling, left),
        best(np.maximum(exact, akin) * telling, right) * 0.7,
        best(section * telling, np.maximum(far, right)),
        best(akin, inside),
        best(near, inside),
        np.minimum((exact * goal.tags[:, KEY]) @ far.T / np.maximum(goal.tags[:, KEY] @ far.T, 0.5), 1),
        best(exact, inside),
        best(np.maximum(exact, akin) * goal.tags[:, KEY], np.maximum(far, 0.9 * beyond)),
    ]
    keyed = [
        [
            [bool(one.key) and stems(one.key) == stems(label), bool(goal.overlap(one.key).places)]
            for one in candidates
        ]
        for label in labels
    ]
    return np.concatenate([np.stack(columns, axis=2), np.array(keyed, dtype=np.float32)], axis=2)


def _field_facts(reader: Reader, goal: Goal, fields: Sequence[Any], labels: list[str]) -> Vectors:
    _, akin, meanings = goal.likeness(labels)
    is_cue = goal.content * (1 - goal.tags[:, VALUE])
    forms = [field.get("form") for field in fields]
    named = np.maximum((goal.hits(labels) * is_cue).max(axis=1), (akin * is_cue).max(axis=1))
    facts = [
        [
            *(field.get("type") == kind for kind in _TYPES),
            bool(field.get("required")),
            bool(field.get("holds")),
            goal.overlap(field.get("holds", "")).precision,
            field.get("region") in ("banner", "navigation", "contentinfo", "complementary"),
            field.get("region") == "search" or field.get("role") == "searchbox",
            forms.count(field.get("form")),
            forms[:at].count(field.get("form")),
            not field.get("name"),
            goal.overlap(labels[at]).precision,
            goal.overlap(field.get("type", "")).precision,
            named[at],
            max(named[other] for other, form in enumerate(forms) if form == field.get("form")),
            float((goal.overlap(field.get("button", "")).hits * goal.content).max()),
        ]
        for at, field in enumerate(fields)
    ]
    _, button, _ = goal.likeness([field.get("button", "") for field in fields])
    return np.hstack(
        [
            np.array(facts, dtype=np.float32),
            meanings[:, reader.columns(_LABEL_MEANINGS)],
            (button * goal.tags[:, VERB]).max(axis=1, keepdims=True),
        ]
    )


def _pair_facts(fields: Sequence[Any], candidates: Sequence[Candidate]) -> Vectors:
    facts = [
        [
            [
                field.get("holds") == one.text,
                phrases.shape(field.get("holds") or "-") == phrases.shape(one.text),
            ]
            for one in candidates
        ]
        for field in fields
    ]
    return np.array(facts, dtype=np.float32)


def _lead(scores: NDArray[Any], axis: int) -> Vectors:
    """Each score less the best of the others along the axis."""
    ranked = np.sort(np.concatenate([scores, np.zeros_like(scores)], axis=axis), axis=axis)
    first, second = (np.take(ranked, [at], axis=axis) for at in (-1, -2))
    lead: Vectors = scores - np.where(scores == first, second, first)
    return lead
