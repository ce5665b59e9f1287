"""Reads the figures out of whatever a benchmark prints, and sets the rule's beside the model's."""

import contextlib
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from s1a.measure.tables import cell, cells, markdown, rows_of

_NAMED_LINE = re.compile(r"^([^:{\[\n]+): (.+)$", re.MULTILINE)
# An answer from the ledger takes no time, so times are left out; the ledger has the real ones.
_LEFT_OUT = re.compile(r"usage|ci95|.*_(ci95|ms)")


def table_of(name: str, model: str, output: str, rule_output: str | None) -> str:
    if output.startswith("| "):  # it is a table of both already
        return output.strip()
    result = _last_object(output) or {}
    rule = result.get("rule")
    if isinstance(rule, dict) and "name" in rule:
        own = {key: value for key, value in result.items() if key != "rule"}
        columns = {
            f"rule: {rule['name']}".removesuffix(": rule"): _cells(rule, model),
            model: _cells(own, model),
        }
    else:
        columns = {} if rule_output is None else {"rule": _figures(rule_output, "rule")}
        columns[model] = _figures(output, model)
    return markdown(rows_of(name, columns))


def _figures(output: str, model: str) -> dict[str, str]:
    if (result := _last_object(output)) is not None:
        return _cells(result, model)
    return dict(_NAMED_LINE.findall(output) or re.findall(r"^(\S+) (.+)$", output, re.MULTILINE))


def _last_object(output: str) -> dict[str, Any] | None:
    for start in reversed(list(re.finditer(r"^\{", output, re.MULTILINE))):
        with contextlib.suppress(ValueError):
            found: dict[str, Any] = json.loads(output[start.start() :])
            return found
    return None


def _cells(result: Mapping[str, Any], model: str) -> dict[str, str]:
    if "n" not in result or not isinstance(result.get("ci95"), dict):
        return dict(_leaves(result, [], model))
    groups = {name: each for name, each in result.get("groups", {}).items() if "effective_n" in each}
    return {
        "cases": str(result["n"]),
        **cells(result, with_expense=False),
        **dict(_leaves(groups, [], model)),
    }


def _leaves(result: Mapping[str, Any], path: list[str], model: str) -> Iterator[tuple[str, str]]:
    intervals = result.get("ci95")
    for key, value in result.items():
        if _LEFT_OUT.fullmatch(key):
            continue
        inner = path if key in (model, "figures") else [*path, key.replace("_", " ")]
        ends = result.get(f"{key}_ci95") or (intervals.get(key) if isinstance(intervals, dict) else None)
        if isinstance(value, dict):
            yield from _leaves(value, inner, model)
        elif ends and not all(isinstance(each, int | float) for each in (value, *ends)):
            yield ", ".join(inner), f"{value} ({ends[0]} to {ends[1]})"
        elif isinstance(value, int) and ends and f"{key}_ci95" in result:  # a count, and its share's interval
            yield ", ".join(inner), f"{value} ({ends[0]:.0%} to {ends[1]:.0%})"
        elif isinstance(value, int) and not ends:
            yield ", ".join(inner), str(value)
        elif isinstance(value, int | float):
            yield ", ".join(inner), cell(value, intervals if isinstance(intervals, list) else ends)
