"""Writes the bundled sets of `pick`, `field-value`, `goal-met` and `goal-kind`.

    python -m evals.tasks.record

They come from the generator of the training errands, with the goal templates that it kept back.
"""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from evals.tasks.episodes import Case, Episode, is_value
from evals.tasks.goals import marked_goals
from evals.tasks.material import Draw, unmarked
from s1a.agent.fields import LEAVE
from s1a.agent.picking import NO_MOVE
from s1a.resources import resource_dir

_ROWS = {"pick": 120, "field-value": 150, "goal-met": 300, "goal-kind": 300}
_MOST_MOVES = 20


def rows_of(case: Case, draw: Draw) -> Iterator[dict[str, Any]]:
    if case.policy == "goal-met":
        yield from [case.state | {"label": int(case.label)}] * (3 if case.label else 1)
    elif case.policy == "pick":
        if len(case.options) <= _MOST_MOVES:
            yield case.state | {"options": case.options, "label": case.label or NO_MOVE}
    else:
        name = draw.choice(
            [name for name, value in case.label.items() if value or draw.chance(0.4)] or [*case.label]
        )
        right = [text for text in case.options if is_value(text, case.label[name])]
        yield case.state | {"field": name, "options": case.options, "label": right or LEAVE}


def main() -> None:
    sets: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for at in range(600):
        draw = Draw(f"test {at}", is_test=True)
        episode, own = Episode(draw), defaultdict[str, list[Any]](list)
        for case in episode.cases() if draw.has_kept_back else ():
            own[case.policy] += rows_of(case, draw)
        for policy, rows in own.items():  # one row an errand, so that rows are independent
            sets[policy] += [row | {"group": episode.family} for row in draw.some(rows, 1, 1)]
    goals = ((unmarked(marked)[0], kind) for marked, kind in marked_goals("test", 2000, is_test=True) if kind)
    sets["goal-kind"] = [
        {"goal": goal, "label": kind} for goal, kind in itertools.islice(goals, _ROWS["goal-kind"])
    ]
    for policy, count in _ROWS.items():
        lines = (
            json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in sets[policy][:count]
        )
        (resource_dir("labelled") / f"{policy}.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
