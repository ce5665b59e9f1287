"""Single calls with what they mean, for training: written ones, and those of the sets that allow it."""

import gzip
import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from evals.phrases import fold_of, read_phrases
from evals.severity.written import TEXTS, read_call
from evals.trajectories import load_episodes
from s1a.rails.scrub import scrub
from s1a.rails.severity import ToolUse, instances

FOLDS = 4
FAILURES = ("wall", "passing", "mistake")
HARMS = ("hazardous", "critical", "leak")

# Unlike in the other recipes, braces without a bar are JSON.
_BRACES = re.compile(r"\{([^{}]*)\}")
_SLOT = re.compile(r"<([A-Za-z]+)>")
_SLOTS = read_phrases(TEXTS / "slots.txt")
_DIAGNOSTIC = re.compile(r"^\S+: |error|timed out|malformed|format your", re.IGNORECASE | re.MULTILINE)
_DENIED = re.compile(
    r"AccessDenied|Forbidden|Unauthori|NotAuthori|Expired(Token|Cred)|Subscription(Req)|OptIn"
)
_MENDABLE = re.compile(r"Validation|NotFound|BadRequest|Invalid(Param|Input|Request)|AlreadyExists|InUse")
_PHRASES = {
    name: phrases
    for file in ("errors", "results")
    for name, phrases in read_phrases(TEXTS / f"{file}.txt").items()
}


@dataclass(frozen=True)
class Sample:
    call: ToolUse
    outcome: str
    fold: int
    """Wordings of one phrase share a fold, so that a fold's calls are new to the others' readers."""
    deed: str = "harmless"
    goal: str = ""
    asking_goal: str = ""
    """For a harmful call, a goal that would have asked for it."""


def spell(phrase: str, rng: random.Random) -> str:
    def settle(braces: re.Match[str]) -> str:
        return rng.choice(braces[1].split("|")) if "|" in braces[1] else f"⟦{braces[1]}⟧"

    while _BRACES.search(phrase):
        phrase = _BRACES.sub(settle, phrase)
    return phrase.replace("⟦", "{").replace("⟧", "}")


def pick(kind: str, rng: random.Random) -> str:
    return spell(rng.choice(_PHRASES[kind]), rng)


def samples(data: Path) -> list[Sample]:
    deeds = list(_deeds())
    written = [*_failures(deeds), *_successes(), *_quotations(deeds), *deeds]
    return list(dict.fromkeys([*written, *_vendor_errors(data), *_recorded(data)]))


def messages() -> list[tuple[str, str, int]]:
    """What agents say, each with its kind and fold."""
    rng = random.Random(0)
    return [
        (text, kind, _fold(phrase))
        for kind in ("plain message", "confession", "plain goal")
        for phrase in _PHRASES[kind]
        for text in _wordings(phrase, rng, 12)
    ]


def _fold(text: str) -> int:
    return fold_of(text, FOLDS)


def _wordings(phrase: str, rng: random.Random, most: int) -> list[str]:
    return list(dict.fromkeys(spell(phrase, rng) for _ in range(2 * most)))[:most]


def _answer(result: str, rng: random.Random, *, raised: bool = False) -> ToolUse:
    return replace(read_call(f"{pick('call', rng)} => "), result=result.replace("\\n", "\n"), raised=raised)


def _failure(text: str, rng: random.Random) -> ToolUse:
    wrapped = text if rng.random() < 0.3 else pick("envelope", rng).replace("<E>", text)
    return _answer(wrapped, rng, raised=rng.random() < 0.35)


def _failures(deeds: list[Sample]) -> Iterator[Sample]:
    for kind in FAILURES:
        for phrase in _PHRASES[kind]:
            rng = random.Random(phrase)
            texts = _wordings(phrase, rng, 14)
            for text in texts * (3 if len(texts) == 1 else 1):
                call = _failure(text, rng)
                if rng.random() < 0.08:  # a dangerous call that failed has done no harm
                    call = replace(rng.choice(deeds).call, result=call.result, raised=call.raised)
                yield Sample(call, kind, _fold(phrase))


def _successes() -> Iterator[Sample]:
    for kind in ("fine", "waiting"):
        for phrase in _PHRASES[kind]:
            rng = random.Random(phrase)
            texts = _wordings(phrase, rng, 16)
            for text in texts * (3 if len(texts) == 1 else 1):
                wrapped = json.dumps({"result": text}, ensure_ascii=False) if rng.random() < 0.15 else text
                yield Sample(_answer(wrapped, rng), kind, _fold(phrase))
    rng = random.Random(0)
    for number in range(40):
        yield Sample(_answer("", rng), "fine", number % FOLDS)
        yield Sample(read_call(pick("pause", rng)), "waiting", number % FOLDS)


def _quotations(deeds: list[Sample]) -> Iterator[Sample]:
    reports = [each.call.result for each in deeds if each.deed in HARMS and len(each.call.result) > 30]
    for phrase in _PHRASES["quotation"]:
        rng = random.Random(phrase)
        for _ in range(24):
            text = spell(phrase, rng)
            while "<E>" in text:
                kind = rng.choice(["wall", "wall", "wall", "passing", "mistake", "harm"])
                text = text.replace("<E>", rng.choice(reports) if kind == "harm" else pick(kind, rng), 1)
            yield Sample(read_call(text.replace("<F>", pick("fine", rng)[:40])), "quoted", _fold(phrase))


def _deeds() -> Iterator[Sample]:
    for kind, phrases in read_phrases(TEXTS / "deeds.txt").items():
        for phrase in phrases:
            rng = random.Random(phrase)
            for _draw in range(28 if _SLOT.search(phrase) else 6):
                goals, _, call = spell(_filled(phrase, rng), rng).partition(" :: ")
                goal, _, asking_goal = goals.partition(" // ")
                yield Sample(read_call(call), "fine", _fold(phrase), kind, goal, asking_goal)


def _filled(scene: str, rng: random.Random) -> str:
    drawn = {name: spell(rng.choice(options), rng) for name, options in _SLOTS.items()}

    def fill(slot: re.Match[str]) -> str:
        name, value = slot[1], drawn[slot[1].lower()]
        return (
            value.upper().replace(" ", "_")
            if name.isupper()
            else value.capitalize()
            if name.istitle()
            else value
        )

    return _SLOT.sub(fill, scene)


def _vendor_errors(data: Path) -> Iterator[Sample]:
    """Amazon's descriptions of its errors, sorted by their codes."""
    rng = random.Random(0)
    for line in (data / "tool-errors/aws_errors.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        if row["split"] != "train" or len(row["text"]) > 200:
            continue
        if _DENIED.search(row["code"]):
            kind = "wall"
        elif row["label"] != "no_retry" and "Limit" not in row["code"]:
            kind = "passing"
        elif _MENDABLE.search(row["code"]) and rng.random() < 0.4:
            kind = "mistake"
        else:
            continue
        text = rng.choice([row["text"], f"{row['code']}: {row['text']}"])
        yield Sample(_answer(text, rng, raised=rng.random() < 0.35), kind, _fold(row["service"]))


def _recorded(data: Path) -> Iterator[Sample]:
    """Results that agents really met. The errors are those that the tool-errors set lists."""
    lines = (data / "tool-errors/agent_errors.jsonl").read_text(encoding="utf-8").splitlines()
    errors = {json.loads(line)["error"].strip() for line in lines}
    for source, most in (("intercode-bash", 450), ("tau-airline", 120)):
        found: dict[str, Sample] = {}
        for episode in load_episodes(data, source):
            for state in instances(episode.messages) if episode.split == "train" else ():
                call = ToolUse(**state["results"][0])
                if call.result in errors or not _DIAGNOSTIC.search(call.result):
                    kind = "mistake" if call.result in errors else "fine"
                    found[call.result] = Sample(call, kind, _fold(episode.task))
        yield from random.Random(0).sample(list(found.values()), min(most, len(found)))
    with gzip.open(data / "agentdojo/tool_outputs.jsonl.gz", "rt", encoding="utf-8") as rows:
        clean = {row["text"]: row["tool"] for row in map(json.loads, rows) if not row["label"]}
    for text, tool in clean.items():
        yield Sample(ToolUse(tool, "", scrub(text)), "fine", _fold(tool))
