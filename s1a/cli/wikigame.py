"""`s1a wikigame`."""

from pathlib import Path
from typing import Annotated

import typer

from s1a.cli.options import (
    GuardOption,
    Harness,
    HarnessOption,
    HeadedOption,
    JsonOption,
    ModelOption,
    PoliciesOption,
)
from s1a.cli.running import ready, run
from s1a.cli.terminal import show_json, tell_model
from s1a.errors import UsageError


def wikigame(
    start: Annotated[str | None, typer.Argument(metavar="[START]", help="The article to start on.")] = None,
    target: Annotated[str | None, typer.Argument(metavar="[TARGET]", help="The article to reach.")] = None,
    data: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Play on Wikispeedia from this folder. `wikispeedia` downloads it."),
    ] = None,
    site: Annotated[str | None, typer.Option(metavar="URL", help="Play on this MediaWiki.")] = None,
    games: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Rows with the columns start and target.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Games to play. Default: all, or 500 of a draw.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="For the draw of a series.")] = 0,
    max_clicks: Annotated[int, typer.Option(min=1, metavar="N", help="For each game.")] = 30,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Play the same policy on the graph.")
    ] = False,
    harness: HarnessOption = Harness.DIRECT,
    headed: HeadedOption = False,
    guard: GuardOption = True,
    model: ModelOption = None,
    policies: PoliciesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Get from one article to another by links alone. Without titles, play a series.

    \b
    Examples:
      s1a wikigame coffee saturn
      s1a wikigame --data wikispeedia --limit 100
      s1a wikigame Baseball Sun --site en.wikipedia.org
    """
    import contextlib

    from s1a.agent.run_log import RunLog
    from s1a.cli.scoreboard import Scoreboard
    from s1a.decisions.loading import load_model
    from s1a.envs.wikigame.board import choose_games, open_board
    from s1a.envs.wikigame.local_site import LocalWiki
    from s1a.envs.wikigame.match import Match
    from s1a.envs.wikigame.series import Game
    from s1a.rails.page import guard_for
    from s1a.runtime.browser import BrowserRuntime

    for is_wrong, message in [
        (start is not None and target is None, "There is a start but no target; give both, each in quotes."),
        (start is not None and games, "Give either START and TARGET or --games, not both."),
        (data and site, "Give either --data or --site, not both."),
        (site and no_browser, "A live site has no graph to play on; drop --no-browser."),
        (
            site and start is None and not games,
            "A live site has no series; give START and TARGET, or --games.",
        ),
        (no_browser and (headed or harness != "direct"), "--headed and --harness need a browser; drop one."),
    ]:
        if is_wrong:
            raise UsageError(message)
    decider = load_model(model, policies=policies)

    async def work() -> tuple[Scoreboard, RunLog]:
        async with contextlib.AsyncExitStack() as stack:
            await stack.enter_async_context(decider)
            board = await stack.enter_async_context(open_board(data, site))
            typed = Game(start, target) if start is not None and target is not None else games
            pairs = await choose_games(board, typed, limit, seed)
            runtime = BrowserRuntime(headed=headed)
            await (decider.warm_up() if no_browser else stack.enter_async_context(ready(decider, runtime)))
            log = RunLog(
                "wikigame", model=decider.name, wiki=data or site or "bundled", max_clicks=max_clicks
            )
            scoreboard = stack.enter_context(Scoreboard(len(pairs), to_stdout=not as_json))
            match = Match(decider, guard_for(decider) if guard else None, log, max_clicks, scoreboard.moved)
            for first, last in pairs:
                scoreboard.begin(first.title, last.title)
                if no_browser and isinstance(board.site, LocalWiki):
                    scoreboard.end(await match.on_graph(board.site.wiki, first, last))
                else:
                    scoreboard.end(await match.in_browser(board.site, runtime, harness, first, last))
            return scoreboard, log

    scoreboard, log = run(work())
    summary = {**scoreboard.summary(), "model": decider.name, "usage": log.usage_json}
    log.write("summary", **summary)
    if as_json:
        show_json({**summary, "results": scoreboard.results(), "run_dir": str(log.directory)})
    else:
        scoreboard.show_summary()
    tell_model(decider.name, log.usage_json, log.directory, was_chosen=model is not None)
