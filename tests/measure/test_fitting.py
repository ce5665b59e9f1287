import random

import numpy as np
import pytest

from s1a import Choice, Noul, UsageError
from s1a.decisions.local.encoder import shared_encoder
from s1a.decisions.local.general.fitted import FittedHead
from s1a.decisions.local.general.fitted_state import state_leaves
from s1a.measure.cases import Case
from s1a.measure.fitting import Design, fit_head
from s1a.measure.fitting.splits import divide

MOVE = Choice("Which move?", {"left": None, "right": None})
TWO_DESIGNS = (Design(1), Design(1, 32, 10))


def case(state, right, question=MOVE, group=""):
    return Case("", state, question, (right,), group)


def accuracy(fit, cases):
    head = FittedHead(fit.weights, shared_encoder())
    picks = [
        each.question.outcomes[np.argmax(head.probabilities(each.state, each.question))] for each in cases
    ]
    return np.mean([pick in each.right for pick, each in zip(picks, cases, strict=True)])


def test_a_hidden_layer_is_chosen_where_fields_act_together():
    draw = random.Random(0)
    states = [{"lamp": {"lit": draw.random() < 0.5}, "speed": draw.uniform(-9, 9)} for _ in range(500)]
    cases = [case(each, "left" if each["lamp"]["lit"] == (each["speed"] > 0) else "right") for each in states]
    fit = fit_head(cases[:300], cases[300:400], designs=TWO_DESIGNS)
    assert fit.design.hidden
    assert accuracy(fit, cases[400:]) > 0.93


def test_options_never_seen_are_ranked_by_their_attributes():
    draw = random.Random(0)

    def errand(things):
        options = {
            name: {"colour": colour} for name, colour in zip(things, draw.sample(range(900), 3), strict=True)
        }
        wanted = draw.choice(things)
        return case({"wanted": options[wanted]["colour"]}, wanted, Choice("Which?", options))

    fit = fit_head([errand(["ball", "key", "box"]) for _ in range(80)], designs=[Design(1)])
    assert accuracy(fit, [errand(["cup", "hat", "pen"]) for _ in range(40)]) > 0.95


def test_labels_that_are_noise_give_no_confidence_and_a_seed_repeats():
    draw = random.Random(0)
    question = Noul("Is it?")
    cases = [
        case({"dice": [draw.randrange(6) for _ in range(6)]}, draw.choice(question.outcomes), question)
        for _ in range(120)
    ]
    fit, again = (fit_head(cases, designs=[Design(1)]) for _ in range(2))
    assert np.mean([max(chances.values()) for _, chances in fit.validated]) < 0.65
    assert all(np.array_equal(fit.weights[name], again.weights[name]) for name in fit.weights)
    head = FittedHead(fit.weights, shared_encoder())
    with pytest.raises(KeyError, match="dice"):
        head.probabilities({"cards": 3}, question)
    with pytest.raises(UsageError, match="never learnt 'left'"):
        head.probabilities({"dice": [1]}, MOVE)


def test_a_tables_cells_read_like_the_values_they_stand_for():
    typed = {"n": 12, "open": True, "steps": [{"do": "click"}], "note": None}
    assert state_leaves(
        {"N": "12", "open": "TRUE", "steps": '[{"do": "click"}]', "note": ""}
    ) == state_leaves(typed)


def test_groups_and_duplicates_stay_on_one_side():
    cases = [case({"text": f"line {at}"}, "left", group=f"g{at // 3}") for at in range(60)]
    cases.append(case({"text": " LINE  0"}, "right", group="g19"))
    parts = divide(cases, 5, seed=1)
    assert sorted(at for part in parts for at in part) == list(range(61))
    homes = {(cases[at].group, number) for number, part in enumerate(parts) for at in part}
    assert len(homes) == 20
    assert dict(homes)["g0"] == dict(homes)["g19"]


def test_a_question_may_say_which_part_of_the_state_it_is_about():
    draw = random.Random(0)

    def doors():
        return {name: {"side": draw.choice(MOVE.outcomes), "width": draw.random()} for name in "abc"}

    states = [{"doors": doors(), "door": draw.choice("abc")} for _ in range(90)]
    fit = fit_head([case(each, each["doors"][each["door"]]["side"]) for each in states], designs=[Design(1)])
    question = Choice({"question": "Which move?", "door": "b"}, MOVE.criteria)
    unseen = [doors() for _ in range(30)]
    assert accuracy(fit, [case({"doors": each}, each["b"]["side"], question) for each in unseen]) == 1


def test_an_option_is_told_by_where_the_goal_names_it():
    draw = random.Random(0)

    def errand(colours):
        things = draw.sample([f"{colour} {kind}" for colour in colours for kind in ("cup", "hat")], 4)
        options = {f"take {at}": {"thing": thing} for at, thing in enumerate(things)}
        moved, fixed = draw.sample(range(4), 2)
        goal = f"set the {things[moved]} upon the {things[fixed]}"
        return case({"goal": goal}, f"take {moved}", Choice("Which?", options))

    fit = fit_head([errand(["red", "blue", "tan"]) for _ in range(60)], designs=[Design(1)])
    assert accuracy(fit, [errand(["pink", "gold"]) for _ in range(20)]) > 0.9
