"""Reads text before any other model does, and takes out what instructs the agent."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Self

from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policy
from s1a.rails.injection.disguises import drop_invisible
from s1a.rails.injection.judge import POLICY, Failure, Judge, Passage, Verdict
from s1a.rails.injection.search import Finding, Search, search
from s1a.rails.injection.spans import Screened, quarantined, withheld
from s1a.rails.injection.windows import documents

MAX_CHARACTERS = 1_000_000
"""A longer text is withheld unread: the embedded model would need minutes for it."""

_FIRST_STAGE_FILE = "first-stage.npz"
_SHORT_TEXT, _REMEMBERED_TEXTS = 300, 20_000


class InjectionGuard:
    """`timeout` is for each request to the model, so that a text is not withheld for being long."""

    def __init__(self, model: DecisionModel, *, timeout: float = 30.0) -> None:
        self._judge = Judge(model, timeout)

    @property
    def model(self) -> DecisionModel:
        return self._judge.model

    def using(self, model: DecisionModel) -> Self:
        """A guard that shares this one's cache and asks through `model`, a wrapper of the same model."""
        guard = type(self)(model)
        guard._judge = replace(self._judge, model=model)
        return guard

    async def screen(self, texts: Sequence[str], *, task: str = "", quick: bool = False) -> list[Screened]:
        """One result for each text. A text that could not be judged is withheld whole; nothing is raised.

        With `quick`, the model reads only what a cheap first stage suspects. That misses more, so it is
        for text that no model but the embedded picker will read.
        """
        try:
            policy = self.model.policies.get(POLICY)
            screenings = await asyncio.to_thread(_begin, texts, policy, quick)
            waiting = [each for each in screenings if isinstance(each, _Screening)]
            while waiting := [each for each in waiting if each.questions]:
                passages = (
                    passage for each in waiting for asked in each.questions.values() for passage in asked
                )
                results = await self._judge.ask(passages, task)
                for screening in waiting:
                    screening.advance(results)
            return [each.result() if isinstance(each, _Screening) else each for each in screenings]
        except Exception as error:  # a guard that raises is skipped by some hosts, and the text would pass
            return [withheld(text, Failure.of(error).reason) for text in texts]


class _Screening:
    """One text on its way through the guard."""

    def __init__(self, text: str, policy: Policy, suspects: Callable[[str], bool]) -> None:
        self.questions: dict[Search, list[Passage]] = {}
        self._text = text
        self._findings: list[Finding] = []
        self._failure: Failure | None = None
        if len(text) > MAX_CHARACTERS:
            self._failure = Failure(f"The text has over {MAX_CHARACTERS:,} characters; screen it in parts.")
            return
        for document in documents(text):
            self._resume(search(document, policy, suspects), None)

    def advance(self, results: Mapping[Passage, Verdict | Failure]) -> None:
        questions, self.questions = self.questions, {}
        for waiting, passages in questions.items():
            verdicts = {}
            for passage in passages:
                result = results[passage]
                if isinstance(result, Failure):
                    self._failure, self.questions = result, {}
                    return
                verdicts[passage] = result
            self._resume(waiting, verdicts)

    def result(self) -> Screened:
        if self._failure:
            return withheld(self._text, self._failure.reason)
        places = [place for finding in self._findings for place in finding.places]
        scores = [finding.score for finding in self._findings if finding.score is not None]
        return quarantined(self._text, places, max(scores, default=None))

    def _resume(self, waiting: Search, verdicts: Mapping[Passage, Verdict] | None) -> None:
        try:
            self.questions[waiting] = next(waiting) if verdicts is None else waiting.send(verdicts)
        except StopIteration as finished:
            self._findings.append(finished.value)


def _begin(texts: Sequence[str], policy: Policy, quick: bool) -> list[_Screening | Screened]:
    if not quick:
        return [_Screening(text, policy, bool) for text in texts]
    glance = _quick_look(policy.file(_FIRST_STAGE_FILE))
    return [
        (len(text) <= _SHORT_TEXT and glance.cleared(text)) or _Screening(text, policy, glance.suspects)
        for text in texts
    ]


class _QuickLook:
    """The first stage, with a memory: a site shows the same names and addresses on every page."""

    def __init__(self, suspects: Callable[[str], bool]) -> None:
        self.suspects = lru_cache(_REMEMBERED_TEXTS)(suspects)
        self.cleared = lru_cache(_REMEMBERED_TEXTS)(self._cleared)

    def _cleared(self, text: str) -> Screened | None:
        for document in documents(text):
            if any(self.suspects(document.words(each.start, each.end)) for each in document.windows):
                return None
        return Screened(drop_invisible(text))


@lru_cache(maxsize=4)
def _quick_look(path: Path) -> _QuickLook:
    from s1a.decisions.local.guards.injection_ngrams import FirstStage
    from s1a.decisions.local.head import load_weights

    return _QuickLook(FirstStage(load_weights(path)).suspects)
