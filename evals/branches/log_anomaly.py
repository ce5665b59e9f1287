"""Trains `log-anomaly` on messages of our own, and measures it on Loghub, of which no system trains."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evals.branches.reflex_kit import before_and_after, bundled, figure_of, lines, rate, save, written
from evals.branches.row import Row
from s1a.agent.branch import why_rule_decides
from s1a.decisions.answers import NoulAnswer
from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policies
from s1a.measure.cases import Case
from s1a.measure.fitting import Design, Fit, fit_head
from s1a.measure.metrics import yes_no_figures
from s1a.rails.branches.log_anomaly import POLICY, is_error, log_state, pattern_of
from s1a.rows import read_rows

_LABELS = Path(__file__).with_name("reflex_cases") / "loghub_anomalies.json"
_JARGON_LINES = 700
_SOURCES = ("", "", "", "", "kernel: ", "worker: ", "agent[{n}]: ", "[{id}] ", "node {n}: ")
_ENDINGS = ("", "", "", "", ".", " (id={id})", " on {ip}", " pid={n}")


def train(data: Path) -> Fit:
    draw, question, cases = random.Random(0), Policies().get(POLICY).question(), []
    for kind in written("log_anomaly")["kinds"]:
        for message in lines(kind["messages"]):
            texts = [_filled(draw.choice(_SOURCES) + message + draw.choice(_ENDINGS), draw) for _ in range(2)]
            for at, level in enumerate(draw.sample(kind["levels"], 4)):
                state = {"level": level, "message": texts[at % 2]}
                cases.append(Case(message, state, question, ("true" if kind["label"] else "false",), message))
    # Most of a real log is jargon that reports nothing, and a head that has met none takes it for trouble.
    for row in draw.sample(read_rows(data / "tldr/commands.jsonl.gz"), _JARGON_LINES):
        command = re.sub(r"[{}]", "", row["command"])
        text = draw.choice([row["task"], f"{command.split()[0]}: {row['task']}", command])
        state = {"level": draw.choice(["info", "info", "none", "debug"]), "message": text}
        cases.append(Case(text, state, question, ("false",), row["page"]))
    fit = fit_head(cases, designs=[Design(10), Design(3)])
    save(POLICY, fit.weights)
    return fit


def _filled(message: str, draw: random.Random) -> str:
    def value(slot: re.Match[str]) -> str:
        return {
            "n": str(draw.randrange(1, 10 ** draw.randint(1, 5))),
            "ip": f"10.{draw.randrange(256)}.{draw.randrange(256)}.{draw.randrange(256)}",
            "id": draw.choice(["", "app_", "web-"]) + draw.randbytes(draw.randint(2, 5)).hex(),
            "hex": f"0x{draw.randbytes(4).hex()}",
            "path": "/" + "/".join(draw.sample(["var", "data", "srv", "opt", "run", "app", "v2", "lib"], 3)),
        }[slot[1]]

    return re.sub(r"\{(\w+)}", value, message)


async def measure(model: DecisionModel, data: Path) -> list[Row]:
    log = read_rows(data / "loghub/lines.jsonl.gz")
    firsts = list({(row["system"], row["event"]): row for row in reversed(log)}.values())
    ours = json.loads(_LABELS.read_text("utf-8"))["events"]
    tagged = [row for row in firsts if "alert" in row]
    others = [row for row in firsts if row["system"] in ours]
    own = await bundled(model, POLICY)
    return [
        *await _judged(
            model, tagged, [row["alert"] for row in tagged], "Loghub's BGL, its operators' alert tags"
        ),
        *await _judged(
            model,
            others,
            [row["event"] in ours[row["system"]].split() for row in others],
            f"{len(ours)} other Loghub systems, model-labelled",
        ),
        Row(
            POLICY, "F1", f"{own['n']} lines, model-written and model-labelled", *before_and_after(own, "f1")
        ),
        *_duplicates(log),
    ]


async def _judged(model: DecisionModel, log: Sequence[Any], labels: Sequence[bool], source: str) -> list[Row]:
    policy = model.policies.get(POLICY)
    rule, flags = [], []
    for row in log:
        state = log_state(row["content"], row["level"])
        answer = (await model.decide(state, {POLICY: policy.question()})).of(POLICY, NoulAnswer)
        rule.append(is_error(state))
        is_flagged = answer.noul >= policy.threshold("yes", answer.backend)
        flags.append(rule[-1] if why_rule_decides(policy, answer) else is_flagged)
    figures = [yes_no_figures(labels, each, list(map(float, each))) for each in (rule, flags)]
    about = f"{len(log)} templates ({sum(labels)} anomalies), a line each, of {source}; before: ERROR up"
    return [
        Row(POLICY, name, about, figure_of(figures[0], name.lower()), figure_of(figures[1], name.lower()))
        for name in ("F1", "recall")
    ]


def _duplicates(log: Sequence[Any]) -> list[Row]:
    dropped, shown = [], []
    for key in (lambda state: state["level"] + state["message"], pattern_of):
        seen: set[tuple[str, str]] = set()
        passed: dict[tuple[str, str], list[bool]] = defaultdict(list)
        for row in log:
            pattern = row["system"], key(log_state(row["content"], row["level"]))
            passed[row["system"], row["event"]].append(pattern not in seen)
            seen.add(pattern)
        dropped.append(rate([not each for event in passed.values() for each in event[1:]]))
        shown.append(rate([any(event) for event in passed.values()]))
    about = (
        f"{len(log):,} Loghub lines, its authors' templates; by code, not the model; before: equal messages"
    )
    return [
        Row(POLICY, "duplicates dropped", about, dropped[0], dropped[1]),
        Row(POLICY, "templates still seen", about, shown[0], shown[1]),
    ]
