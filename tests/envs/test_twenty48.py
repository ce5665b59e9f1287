import pytest

from s1a import BrowserError, SetupError, load_model
from s1a.agent.run_log import RunLog
from s1a.envs.catalog import Options, open_environment
from s1a.envs.twenty48 import Twenty48
from s1a.envs.twenty48.game import slide, slides
from s1a.jiuwen.harness import seat

BOARD = ((2, 2, 2, 2), (4, 0, 4, 8), (2, 2, 4, 0), (0, 0, 0, 2))


def test_a_tile_merges_once_a_move_and_from_the_far_edge():
    assert slide(BOARD, "left") == (((4, 4, 0, 0), (8, 8, 0, 0), (4, 4, 0, 0), (2, 0, 0, 0)), 20)
    assert slide(BOARD, "down") == (((0, 0, 0, 0), (2, 0, 0, 2), (4, 0, 2, 8), (2, 4, 8, 2)), 12)
    assert slides(((2, 4, 2, 4), (4, 2, 4, 2)) * 2) == {}


async def test_the_page_plays_the_same_game_as_python_on_both_harnesses():
    async def turns(harness, environment):
        seen, environment.max_steps = [], 25
        await seat(
            harness, load_model("local"), environment, RunLog("play"), lambda _, turn: seen.append(turn)
        )(7)
        return seen

    expected = await turns("direct", Twenty48())
    assert len(expected) == 25
    async with open_environment("2048", Options()) as on_page:
        assert await turns("direct", on_page) == await turns("jiuwen", on_page) == expected
        await on_page.page.runtime.navigate("about:blank")
        with pytest.raises(BrowserError, match="no longer shows the board"):
            await on_page.step("left")


async def test_the_head_passes_1300_in_the_default_150_moves():
    play = seat("direct", load_model("local"), Twenty48(), RunLog("play"))
    results = [await play(seed) for seed in range(700, 703)]
    assert max(result.steps for result in results) == 150
    assert sum(result.score for result in results) / 3 > 1300


async def test_a_remote_browser_is_asked_for_instead_of_a_new_one(site):
    async with open_environment("2048", Options(browser=site({}))) as environment:
        with pytest.raises(SetupError, match="remote-debugging-port"):
            await environment.reset(0)
