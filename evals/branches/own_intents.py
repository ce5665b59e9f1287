"""Banking77 and CLINC150 as a user would bring them: a list of intents, and `s1a train` on examples."""

import json
import random
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from s1a.measure.policy import NO_OPTION
from s1a.measure.training import train_policy
from s1a.rows import read_rows
from s1a.settings import load_settings


@dataclass(frozen=True)
class Query:
    text: str
    intent: str
    domain: str


def queries(data: Path, name: str, split: str) -> list[Query]:
    rows = read_rows(next((data / name).glob(f"{split}.jsonl*")))
    return [
        Query(row["text"], NO_OPTION if row["intent"] == "oos" else row["intent"], row.get("domain", ""))
        for row in rows
    ]


def by_intent(given: Sequence[Query]) -> dict[str, list[Query]]:
    """Each intent's queries, in an order that is shuffled but always the same."""
    grouped = defaultdict(list)
    for query in random.Random(0).sample(given, len(given)):
        grouped[query.intent].append(query)
    return dict(sorted(grouped.items()))


def trained(data: Path, name: str, each: int | None = None) -> Path:
    """A policies folder whose `intent` has learnt a set's training split, or `each` queries an intent.

    It is kept in the cache folder. Delete it there to train again.
    """
    home = load_settings().cache / "own-intents" / f"{name}-{each or 'all'}"
    if (home / "intent" / "fitted.npz").is_file():
        return home
    grouped = by_intent(queries(data, name, "train"))
    (home / "intent").mkdir(parents=True, exist_ok=True)
    listed = "".join(f'{json.dumps(intent)} = ""\n' for intent in grouped if intent != NO_OPTION)
    (home / "intent" / "policy.toml").write_text(f"[criteria]\n{listed}", encoding="utf-8")
    kept = [
        query for intent, own in grouped.items() for query in own[: None if intent == NO_OPTION else each]
    ]
    with tempfile.TemporaryDirectory() as scratch:
        # The figures that training prints are not used, so a few test queries spare it setting any aside.
        few = [own[0] for own in by_intent(queries(data, name, "test")).values()]
        train_policy(
            "intent", _written(kept, Path(scratch, "a")), home, test=_written(few, Path(scratch, "b"))
        )
    return home


def _written(given: Sequence[Query], path: Path) -> Path:
    lines = (json.dumps({"text": query.text, "label": query.intent}) for query in given)
    path.write_text("\n".join(lines), encoding="utf-8")
    return path
