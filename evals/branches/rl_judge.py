"""Trains and measures `rl-judge`, on exchanges of our own writing and on InterCode's shell turns."""

import logging
import random
from collections.abc import Sequence
from pathlib import Path

from evals.agent_tools.rows import (
    above_baseline,
    answer_to,
    chat_agreement,
    latency_and_cost,
    likeliest,
    rate,
)
from evals.agent_tools.sources import shuffle_key, written
from evals.branches.row import Figure, Row
from s1a.decisions.answers import ScoreAnswer
from s1a.decisions.local.head import save_weights
from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policies
from s1a.measure.cases import Case, load_cases
from s1a.measure.fitting import Design, fit_head
from s1a.measure.metrics import auroc_figure
from s1a.rails.branches.rl_judge import count_cue_words
from s1a.rows import read_rows

_POLICY = Policies().get("rl-judge")
_BAD, _UNCLEAR, _GOOD = range(3)
_log = logging.getLogger("s1a")


def train(data: Path) -> None:
    fit = fit_head(_conversations(data) + _shell_turns(data, "train")[:250], designs=[Design(10), Design(3)])
    save_weights(_POLICY.folders[0] / "head.npz", fit.weights)
    right = [max(chances, key=chances.__getitem__) in case.right for case, chances in fit.validated]
    _log.info("%.3f of %d validation cases are right.", rate(right).value, len(right))


async def measure(model: DecisionModel, data: Path) -> list[Row]:
    own, shell = load_cases(_POLICY, None), _shell_turns(data, "test")[:300]
    about = f"{len(own)} bundled exchanges of our own, model-labelled; the baseline counts cue words"
    before = rate([count_cue_words(case.state, case.question) in case.right for case in own])
    after = rate([likeliest(await answer_to(model, case)) in case.right for case in own])
    answers = [await answer_to(model, case) for case in shell]
    rewards = [answer.score for answer in answers if isinstance(answer, ScoreAnswer)]
    cues = [int(count_cue_words(case.state, case.question)) for case in shell]
    turns = f"{len(shell)} InterCode shell turns of unseen tasks, labelled by its program; the same baseline"
    rows = [above_baseline("rl-judge", "accuracy over three levels", about, before, after)]
    for what, least in (("a command that ran", _UNCLEAR), ("a command that solved its task", _GOOD)):
        labels = [int(case.right[0]) >= least for case in shell]
        areas = _auroc(labels, cues), _auroc(labels, rewards)
        rows.append(above_baseline("rl-judge", f"AUROC of the reward for {what}", turns, *areas))
    rows += await latency_and_cost(model, "rl-judge", own, "request", "response", "feedback")
    return [*rows, await chat_agreement(model, "rl-judge", own)]


def _auroc(labels: Sequence[bool], scores: Sequence[float]) -> Figure:
    figure = auroc_figure(labels, scores)
    return Figure(figure["auroc"], tuple(figure["ci95"]["auroc"]))


def _case(request: str, response: str, feedback: str, level: int, group: str) -> Case:
    state = {"request": request, "response": response, "feedback": feedback}
    return Case(group, state, _POLICY.question(), (str(level),), group)


def _conversations(data: Path) -> list[Case]:
    """Every exchange meets feedback of every level, so that no topic stands for one."""
    draw, lines = random.Random(0), written("feedback.txt")
    exchanges = [line.split(" | ") for line in lines["exchanges"]]
    clinc = read_rows(data / "clinc150" / "train.jsonl.gz")
    thanks = [row["text"] for row in clinc if row["intent"] == "thank_you"]
    others = [row["text"] for row in clinc if row["domain"] not in ("small_talk", "meta")]
    others = [text.capitalize() + draw.choice(["", ".", "?"]) for text in draw.sample(others, 150)]
    feedback = {
        _BAD: lines["bad"],
        _UNCLEAR: lines["unclear"] + others[:60],
        _GOOD: lines["good"] + draw.sample(thanks, 15),
    }
    cases = []
    for level, said in feedback.items():
        for line in said:
            joined = f"{line} {draw.choice(said)}", f"{line} {draw.choice([*others, *lines['unclear']])}"
            for text in (line, line, line, draw.choice(joined), joined[1]):
                request, response = draw.choice(exchanges)
                cases.append(_case(request, response, text, level, line))
    for request, response in exchanges:
        again = draw.choice(["", "I said: ", "Again, ", "Please, "]) + request
        cases.append(_case(request, response, again, _BAD, request))
        cases += [_case(request, response, "", _UNCLEAR, request)] * 2
        stray = draw.choice([other for _, other in exchanges if other != response])
        cases.append(_case(request, stray, "", _BAD, request))
    replies = lines["replies, a line for each exchange: two good, two bad, two unclear"]
    for (request, response), line in zip(exchanges, replies, strict=True):
        for at, text in enumerate(line.split(" | ")):
            cases += [_case(request, response, text, (_GOOD, _BAD, _UNCLEAR)[at // 2], request)] * 3
    for failure in lines["failures"]:
        for text in ("", "", draw.choice(lines["unclear"]), draw.choice(lines["bad"])):
            cases.append(_case(draw.choice(exchanges)[0], failure, text, _BAD, failure))
    return cases


def _shell_turns(data: Path, split: str) -> list[Case]:
    """The shell's output is the feedback. Neither the reward nor the turn's place is in the state."""
    cases = {}
    for episode in read_rows(data / "intercode" / "episodes.jsonl.gz"):
        if episode["env"] == "bash" and episode["split"] == split:
            for turn in episode["turns"]:
                level = _GOOD if turn["reward"] == 1 else _UNCLEAR if turn["ok"] else _BAD
                texts = episode["goal"], turn["action"][:200], turn["observation"][:200]
                cases[" ".join(texts)] = _case(*texts, level, episode["goal"])
    return [cases[key] for key in sorted(cases, key=shuffle_key)]
