import pytest

from evals.replay.run import tally
from evals.replay.sites import fixture_tasks
from evals.replay.trials import Trials
from s1a import load_model


@pytest.fixture(scope="module")
def tasks():
    with fixture_tasks() as served:
        yield {task.name: task for task in served}


@pytest.mark.parametrize("name", ["errands/row", "errands/autocomplete"])
async def test_a_shuffle_fails_replay_by_position_and_not_ours(chromium, tasks, name):
    trials = Trials(chromium, load_model("local"))
    recording = await trials.record(tasks[name])
    ours = tally(recording, await trials.replay(recording, {"seed": 7}))
    assert (ours["no_model_call"], ours["wrong_control"]) == (1, 0)
    unchanged = tally(recording, await trials.replay_by_position(recording, {}))
    shuffled = tally(recording, await trials.replay_by_position(recording, {"seed": 7}))
    assert (unchanged["right"], shuffled["right"], shuffled["wrong_control"]) == (1, 0, 1)
