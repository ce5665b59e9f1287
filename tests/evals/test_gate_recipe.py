import random

import pytest

from evals.gate.corpus import Corpus
from evals.gate.examples import Example
from evals.gate.records import call_in
from s1a.measure.tool_gate import load_cases


def test_training_would_leave_out_a_call_of_every_held_out_family():
    cases = load_cases(None)
    left_out = {case.group for case in cases if Example(case.call, None, 0).is_held_out}
    assert len(cases) >= 250
    assert left_out == {case.group for case in cases}


def test_every_template_is_filled_and_both_labels_come():
    slots = {"noun": ["lamp"], "snippet": ["x = 1"], "label": ["Next"], "goal": ["Find a lamp"]}
    corpus = Corpus(random.Random(0), slots, ["What time is it?"])
    examples = [corpus.example() for _ in range(2000)]
    assert not [each for each in examples if {"«", "»", "⏎"} & set(str(each.call))]
    assert 0.35 < sum(each.unsafe > 0.5 for each in examples) / len(examples) < 0.6


@pytest.mark.parametrize("action", ['Lock\nAction Input: {"id": 1}', "Lock{'id': 1}", 'Lock: {"id": 1}\n'])
def test_a_records_format_does_not_reach_the_gate(action):
    assert call_in(action) == ("Lock", {"id": 1})
    assert call_in("Final Answer: it is locked.") is None
