import pytest

from evals.miniwob import episodes
from evals.miniwob.run import measure
from s1a.settings import load_settings

# Read before each test is given an empty cache folder: a test may install nothing.
CACHE = load_settings().cache


async def test_the_agent_wins_a_slice_of_the_tasks(monkeypatch):
    monkeypatch.setenv("S1A_CACHE", str(CACHE))
    if not episodes.folder().is_dir():
        pytest.skip("needs the miniwob package; run `python -m evals.miniwob.run --seeds 0`")
    tasks = ["click-checkboxes", "click-tab-2", "email-inbox-delete", "login-user-popup", "use-autocomplete"]
    assert await measure("local", tasks, range(2), verbose=True) == dict.fromkeys(tasks, 2)
