"""The head behind `goal-met`: whether a page, or the steps so far, meet a goal."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.browsing.goal_ledger import ENTRIES, Ledger, name_of
from s1a.decisions.local.browsing.goal_matcher import GoalMatcher
from s1a.decisions.local.browsing.goal_reading import Goal, Reader
from s1a.decisions.local.browsing.goal_tagger import BEGINS, DENIED, ITEM, KEY, NAME, THING, VALUE, VERB
from s1a.decisions.local.browsing.move_features import as_rows
from s1a.decisions.local.browsing.move_signposts import commands
from s1a.decisions.local.browsing.situation import Columns, situation, wanted_place
from s1a.decisions.local.encoder import Encoder, Vectors
from s1a.decisions.local.head import softmax
from s1a.decisions.local.trees import Trees
from s1a.decisions.questions import Question

_FINAL_DEEDS = "open click search fill choose filter login expand"
_OPENED = 2  # in log odds
_NEGATION = re.compile(
    r"\b(?:(?:could|can|ca|was|were|has|have|is|are|did) ?(?:not|n't)|unable to|failed to|^not)"
    r"(?: (?:been|be|yet))* (\w+(?: \w+){0,2})|([^\W\d]+) failed\b",
    re.IGNORECASE,
)


class TaskJudge:
    """With no `steps` in the state, the goal is a page to reach."""

    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._pages = GoalMatcher(weights, encoder)
        self._reader = Reader(weights, encoder)
        self._trees = Trees(weights, "met")
        self._columns = weights["met.columns"].tolist()

    def probabilities(self, state: Any, question: Question) -> list[float]:
        if state.get("steps") is None:
            return self._pages.probabilities(state, question)
        features = met_features(self._reader, state)
        logit = self._trees.logits(as_rows(features, self._columns, 1))
        if _only_searched(features, state["steps"]) or _saved_no_change(features):
            logit = np.minimum(logit, 0)
        elif self._reader.goal({**state, "plan": ""}).only_opens and _has_opened_item(features):
            logit += _OPENED
        return softmax(np.append(logit, 0))


def _has_opened_item(features: Columns) -> bool:
    """In a back office a thing's page is its form, which the trees take for work that is still to do."""
    is_there = min(features["on item"], features["last item"]) > 0.7 and features["last link"]
    return bool(is_there and max(features["name left"], features["key left"]) < 0.3)


def _saved_no_change(features: Columns) -> bool:
    """A site says "saved" even when nothing was entered."""
    is_wanted = min(features["wish edit"], features["value left"]) > 0.5
    return bool(is_wanted and features["last submit"] > 0.5 and not features["entries"])


def _only_searched(features: Columns, steps: Sequence[Mapping[str, Any]]) -> bool:
    """A search makes, sends and deletes nothing, though it may use up all of the goal's words."""
    entered: Mapping[str, Any] = next((step for step in reversed(steps) if step["do"] in ENTRIES), {})
    is_box = "search" in f"{entered.get('role')} {entered.get('name')}".lower()
    asks = max(features[f"wish {name}"] for name in ("search", "filter", "sort", "open"))
    return bool(is_box and features["last searched"] and features["verb left"] > 0.5 > asks)


def met_features(reader: Reader, state: Any) -> Columns:
    goal, page = reader.goal({**state, "plan": ""}), state["page"]
    ledger = Ledger(goal, state)
    left = ledger.left_by_part()
    last = ledger.steps[-1] if ledger.steps else {"do": ""}
    buttons = list(page.get("buttons") or [""])
    _, akin, meanings = goal.likeness(buttons)
    verbs = goal.deeds
    _, told, _ = goal.likeness(
        [word for line in page.get("news", [])[:3] for word in line.split()[:12]] or [""]
    )
    own = goal.likeness([name_of(last)])[2][0]
    heading = (page.get("headings") or [page.get("title", "")])[0]
    final_verb = _final(goal, VERB)
    final_deed = goal.means(final_verb)
    read = commands(goal, [name_of(last), *buttons], np.ones(goal.size, dtype=np.float32))
    shown = goal.overlap(" ".join([heading, *page.get("news", [])])).hits
    features = situation(goal, ledger, state) | {
        "last verb": read["first word verb"][0] * (last["do"] == "click"),
        "last command": read["verb and kind"][0],
        "last other command": read["verb and other kind"][0],
        "last value word": read["word in other form"][0],
        "button command": read["verb and kind"][1:].max(),
        "values shown": (shown * ledger.entered * goal.tags[:, VALUE]).max(),
        "last logout": own[reader.meanings.index("logout")],
        "values left": left[:, VALUE].sum(),
        "share left": left.sum() / max(goal.parts[: goal.own_words].sum(), 1),
        "given left": (ledger.left * goal.tags[:, VALUE] * (1 - goal.is_own)).max(),
        "denied left": (ledger.left * goal.tags[:, DENIED] * goal.tags[:, VALUE] * ledger.held).max(),
        "final verb left": (final_verb * ledger.left * verbs).max(),
        "final verb last": (final_verb * ledger.last).max(),
        **{f"ends with {deed}": final_deed[reader.meanings.index(deed)] for deed in _FINAL_DEEDS.split()},
        "verbs": (verbs * goal.tags[:, BEGINS]).sum(),
        "ends on name": _final(goal, NAME)[goal.chunks[-1].start] if goal.chunks else 0,
        "heading name": (ledger.heading * _final(goal, NAME)).sum() / max(_final(goal, NAME).sum(), 1),
        "heading said": goal.overlap(heading).precision,
        "held": (ledger.held * goal.tags[:, VALUE]).max(),
        "entries": sum(step["do"] in ENTRIES for step in ledger.steps),
        "sent": sum(bool(step.get("submits")) for step in ledger.steps),
        "form stays": bool(page.get("the form that was sent is still there")),
        "unsent": bool(page.get("entries wait to be sent")),
        "dialog": bool(page.get("dialog")),
        "invalid": bool(page.get("invalid fields")),
        "new fields": page.get("new fields", 0),
        "button deed": (akin * verbs).max(),
        "button sends": meanings[:, reader.columns("submit yes")].sum(axis=1).max(),
        "button goes on": meanings[:, reader.columns("next")].max(),
        "news deed": (told * verbs).max(),
        "news hits": goal.overlap(" ".join(page.get("news", []))).hits @ goal.content,
        "last kind": (ledger.last * (goal.tags[:, KEY] + goal.tags[:, THING])).max(),
        "ends on thing": _final(goal, THING)[goal.chunks[-1].start] if goal.chunks else 0,
        "address values": goal.overlap(page.get("url", "").partition("?")[2]).hits @ goal.tags[:, VALUE],
        "last at place": last.get("result") == wanted_place(goal),
        "last flag": "label" in last and "address" in last and (ledger.last * goal.tags[:, VALUE]).max(),
        "last item": (ledger.last * goal.tags[:, ITEM]).max(),
        "last opens": own[reader.columns("edit add more reply forward")].sum(),
        "last ticked": last["do"] in ("tick", "untick", "select"),
        "last accepted": last["do"] == "accept" or "dialog" in last,
    }
    if any(_denies_deed(goal, line) for line in page.get("news", [])[:3]):
        return features | {"news success": 0, "news deed": 0, "news failure": 1}
    return features


def _denies_deed(goal: Goal, line: str) -> bool:
    """To the encoder, "was not saved" looks like "was saved", so a negation is read by its grammar."""
    denied = [
        words for found in _NEGATION.finditer(line.replace("’", "'")) for words in found.groups() if words
    ]
    if not denied:
        return False
    near, akin, meanings = goal.likeness([word for words in denied for word in (words, *words.split())])
    is_asked = (np.maximum(near, akin) * goal.deeds).max() > 0.5
    return bool(is_asked or meanings[:, goal.reader.columns("submit success")].sum(axis=1).max() > 0.5)


def _final(goal: Goal, part: int) -> Vectors:
    """The last of the goal's phrases that play this part."""
    found = [c for c in goal.chunks if c.start < goal.own_words and goal.parts[c.start].argmax() == part]
    return goal.mask(*found[-1:])
