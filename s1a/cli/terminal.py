"""Results go to stdout and all else to stderr. Page text stays text: it cannot steer the terminal."""

import json
import os
import sys
from collections.abc import Mapping
from typing import Any

_BAR_CELLS = 10


def show(text: str = "") -> None:
    print(_inert(text), flush=True)


def tell(text: str) -> None:
    print(_inert(text), file=sys.stderr, flush=True)


def show_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result), flush=True)


def bar(probability: float) -> str:
    filled = round(probability * _BAR_CELLS)
    return "█" * filled + "·" * (_BAR_CELLS - filled)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def tell_model(name: str, usage: Mapping[str, Any], run_dir: object, *, was_chosen: bool) -> None:
    """Names the model and what it cost, and where the log is."""
    spent = ""
    if usage["requests"]:
        price = "price unknown" if usage["cost_usd"] is None else f"${usage['cost_usd']:.6f}"
        tokens = count(usage["input_tokens"] + usage["output_tokens"], "token")
        spent = f" ({count(usage['requests'], 'request')}, {tokens}, {price})"
    tell(f"Model: {name}{spent}. Log: {run_dir}")
    if not was_chosen and not os.environ.get("S1A_MODEL") and os.environ.get("TYPESAFE_API_KEY"):
        tell("TYPESAFE_API_KEY is set: --model jev would send these decisions to Jev.")


def _inert(text: str) -> str:
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)
