"""Trains and measures `interrupt`."""

import random
from pathlib import Path

from evals.branches.own_intents import by_intent, queries
from evals.branches.reflex_kit import before_and_after, bundled, cells, rate, save, written
from evals.branches.row import Row
from s1a.agent.branch import why_rule_decides
from s1a.decisions.answers import ChoiceAnswer
from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policies
from s1a.measure.branches.interrupt import load_cases
from s1a.measure.cases import Case
from s1a.measure.fitting import Design, Fit, fit_head
from s1a.rails.branches.interrupt import ABORT, CONTINUE, POLICY, STEER, interrupt_state

_FROM_CLINC = {"cancel": ABORT, "thank_you": CONTINUE, "greeting": CONTINUE}
_ERRANDS = ("cancel_reservation", "todo_list_update", "shopping_list_update", "calendar_update", "book_hotel")


def train(data: Path) -> Fit:
    draw, question = random.Random(0), Policies().get(POLICY).question()
    own = {kind: cells(text) for kind, text in written("interrupt").items()}
    # Each is a message, its label, and the phrase that decides it, by which the folds are split.
    made = [(text, ABORT, text) for text in own["halts"] + own["abort"]]
    made += [(text, CONTINUE, text) for text in own["praise"] + own["continue"]]
    made += [(text, STEER, text) for text in own["steer"]]
    joins = {
        STEER: ("steer", ["halts", "praise", "openings"]),
        ABORT: ("abort", ["halts", "praise", "openings"]),
        CONTINUE: ("continue", ["praise", "openings"]),
    }
    for label, (kind, starts) in joins.items():
        for text in own[kind] * 2:
            start = draw.choice(own[draw.choice(starts)])
            made.append((start + draw.choice([", ", ", ", ". ", " - ", "! "]) + text, label, text))
    made += [(f"{text}, {draw.choice(own['praise'][:5])}", label, key) for text, label, key in made[:600:6]]
    clinc = by_intent(queries(data, "clinc150", "train"))
    made += [
        (each.text, label, each.text) for name, label in _FROM_CLINC.items() for each in clinc[name][:40]
    ]
    made += [(each.text, STEER, each.text) for name in _ERRANDS for each in clinc[name][:15]]
    cases = [
        Case(text, interrupt_state("", text + draw.choice(["", "", ".", "!"])), question, (label,), key)
        for text, label, key in made
    ]
    fit = fit_head(cases, designs=[Design(1), Design(1, 64, 20)])
    save(POLICY, fit.weights)
    return fit


async def measure(model: DecisionModel, data: Path) -> list[Row]:
    policy, figures = model.policies.get(POLICY), await bundled(model, POLICY)
    pairs = []
    for case in load_cases(None):
        answer = (await model.decide(case.state, {POLICY: policy.question()})).of(POLICY, ChoiceAnswer)
        pairs.append((case.right[0], STEER if why_rule_decides(policy, answer) else answer.choice))
    about = f"{len(pairs)} messages, model-written and model-labelled; before: every message steers"
    before, likeliest = before_and_after(figures, "accuracy")
    return [
        Row(POLICY, "accuracy of the likeliest answer", about, before, likeliest),
        Row(POLICY, "accuracy, steering when unsure", about, before, rate([a == b for a, b in pairs])),
        Row(
            POLICY,
            "messages that wrongly end a run or are dropped",
            about,
            rate([False] * len(pairs)),
            rate([said not in (right, STEER) for right, said in pairs]),
        ),
    ]
