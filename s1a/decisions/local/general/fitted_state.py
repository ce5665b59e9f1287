"""Any state or option as named texts, numbers and categories, whatever its shape."""

import json
import math
import re
import statistics
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from s1a.decisions.questions import Question
from s1a.decisions.text import flatten, words

WHOLE = "text"
"""The name of a state that is not an object."""

_NAMED = re.compile(r"Look only at `(items|passages)\.(\w+)`")
_NUMERAL = re.compile(r"-?\d{1,15}(\.\d+)?(e[-+]?\d{1,2})?", re.ASCII)
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_DEEPEST = 6
_CATEGORY_WORDS, _CATEGORY_CHARACTERS = 3, 40
_LAST_ITEMS, _ITEMS_READ, _CELLS = 2, 50, 64


def alone(state: Any, instructions: object) -> Any:
    """The state as it would be if a question about one of many items or passages were asked by itself."""
    if isinstance(instructions, Mapping) and isinstance(state, Mapping):
        return {**state, **{name: instructions[name] for name in instructions if name != "question"}}
    named = _NAMED.match(str(instructions))
    if not named or not isinstance(state, Mapping):
        return state
    return {name: state[name] for name in state if name != named[1]} | dict(state[named[1]][named[2]])


@dataclass
class Leaves:
    """By path, such as `page.title`, `steps[-1].name`, or `steps[].name` for all of a list's items."""

    texts: dict[str, str] = field(default_factory=dict)
    numbers: dict[str, float] = field(default_factory=dict)
    categories: list[tuple[str, str]] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    """Of the top-level fields that hold something."""

    def add(self, path: str, given: Any, depth: int = 0) -> None:
        value = _typed(given)
        if isinstance(value, bool):
            self.categories.append((path, str(value)))
        elif isinstance(value, float):
            self.numbers[path] = value
        elif isinstance(value, str):
            self.texts[path] = value
            if len(value) <= _CATEGORY_CHARACTERS and value.count(" ") < _CATEGORY_WORDS:
                self.categories.append((path, value.casefold()))
        elif value is not None and depth < _DEEPEST:
            known = set(self.texts)
            if isinstance(value, Mapping):
                for name in sorted(value, key=str):
                    self.add(f"{path}.{str(name).lower()}", value[name], depth + 1)
            else:
                self._add_list(path, value, depth + 1)
            inner = [text for name, text in self.texts.items() if name not in known and "[-" not in name]
            if depth == 0 and inner:
                self.texts[path] = " ".join(inner)

    def _add_list(self, path: str, items: list[Any], depth: int) -> None:
        self.numbers[f"{path}#"] = len(items)
        if not items:
            return
        is_board = all(isinstance(item, int | float | list | tuple) for item in items)
        if is_board and len(items) <= _CELLS:
            for at, item in enumerate(items):
                self.add(f"{path}[{at}]", item, depth)
        else:
            for back, item in enumerate(reversed(items[-_LAST_ITEMS:]), 1):
                self.add(f"{path}[-{back}]", item, depth)
            self._add_repetition(path, items[-_ITEMS_READ:])
        each = Leaves()
        texts: dict[str, list[str]] = defaultdict(list)
        numbers: dict[str, list[float]] = defaultdict(list)
        for item in items[-_ITEMS_READ:]:
            each.texts, each.numbers = {}, {}
            # A list within a list is read as deep as its own cells, or the work would multiply by level.
            each.add(f"{path}[]", item, max(depth, _DEEPEST - 2))
            for name, text in each.texts.items():
                texts[name].append(text)
            for name, number in each.numbers.items():
                numbers[name].append(number)
        self.categories += dict.fromkeys(each.categories)
        self.texts |= {name: " ".join(parts) for name, parts in texts.items()}
        for name, values in numbers.items():
            summary = {"mean": statistics.fmean(values), "min": min(values), "max": max(values)}
            self.numbers |= {f"{name} {kind}": number for kind, number in summary.items()}

    def _add_repetition(self, path: str, items: list[Any]) -> None:
        """How much the last item repeats earlier ones, as a whole and field by field."""
        columns = {path: items}
        if isinstance(items[-1], Mapping):
            for name in items[-1]:
                columns[f"{path}.{name}"] = [item.get(name) for item in items if isinstance(item, Mapping)]
        for name, column in columns.items():
            *earlier, last = [frozenset(words(flatten([item])[:2000])) for item in column]
            likeness = [len(last & other) / (len(last | other) or 1) for other in earlier] or [0.0]
            self.numbers |= {
                f"{name} distinct": len({last, *earlier}) / len(column),
                f"{name} repeats": earlier.count(last),
                f"{name} run": len(list(takewhile(last.__eq__, reversed(earlier)))),
                f"{name} most alike": max(likeness),
                f"{name} mean alike": statistics.fmean(likeness),
            }


def state_leaves(state: Any, whole: str = WHOLE) -> Leaves:
    leaves = Leaves()
    fields = fields_of(state, whole)
    tables = [table for name in sorted(fields) if isinstance(table := _typed(fields[name]), Mapping)]
    for name, value in sorted(fields.items()):
        leaves.add(name, value)
        # One field may point at an entry of another, as `field` does into `fields`.
        for table in (table for table in tables if isinstance(value, str) and value in table):
            leaves.add(f"{name} entry", table[value])
        leaves.names += [name] * (_typed(value) not in (None, [], {}))
    return leaves


def fields_of(state: Any, whole: str = WHOLE) -> dict[str, Any]:
    if isinstance(state, Mapping):
        return {str(name).strip().lower(): value for name, value in state.items()}
    return {whole: state}


def option_leaves(question: Question) -> list[Leaves]:
    """Each outcome's `name` and what is said `about` it, and both together as `option`."""
    criteria = question.criteria or {}
    abouts = list(map(criteria.get, question.outcomes)) if isinstance(criteria, Mapping) else criteria
    options = []
    for name, about in zip(question.outcomes, abouts, strict=True):
        leaves = Leaves()
        leaves.add("name", name)
        leaves.add("about", about)
        parts = (re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name), leaves.texts.get("about"))
        leaves.texts["option"] = ": ".join(filter(None, parts))
        options.append(leaves)
    return options


def _typed(value: Any) -> Any:
    """Reads a table's cell as the JSON that it stands for, so that both train and answer alike."""
    if isinstance(value, str):
        text = " ".join(value.split())
        if text.startswith(("{", "[")):
            try:
                return json.loads(value)
            except (ValueError, RecursionError):
                return text
        return float(text) if _NUMERAL.fullmatch(text) else _TRUTHS.get(text.lower(), text or None)
    if isinstance(value, bool) or value is None or isinstance(value, Mapping | list):
        return value
    if isinstance(value, int | float):
        return None if isinstance(value, float) and math.isnan(value) else float(max(-1e18, min(1e18, value)))
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        return _typed(value.tolist())
    return list(value) if isinstance(value, tuple) else _typed(str(value))
