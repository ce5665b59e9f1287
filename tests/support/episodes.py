from s1a import load_model
from s1a.agent.run_log import RunLog
from s1a.envs.catalog import Options, open_environment
from s1a.jiuwen.harness import seat


async def series(name, model, seeds=None, *, harness="direct", **options):
    """The results of a bundled environment's episodes, and the options taken in each."""
    model = load_model(model) if isinstance(model, str) else model
    results, taken = [], []
    async with open_environment(name, Options(**options)) as environment:
        log = RunLog("play", model=model.name)
        play = seat(harness, model, environment, log, lambda pick, turn: taken[-1].append(pick.option))
        for seed in seeds or range(environment.episodes):
            taken.append([])
            results.append(await play(seed))
    assert [result.error for result in results if result.error] == []
    return results, taken
