"""Measures `ticket`, whose head the recipe of `intent` trains."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from evals.branches import intent
from evals.branches.own_intents import Query, by_intent, queries, trained
from evals.branches.reflex_kit import before_and_after, bundled, rate
from evals.branches.row import Row
from s1a.decisions.loading import load_model
from s1a.decisions.model import DecisionModel
from s1a.rails.branches.intent import INTENT, NONE, TICKET

_EXAMPLES = 5


def train(data: Path) -> None:
    intent.train(data)


async def measure(model: DecisionModel, data: Path) -> list[Row]:
    own, cases = await bundled(model, TICKET), intent.banking_test(data)[::3]
    about = (
        f"{own['n']} tickets for unseen desks, model-written and model-labelled; before: most shared words"
    )
    rows = [Row(TICKET, "accuracy of the likeliest queue", about, *before_and_after(own, "accuracy"))]
    rule = intent.by_rule(model, cases)
    grouped = by_intent(queries(data, "banking77", "train"))
    examples = {name: [each.text for each in known[:_EXAMPLES]] for name, known in grouped.items()}
    for how, options in (
        ("names alone", intent.names_of(cases)),
        (f"{_EXAMPLES} examples a queue", examples),
    ):
        rows += _routed(cases, rule, await intent.picks(model, TICKET, {**options, NONE: None}, cases), how)
    if model.name == "local":
        # Training fits the same head under either name, so the one for `intent` serves.
        taught = load_model("local", policies=await asyncio.to_thread(trained, data, "banking77"))
        rows += _routed(cases, rule, await intent.picks(taught, INTENT, {}, cases), "after `s1a train`")
    return rows


def _routed(cases: Sequence[Query], rule: Sequence[str], made: Sequence[intent.Pick], how: str) -> list[Row]:
    about = (
        f"{len(cases):,} Banking77 test queries as 77 queues, its authors' labels; before: most shared words"
    )
    routes = [rule, [pick.acted for pick in made]]
    routed = [
        [(name, case) for name, case in zip(each, cases, strict=True) if name != NONE] for each in routes
    ]
    right = [rate([name == case.intent for name, case in each]) for each in routed]
    to_person = [rate([name == NONE for name in each]) for each in routes]
    return [
        Row(TICKET, f"routed rightly, of those routed, {how}", about, right[0], right[1]),
        Row(TICKET, f"left to a person, {how}", about, to_person[0], to_person[1]),
    ]
