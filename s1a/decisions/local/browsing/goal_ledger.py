"""Which words of a goal the steps so far have dealt with."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from s1a.decisions.local.browsing.goal_reading import Goal
from s1a.decisions.local.browsing.goal_tagger import DENIED, ITEM, KEY, NAME, THING, VALUE, VERB
from s1a.decisions.local.encoder import Vectors

ENTRIES = frozenset({"type", "append", "select", "tick", "untick", "upload"})
_SAME_MEANING = 0.6
_SAME_SENSE = 0.4


def name_of(move: Mapping[str, Any]) -> str:
    return str(move.get("icon") or move.get("name") or "")


def context_of(move: Mapping[str, Any]) -> str:
    return f"{move.get('row', '')}\n{move.get('card', '')}"


class Ledger:
    """Each attribute has a number from 0 to 1 for each word of the goal."""

    def __init__(self, goal: Goal, state: Mapping[str, Any]) -> None:
        self._goal = goal
        self.steps: Sequence[Mapping[str, Any]] = state.get("steps") or ()
        page = state.get("page") or {}
        self.entered, self.clicked, self.located, self.last = np.zeros((4, goal.size), dtype=np.float32)
        self.uncommitted = 0
        """How many entries were made since a form was last sent or the page was left."""
        for step, following in zip(self.steps, [*self.steps[1:], {"do": ""}], strict=False):
            if following["do"] != "back":  # a wrong turn has dealt with nothing
                self._note(step)
        anchor = page.get("url", "").partition("#")[2]
        self.heading = goal.hits([(page.get("headings") or [""])[0], page.get("title", ""), anchor]).max(
            axis=0
        )
        self.held = np.zeros(goal.size, dtype=np.float32)
        for label, value in (page.get("fields") or {}).items():
            self.held = np.maximum(self.held, self._spoken(str(value), label, is_entry=False))
        named = [text for text in page.get("headings", [])[:2] if not page.get("lists things")]
        self.subject = np.max([self.heading, *goal.hits(named), self.held * (1 - self.entered)], axis=0)
        """What the page is about: by its headings, or by a field that held it before the task began."""
        done = np.maximum(self.entered * (1 - goal.tags[:, ITEM]), self.clicked)
        self.left = 1 - np.maximum(done, self.held * (1 - goal.tags[:, ITEM]))

    def left_by_part(self) -> Vectors:
        """For each part that a word can play, how many of the goal's own such words are left."""
        goal = self._goal
        left = np.repeat((self.left * goal.is_own)[:, None], goal.parts.shape[1], axis=1)
        left[:, ITEM] *= 1 - np.maximum(self.located, self.subject)
        left[:, [NAME, THING]] *= 1 - self.heading[:, None]
        left[:, VERB] *= goal.deeds
        left *= 1 - goal.tags[:, DENIED, None]
        weighted: Vectors = goal.parts * left
        return weighted

    def _note(self, step: Mapping[str, Any]) -> None:
        goal, name = self._goal, name_of(step)
        if step["do"] in ENTRIES:
            # What stands above a field with a name of its own is another field's label.
            label = name if name and "value" in step else f"{name} {step.get('label', '')}"
            self.last = self._spoken(step.get("value") or name, label)
            self.entered = np.max(
                [self.entered, self.last, goal.overlap(step.get("replaces", "")).hits], axis=0
            )
            self.uncommitted += 1
            if (self.last * goal.tags[:, ITEM]).max() > 0.5:
                # The thing is only now being sought, so any "History" that was opened was not its own.
                self.clicked *= 1 - self._of_the_item()
        else:
            _, akin, _ = goal.likeness([name])
            could_mean = goal.tags[:, VERB] + goal.tags[:, NAME] * (not goal.overlap(name).places)
            meant = (akin[0] > _SAME_MEANING) * (could_mean > 0.5)
            self.last = np.maximum(self._spoken(step.get("value") or name, "", is_entry=False), meant)
            label = step.get("label", "")
            if not self.last.any():  # "No" under "By paid"
                self.last = (
                    (goal.overlap(label).hits + goal.opposed([label])[0] > 0.5)
                    * (goal.tags[:, VALUE] > 0.5)
                    * np.float32(1)
                )
            if (self.last * goal.tags[:, VALUE]).max() > 0.5:  # "Red" under "By colour"
                self.last = np.maximum(self.last, goal.overlap(label).hits * (goal.tags[:, KEY] > 0.5))
            self.clicked = np.maximum(self.clicked, self.last)
            if step.get("submits") or step.get("effect") == "opened another page":
                self.uncommitted = 0
        if step["do"] not in ("type", "enter"):  # a search box may echo what was sought
            self.located = np.maximum(self.located, goal.overlap(context_of(step)).hits)

    def _of_the_item(self) -> Vectors:
        """The names that follow "its", or stand before "of"."""
        goal = self._goal
        names = (chunk for chunk in goal.chunks if goal.tags[chunk.start, NAME] > 0.5)
        padded = ["", *goal.stems, ""]
        return goal.mask(*(one for one in names if padded[one.start] == "its" or padded[one.end + 1] == "of"))

    def _spoken(self, value: str, label: str, *, is_entry: bool = True) -> Vectors:
        """The words that a value stands for, with those of its field's label."""
        goal = self._goal
        overlap = goal.overlap(value)
        spoken = goal.mask(*overlap.places) if overlap.places else overlap.hits
        if is_entry and value and not spoken.any():
            # Chosen under another name, as "miserable" is for "unhappy".
            near = goal.likeness([value])[0][0] * goal.tags[:, VALUE] * (1 - self.entered)
            spoken = ((near == near.max()) & (near > _SAME_SENSE)).astype(np.float32)
        if not spoken.any():
            return spoken
        is_label = (1 - goal.tags[:, VALUE] - goal.tags[:, NAME]).clip(0)
        with_label: Vectors = np.maximum(spoken, goal.overlap(label).hits * is_label)
        return with_label
