import asyncio

import pytest
from pydantic import ValidationError

from evals.software.site import free_port
from evals.walks.cases import Replay
from evals.walks.lessons import training_apps
from evals.walks.record import record, recordings
from evals.walks.walk import App, Walk, app_names, load_app

PAGES = """
cd "$DATA"
echo '<title>Shed</title><a href="about.html">About</a> <a href="tools.html">Tools</a>' > index.html
echo '<title>Tools</title><form action="kept.html"><label>Name <input name=n></label>
  <button>Add tool</button> <a href="index.html">Home</a></form>' > tools.html
echo '<title>Kept</title><p>The tool was added.</p>' > kept.html
"""
GOALS = ['[v Add] a [t tool] [k named] "[x Rake]"']
STEPS = ['click "Tools"', 'type "Name" = Rake', 'click "Add tool"']


def test_every_walk_can_be_read_and_some_applications_are_kept_from_training():
    apps = [load_app(name) for name in app_names()]
    assert len({app.port for app in apps}) == len(apps)
    assert all(app.walks and app.credit for app in apps)
    assert 0 < len(training_apps()) < len(apps)


@pytest.mark.parametrize(
    ("walk", "complaint"),
    [
        ({"goals": GOALS}, "expects nothing"),
        ({"goals": ["Add a tool"], "ends_at": "kept"}, "not in the goal"),
    ],
)
def test_a_walk_that_would_teach_something_false_is_refused(walk, complaint):
    with pytest.raises(ValidationError, match=complaint):
        Walk(steps=STEPS, **walk)


def test_a_walk_is_kept_only_if_it_meets_its_check_and_its_replay_labels_each_step(tmp_path, monkeypatch):
    monkeypatch.setattr("evals.walks.stage.folder_of", lambda name: tmp_path)
    monkeypatch.setattr("evals.walks.record.folder_of", lambda name: tmp_path)
    walks = {
        "add": Walk(goals=GOALS, steps=STEPS, shows=["", "was added"]),
        "stops-short": Walk(goals=GOALS, steps=STEPS[:2], shows=["", "was added"]),
        "met-at-once": Walk(goals=GOALS, steps=STEPS, ends_at="/"),
    }
    serve = 'exec "$PYTHON" -m http.server "$PORT" --bind 127.0.0.1 --directory "$DATA"'
    app = App(name="shed", credit="Ours", port=free_port(), prepare=PAGES, serve=serve, walks=walks)

    assert not asyncio.run(record(app, []))
    [recording] = recordings(app)
    cases = list(Replay(recording, GOALS[0], lambda journal: {}).cases())

    assert [case.label for case in cases if case.policy == "goal-met"] == [False, False, False, True]
    assert [case.label for case in cases if case.policy == "field-value"] == [{"Name": "Rake"}]
    assert [case.label for case in cases if case.policy == "pick"] == [
        ['click link "Tools"'],
        ['type "Rake" in "Name"'],
        ['click button "Add tool"', 'press Enter in "Name"'],
        [],
    ]
