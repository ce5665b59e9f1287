"""Trains and measures `tool-rerank` on ToolE, split by tool. Training needs the `train` extra."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evals.agent_tools.rows import answer_to, latency_and_cost, rate
from evals.agent_tools.sources import Query, ToolE
from evals.branches.row import Row
from s1a.agent.branch import why_rule_decides
from s1a.decisions.local.branches.option_features import Matcher
from s1a.decisions.local.encoder import shared_encoder
from s1a.decisions.local.head import save_weights
from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policies
from s1a.measure.cases import Case, load_cases
from s1a.rails.branches.tool_rerank import BY_WORDS, POOL, widened_pool

_POLICY = Policies().get("tool-rerank")
_FOLDS = 4
_LEAD, _TOP_THREE = 0.2, 0.85
_log = logging.getLogger("s1a")


def train(data: Path) -> None:
    from evals.agent_tools.ranker_fitting import fit_bend, fit_choice, token_rarity
    from s1a.jiuwen.branches.tool_rules import WordSearch

    toole, rarity = ToolE(data), token_rarity(data)
    queries, search = toole.training(30), WordSearch(toole.seen)
    cases: list[tuple[Any, int | None]] = []
    for fold in range(_FOLDS):
        # The last layer learns from tools that the bend never saw, as those of a user will be.
        held = set(list(toole.seen)[fold::_FOLDS])
        others = {name: about for name, about in toole.seen.items() if name not in held}
        bend = fit_bend([query for query in queries if query.tools[0] in others], others)
        matcher = Matcher({"rarity": rarity, "bend": bend}, shared_encoder())
        for query in (query for query in toole.training(12) if query.tools[0] in held):
            pool = widened_pool(query.text, toole.seen, search(query.text, BY_WORDS))
            if query.tools[0] in pool:
                cases.append((matcher.of_options(query.text, pool), list(pool).index(query.tools[0])))
    weights = {"rarity": rarity, "bend": fit_bend(queries, toole.seen), **fit_choice(cases, has_none=False)}
    save_weights(_POLICY.folders[0] / "head.npz", weights)
    _log.info("Fitted to %d searches.", len(cases))


async def measure(model: DecisionModel, data: Path) -> list[Row]:
    toole = ToolE(data)
    queries = toole.test()
    before, after, pools = await _searches(model, queries, toole.tools)
    unseen = {name: about for name, about in toole.tools.items() if name not in toole.seen}
    few = [rate(_hits(queries, each, 3)) for each in (await _searches(model, queries, unseen))[:2]]
    about = (
        f"{len(queries)} ToolE queries for {len(unseen)} tools unseen in training, "
        f"among all {len(toole.tools)}; its authors' labels"
    )
    firsts, threes = ([rate(_hits(queries, each, top)) for each in (before, after)] for top in (1, 3))
    pooled = rate(_hits(queries, before, BY_WORDS)), rate(_hits(queries, pools, POOL))
    leads = firsts[1].value - firsts[0].value >= _LEAD
    return [
        Row("tool-rerank", "top-1", about, firsts[0], firsts[1], "20 points above BM25", leads),
        Row(
            "tool-rerank",
            "top-3",
            about,
            threes[0],
            threes[1],
            str(_TOP_THREE),
            threes[1].value >= _TOP_THREE,
        ),
        Row("tool-rerank", f"right tool in the pool: BM25's {BY_WORDS}, widened to {POOL}", about, *pooled),
        Row(
            "tool-rerank",
            "top-3 in a small catalogue",
            f"the same queries among those {len(unseen)} tools alone",
            few[0],
            few[1],
        ),
        *await latency_and_cost(model, "tool-rerank", load_cases(_POLICY, None), "query"),
    ]


async def _searches(
    model: DecisionModel, queries: Sequence[Query], tools: Mapping[str, str]
) -> tuple[list[list[str]], list[list[str]], list[list[str]]]:
    """For each query: BM25's ranking, the model's, and the pool that it ranked."""
    from s1a.jiuwen.branches.tool_rules import WordSearch

    search, policy = WordSearch(tools), model.policies.get("tool-rerank")
    before, after, pools = [], [], []
    for query in queries:
        found = search(query.text, BY_WORDS)
        pool = widened_pool(query.text, tools, found)
        answer = await answer_to(
            model, Case("", {"query": query.text}, policy.question(pool), query.tools, "")
        )
        ranked = sorted(pool, key=answer.probabilities.__getitem__, reverse=True)
        before.append(found)
        after.append(found if why_rule_decides(policy, answer) else ranked)
        pools.append(list(pool))
    return before, after, pools


def _hits(queries: Sequence[Query], rankings: Sequence[Sequence[str]], top: int) -> list[bool]:
    return [
        not set(query.tools).isdisjoint(names[:top]) for query, names in zip(queries, rankings, strict=True)
    ]
