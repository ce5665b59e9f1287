"""Writes the bundled sets of `popup` and `popup-button`: python -m evals.popups.labelled"""

import json
import random
from collections.abc import Iterable, Iterator
from typing import Any

from evals.phrases import read_phrases
from evals.popups.layers import TEXTS, layer_of
from s1a.resources import resource_dir


def write_labelled(policy: str, rows: Iterable[dict[str, Any]]) -> None:
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    (resource_dir("labelled") / f"{policy}.jsonl").write_text(lines, encoding="utf-8")


def layer_rows(lists: dict[str, list[str]]) -> Iterator[dict[str, Any]]:
    rng = random.Random(0)
    for kind, lines in lists.items():
        for number, line in enumerate([] if kind.startswith(("goal", "button")) else lines):
            for is_second in (False, True):
                is_asked = is_second and f"goal {kind}" in lists
                yield layer_of(line) | {
                    "goal": rng.choice(lists[f"goal {kind}" if is_asked else "goal"]),
                    "place": "floating" if kind == "page" else rng.choice(["dialog", "floating"]),
                    "after_click": "Continue" if kind == "task" or (kind == "page" and is_second) else "",
                    "label": "task" if is_asked else kind,
                    "group": f"{kind} {number}",
                }


def main() -> None:
    lists = read_phrases(TEXTS / "unseen.txt")
    write_labelled("popup", layer_rows(lists))
    write_labelled(
        "popup-button",
        (
            {"name": text, "role": "button", "label": name.removeprefix("button ")}
            for name, texts in lists.items()
            for text in texts
            if name.startswith("button ")
        ),
    )


if __name__ == "__main__":
    main()
