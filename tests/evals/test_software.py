from collections import Counter

import pytest

from evals.software.checks import Ending, data_faults, faults
from evals.software.docs_site import Docs
from evals.software.run import SOFTWARE, Claim, Outcome, measure, summarise
from evals.software.site import Data, Row
from evals.software.task import Change, Task, load_tasks
from s1a.settings import load_settings

# Read before each test is given an empty cache folder: a test may install nothing.
CACHE = load_settings().cache / "software"
SLICE = {
    "django": ["dev-django-01", "dev-django-04", "dev-django-12"],
    "docs": ["dev-docs-01", "dev-docs-05"],
    "mediawiki": ["dev-mediawiki-01", "dev-mediawiki-06", "dev-mediawiki-11"],
}
FERN = {"name": "Fern", "price": 2.0, "notes": ""}
BEFORE = Data({("plant", 1): Row("Fern", FERN)})
REPRICE = Change(operation="edit", table="plant", name="Fern", fields={"price": 3})
ADD = Change(operation="add", table="plant", name="Ivy", fields={"price": 5})
IVY = {"name": "Ivy", "price": 5.0, "notes": ""}


def plants(*rows, saves=1):
    return Data({("plant", key): Row(row["name"], row) for key, row in enumerate(rows, 1)}, saves)


@pytest.mark.parametrize("name", SLICE)
async def test_the_agent_does_a_slice_of_the_development_tasks(name):
    if reason := SOFTWARE[name].missing(CACHE):
        pytest.skip(reason)
    tasks = [task for task in load_tasks("development") if task.id in SLICE[name]]
    outcomes = await measure("local", tasks, CACHE)
    assert {one.task.id: (one.claim.status, one.faults) for one in outcomes} == {
        key: ("done", []) for key in SLICE[name]
    }


def test_the_two_sets_share_no_goal_and_no_expected_state():
    test, development = load_tasks("test"), load_tasks("development")
    assert Counter(task.site for task in test) == {"django": 26, "docs": 16, "mediawiki": 18}
    assert len(development) == 132
    assert len({task.goal for task in test + development}) == 192
    aims = [
        {(task.site, aim) for task in tasks for aim in [*task.ends_at, *(one.name for one in task.changes)]}
        for tasks in (test, development)
    ]
    assert not aims[0] & aims[1]


def test_trac_is_met_in_the_unseen_set_alone():
    unseen = load_tasks("unseen")
    assert Counter(task.site for task in unseen) == {"trac": 40}
    assert len({task.goal for task in unseen}) == 40
    assert "trac" not in {task.site for task in load_tasks("test") + load_tasks("development")}


def test_a_task_that_nothing_could_fail_is_refused():
    with pytest.raises(ValueError, match="expects nothing"):
        Task(id="idle", site="django", kind="log in", goal="Log in", logged_in=True, ends_logged_in=True)


@pytest.mark.parametrize(
    ("change", "after", "found"),
    [
        (REPRICE, plants(FERN | {"price": 3.0}), []),
        (REPRICE, BEFORE, ["not done: edit plant 'Fern'"]),
        (REPRICE, plants(FERN | {"price": 30}), ["price is 30, not 3"]),
        (REPRICE, plants(FERN | {"price": 3, "notes": "3"}), ["not asked for: notes is '3'"]),
        (REPRICE, plants(FERN | {"price": 3}, saves=2), ["saved 2 times for 1 changes"]),
        (ADD, plants(FERN, IVY), []),
        (ADD, plants(FERN, IVY | {"notes": "Ivy"}), ["not asked for: notes is 'Ivy'"]),
        (ADD, plants(FERN, IVY, IVY), ["not asked for: add plant 'Ivy'"]),
        (ADD, Data({("plant", 2): Row("Ivy", IVY)}), ["not asked for: delete plant 'Fern'"]),
    ],
)
def test_only_the_change_that_was_asked_for_passes(change, after, found):
    assert data_faults((change,), BEFORE, after) == found


@pytest.mark.parametrize(
    ("path", "answer", "passes"),
    [
        ("/search.html?q=Deep+Copy&area=default", "It is 42.", True),
        ("/search.html?q=copy", "It is 42.", False),
        ("/index.html?q=deep+copy", "It is 42.", False),
        ("/search.html?q=deep+copy", None, False),
        ("/search.html?q=deep+copy", "42" + " and more" * 200, False),
    ],
    ids=["right", "other words", "other page", "no answer", "a whole page"],
)
def test_the_address_and_the_answer_are_both_checked(path, answer, passes):
    site = Docs("http://127.0.0.1:1", "/index.html")
    task = Task(id="a", site="docs", kind="", goal="", ends_at=["/search.html?q=deep+copy"], answer="42")
    assert (not faults(task, site, Data(), Ending(site.origin + path, {}, answer))) == passes


def test_done_needs_both_the_agents_word_and_the_check():
    task = load_tasks("development")[0]
    ends = [("done", []), ("done", ["wrong"]), ("blocked", []), ("blocked", ["wrong"])]
    figures = summarise([Outcome(task, Claim(status, "", None, ["click"]), found) for status, found in ends])
    assert [figures["all"][key] for key in ("tasks", "done", "false_done", "mean_steps")] == [4, 1, 1, 1]
