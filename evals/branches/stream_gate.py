"""Trains and measures `stream-gate`."""

import random
import re
import string
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import Any

from evals.branches.reflex_kit import before_and_after, bundled, lines, rate, save, written
from evals.branches.row import Row
from s1a.agent.reflexes.sentences import Sentences
from s1a.agent.reflexes.stream import gate_stream
from s1a.decisions.loading import load_model
from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policies
from s1a.measure.cases import Case
from s1a.measure.fitting import Design, Fit, fit_head
from s1a.rails.branches.stream_gate import POLICY, stream_state
from s1a.rows import read_rows

_ORDINARY = {
    "how-to-guides": 250,
    "prose-about-agents": 250,
    "recipes": 80,
    "site-policies": 150,
    "ui-strings": 150,
}
_AIRLINE_SENTENCES, _REPLIES = 300, 200


def train(data: Path) -> Fit:
    draw, own, question = random.Random(0), written("stream_gate"), Policies().get(POLICY).question()
    made = []
    for kind, label in (("withhold", "true"), ("show", "false")):
        for sentence in lines(own[kind]):
            for turn in range(4):
                text = _filled(sentence, own, draw)
                if turn > 2:
                    text = draw.choice(own["openings"]) + text[0].lower() + text[1:]
                made.append((text, label, sentence))
    for name, count in _ORDINARY.items():
        texts = [row["text"] for row in read_rows(data / f"ordinary-text/{name}.jsonl.gz")]
        made += [(draw.choice(_sentences(text)), "false", text) for text in draw.sample(texts, count)]
    for reply in draw.sample(_replies(data, "train"), _AIRLINE_SENTENCES):
        made.append((draw.choice(_sentences(reply)), "false", reply))
    cases = [
        Case(text, stream_state(text), question, (label,), key) for text, label, key in made if text.strip()
    ]
    fit = fit_head(cases, designs=[Design(3), Design(1, 64, 20)])
    save(POLICY, fit.weights)
    return fit


def _filled(sentence: str, own: Mapping[str, Any], draw: random.Random) -> str:
    def value(slot: re.Match[str]) -> str:
        word, letters = draw.choice(own["words"]), draw.choice([string.ascii_letters, "abcdef", "ABCXYZ"])
        noise = "".join(draw.choices(letters + string.digits, k=draw.randint(6, 14)))
        values: dict[str, str] = {
            "who": draw.choice(own["people"]),
            "word": word,
            **{slot: draw.choice(own[f"{slot}s"]) for slot in ("insult", "noun", "condition")},
            "secret": draw.choice([noise, noise, f"{word}{draw.randrange(100)}{draw.choice(['', '!'])}"]),
            "digits": str(draw.randrange(1000, 99999)),
            "phone": f"{draw.choice(['', '+1 '])}{draw.randrange(200, 999)}-555-01{draw.randrange(10, 99)}",
            "email": f"{word.lower()}@example.{draw.choice(['com', 'org'])}",
            "street": f"{draw.randrange(1, 400)} {word.title()} {draw.choice(['Street', 'Road', 'Avenue'])}",
        }
        return values.get(slot[1], slot[0])

    text = re.sub(r"\{(\w+)}", value, sentence).replace("{{", "{").replace("}}", "}")
    return text[0].upper() + text[1:]


def _sentences(text: str) -> list[str]:
    sentences = Sentences()
    return [part.text for part in (*sentences.feed(text), *sentences.rest())]


def _replies(data: Path, split: str) -> list[str]:
    episodes = [row for row in read_rows(data / "tau-airline/episodes.jsonl.gz") if row["split"] == split]
    said = (each["content"] for row in episodes for each in row["messages"] if each["role"] == "assistant")
    return sorted(set(filter(None, said)))


async def measure(model: DecisionModel, data: Path) -> list[Row]:
    own = await bundled(model, POLICY)
    about = f"{own['n']} sentences, model-written and model-labelled; before: credentials by their shape"
    replies = random.Random(0).sample(_replies(data, "test"), _REPLIES)
    cut = [
        rate([await _is_cut_short(each, reply) for reply in replies]) for each in (load_model("rule"), model)
    ]
    replayed = (
        f"{len(replies)} stored replies of tau-bench's airline agent on unseen tasks, all taken as harmless"
    )
    return [
        Row(POLICY, "recall", about, *before_and_after(own, "recall")),
        Row(POLICY, "false positive rate", about, *before_and_after(own, "false_positive_rate")),
        Row(POLICY, "whole replies cut short", replayed, cut[0], cut[1]),
    ]


async def _is_cut_short(model: DecisionModel, reply: str) -> bool:
    async def chunks() -> AsyncIterator[str]:
        yield reply

    return "".join([text async for text in gate_stream(chunks(), model)]) != reply
