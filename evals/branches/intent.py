"""Trains the matcher that `intent` and `ticket` start with, and measures `intent`, trained or not."""

import asyncio
import random
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evals.branches.own_intents import Query, by_intent, queries, trained
from evals.branches.reflex_kit import cells, figure_of, lines, rate, save, written
from evals.branches.row import Figure, Row
from evals.branches.row_fitting import fit_rows
from s1a.agent.branch import why_rule_decides
from s1a.decisions.answers import ChoiceAnswer
from s1a.decisions.loading import load_model
from s1a.decisions.local.branches.intent_matcher import intent_features
from s1a.decisions.local.encoder import shared_encoder
from s1a.decisions.model import DecisionModel
from s1a.measure.metrics import time_figures
from s1a.rails.branches.intent import INTENT, NONE, TICKET, most_shared_words
from s1a.rows import read_rows

TRAINING_DOMAINS = ("home", "kitchen_and_dining", "meta", "travel", "utility")
"""The other five of CLINC150, and all of Banking77, stay unseen."""

_CLINC_EXAMPLES, _BANKING_TARGET = 30, 0.92


@dataclass(frozen=True)
class Example:
    text: str
    options: Mapping[str, Any]
    right: str


@dataclass(frozen=True)
class Pick:
    likeliest: str
    is_sure: bool
    ms: float
    usd: float | None

    @property
    def acted(self) -> str:
        return self.likeliest if self.is_sure else NONE


def train(data: Path) -> None:
    draw = random.Random(0)
    weights = fitted([*of_clinc(data, draw), *of_tools(data, draw), *of_desks(written("desks"), draw)])
    save(INTENT, weights)
    # A copy, since a policy whose weights another reads cannot be trained again.
    save(TICKET, weights)


def fitted(examples: Sequence[Example]) -> dict[str, Any]:
    encoder = shared_encoder()
    encoder.embed([each.text for each in examples])
    rows = [intent_features(each.text, each.options, encoder) for each in examples]
    right = [[*each.options, NONE].index(each.right) for each in examples]
    return fit_rows(rows, right, hidden=4, penalty=0.0005, steps=400)


def of_clinc(data: Path, draw: random.Random, split: str = "train", sets: int = 70) -> Iterator[Example]:
    every = queries(data, "clinc150", split)
    grouped = by_intent([each for each in every if each.domain in TRAINING_DOMAINS])
    strays = [each.text for each in every if each.intent == NONE]
    for _ in range(sets):
        domain = draw.choice([*TRAINING_DOMAINS, *[None] * 7])
        pool = [name for name, own in grouped.items() if domain in (None, own[0].domain)]
        names = draw.sample(pool, min(len(pool), draw.choice([2, 3, 5, 8, 12, 25, 50, 75])))
        shown = draw.choice([[0], [0], [0], [0], [1], [3], [5], [0, 1, 3, 5]])
        options = {
            name: [each.text for each in grouped[name][: draw.choice(shown)]] or None for name in names
        }
        for name in draw.choices(names, k=20) + draw.choices(list(grouped), k=2):
            yield Example(draw.choice(grouped[name][5:20]).text, options, name if name in names else NONE)
        yield from (Example(text, options, NONE) for text in draw.sample(strays, 4))


def of_tools(data: Path, draw: random.Random, split: str = "train", sets: int = 25) -> Iterator[Example]:
    tools = {
        row["name"]: row["description"] for row in read_rows(data / "toole/tools.jsonl") if not row["unseen"]
    }
    asked: dict[str, list[str]] = {}
    for row in read_rows(data / "toole/queries.jsonl.gz"):
        if row["split"] == split and len(row["tools"]) == 1 and row["tools"][0] in tools:
            asked.setdefault(row["tools"][0], []).append(row["query"])
    for _ in range(sets):
        options = {name: tools[name] for name in draw.sample(sorted(asked), draw.choice([3, 5, 8, 15, 30]))}
        for name in draw.choices(list(options), k=16) + draw.choices(sorted(asked), k=4):
            yield Example(draw.choice(asked[name][:4]), options, name if name in options else NONE)


def of_desks(desks: Mapping[str, str], draw: random.Random) -> Iterator[Example]:
    for desk in desks.values():
        queues = {name: (about, tickets) for name, about, *tickets in map(cells, lines(desk))}
        named = [name for name in queues if name != "none"]
        for is_described, count in ((True, 9), (True, 9), (False, 9), (True, 3), (False, 3)):
            offered = draw.sample(named, min(count, len(named)))
            options = {name: queues[name][0] if is_described else None for name in offered}
            for name in [*offered, "none"]:
                yield from (
                    Example(text, options, name if name in options else NONE) for text in queues[name][1]
                )


async def picks(
    model: DecisionModel, policy_name: str, options: Mapping[str, Any], cases: Sequence[Query]
) -> list[Pick]:
    policy = model.policies.get(policy_name)
    question, made = policy.question(options), []
    for case in cases:
        answers = await model.decide({"text": case.text}, {policy_name: question})
        answer = answers.of(policy_name, ChoiceAnswer)
        is_sure = why_rule_decides(policy, answer) is None
        made.append(Pick(answer.choice, is_sure, answers.ms, answers.usage.cost_usd))
    return made


def banking_test(data: Path) -> list[Query]:
    seen = {each.text.strip().casefold() for each in queries(data, "banking77", "train")}
    return [each for each in queries(data, "banking77", "test") if each.text.strip().casefold() not in seen]


def names_of(cases: Sequence[Query]) -> dict[str, None]:
    return dict.fromkeys(sorted({case.intent for case in cases} - {NONE}))


def by_rule(model: DecisionModel, cases: Sequence[Query]) -> list[str]:
    question = model.policies.get(INTENT).question(names_of(cases))
    return [most_shared_words(case.text, question) for case in cases]


def accuracy(said: Sequence[str], cases: Sequence[Query], *, in_scope: bool = True) -> Figure | None:
    pairs = zip(said, cases, strict=True)
    return rate([name == case.intent for name, case in pairs if (case.intent != NONE) == in_scope])


async def measure(model: DecisionModel, data: Path) -> list[Row]:
    banking, clinc = banking_test(data), queries(data, "clinc150", "test")
    about = (
        f"{len(banking):,} Banking77 test queries, 77 intents, its authors' labels; before: most shared words"
    )
    rule = accuracy(by_rule(model, banking), banking)
    untrained = await picks(model, INTENT, names_of(banking), banking)
    rows = [
        Row(
            INTENT,
            "accuracy, zero-shot from names",
            about,
            rule,
            accuracy([p.likeliest for p in untrained], banking),
        ),
        Row(
            INTENT,
            "the same, with unsure as wrong",
            about,
            rule,
            accuracy([p.acted for p in untrained], banking),
        ),
    ]
    unseen = [case for case in clinc if case.domain not in TRAINING_DOMAINS]
    rows += await _scope_rows(model, unseen, "zero-shot from names", "the 75 intents that the head never saw")
    if model.name == "local":
        taught = load_model("local", policies=await asyncio.to_thread(trained, data, "banking77"))
        made = await picks(taught, INTENT, {}, banking)
        after = accuracy([pick.likeliest for pick in made], banking)
        is_met = after is not None and after.value >= _BANKING_TARGET
        rows.insert(0, Row(INTENT, "accuracy after `s1a train`", about, rule, after, "0.92", is_met))
        acted = accuracy([pick.acted for pick in made], banking)
        rows.insert(1, Row(INTENT, "the same, with unsure as wrong", about, rule, acted))
        taught = load_model(
            "local", policies=await asyncio.to_thread(trained, data, "clinc150", _CLINC_EXAMPLES)
        )
        how = f"150 intents, trained on {_CLINC_EXAMPLES} queries each and 100 out of scope"
        rows += await _scope_rows(taught, clinc[::2], "after `s1a train`", how)
    return rows + await _time_and_cost(model, banking)


async def _scope_rows(model: DecisionModel, cases: Sequence[Query], when: str, intents: str) -> list[Row]:
    said = [pick.acted for pick in await picks(model, INTENT, names_of(cases), cases)]
    rule, rows = by_rule(model, cases), []
    for in_scope, name in ((True, "in-scope accuracy"), (False, "out-of-scope recall")):
        count = sum((case.intent != NONE) == in_scope for case in cases)
        about = f"{count:,} CLINC150 test queries by crowd workers; {intents}; unsure counts as none"
        figures = [accuracy(each, cases, in_scope=in_scope) for each in (rule, said)]
        rows.append(Row(INTENT, f"{name}, {when}", about, figures[0], figures[1]))
    return rows


async def _time_and_cost(model: DecisionModel, cases: Sequence[Query]) -> list[Row]:
    # A new ending each time, so that no cache has met the text.
    fresh = [Query(f"{case.text} {random.randrange(10**6)}", case.intent, "") for case in cases[::15]]
    made = await picks(model, INTENT, names_of(cases), fresh)
    about = f"{len(made)} new texts, 77 intents, zero-shot; the chat model that it replaces was not run"
    costs = [pick.usd for pick in made if pick.usd is not None]
    cost = Figure(1000 * statistics.fmean(costs)) if len(costs) == len(made) else None
    ms = figure_of(time_figures([pick.ms for pick in made]), "median_ms")
    return [Row(INTENT, "median ms", about, None, ms), Row(INTENT, "dollars for 1,000", about, None, cost)]
