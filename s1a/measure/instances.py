"""Pulls a policy's instances out of run logs, trajectory stores, chat transcripts and files of rows."""

import hashlib
import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from s1a.agent.run_log import LOG_FILE, read_log
from s1a.decisions.local.general.fitted_state import alone
from s1a.decisions.policies import Policy
from s1a.decisions.text import to_json
from s1a.errors import UsageError
from s1a.measure.cases import is_bookkeeping, row_of
from s1a.measure.episodes import finder_for, has_finder
from s1a.rows import Row, read_placed_rows
from s1a.settings import load_settings

_TRAJECTORY_FILES = "trajectories_*.jsonl"
_MISSHAPEN = (AttributeError, KeyError, TypeError, ValueError)
_log = logging.getLogger("s1a")


def pull(policy: Policy, sources: Sequence[Path]) -> list[Row]:
    """Each distinct instance once, with its `label_id` and `label_origin`. By default, of every run."""
    places = sources or [load_settings().home / "runs"]
    rows: dict[str, Row] = {}
    for place in places if sources or places[0].is_dir() else ():
        for origin, row in _rows(policy, place):
            key = instance_id(row)
            if key not in rows or (is_labelled(row) and not is_labelled(rows[key])):
                rows[key] = {"label_origin": origin, **row, "label_id": key}
    if not rows:
        raise UsageError(
            f"There is no instance of {policy.name} in {', '.join(map(str, places))}; "
            "run an agent that asks it, or give --data with a run, a trajectory store or a file of rows."
        )
    return list(rows.values())


def instance_id(row: Row) -> str:
    asked = {name: value for name, value in row.items() if name == "options" or not is_bookkeeping(name)}
    return hashlib.sha256(json.dumps(json.loads(to_json(asked)), sort_keys=True).encode()).hexdigest()[:16]


def is_labelled(row: Row) -> bool:
    return row.get("label") is not None and str(row["label"]).strip() not in ("", "[]")


def _rows(policy: Policy, place: Path) -> Iterator[tuple[str, Row]]:
    if place.name == LOG_FILE or (place / LOG_FILE).is_file():
        yield from _from_run(policy, place if place.is_dir() else place.parent, was_named=True)
    elif place.is_dir():
        for log in sorted([*place.glob(f"*/{LOG_FILE}"), *place.glob(f"runs/*/{LOG_FILE}")]):
            yield from _from_run(policy, log.parent, was_named=False)
        for path in sorted(place.glob(_TRAJECTORY_FILES)):
            yield from _from_store(policy, path)
    elif place.match(_TRAJECTORY_FILES) and place.is_file():
        yield from _from_store(policy, place)
    else:
        for where, row in read_placed_rows(place).items():
            yield from _from_row(policy, row, place.name + where.removeprefix(str(place)))


def _from_run(policy: Policy, directory: Path, *, was_named: bool) -> list[tuple[str, Row]]:
    try:
        records = read_log(directory)
        # An evaluation's log holds test cases, which must not find their way into training.
        if not was_named and records and records[0]["kind"] in ("eval", "label"):
            return []
        rows = [row for record in records if record["event"] == "decision" for row in _asked(policy, record)]
    except (OSError, *_MISSHAPEN) as error:
        _log.warning("Skipped the run %s, which cannot be read (%s).", directory, type(error).__name__)
        return []
    return [(directory.name, row | {"group": directory.name}) for row in rows]


def _asked(policy: Policy, record: Mapping[str, Any]) -> Iterator[Row]:
    for question in record["questions"].values():
        if question.get("policy") != policy.name:
            continue
        row = row_of(alone(record["state"], question["instructions"]))
        if policy.name == "injection" and ("before" in row or "after" in row):
            continue  # the guard's follow-up on one sentence of a window that is already here
        listed = policy.spec.criteria or ()
        criteria = question["criteria"] if question["type"] == "choice" else {}
        options = {name: about for name, about in criteria.items() if name not in listed}
        yield row | ({"options": options} if options else {})


def _from_store(policy: Policy, path: Path) -> Iterator[tuple[str, Row]]:
    """A line at a time: a store may be large, and its last line may be half written."""
    finder_for(policy.name)
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    if line.strip():
                        yield from _from_trajectory(policy, json.loads(line), f"{path.name}, line {number}")
                except _MISSHAPEN:
                    _log.warning("Skipped %s, line %d, which is not a whole trajectory.", path, number)
    except OSError as error:
        raise UsageError(f"Cannot read {path} ({error.strerror}); check the path.") from None


def _from_trajectory(policy: Policy, record: Mapping[str, Any], origin: str) -> list[tuple[str, Row]]:
    from s1a.jiuwen.trajectories import episode_of  # openJiuwen takes seconds to import

    name, messages = episode_of(record)
    return [(origin, row | {"group": name}) for row in finder_for(policy.name)(messages)]


def _from_row(policy: Policy, row: Row, origin: str) -> list[tuple[str, Row]]:
    is_episode = isinstance(row.get("messages"), list) and not is_labelled(row) and has_finder(policy.name)
    try:
        if "resourcespans" in row:
            return _from_trajectory(policy, {"resourceSpans": row["resourcespans"]}, origin)
        if is_episode:
            group = row.get("group") or origin
            return [(origin, each | {"group": group}) for each in finder_for(policy.name)(row["messages"])]
    except UsageError:
        raise
    except _MISSHAPEN:
        raise UsageError(
            f"{origin} is neither a trajectory nor a list of chat messages; correct it."
        ) from None
    return [(origin, row)]
