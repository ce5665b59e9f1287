"""Models that exist only to be compared with. They answer through the same seam as any other."""

from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from evals.wikigame.splits import FOLDS, fold_file, fold_of
from s1a.decisions.local.browsing.link_ranker import LinkRanker, lead_text
from s1a.decisions.local.encoder import Vectors, shared_encoder
from s1a.decisions.local.head import load_weights, softmax
from s1a.decisions.model import Backend, Reply
from s1a.decisions.questions import Content, Question
from s1a.decisions.validation import raw_answer


class _LinkScorer(Backend):
    @abstractmethod
    def scores(self, state: Any, links: list[str]) -> Vectors: ...

    async def reply(self, state: Content, questions: Mapping[str, Question]) -> Reply:
        answers = {
            key: raw_answer(question, softmax(self.scores(state, question.outcomes)), calibrated=False)
            for key, question in questions.items()
        }
        return Reply(answers, self.name)


class PlainEmbedding(_LinkScorer):
    """Picks the title nearest in meaning to the target's title and lead. Nothing is learned."""

    backend = "embedding"

    def scores(self, state: Any, links: list[str]) -> Vectors:
        vectors = shared_encoder().embed(
            [lead_text(state["target"]["title"], state["target"]["lead"]), *links]
        )
        similarity: Vectors = vectors[1:] @ vectors[0]
        return similarity


class UnseenTitles(_LinkScorer):
    """Scores each link by the ranker that trained without it, with nothing remembered of any other title."""

    backend = "unseen"

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._rankers = []
        for fold in range(FOLDS):
            weights = load_weights(fold_file(folder, fold))
            forgotten = {name: weights[name][:0] for name in ("titles", "corrections")}
            self._rankers.append(LinkRanker(weights | forgotten, shared_encoder()))

    def scores(self, state: Any, links: list[str]) -> Vectors:
        by_fold = np.array([ranker.scores(state, links) for ranker in self._rankers])
        # Each ranker's scores have their own arbitrary zero.
        by_fold -= by_fold.mean(axis=1, keepdims=True)
        own: Vectors = by_fold[[fold_of(link) for link in links], np.arange(len(links))]
        return own
