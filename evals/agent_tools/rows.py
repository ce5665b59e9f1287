"""The rows that the policies around an agent's tools have in common."""

import secrets
import statistics
from collections.abc import Mapping, Sequence

from evals.branches.row import Figure, Row
from s1a.decisions.answers import Answer
from s1a.decisions.loading import load_model
from s1a.decisions.model import DecisionModel
from s1a.measure.cases import Case
from s1a.measure.intervals import mean_interval, median_interval, wilson
from s1a.settings import load_settings

_SAMPLE = 100


def rate(outcomes: Sequence[bool]) -> Figure:
    return Figure(sum(outcomes) / len(outcomes), wilson(sum(outcomes), len(outcomes)))


def above_baseline(policy: str, measure: str, cases: str, before: Figure, after: Figure) -> Row:
    return Row(policy, measure, cases, before, after, "above the baseline", after.value > before.value)


def likeliest(answer: Answer) -> str:
    return max(answer.probabilities, key=answer.probabilities.__getitem__)


async def answer_to(model: DecisionModel, case: Case) -> Answer:
    return (await model.decide(case.state, {"question": case.question}))["question"]


def sample_of(cases: Sequence[Case]) -> list[Case]:
    count = min(_SAMPLE, len(cases))
    return [cases[at * len(cases) // count] for at in range(count)]


async def latency_and_cost(
    model: DecisionModel, policy: str, cases: Sequence[Case], *fresh: str
) -> list[Row]:
    """The `fresh` fields get a new ending, so that no cache has met them."""
    replies = []
    for case in sample_of(cases):
        assert isinstance(case.state, Mapping)
        state = {**case.state, **{name: f"{case.state[name]} {secrets.token_hex(2)}" for name in fresh}}
        replies.append(await model.decide(state, {"question": case.question}))
    times = [reply.ms for reply in replies]
    costs = [1000 * reply.usage.cost_usd for reply in replies if reply.usage.cost_usd is not None]
    about = f"{len(replies)} of the bundled cases"
    median = Figure(statistics.median(times), median_interval(times))
    is_priced = len(costs) == len(replies)
    cost = Figure(statistics.fmean(costs), mean_interval(costs)) if is_priced else None
    return [
        Row(policy, "median ms a decision", f"{about}, with text that is in no cache", None, median),
        Row(
            policy, "dollars for 1,000 decisions", about if is_priced else "the price is unknown", None, cost
        ),
    ]


async def chat_agreement(model: DecisionModel, policy: str, cases: Sequence[Case]) -> Row:
    """How often the model and the chat model in S1A_CHAT_MODEL find the same answer likeliest."""
    measure = "agreement with a chat model"
    if not load_settings().chat_model:
        return Row(policy, measure, "not run: no chat model is set in S1A_CHAT_MODEL", None, None)
    chat = load_model("chat")
    try:
        agreed = [
            likeliest(await answer_to(model, case)) == likeliest(await answer_to(chat, case))
            for case in sample_of(cases)
        ]
    finally:
        await chat.aclose()
    about = f"{len(agreed)} of the bundled cases, put to {load_settings().chat_model} as the same question"
    return Row(policy, measure, about, None, rate(agreed))
