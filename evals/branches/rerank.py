"""Trains `rerank` on passages of our own writing and on Banking77, and measures it on other subjects."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from evals.agent_tools.rows import above_baseline, answer_to, chat_agreement, latency_and_cost, rate
from evals.agent_tools.sources import ToolE, shuffle_key, written
from evals.branches.row import Row
from s1a.decisions.answers import ScoreAnswer
from s1a.decisions.local.branches.option_features import Matcher
from s1a.decisions.local.encoder import shared_encoder
from s1a.decisions.local.head import save_weights
from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policies
from s1a.measure.cases import Case, load_cases
from s1a.rails.branches.rerank import rerank_state
from s1a.rows import read_rows

_POLICY = Policies().get("rerank")
_CANDIDATES, _QUESTIONS = 10, 200


def train(data: Path) -> None:
    """Needs the `train` extra."""
    from evals.agent_tools.ranker_fitting import fit_levels, token_rarity

    draw, rarity, toole = random.Random(0), token_rarity(data), ToolE(data)
    subjects = [[line.split(" | ") for line in lines] for lines in written("passages.txt").values()]
    pairs = []
    for subject in subjects:
        strangers = [passage for other in subjects if other is not subject for _, passage in other]
        for query, passage in subject:
            for rival in (other for _, other in subject if other != passage):
                pairs += [(query, draw.choice(strangers), 0), (query, rival, 1), (query, passage, 2)]
    by_intent = defaultdict(list)
    for row in read_rows(data / "banking77" / "train.jsonl.gz"):
        by_intent[row["intent"]].append(row["text"])
    for texts in by_intent.values():
        query, same = draw.sample(texts, 2)
        rival = draw.choice([others[0] for others in by_intent.values() if others is not texts])
        pairs += [(query, draw.choice(list(toole.seen.values())), 0), (query, rival, 1), (query, same, 2)]
    matcher = Matcher({"rarity": rarity}, shared_encoder())
    features = np.array([matcher.of_document(query, document)[0] for query, document, _ in pairs])
    weights = {"rarity": rarity, **fit_levels(features, [level for _, _, level in pairs])}
    save_weights(_POLICY.folders[0] / "head.npz", weights)


async def measure(model: DecisionModel, data: Path) -> list[Row]:
    own = load_cases(_POLICY, None)
    states = [case.state for case in own if case.right == ("2",) and isinstance(case.state, Mapping)]
    passages = {state["query"]: state["document"] for state in states}
    medical = read_rows(data / "question-pairs" / "mqp.jsonl")
    rewordings = {row["cached"]: row["new"] for row in medical if row["same"]}
    asked = {query: rewordings[query] for query in sorted(rewordings, key=shuffle_key)[:_QUESTIONS]}
    return [
        await _first_place(
            model,
            asked,
            [row["new"] for row in medical],
            "patients' questions, to find a doctor's rewording among look-alikes (Medical Question Pairs)",
        ),
        await _first_place(
            model,
            passages,
            list(passages.values()),
            "bundled queries of our own, worded unlike their passages; model-labelled",
        ),
        *await latency_and_cost(model, "rerank", own, "query", "document"),
        await chat_agreement(model, "rerank", own),
    ]


async def _first_place(
    model: DecisionModel, wanted: Mapping[str, str], corpus: Sequence[str], about: str
) -> Row:
    """BM25 retrieves ten, and the model reorders them. A document that BM25 missed is a miss for both."""
    from s1a.jiuwen.branches.tool_rules import WordSearch

    documents = {f"#{at}#": text for at, text in enumerate(dict.fromkeys(corpus))}
    search, question = WordSearch(documents), model.policies.get("rerank").question()
    before, after, retrieved = [], [], 0
    for query, right in wanted.items():
        scores = {}
        for text in (documents[key] for key in search(query, _CANDIDATES)):
            answer = await answer_to(model, Case(query, rerank_state(query, text), question, (), ""))
            assert isinstance(answer, ScoreAnswer)
            scores[text] = answer.score
        retrieved += right in scores
        before.append(next(iter(scores), None) == right)
        after.append(max(scores, key=scores.__getitem__, default=None) == right)
    about = f"{len(wanted)} {about}; the baseline is BM25's order, whose ten hold {retrieved} of the answers"
    return above_baseline("rerank", f"top-1 of BM25's {_CANDIDATES}", about, rate(before), rate(after))
