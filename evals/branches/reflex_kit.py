"""What the recipes of `intent` and the reflexes share."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evals.branches.row import Figure
from s1a.decisions.local.head import save_weights
from s1a.decisions.model import DecisionModel
from s1a.measure.evaluators import prepare
from s1a.measure.intervals import wilson
from s1a.resources import resource_dir


def written(name: str) -> dict[str, Any]:
    """Training cases of our own."""
    return tomllib.loads((Path(__file__).with_name("reflex_cases") / f"{name}.toml").read_text("utf-8"))


def lines(text: str) -> list[str]:
    return text.strip().splitlines()


def cells(text: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"[|\n]", text.strip())]


def save(policy: str, weights: Mapping[str, Any]) -> None:
    save_weights(resource_dir("policies") / policy / "head.npz", weights)


def rate(outcomes: Sequence[bool]) -> Figure | None:
    return Figure(sum(outcomes) / len(outcomes), wilson(sum(outcomes), len(outcomes))) if outcomes else None


def figure_of(figures: Mapping[str, Any], name: str) -> Figure | None:
    ends = figures["ci95"].get(name)
    return None if figures[name] is None else Figure(figures[name], ends and (ends[0], ends[1]))


def before_and_after(figures: Mapping[str, Any], name: str) -> tuple[Figure | None, Figure | None]:
    return figure_of(figures["rule"], name), figure_of(figures, name)


async def bundled(model: DecisionModel, policy: str) -> dict[str, Any]:
    """What `s1a eval POLICY` prints."""
    return await prepare(model.policies.get(policy), None).of(model)
