"""`s1a play`."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from s1a.cli.options import Harness, HarnessOption, HeadedOption, JsonOption, ModelOption, PoliciesOption
from s1a.cli.running import run
from s1a.cli.terminal import bar, count, show, show_json, tell, tell_model
from s1a.errors import S1aError, UsageError, one_line

if TYPE_CHECKING:
    from s1a.agent.environment import Turn
    from s1a.agent.episode import EpisodeResult
    from s1a.agent.player import Pick

_PROGRESS_LINES = 20


def play(
    env: Annotated[
        str,
        typer.Argument(
            metavar="ENV",
            help="2048, alfworld, babyai, blackjack, desktop, millionaire, tickets, wikigame, minigrid:ID, "
            "gym:ID, or your own as FILE.py or MODULE:CLASS.",
        ),
    ],
    episodes: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Default: the environment's own number.")
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, metavar="N", help="Of the first episode; the rest count on.")
    ] = 0,
    data: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The environment's data set, or a file of yours.")
    ] = None,
    max_steps: Annotated[int | None, typer.Option(min=1, metavar="N", help="For each episode.")] = None,
    zero_shot: Annotated[bool, typer.Option("--zero-shot", help="Play without the trained head.")] = False,
    teach: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Add the expert's moves to this file, for `s1a train`."),
    ] = None,
    stray: Annotated[
        float, typer.Option(min=0, max=1, metavar="SHARE", help="With --teach, the moves left to the model.")
    ] = 0,
    harness: HarnessOption = Harness.DIRECT,
    headed: HeadedOption = False,
    browser: Annotated[
        str | None,
        typer.Option(metavar="URL", help="A running Chromium or Playwright server, for a game on a page."),
    ] = None,
    full_log: Annotated[
        bool, typer.Option("--full-log", help="Log every move, also past the first few thousand.")
    ] = False,
    model: ModelOption = None,
    policies: PoliciesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play episodes of an environment, and give the mean score. A single episode is shown move by move.

    \b
    Examples:
      s1a play babyai --episodes 1
      s1a play blackjack --model rule
      s1a play my_game.py --teach lessons.jsonl --episodes 200
    """
    import asyncio

    from s1a.agent.series_log import SeriesLog
    from s1a.decisions.loading import load_model
    from s1a.envs.catalog import Options, open_environment
    from s1a.envs.remembering import Remembering
    from s1a.envs.zero_shot import ZeroShot
    from s1a.jiuwen.harness import seat
    from s1a.measure import teaching
    from s1a.measure.scores import summarise

    if stray and not teach:
        raise UsageError("--stray is part of teaching; give --teach FILE too.")
    decider = load_model(model, policies=policies)
    if zero_shot and not decider.name.startswith("local"):
        raise UsageError(f"The {decider.name} model has no trained head to leave out; drop --zero-shot.")
    options = Options(
        data=data, max_steps=max_steps, headed=headed, teaching=teach is not None, browser=browser
    )
    say = tell if as_json else show

    async def work() -> tuple[list["EpisodeResult"], SeriesLog]:
        async with decider, open_environment(env, options) as environment:
            await decider.warm_up()
            player = Remembering(decider) if decider.name == "local" else decider
            player = ZeroShot(player, environment.policy) if zero_shot else player
            total = episodes or environment.episodes
            log = SeriesLog(
                is_full=full_log, model=decider.name, env=env, zero_shot=zero_shot, teaching=options.teaching
            )
            on_move = (lambda pick, turn: say(_move_line(pick, turn))) if total == 1 else None
            results: list[EpisodeResult] = []
            with _rows_into(teach) as keep:
                episode_of = seat(harness, player, environment, log, on_move)
                for number in range(seed, seed + total):
                    if keep:
                        result = await teaching.teach(environment, player, number, log, keep, stray=stray)
                    else:
                        result = await episode_of(number)
                    results.append(result)
                    await asyncio.sleep(0)  # a game that never waits would not hear Ctrl-C
                    _tell_progress(results, total)
            return results, log

    results, log = run(work())
    summary = {"env": env, **summarise(results), "model": decider.name, "zero_shot": zero_shot}
    log.write("summary", **summary)
    if as_json:
        show_json({**summary, "results": [each.to_json() for each in results], "run_dir": str(log.directory)})
    else:
        show(_summary_text(summary))
    if teach:
        tell(f"That score is the teacher's. Its moves are in {teach}, for `s1a train`.")
    tell_model(decider.name, log.usage_json, log.directory, was_chosen=model is not None)
    if summary["errors"] == len(results):
        raise S1aError(f"Every episode failed. The last: {results[-1].error}")


@contextlib.contextmanager
def _rows_into(path: Path | None) -> Iterator[Callable[[dict[str, Any]], object] | None]:
    from s1a.decisions.text import to_json
    from s1a.textfiles import user_path

    if path is None:
        yield None
        return
    try:
        file = user_path(path).open("a", encoding="utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write {path} ({error.strerror}); give --teach another file.") from error
    with file:
        yield lambda row: file.write(f"{to_json(row)}\n")


def _move_line(pick: "Pick", turn: "Turn") -> str:
    why = " " * 17 if pick.probability is None else f"{bar(pick.probability)} p={pick.probability:.2f}"
    note = f"(not {pick.instead_of} again) " if pick.instead_of else ""
    return f"  {one_line(pick.option, 36):<36} {why}  {note}{one_line(turn.feedback, 70)}".rstrip()


def _tell_progress(results: list["EpisodeResult"], total: int) -> None:
    if results[-1].error and total > 1:
        tell(f"Seed {results[-1].seed} failed: {results[-1].error}")
    if len(results) < total and len(results) % max(1, total // _PROGRESS_LINES) == 0:
        tell(f"{len(results)}/{total} played, mean {sum(each.score for each in results) / len(results):.4g}")


def _summary_text(summary: dict[str, Any]) -> str:
    interval = " (95%: {:.4g} to {:.4g})".format(*summary["ci95"]) if summary["ci95"] else ""
    score = f"Mean score {summary['mean_score']:.4g}{interval} over {count(summary['episodes'], 'episode')}"
    if summary["episodes"] == 1:
        score = f"Score {summary['mean_score']:g}"
    failed = f", of which {summary['errors']} failed" if summary["errors"] else ""
    effort = f"{summary['mean_steps']:g} steps and {summary['mean_seconds']:.3g} s an episode"
    return f"{score}{failed}.\n{effort}; {count(summary['decisions'], 'decision')} in all."
