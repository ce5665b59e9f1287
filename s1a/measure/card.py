"""The card of a trained policy: what it learnt from, how it did, and its limits."""

import html
import re
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any

from s1a.decisions.policies import Policy
from s1a.errors import one_line
from s1a.measure.tables import cells, markdown, rows_of


def columns_of(result: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    before = {"head before": result["before"]} if result["before"] else {}
    return {"trained": result, **before, result["rule"]["name"]: result["rule"]}


def card(policy: Policy, result: Mapping[str, Any]) -> str:
    cases = result["cases"]
    sources = ", ".join(f"{_text(name)} ({count:,})" for name, count in result["label_sources"].items())
    thresholds = ", ".join(f"{_text(name)} {value:g}" for name, value in result["thresholds"].items())
    table = rows_of(
        f"{result['n']:,} cases", {name: cells(each) for name, each in columns_of(result).items()}
    )
    limits = [
        "The figures are agreement with these labels. Labels from a model carry its mistakes.",
        "The head answers what it was trained on, whatever the question's wording, and reads English best.",
        "It reads the start and the end of a long text, and was not tested against an attacker.",
        *["The head before may have been trained on some of the held-out cases."] * bool(result["before"]),
        *map(_text, result["warnings"]),
    ]
    return "\n\n".join(
        [
            f"# {_text(policy.name)}",
            f"A {result['type']}: {_text(policy.spec.instructions)}",
            f"State fields: {', '.join(map(_text, result['fields']))}.",
            "## Training",
            f"`s1a train` fitted this head on {date.today().isoformat()}, with seed {result['seed']}, to "
            f"{cases['training']:,} cases from {_text(Path(result['data']).name)}. "
            f"Sources of the labels: {sources}.",
            f"Its design ({result['design']}), calibration and thresholds ({thresholds}) were chosen on "
            f"{cases['validation']:,} validation cases, from {result['validated_on']}.",
            "## Held-out figures",
            f"These cases come from {result['split']}, and neither fitting nor any choice saw them. "
            "Brackets are 95% intervals.",
            markdown(table),
            "## Limits",
            "".join(f"- {limit}\n" for limit in limits),
        ]
    )


def _text(text: str) -> str:
    """A user's words stay words when the card is shown as a page."""
    return re.sub(r"([\[\]\\])", r"\\\1", html.escape(one_line(text, 1000), quote=False))
