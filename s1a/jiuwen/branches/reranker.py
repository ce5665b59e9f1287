"""A decision model in the place of openJiuwen's chat reranker."""

import asyncio
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from s1a.agent.branch import Adapter, Branch
from s1a.decisions.answers import ScoreAnswer
from s1a.decisions.model import DecisionModel
from s1a.errors import UsageError
from s1a.jiuwen import api  # noqa: F401 (it quietens openJiuwen's logging)
from s1a.rails.arguments import fallback_with
from s1a.rails.branches.rerank import rerank_state, shared_words

# isort: split
from openjiuwen.core.foundation.store.base_reranker import Document, Reranker

_AT_ONCE = 8


class DecisionReranker(Adapter, Reranker):  # type: ignore[misc]
    """Scores each document from 0 to 1 by itself, so scores from separate calls compare.

    If the model gives no score for one, all are scored by `fallback`, another reranker, or by shared words.
    """

    def __init__(
        self, model: DecisionModel | None = None, *, shadow: bool = False, fallback: Any = None
    ) -> None:
        self._branch = Branch("rerank", model, shadow=shadow)
        self._fallback = fallback_with("rerank", fallback)

    async def rerank(
        self, query: str, doc: list[Any], instruct: bool | str = True, **kwargs: Any
    ) -> dict[str, float]:
        """By each `Document`'s id, or by the text itself."""
        if not isinstance(query, str):
            raise UsageError("The reranker's `query` is not text; give a string.")
        given = {each if isinstance(each, str) else each.id_: each for each in _documents(doc)}
        texts = {key: each if isinstance(each, str) else each.text for key, each in given.items()}
        scores = await self._scores(
            query, list(texts.values()), instruct if isinstance(instruct, str) else ""
        )
        if scores is not None:
            return dict(zip(texts, scores, strict=True))
        if self._fallback is None:
            return {key: shared_words(query, text) for key, text in texts.items()}
        # The chat reranker takes one document a call.
        parts = [await self._fallback.rerank(query, [each], instruct, **kwargs) for each in given.values()]
        return {key: score for part in parts for key, score in part.items()}

    def rerank_sync(
        self, query: str, doc: list[Any], instruct: bool | str = True, **kwargs: Any
    ) -> dict[str, float]:
        with ThreadPoolExecutor(1) as thread:  # the caller's own may have a loop running
            return thread.submit(asyncio.run, self.rerank(query, doc, instruct, **kwargs)).result()

    async def _scores(self, query: str, texts: list[str], instruction: str) -> list[float] | None:
        scores: list[float] = []
        for start in range(0, len(texts), _AT_ONCE):
            states = [rerank_state(query, text, instruction) for text in texts[start : start + _AT_ONCE]]
            answers = await asyncio.gather(*map(self._branch.ask, states))
            scores += [
                each.score / (len(each.legend) - 1) for each in answers if isinstance(each, ScoreAnswer)
            ]
            if len(scores) < start + len(states) and not self._branch.log.shadow:
                return None
        return scores if len(scores) == len(texts) else None


def _documents(given: Any) -> list[Any]:
    documents = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else None
    if documents is None or not all(isinstance(each, str | Document) for each in documents):
        raise UsageError("The reranker cannot read `doc`; give a list of strings or of Documents.")
    return documents
