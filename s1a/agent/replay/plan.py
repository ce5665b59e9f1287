"""Reads a run's route, and checks before anything is done that it can be followed with what was given."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from s1a.agent.brief import checked_values, files_of, goal_and_values
from s1a.agent.replay.entries import new_texts
from s1a.agent.replay.recording import MOST_STEPS
from s1a.agent.replay.route import Leg, Route, entered_texts
from s1a.agent.replay.wording import Swap, has
from s1a.agent.run_log import read_log
from s1a.decisions.text import to_json
from s1a.decisions.wording import content_terms, stem
from s1a.errors import UsageError, one_line
from s1a.rails.permissions import Permissions
from s1a.runtime.urls import origin

_PLACEHOLDER = re.compile(r"\{\{([A-Za-z_]\w*)\}\}", re.ASCII)
_ON_A_CONTROL = ("browser_click", "browser_type", "browser_select_option", "browser_file_upload")


@dataclass(frozen=True)
class Plan:
    source: Path
    route: Route
    swap: Swap
    url: str
    files: Mapping[str, Path]
    """By what `new_texts` gives for an upload."""

    @property
    def goal(self) -> str:
        return self.swap.text(self.route.goal) or "Open the page"

    @property
    def allow_origins(self) -> list[str] | None:
        """A run's limit carries over, though nothing that it was allowed does."""
        kept = self.route.allow_origins
        return None if kept is None else [*kept, *filter("null".__ne__, [origin(self.url)])]

    def text_of(self, leg: Leg) -> str:
        """What the step enters this time, or the name of its file."""
        text = next(iter(new_texts(leg, self.swap)), "")
        return self.files[text].name if leg.tool == "browser_file_upload" else text

    def leads_elsewhere(self, at: int) -> bool:
        """Whether a new value chose a control before this step."""
        marks = (leg.mark for leg in self.route.legs[:at] if leg.mark)
        names = ([*mark.named_for, *mark.found_by, *(clue.value for clue in mark.clues)] for mark in marks)
        return not all(map(self.swap.changed.isdisjoint, names))

    def is_a_detour(self, at: int) -> bool:
        """Whether the first run went on from here by links alone, and then came back to an earlier page's."""
        return self._way_back(at) is not None

    def is_a_dead_end(self, at: int) -> bool:
        """A detour that nothing later needs. A link that the goal speaks of may have done something."""
        if (back := self._way_back(at)) is None:
            return False
        legs, wanted = self.route.legs, set(map(stem, content_terms(self.route.goal)))
        names = " ".join(leg.mark.name for leg in legs[at:back] if leg.mark)
        is_needed = any(leg.seen_at is not None and at < leg.seen_at <= back for leg in legs[back:])
        return not is_needed and wanted.isdisjoint(map(stem, content_terms(names)))

    def _way_back(self, at: int) -> int | None:
        for later, leg in enumerate(self.route.legs[at:], at):
            if later > at and leg.seen_at is not None and leg.seen_at <= at:
                return later
            if not (leg.mark and leg.mark.address) or leg.mark.named_for:
                break
        return None

    def moved(self, text: str) -> str:
        """With the new start's origin for the old one's."""
        old, new = origin(self.route.url), origin(self.url)
        return text if "null" in (old, new) else re.sub(rf"{re.escape(old)}(?![\w.:-])", lambda _: new, text)


def plan_replay(
    run_dir: Path, permissions: Permissions, values: Mapping[str, str] | None = None, url: str | None = None
) -> Plan:
    records = read_log(run_dir)
    route = _route(run_dir, records)
    given = permissions.secrets.redact(checked_values(values or {}))
    _check_names(route, given)
    swap = Swap(route.values, given)
    _check_secrets(route, swap, permissions, url)
    for name in sorted(swap.changed):
        _check_use(route, swap, name)
    return Plan(run_dir, route, swap, permissions.address(url or route.url), _files(route, swap, permissions))


def _route(run_dir: Path, records: list[dict[str, Any]]) -> Route:
    name = one_line(run_dir.name, 80)
    tasks, ends, routes = ([r for r in records if r["event"] == event] for event in ("task", "end", "route"))
    if len(tasks) != 1:
        raise UsageError(f"{name} is not the run of one browser task; give one that `s1a browse` made.")
    if not ends or ends[-1].get("status") != "done":
        how = f"ended as {one_line(ends[-1].get('status'), 20)}" if ends else "did not finish"
        source = records[0].get("replay_of")
        remedy = f"replay {one_line(Path(str(source)).name, 80)}" if source else "give one that was done"
        raise UsageError(f"{name} {how}, so its steps are not known to work; {remedy}.")
    if not routes:
        raise UsageError(
            f"{name} has no route, as it is from an earlier release, opened no page or took over "
            f"{MOST_STEPS} steps; run it again with `s1a browse`."
        )
    try:
        route = TypeAdapter(Route).validate_python(routes[-1])
    except ValidationError:
        route = None
    if route is None or not all(_is_sound(leg, at, route) for at, leg in enumerate(route.legs)):
        raise UsageError(f"The route in {name} is damaged; restore its log, or run it again.")
    if any(leg.tool == "browser_evaluate" for leg in route.legs):
        raise UsageError(
            f"{name} ran a script, which finds things by markup; record it without allow_evaluate."
        )
    return route


def _is_sound(leg: Leg, at: int, route: Route) -> bool:
    texts = entered_texts(leg.tool, leg.arguments)
    return (
        len(texts) == len(leg.entries)
        and all(isinstance(text, str) for text in texts)
        and all(entry.values or not entry.is_whole for entry in leg.entries)
        and (leg.mark is not None or leg.tool not in _ON_A_CONTROL)
        and (leg.seen_at is None or (leg.mark is not None and 0 <= leg.seen_at <= at))
        and route.values.keys() >= _uses(leg) | set(leg.mark.found_by if leg.mark else ())
    )


def _uses(leg: Leg) -> set[str]:
    found = [*leg.mark.named_for, *(clue.value for clue in leg.mark.clues)] if leg.mark else []
    return {*found, *(name for entry in leg.entries for name in entry.values)} - {""}


def _check_names(route: Route, given: Mapping[str, str]) -> None:
    for name in (name for name in given if name not in route.values):
        known = one_line(", ".join(route.values), 200)
        remedy = f"it has {known}" if known else "only what it was given with --var can be changed"
        raise UsageError(f'The run has no value "{one_line(name, 40)}"; {remedy}.')


def _check_use(route: Route, swap: Swap, name: str) -> None:
    """Else the old deed would be done again, and reported as the new one."""
    without, _ = goal_and_values(route.goal, {name: "\0"}, Permissions())
    is_asked_about = "\0" in without or has(route.goal, swap.old[name])
    is_read = route.ending.answer_is == "fact" and is_asked_about
    if not is_read and not any(name in _uses(leg) for leg in route.legs):
        raise UsageError(
            f'No step of the run typed, chose or looked for the value of "{name}" as it was given, '
            "so a new one would change nothing; use `s1a browse` for this."
        )
    for entry in (entry for leg in route.legs for entry in leg.entries if entry.is_whole):
        if name in entry.values and len({swap.new[other] for other in entry.values}) > 1:
            both = " and ".join(f'"{other}"' for other in entry.values)
            raise UsageError(
                f"{both} were equal in the run, so their fields are unknown; record them unequal."
            )


def _check_secrets(route: Route, swap: Swap, permissions: Permissions, url: str | None) -> None:
    typed = [text for leg in route.legs if leg.tool == "browser_type" for text in new_texts(leg, swap)]
    declared = {placeholder.strip("{}") for placeholder in permissions.secrets.placeholders}
    if missing := sorted(set(_PLACEHOLDER.findall(to_json(typed))) - declared):
        options = " ".join(f"--secret {name}" for name in missing)
        raise UsageError(f"The run typed a secret, and none is ever stored; export it and give {options}.")
    if url is None and _PLACEHOLDER.search(route.url):
        raise UsageError("The run's first address held a secret, which is not stored; give it with --url.")


def _files(route: Route, swap: Swap, permissions: Permissions) -> dict[str, Path]:
    """A log grants nothing, so each file must be named again. A lone file may stand in for a lone file."""
    legs = [leg for leg in route.legs if leg.tool == "browser_file_upload"]
    wanted = list(dict.fromkeys(text for leg in legs for text in new_texts(leg, swap)))
    is_renamed = any(not swap.changed.isdisjoint(entry.values) for leg in legs for entry in leg.entries)
    loose, files = files_of("", permissions), {}
    for text in wanted:
        name = Path(text).name
        inside = [folder / name for folder in permissions.uploads if folder.is_dir()]
        inside = [Path(text)] * any(map(Path(text).is_relative_to, permissions.uploads)) + inside
        found = [path for path in (*inside, *loose) if path.name == name and path.is_file()]
        if not found and not (len(wanted) == len(loose) == 1 and not is_renamed):
            raise UsageError(f"The run uploaded {one_line(name, 80)}; allow it again with --upload PATH.")
        files[text] = (found or loose)[0]
    return files
