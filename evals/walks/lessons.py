"""What the heads learn from the recorded walks."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from evals.tasks.lessons import Lessons
from evals.tasks.material import Draw
from evals.walks.cases import Assign, Replay, strangers
from evals.walks.record import recordings
from evals.walks.walk import App, app_names, load_app
from s1a.errors import UsageError

_READINGS = 2
_LEAST_RECORDED = 0.5


def training_apps() -> list[App]:
    return [app for app in map(load_app, app_names()) if not app.is_for_development]


def walk_goals(apps: Iterable[App]) -> Iterator[tuple[str, str]]:
    return ((goal, walk.kind) for app in apps for walk in app.walks.values() for goal in walk.goals)


def lessons_of(app: App, lexicons: Sequence[dict[str, Any]], assign: Assign) -> Lessons:
    recorded, lessons = list(recordings(app)), Lessons()
    if len(recorded) < _LEAST_RECORDED * len(app.walks):
        raise UsageError(f"The walks of {app.name} are not recorded; run `python -m evals.walks.record`.")
    tasks = [one for one in recorded if one.walk.kind != "question"]
    for recording in tasks:
        for marked in recording.walk.goals:
            replay, draw = Replay(recording, marked, assign), Draw(marked)
            cases = list(replay.cases())
            for reading in range(_READINGS):
                others = draw.some(strangers(recording, tasks), 1, 1)
                lost = [case for other in others for case in replay.astray(other, by_guess=draw.chance(0.5))]
                lessons.learn([*cases, *lost], replay.tags, lexicons[reading % len(lexicons)], draw)
    return lessons
