"""Trains `dispatch`, with the `train` extra, and measures it, on teams of our own and of ToolE's tools."""

import logging
import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evals.agent_tools.rows import (
    above_baseline,
    answer_to,
    chat_agreement,
    latency_and_cost,
    likeliest,
    rate,
)
from evals.agent_tools.sources import Query, ToolE, written
from evals.branches.row import Row
from s1a.agent.branch import why_rule_decides
from s1a.decisions.local.branches.option_features import Matcher
from s1a.decisions.local.branches.option_ranker import OptionRanker
from s1a.decisions.local.encoder import shared_encoder
from s1a.decisions.local.head import save_weights
from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policies
from s1a.measure.cases import Case, load_cases
from s1a.rails.branches.dispatch import NO_SUBAGENT, first_by_bm25

_POLICY = Policies().get("dispatch")
_WITHOUT_A_SPECIALIST = 0.12
_log = logging.getLogger("s1a")


def train(data: Path) -> None:
    from evals.agent_tools.ranker_fitting import fit_choice, token_rarity

    toole, draw, rarity = ToolE(data), random.Random(0), token_rarity(data)
    cases = _teams(toole.training(3), toole.seen, draw)
    for lines in written("teams.txt").values():
        roles = [line.split(" | ") for line in lines]
        tasks = [Query(task, (name,)) for name, _, *tasks in roles for task in tasks]
        cases += _teams(tasks * 6, {name: about for name, about, *_ in roles}, draw)
    matcher = Matcher({"rarity": rarity}, shared_encoder())
    laid: list[tuple[Any, int | None]] = []
    for case in cases:
        assert isinstance(case.state, Mapping)
        assert isinstance(case.question.criteria, Mapping)
        team = {name: str(about) for name, about in case.question.criteria.items() if name != NO_SUBAGENT}
        place = list(team).index(case.right[0]) if case.right[0] in team else None
        laid.append((matcher.of_options(case.state["task"], team), place))
    weights = {"rarity": rarity, **fit_choice(laid, has_none=True)}
    save_weights(_POLICY.folders[0] / "head.npz", weights)
    _log_cuts(OptionRanker(weights, shared_encoder()), _teams(toole.training(6)[5::6] * 4, toole.seen, draw))


async def measure(model: DecisionModel, data: Path) -> list[Row]:
    toole, own = ToolE(data), load_cases(_POLICY, None)
    unseen = {name: about for name, about in toole.tools.items() if name not in toole.seen}
    public = _teams(toole.test()[::2], unseen, random.Random(1))
    rows = []
    for cases, about in (
        (public, "ToolE queries, each for a random team of 3 to 8 tools unseen in training"),
        (own, "bundled tasks of our own for teams of 6, worded unlike their roles and model-labelled"),
    ):
        answers = [await answer_to(model, case) for case in cases]
        right = [likeliest(answer) in case.right for answer, case in zip(answers, cases, strict=True)]
        before = rate([first_by_bm25(case.state, case.question) in case.right for case in cases])
        about = f"{len(cases)} {about}; some fit nobody; the baseline is BM25"
        rows.append(above_baseline("dispatch", "accuracy", about, before, rate(right)))
        acted = [
            is_right
            for answer, is_right in zip(answers, right, strict=True)
            if likeliest(answer) != NO_SUBAGENT
            and not why_rule_decides(model.policies.get("dispatch"), answer)
        ]
        if cases is public and acted:
            about = f"the {len(acted)} of those {len(cases)} on which it was sure"
            rows.append(
                Row("dispatch", "accuracy where it would overrule the parent", about, None, rate(acted))
            )
    return [
        *rows,
        *await latency_and_cost(model, "dispatch", own, "task"),
        await chat_agreement(model, "dispatch", own),
    ]


def _teams(tasks: Sequence[Query], roles: Mapping[str, str], draw: random.Random) -> list[Case]:
    cases = []
    for task in tasks:
        rivals = [name for name in roles if name not in task.tools]
        names = draw.sample(rivals, min(len(rivals), draw.randint(3, 8)))
        if draw.random() >= _WITHOUT_A_SPECIALIST:
            names[draw.randrange(len(names))] = task.tools[0]
        right = task.tools[0] if task.tools[0] in names else NO_SUBAGENT
        question = _POLICY.question({name: roles[name] for name in names})
        cases.append(Case(task.text, {"task": task.text}, question, (right,), task.tools[0]))
    return cases


def _log_cuts(head: OptionRanker, validation: Sequence[Case]) -> None:
    picks = []
    for case in validation:
        chances = head.probabilities(case.state, case.question)
        best, pick = max(zip(chances, case.question.outcomes, strict=True))
        if pick != NO_SUBAGENT:
            picks.append(((len(chances) * best - 1) / (len(chances) - 1), pick in case.right))
    for sure in (0.5, 0.6, 0.7, 0.8, 0.9):
        kept = [is_right for confidence, is_right in picks if confidence >= sure]
        _log.info(
            "With sure = %g, %d of %d picks are right, in %d cases.",
            sure,
            sum(kept),
            len(kept),
            len(validation),
        )
