from pathlib import Path

import pytest

from s1a import load_model
from s1a.agent.run_log import RunLog
from s1a.envs.alfworld.environment import AlfWorld
from s1a.envs.alfworld.memory import Memory, read_task
from s1a.jiuwen.harness import seat
from tests.support.household import Household


def treated(command, thing, place):
    return lambda home: command in home.sent and thing in home.places[place]


TASKS = {
    "put some mug on shelf.": lambda home: "mug 1" in home.places["shelf 1"],
    "put a hot egg in countertop.": treated("heat egg 1 with microwave 1", "egg 1", "countertop 1"),
    "cool some apple and put it in microwave.": treated(
        "cool apple 1 with fridge 1", "apple 1", "microwave 1"
    ),
    "put a clean plate in drawer.": treated("clean plate 1 with sinkbasin 1", "plate 1", "drawer 1"),
    "examine the mug with the desklamp.": lambda home: (
        (home.held, home.sent[-1]) == ("mug 1", "use desklamp 1")
    ),
    "find two spoon and put them in cabinet.": lambda home: any(
        {"spoon 1", "spoon 2"} <= set(home.places[place]) for place in ("cabinet 1", "cabinet 2")
    ),
}


@pytest.fixture(scope="module")
def models():
    return {name: load_model(name) for name in ("local", "rule")}


def game_of(goal, **options):
    home = Household(goal, TASKS[goal], **options)
    return home, AlfWorld([Path("game")], home)


async def played(environment, model, harness="direct"):
    return await seat(harness, model, environment, RunLog("play", model=model.name))(0)


@pytest.mark.parametrize("model", ["local", "rule"])
@pytest.mark.parametrize("goal", TASKS)
async def test_each_kind_of_task_is_won_alike_in_both_grammars(models, model, goal):
    results = [await played(game_of(goal, is_old=is_old)[1], models[model]) for is_old in (True, False)]
    assert [(result.score, result.error) for result in results] == [(1, None)] * 2


async def test_both_harnesses_send_the_same_commands(models):
    sent = []
    for harness in ("direct", "jiuwen"):
        home, environment = game_of("put a hot egg in countertop.")
        assert (await played(environment, models["local"], harness)).score == 1
        sent.append(home.sent)
    assert sent[0] == sent[1]


async def test_playing_never_reads_hidden_state(models):
    home, environment = game_of("put a hot egg in countertop.")
    home.places_of = environment.expert = None
    assert (await played(environment, models["local"])).score == 1


def test_the_teacher_searches_now_where_the_thing_is_and_now_anywhere():
    _, environment = game_of("find two spoon and put them in cabinet.")
    environment.reset(0)
    advice = {tuple(environment.expert()) for _ in range(200)}
    assert {("go to countertop 1", "go to drawer 1"), ("go to cabinet 2",)} <= advice


def test_the_teacher_puts_down_a_thing_taken_by_mistake():
    _, environment = game_of("put some mug on shelf.")
    environment.reset(0)
    for command in ("go to countertop 1", "take apple 1 from countertop 1", "go to drawer 1"):
        environment.step(command)
    assert environment.expert() == ["go to countertop 1"]
    environment.step("go to countertop 1")
    assert environment.expert() == ["put apple 1 in/on countertop 1"]


def test_cooling_undoes_heating_and_a_failed_command_changes_nothing():
    memory = Memory("Your task is to: put a hot egg in shelf.")
    memory.note("take egg 1 from fridge 1", "You pick up the egg 1 from the fridge 1.")
    memory.note("heat egg 1 with microwave 1", "You heat the egg 1 using the microwave 1.")
    memory.note("put egg 1 in/on shelf 1", "Nothing happens.")
    assert memory.state()["holding"] == {"thing": "egg", "is_for_task": True, "is_treated": True}
    memory.note("cool egg 1 with fridge 1", "You cool the egg 1 using the fridge 1.")
    assert not memory.state()["holding"]["is_treated"]


@pytest.mark.parametrize(
    ("goal", "task"),
    [
        ("put two cd in safe.", {"thing": "cd", "place": "safe", "count": 2}),
        (
            "heat some cup and put it in shelf",
            {"thing": "cup", "place": "shelf", "count": 1, "treatment": "heat"},
        ),
        ("look at pen under the floorlamp.", {"thing": "pen", "lamp": "floorlamp"}),
        ("Tidy the desk, please.", {}),
    ],
)
def test_a_goal_is_read_into_its_parts(goal, task):
    assert read_task(goal) == task


@pytest.mark.parametrize("model", ["local", "rule"])
async def test_a_goal_in_other_words_is_played_without_an_error(models, model):
    environment = AlfWorld([Path("game")], Household("Tidy the desk.", lambda home: False))
    environment.max_steps = 2
    result = await played(environment, models[model])
    assert (result.steps, result.error) == (2, None)
